/** An ONNX file that is a whole controller, run by onnxruntime-web in a Worker of its own. */
import type { Profile } from "../protocol";
import { Helper, ProgramError } from "./helper";
import type { Vector } from "./interpreter";
import { readMetadata } from "./onnx";
import type { PolicyJobs } from "./policy.worker";
import type { Controller } from "./simulation";

const FORMAT_VERSION = "1";
const MAX_STATE_SIZE = 2 ** 20;

/** The period in steps and the size of the state, if the file is a controller for this robot. */
export function checkPolicy(file: Uint8Array, profile: Profile, timestep: number): [number, number] {
  const metadata = readMetadata(file);
  function entry(key: string): string {
    if (!metadata.has(key)) throw new Error(`its metadata has no ${key}`);
    return metadata.get(key)!;
  }
  const quote = (value: unknown) => (JSON.stringify(value) ?? "nothing").slice(0, 80);
  for (const [key, wanted] of Object.entries({ format_version: FORMAT_VERSION, profile: profile.id })) {
    if (entry(key) !== wanted) throw new Error(`its ${key} is ${quote(entry(key))}, not ${quote(wanted)}`);
  }
  const kinds = { observation: profile.observations, command: profile.commands, action: profile.actions };
  for (const [kind, channels] of Object.entries(kinds)) {
    const theirs: unknown = JSON.parse(entry(`${kind}_channels`));
    if (!Array.isArray(theirs)) throw new Error(`its ${kind}_channels is not a JSON list`);
    for (let place = 0; place <= channels.length; place++) {
      const [found, wanted] = [theirs[place], channels[place]?.id];
      if (found === wanted) continue;
      throw new Error(`its ${kind}_channels has ${quote(found)} at place ${place}, not ${quote(wanted)}`);
    }
  }
  const [steps, stateSize] = [Number(entry("period")) / timestep, Number(entry("state_size"))];
  if (!(Math.round(steps) >= 1 && Math.abs(steps - Math.round(steps)) < 1e-6)) {
    throw new Error(`its period, ${quote(entry("period"))}, is not a multiple of the time step, ${timestep} s`);
  }
  if (!(Number.isInteger(stateSize) && stateSize >= 0 && stateSize <= MAX_STATE_SIZE)) {
    throw new Error(`its state_size, ${quote(entry("state_size"))}, is not a whole number up to ${MAX_STATE_SIZE}`);
  }
  return [Math.round(steps), stateSize];
}

export class Policy implements Controller {
  period = 0;
  private stateSize = 0;
  private readonly helper = new Helper<PolicyJobs>(
    new Worker(new URL("./policy.worker.ts", import.meta.url), { type: "module" }),
  );

  constructor(private readonly profile: Profile) {}

  /** `observation` is for a trial run, which finds faults early and spares the first real one its slow start. */
  async load(file: ArrayBuffer, timestep: number, observation: Vector): Promise<void> {
    try {
      [this.period, this.stateSize] = checkPolicy(new Uint8Array(file), this.profile, timestep);
      await this.helper.ask("load", file);
      await this.act(observation, Array<number>(this.profile.commands.length).fill(0), null);
    } catch (error) {
      const cause = (error as Error).message.replace(/[.\s]+$/, "");
      throw new ProgramError(`The policy does not fit ${this.profile.id}: ${cause}.`);
    }
  }

  async act(observation: Vector, command: Vector, memory: Float32Array | null): Promise<[Vector, Float32Array]> {
    const state = memory ?? new Float32Array(this.stateSize);
    const { action, nextState } = await this.helper.ask("act", { observation, command, state });
    const size = this.profile.actions.length;
    if (action.length !== size || !action.every(Number.isFinite)) {
      throw new ProgramError(`The policy gave [${action.slice(0, 40).join(", ")}], not ${size} finite numbers.`);
    }
    if (nextState.length !== state.length) {
      throw new ProgramError(`The policy's next_state has ${nextState.length} values, not ${state.length}.`);
    }
    return [[...action], nextState];
  }

  end(): void {
    this.helper.end();
  }
}
