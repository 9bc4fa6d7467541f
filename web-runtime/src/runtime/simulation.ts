/** A robot's time, targets and pushes, with the descriptor's controller in the physics loop if it has one. */
import { RuntimeError, type Values } from "../link/backend";
import type { Descriptor, Push, StepRequest } from "../protocol";
import { ControlLoop } from "./controlLoop";
import { atRest, checkAction, clamp, toValues, toVector, type Vector } from "./interpreter";
import type { Gains, Physics } from "./physics";
import { stopTargets } from "./stopping";
import { substepsAt } from "./timing";

/** A controller that is handed its memory, so that an answer which is thrown away leaves no trace. */
export interface Controller {
  /** In steps. */
  period: number;
  /** For the motor drivers, read after each `act`. Null or absent: the robot's own. */
  gains?: Gains | null;
  /** `memory` is null after a reset. */
  act(observation: Vector, command: Vector, memory: Float32Array | null): Promise<[Vector, Float32Array]>;
}

export class Simulation {
  steps = 0;
  /** The action in force, in the descriptor's channels. */
  targets: Values = {};
  /** An owner that the physics waits for. */
  program?: ControlLoop;
  /** Called when a controller has answered, or has failed. */
  onAnswer: (fault?: Error) => void = () => {};
  private inLoop?: ControlLoop;
  private pushSteps = 0;
  /** The action that the last stop or reset left. */
  private lastStop: Values = {};

  constructor(
    readonly descriptor: Descriptor,
    readonly physics: Physics,
    private readonly controller?: Controller,
  ) {}

  get time(): number {
    return this.steps * this.descriptor.timestep;
  }

  /** How many physics steps the request asks for, from now. */
  substeps({ substeps, rate }: StepRequest): number {
    const { timestep } = this.descriptor;
    if (substeps && rate) {
      throw new RuntimeError("INVALID_MESSAGE", "A step has both substeps and a rate; give one of them.");
    }
    if (rate && rate * timestep > 1 + 1e-9) {
      const most = Number((1 / timestep).toPrecision(6));
      throw new RuntimeError("UNSUPPORTED", `The model's time step allows ${most} steps a second; lower the rate.`);
    }
    return substeps ?? substepsAt(this.time, timestep, rate ?? undefined);
  }

  validate(values: Values): Vector {
    const channels = this.descriptor.actionChannels;
    checkAction(channels, values);
    const action = toVector(channels, values);
    return this.controller ? action : this.physics.actions.saturate(action);
  }

  apply(action: Vector): void {
    if (!this.controller) this.physics.apply(action);
    this.targets = toValues(this.descriptor.actionChannels, action);
  }

  /** Take up to this many steps, and say how many: none while a controller's answer is awaited. */
  step(substeps: number): number {
    const loops = [this.program, this.inLoop].filter((loop) => loop != null);
    let count = Math.min(substeps, this.pushSteps || Infinity);
    // In this order: the program's answer is the command of the controller in the loop.
    for (const loop of loops) count &&= Math.min(count, loop.allowance());
    if (count === 0) return 0;
    this.physics.step(count);
    this.steps += count;
    for (const loop of loops) loop.spend(count);
    if (this.pushSteps && (this.pushSteps -= count) === 0) this.endPush();
    return count;
  }

  measure(): Values {
    return toValues(this.descriptor.observationChannels, this.physics.readObservation());
  }

  /**
   * End the motion, as `stopping.ts` says. With `keepPositions`, only speeds and efforts change. A controller in the
   * loop stays in charge of the joints, or a legged robot would fall.
   */
  stop(keepPositions = false): void {
    this.cancelWork();
    const { targets, lastStop } = this;
    const channels = this.descriptor.actionChannels;
    this.apply(atRest(channels, targets));
    if (keepPositions) return;
    const servos = this.controller ? {} : this.physics.servos.stopTargets(targets, lastStop);
    this.apply(atRest(channels, { ...stopTargets(channels, targets, lastStop, this.measure()), ...servos }));
    this.lastStop = this.targets;
  }

  /** The state's controls stay, since they may be what holds its pose. */
  reset(state: Vector): void {
    this.physics.setState(state);
    this.steps = 0;
    this.cancelWork();
    const channels = this.descriptor.actionChannels;
    this.lastStop = toValues(channels, atRest(channels, this.measure()));
    this.apply(atRest(channels, this.controller ? this.lastStop : this.physics.servos.readTargets(this.lastStop)));
    if (this.controller) this.inLoop = this.loop(this.controller);
  }

  push({ body, force, duration }: Push): void {
    const bodies = this.physics.model.nbody;
    if (!(body > 0 && body < bodies)) {
      throw new RuntimeError("INVALID_MESSAGE", `No body ${body} to push; use 1 to ${bodies - 1}.`);
    }
    this.physics.setForce(body, force);
    this.pushSteps = Math.max(1, Math.round(duration / this.descriptor.timestep));
  }

  private cancelWork(): void {
    this.program?.cancel();
    this.program = undefined;
    if (!this.controller) this.physics.setGains(null); // a program's gains end with it
    this.inLoop?.cancel();
    this.endPush();
  }

  private endPush(): void {
    this.pushSteps = 0;
    this.physics.setForce(0, []);
  }

  private loop(controller: Controller): ControlLoop {
    const { physics } = this;
    let memory: Float32Array | null = null;
    const compute = async () => {
      const command = toVector(this.descriptor.actionChannels, this.targets);
      const [action, next] = await controller.act(physics.readObservation(), command, memory);
      return () => {
        memory = next;
        if (controller.gains !== undefined) physics.setGains(controller.gains);
        physics.apply(physics.actions.saturate(clamp(physics.profile.actions, action)));
      };
    };
    return new ControlLoop({ period: controller.period, compute, fail: (error) => this.onAnswer(error) }, () =>
      this.onAnswer(),
    );
  }
}
