/** Owner, mailbox, watchdog and clock: `simrobot_bridge.runtime.native` for the tab. Times are in s. */
import { RuntimeError, type Call, type Values } from "../link/backend";
import type { Action, ActionResult, Observation, Observe, Reset, StepRequest, StepResult, Suspend } from "../protocol";
import { breathe, clock } from "./clock";
import type { Vector } from "./interpreter";
import { Ownership, type Lease, type StopCause } from "./ownership";
import { Pacer } from "./pacer";
import type { Simulation } from "./simulation";

const LEASE_TIMEOUT = { realTime: 0.5, lockstep: 60 };
/** Between turns while only a lease needs watching. */
const WATCH_PERIOD = 0.1;
/** A longer stall ends even a lockstep lease. The bridge gives up on a silent tab after the same time. */
const FROZEN = 2;

export interface Surroundings {
  /** The start state of a reset. */
  start(reset: Reset, qpos: Vector): Promise<Vector>;
  /** The status may have changed. */
  changed(): void;
  /** The robot has stopped, and any lease is over. `overdue`: it timed out while a program's answer was awaited. */
  stopped(overdue: boolean): void;
}

interface Mail {
  action: Action;
  targets: Vector;
  ack(result: ActionResult): void;
  refuse(error: RuntimeError): void;
}

export class Runtime {
  readonly ownership: Ownership;
  readonly pacer: Pacer;
  private readonly lockstep: boolean;
  private turnedAt = 0;
  private mail?: Mail;
  private stepping?: { resume?: () => void };
  /** The lease whose reset awaits its start state. */
  private resetting?: Lease;
  private measured: Values;
  private sequence = 0;
  private applied = 0;
  private closed = false;

  constructor(
    readonly simulation: Simulation,
    private readonly around: Surroundings,
  ) {
    const { modelFingerprint, capabilities } = simulation.descriptor;
    this.lockstep = capabilities.lockstep;
    const timeout = LEASE_TIMEOUT[this.lockstep ? "lockstep" : "realTime"];
    this.ownership = new Ownership(modelFingerprint, timeout, "none", (cause) => this.stopped(cause));
    this.pacer = new Pacer(simulation, () => this.turn());
    this.measured = simulation.measure();
    simulation.onAnswer = (fault) => (fault ? this.fail(fault) : this.turn());
  }

  /** The state as it stands, without turning the clock. */
  observe(): Observation {
    const { session, epoch, paused, fault } = this.ownership;
    // After a fault the last good values stand in: a client must observe in order to claim and reset, and MuJoCo
    // answers a divergence by jumping to its start pose.
    if (!fault) this.measured = this.simulation.measure();
    return {
      protocolVersion: 1,
      sessionId: session,
      modelEpoch: epoch,
      values: this.measured,
      targets: this.simulation.targets,
      sequence: ++this.sequence,
      simTime: this.simulation.time,
      appliedActionSeq: this.applied,
      paused,
    };
  }

  async call(call: Call | Observe | Suspend): Promise<unknown> {
    return await this.perform((now) => this.answer(call, now));
  }

  /** Do some work at the present instant. Anything that it throws, other than a refusal, is a fault. */
  perform<T>(work: (now: number) => T): T {
    if (this.closed) throw new RuntimeError("DISCONNECTED", "This model was closed; describe the robot again.");
    try {
      const now = clock();
      this.watch(now);
      return work(now);
    } catch (error) {
      throw error instanceof RuntimeError ? error : this.fail(error as Error);
    } finally {
      this.schedule();
      this.around.changed();
    }
  }

  /** Check an action, count it for its lease, and give its targets. */
  admit(now: number, action: Action): Vector {
    const lease = this.ownership.check(now, action);
    const targets = this.simulation.validate(action.values);
    this.ownership.renew(now, lease, action.actionSeq);
    return targets;
  }

  /** Step towards the clock, now that it is time or a controller has answered. No call waits for these steps. */
  turn(): void {
    this.stepping?.resume?.();
    try {
      this.perform((now) => {
        this.deliver(now);
        this.pacer.catchUp(now);
      });
    } catch {
      // The status tells of the fault.
    }
  }

  close(reason: string): void {
    this.ownership.interrupt(reason);
    this.closed = true;
    this.pacer.cancel();
  }

  private answer(call: Call | Observe | Suspend, now: number): unknown {
    const { ownership } = this;
    switch (call.op) {
      case "observe":
        return this.observe();
      case "act":
        return this.act(now, call.action);
      case "step":
        return this.step(now, call.request);
      case "claim": {
        const identity = ownership.claim(now, call.owner, call.request);
        this.applied = 0;
        return { ...identity, values: this.simulation.targets };
      }
      case "reset":
        return this.reset(now, call);
      case "release":
        return ownership.release(now, call.leaseId);
      case "stop":
      case "pause":
        return ownership.halt(call.op);
      case "suspend":
        return ownership.suspend();
      case "play":
        return ownership.play(now);
      case "grant":
        return ownership.setGrant(call.grant);
      case "push":
        return this.simulation.push(call);
    }
  }

  private result({ sessionId, modelEpoch, leaseId, actionSeq }: Action): ActionResult {
    return {
      sessionId,
      modelEpoch,
      leaseId,
      actionSeq,
      simTime: this.simulation.time,
      values: this.simulation.targets,
    };
  }

