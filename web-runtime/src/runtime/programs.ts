/** The owners `python` and `policy`. Each has an ordinary lease, and runs in a Worker that can be ended at will. */
import { RuntimeError, type BackendEvent, type Offer, type Program, type Values } from "../link/backend";
import { NO_INPUT, steer } from "../link/steer";
import type { Input } from "../protocol";
import { ControlLoop } from "./controlLoop";
import { clock } from "./clock";
import { example } from "./example";
import { Helper, ProgramError } from "./helper";
import { atRest, clamp, toValues, toVector } from "./interpreter";
import type { Ticket } from "./ownership";
import type { Gains } from "./physics";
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

interface Agent {
  /** In steps. */
  period: number;
  /** The servos' while it drives. Left out or null, they stay the robot's own. */
  gains?: Gains | null;
  /** Channels may be left out. */
  act(command: Values): Promise<Values>;
}

interface Run {
  identity?: Ticket;
  cancelled?: boolean;
  /** Frees the Worker. */
  end?: () => void;
}

export class Programs {
  /** The one that has the lease, and the one that is loading. */
  private current?: Run;
  private starting?: Run;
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

  /** Start this program in place of the one that runs, or with null end that. A fault in it goes to the output. */
  async run(program: Program | null): Promise<void> {
    const { runtime } = this;
    // Python has one interpreter. A policy can load beside what runs, so that a wrong file does not end that.
    if (program?.owner !== "policy") this.release();
    if (!program) return;
    runtime.perform(() => {
      runtime.ownership.requireNoFault();
      if (!this.current) runtime.ownership.requireFree();
    });
    this.cancelStart();
    const run: Run = (this.starting = {});
    try {
      const agent = await (program.owner === "python"
        ? this.loadPython(run, program.source)
        : this.loadPolicy(run, program.policy));
      if (run.cancelled) return;
      this.starting = undefined;
      if (this.current) this.release();
      runtime.perform((now) => this.drive(now, run, program.owner, agent));
    } catch (error) {
      if (run.cancelled) return;
      run.end?.();
      if (this.starting === run) this.starting = undefined;
      if (!(error instanceof ProgramError)) throw error;
      this.report(error);
    }
  }

  /** The robot has stopped, so the program is over, and so is one that was still starting. */
  stopped(overdue: boolean): void {
    const { reason } = this.runtime.ownership;
    this.current?.end?.();
    this.current = undefined;
    if (overdue) {
      this.report(new ProgramError(`The program was stopped, because ${reason}. Is there an endless loop in it?`));
    }
    if (this.cancelStart()) this.report(new ProgramError(`The program did not start, because ${reason}.`));
  }

  close(): void {
    this.python?.end();
  }

  /** Gives whether a program was starting. */
  private cancelStart(): boolean {
    const run = this.starting;
    if (!run) return false;
    this.starting = undefined;
    run.cancelled = true;
    run.end?.();
    return true;
  }

  private release(): void {
    const { runtime } = this;
    this.cancelStart();
    runtime.perform((now) => {
      const identity = this.current?.identity;
      if (identity) runtime.ownership.release(now, identity.leaseId);
    });
  }

  private report({ message, line }: ProgramError): void {
    this.emit({ type: "output", text: message, error: true, line });
  }

  private drive(now: number, run: Run, owner: Program["owner"], agent: Agent): void {
    const { runtime } = this;
    const { simulation, ownership } = runtime;
    const { actionChannels: channels, modelFingerprint, timestep } = simulation.descriptor;
    const { commands, keys, gamepad } = simulation.physics.profile;
    const request = { sessionId: ownership.session, modelEpoch: ownership.epoch, modelFingerprint };
    const identity = (run.identity = ownership.claim(now, owner, request));
    this.current = run;
    let command = toValues(commands, atRest(commands, simulation.measure()));
    let actionSeq = 0;

    const compute = async () => {
      const input = clock() - this.held.at < INPUT_LIFE ? this.held.input : NO_INPUT;
      command = steer({ actionChannels: commands, keys, gamepad }, input, command, agent.period * timestep);
      const given = await agent.act(command);
      return () => {
        const asked = toVector(channels, { ...toValues(channels, atRest(channels, simulation.targets)), ...given });
        const values = toValues(channels, clamp(channels, asked));
        simulation.apply(runtime.admit(clock(), { ...identity, protocolVersion: 1, actionSeq: ++actionSeq, values }));
        if (agent.gains) simulation.physics.setGains(agent.gains);
      };
    };
    const fail = (error: Error) => {
      if (this.current !== run) return; // its answer came too late, which `stopped` has reported
      this.report(error as ProgramError);
      this.release();
    };
    simulation.program = new ControlLoop({ period: agent.period, compute, fail }, () => runtime.turn());
  }

  private async loadPython(run: Run, source: string): Promise<Agent> {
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

  private async loadPolicy(run: Run, choice: string | ArrayBuffer): Promise<Agent> {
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
    return { period: policy.period, gains: policy.gains, act };
  }
}
