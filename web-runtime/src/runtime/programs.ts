/** The owners `python` and `policy`. Each has an ordinary lease, and thinks in a Worker that can be ended at will. */
import { RuntimeError, type BackendEvent, type Offer, type Program, type Values } from "../link/backend";
import { NO_INPUT, steer } from "../link/steer";
import type { Input } from "../protocol";
import { Cadence } from "./cadence";
import { clock } from "./clock";
import { example } from "./example";
import { Helper, ProgramError } from "./helper";
import { atRest, clamp, toValues, toVector } from "./interpreter";
import type { Ticket } from "./ownership";
import { Policy } from "./policy";
import type { PythonJobs } from "./python.worker";
import type { Runtime } from "./runtime";

/** The page repeats what is held down, so a frozen one lets go of its keys after this many s. */
const INPUT_LIFE = 0.5;

export interface Library {
  /** The page's folder. */
  base: string;
  policies: string[];
  file(name: string): Promise<ArrayBuffer>;
}

interface Brain {
  /** In steps. */
  period: number;
  /** Channels may be left out. */
  act(command: Values): Promise<Values>;
}

interface Run {
  identity?: Ticket;
  /** Frees the Worker. */
  end?: () => void;
}

export class Programs {
  private current?: Run;
  /** Kept between runs unless it is stuck, since Pyodide takes a second or two to start. */
  private python?: Helper<PythonJobs>;
  private held = { input: NO_INPUT, at: -Infinity };

  constructor(
    private readonly runtime: Runtime,
    private readonly library: Library,
    private readonly emit: (event: BackendEvent) => void,
  ) {}

  offer(): Offer {
    const { descriptor, physics } = this.runtime.simulation;
    const { commands, keys } = physics.profile;
    return {
      example: example(descriptor.actionChannels),
      policies: this.library.policies,
      commands,
      keys: keys.filter(({ channel }) => commands.some(({ id }) => id === channel)),
    };
  }

  input(input: Input): void {
    this.held = { input, at: clock() };
  }

  /** End the program that runs, and start this one. A fault in it goes to the output. */
  async run(program: Program | null): Promise<void> {
    const { runtime } = this;
    this.release();
    if (!program) return;
    runtime.perform(() => {
      runtime.ownership.requireNoFault();
      runtime.ownership.requireFree();
    });
    const run: Run = (this.current = {});
    try {
      const brain = await (program.owner === "python"
        ? this.loadPython(run, program.source)
        : this.loadPolicy(run, program.policy));
      if (this.current === run) runtime.perform((now) => this.drive(now, run, program.owner, brain));
    } catch (error) {
      if (this.current !== run) return; // it was stopped while it loaded
      this.stopped(false);
      if (!(error instanceof ProgramError)) throw error;
      this.report(error);
    }
  }

  /** The robot has stopped, so the program is over, even if it was still loading. */
  stopped(overdue: boolean): void {
    const { reason } = this.runtime.ownership;
    this.current?.end?.();
    this.current = undefined;
    if (overdue) {
      this.report(new ProgramError(`The program was stopped, because ${reason}. Is there an endless loop in it?`));
    }
  }

  close(): void {
    this.python?.end();
  }

  private release(): void {
    const { runtime } = this;
    runtime.perform((now) => {
      runtime.ownership.expire(now);
      const identity = this.current?.identity;
      if (identity) runtime.ownership.release(now, identity.leaseId);
      else this.stopped(false);
    }, false);
  }

  private report({ message, line }: ProgramError): void {
    this.emit({ type: "output", text: message, error: true, line });
  }

  private drive(now: number, run: Run, owner: Program["owner"], brain: Brain): void {
    const { runtime } = this;
    const { simulation, ownership } = runtime;
    const { actionChannels: channels, modelFingerprint, timestep } = simulation.descriptor;
    const { commands, keys, gamepad } = simulation.physics.profile;
    const request = { sessionId: ownership.session, modelEpoch: ownership.epoch, modelFingerprint };
    const identity = (run.identity = ownership.claim(now, owner, request));
    let command = toValues(commands, atRest(commands, simulation.measure()));
    let actionSeq = 0;

    const think = async () => {
      const input = clock() - this.held.at < INPUT_LIFE ? this.held.input : NO_INPUT;
      command = steer({ actionChannels: commands, keys, gamepad }, input, command, brain.period * timestep);
      const given = await brain.act(command);
      return () => {
        const asked = toVector(channels, { ...toValues(channels, atRest(channels, simulation.targets)), ...given });
        const values = toValues(channels, clamp(channels, asked));
        simulation.apply(runtime.admit(clock(), { ...identity, protocolVersion: 1, actionSeq: ++actionSeq, values }));
      };
    };
    const fail = (error: Error) => {
      if (this.current !== run) return; // its answer came too late, which `stopped` has reported
      this.report(error as ProgramError);
      this.release();
    };
    simulation.program = new Cadence({ period: brain.period, think, fail }, () => runtime.turn());
  }

  private async loadPython(run: Run, source: string): Promise<Brain> {
    const { simulation } = this.runtime;
    const { actionChannels, timestep } = simulation.descriptor;
    const python = (this.python ??= new Helper(
      new Worker(new URL("./python.worker.ts", import.meta.url), { type: "module" }),
    ));
    python.onPrint = (text) => this.emit({ type: "output", text, error: false });
    run.end = () => {
      if (python.idle) return;
      python.end();
      this.python = undefined;
    };
    const channels = actionChannels.map(({ id }) => id);
    const period = await python.ask("load", { base: this.library.base, source, channels, timestep });
    return { period, act: (command) => python.ask("act", { observation: simulation.measure(), command }) };
  }

  private async loadPolicy(run: Run, choice: string | ArrayBuffer): Promise<Brain> {
    const { descriptor, physics } = this.runtime.simulation;
    if (descriptor.controller) {
      const message = `The controller ${descriptor.controller} drives the joints; choose none to run a policy.`;
      throw new RuntimeError("UNSUPPORTED", message);
    }
    const { library } = this;
    const policy = new Policy(physics.profile);
    run.end = () => policy.end();
    const observation = physics.readObservation();
    const file =
      typeof choice === "string" ? await library.file(`policy-${library.policies.indexOf(choice)}.onnx`) : choice;
    await policy.load(file, descriptor.timestep, observation);
    let memory: Float32Array | null = null;
    async function act(command: Values): Promise<Values> {
      const commands = toVector(physics.profile.commands, command);
      const [action, next] = await policy.act(physics.readObservation(), commands, memory);
      memory = next;
      return toValues(descriptor.actionChannels, action);
    }
    return { period: policy.period, act };
  }
}