  private act(now: number, action: Action): Promise<ActionResult> {
    if (this.lockstep) {
      throw new RuntimeError("UNSUPPORTED", "This bridge runs in lockstep; send the action with POST /step.");
    }
    const targets = this.admit(now, action);
    const replaced = "A newer action arrived before the next physics step, and replaced this.";
    if (this.mail) this.refuseMail(new RuntimeError("SUPERSEDED", replaced));
    const acked = new Promise<ActionResult>((ack, refuse) => (this.mail = { action, targets, ack, refuse }));
    acked.catch(() => {}); // if delivering it fails, the sender gets that error instead
    this.deliver(now);
    return acked;
  }

  private step(now: number, request: StepRequest): Promise<StepResult> {
    if (!this.lockstep) {
      const message = "This bridge runs in real time; serve the robot with --lockstep to step it.";
      throw new RuntimeError("UNSUPPORTED", message);
    }
    if (this.stepping) throw new RuntimeError("CONFLICT", "The last step is still running; wait for its answer.");
    const substeps = this.simulation.substeps(request);
    this.simulation.apply(this.admit(now, request));
    this.applied = request.actionSeq;
    return this.runStep(request, substeps);
  }

  private async runStep(request: StepRequest, substeps: number): Promise<StepResult> {
    const stepping: typeof this.stepping = (this.stepping = {});
    try {
      for (let left = substeps; ;) {
        const outcome = this.perform((now) => {
          this.ownership.check(now, { ...request, actionSeq: Infinity });
          const { done, blocked } = this.pacer.advance(left);
          left -= done;
          return left ? blocked : { result: this.result(request), observation: this.observe() };
        });
        if (typeof outcome === "object") return outcome;
        await (outcome ? new Promise<void>((resolve) => (stepping.resume = resolve)) : breathe());
      }
    } finally {
      this.stepping = undefined;
    }
  }

  private reset(now: number, call: Reset): Promise<Observation> {
    const { simulation, ownership } = this;
    if (call.pose != null && !simulation.descriptor.capabilities.pose) {
      throw new RuntimeError("UNSUPPORTED", "A robot with a registered profile moves only by its actuators.");
    }
    const lease = call.leaseId != null ? (this.resetting = ownership.holding(now, call.leaseId)) : undefined;
    // The state comes first, so that a refused pose ends no lease. Meanwhile a Stop or a freeze may have ended it.
    return this.around
      .start(call, simulation.physics.pose().qpos)
      .then((state) =>
        this.perform((later) => {
          ownership.reset(later, call.leaseId ?? null);
          simulation.reset(state);
          this.sequence = this.applied = 0;
          return this.observe();
        }),
      )
      .finally(() => {
        if (this.resetting === lease) this.resetting = undefined;
      });
  }

  /** The watchdog. It comes before all else, so that a stall moves nothing. */
  private watch(now: number): void {
    const { simulation, ownership } = this;
    ownership.expire(now);
    if (ownership.lease && now - this.turnedAt > FROZEN) ownership.interrupt("the tab was frozen");
    this.turnedAt = now;
    // As in a native run, time stands still while a start state is computed, and that is not the owner's silence.
    const resetting = ownership.lease === this.resetting;
    if (resetting || ownership.isOverdue(now)) this.pacer.standStill();
    // A program has the lease's time to answer each question, however slowly the physics gets to the next.
    if (ownership.lease && (resetting || simulation.program?.waiting === false)) {
      ownership.renew(now, ownership.lease, ownership.lease.sequence);
    }
  }

  /** Take the next step early for a waiting action, which puts the simulation at most one step ahead. */
  private deliver(now: number): void {
    const { mail, simulation } = this;
    if (!mail || !this.pacer.mayStep(now)) return;
    simulation.apply(mail.targets);
    if (simulation.step(1) === 0) return;
    this.applied = mail.action.actionSeq;
    this.mail = undefined;
    mail.ack(this.result(mail.action));
  }

  private schedule(): void {
    const { simulation, ownership } = this;
    const now = clock();
    // In lockstep it is the owner who moves time, and a program does so at the clock's pace.
    const isRunning = !ownership.paused && !ownership.isOverdue(now) && (!this.lockstep || simulation.program);
    if (isRunning) this.pacer.run(now, this.mail != null);
    else if (ownership.lease) this.pacer.turnWithin(now, WATCH_PERIOD);
  }

  private stopped(cause: StopCause): void {
    const overdue = cause === "timeout" && (this.simulation.program?.waiting ?? false);
    this.pacer.standStill();
    this.refuseMail(this.ownership.ended());
    this.stepping?.resume?.();
    try {
      // In lockstep nothing moves by itself, so a gap between two leases changes nothing.
      this.simulation.stop(cause === "reset" || (this.lockstep && cause !== "person"));
    } catch {
      // Physics too broken to stop is paused all the same, and says so again when it is next used.
    }
    this.around.stopped(overdue);
  }

  private refuseMail(error: RuntimeError): void {
    this.mail?.refuse(error);
    this.mail = undefined;
  }

  private fail(cause: Error): RuntimeError {
    const error = new RuntimeError("DISCONNECTED", `The simulation has stopped until it is reset. ${cause.message}`);
    this.refuseMail(error);
    if (!this.ownership.fault) this.ownership.fail(cause.message);
    return error;
  }
}
