/** An ONNX file that is a whole controller, run by onnxruntime-web in a Worker of its own. */
import type { Profile } from "../protocol";
import { Helper, ProgramError } from "./helper";
import type { Vector } from "./interpreter";
import { readMetadata } from "./onnx";
import { checkPorts, readHeader, type Header } from "./policy-header";
import type { PolicyJobs } from "./policy.worker";
import type { Controller } from "./simulation";

const pick = (vector: ArrayLike<number>, places: number[]) => places.map((place) => vector[place]!);

export class Policy implements Controller {
  period = 0;
  /** kp and kd in the order of the action channels, or null if the policy leaves the robot's own. */
  gains: Header["gains"] = null;
  private header!: Header;
  private readonly helper = new Helper<PolicyJobs>(
    new Worker(new URL("./policy.worker.ts", import.meta.url), { type: "module" }),
  );

  constructor(private readonly profile: Profile) {}

  /** `observation` is for a trial run, which finds faults early and spares the first real one its slow start. */
  async load(file: ArrayBuffer, timestep: number, observation: Vector): Promise<void> {
    try {
      this.header = readHeader(readMetadata(new Uint8Array(file)), this.profile, timestep);
      this.period = this.header.steps;
      this.gains = this.header.gains;
      checkPorts(this.header, await this.helper.ask("load", file));
      await this.act(observation, Array<number>(this.profile.commands.length).fill(0), null);
    } catch (error) {
      const cause = (error as Error).message.replace(/[.\s]+$/, "");
      throw new ProgramError(`The policy does not fit ${this.profile.id}: ${cause}.`);
    }
  }

  async act(observation: Vector, command: Vector, memory: Float32Array | null): Promise<[Vector, Float32Array]> {
    const { observed, commanded, moved, stateSize } = this.header;
    const { action, nextState } = await this.helper.ask("act", {
      observation: pick(observation, observed),
      command: pick(command, commanded),
      state: memory ?? new Float32Array(stateSize),
    });
    if (action.length !== moved.length || !action.every(Number.isFinite)) {
      throw new ProgramError(
        `The policy gave [${action.slice(0, 40).join(", ")}], not ${moved.length} finite numbers.`,
      );
    }
    return [pick(action, moved), nextState];
  }

  end(): void {
    this.helper.end();
  }
}
