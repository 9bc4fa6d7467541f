/**
 * Who is in control: `simrobot_bridge.runtime.ownership` for the tab. It has no I/O and is handed the time, in s.
 * Both pass schemas/ownership-scenarios.json.
 */
import { RuntimeError, type Owner } from "../link/backend";
import type { Action, Identity, LeaseRequest, Status } from "../protocol";

export type Grant = Status["grant"];

/** `person` is a press of Stop or Pause. */
export type StopCause = "person" | "timeout" | "reset" | "other";

/** What names a lease in a message. */
export type Ticket = Omit<Identity, "values">;

export interface Lease {
  readonly id: string;
  readonly owner: Owner;
  deadline: number;
  sequence: number;
}

const TO_KEEP = 'with "Until I stop it" ticked, it would last';

function randomHex(bytes: number): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(bytes)), (x) => x.toString(16).padStart(2, "0")).join("");
}

export class Ownership {
  readonly session = randomHex(8);
  epoch = 0;
  lease: Lease | null = null;
  paused = true;
  reason: string | null = null;
  fault: string | null = null;
  private isHalted = false;
  private whyNoGrant = "Nobody has granted control of this model";
  private isWaiting = false;

  /** `onStop` is called whenever the robot must stop. */
  constructor(
    private readonly fingerprint: string,
    private readonly timeout: number,
    private grant: Grant,
    private readonly onStop: (cause: StopCause) => void,
  ) {}

  status(): Status {
    const { session, epoch, lease, grant, paused, reason, fault } = this;
    return { sessionId: session, modelEpoch: epoch, owner: lease?.owner ?? null, grant, paused, reason, fault };
  }

  expire(now: number): void {
    if (this.isOverdue(now) && !this.isWaiting)
      this.stop(`no valid action came for ${1000 * this.timeout} ms`, "timeout");
  }

  /** Whether the lease is past its deadline. Nothing may move then, even if it is being waited for. */
  isOverdue(now: number): boolean {
    return this.lease != null && now > this.lease.deadline;
  }

  /** The runtime is about to keep its clients waiting. Silence ends no lease until `endWait`, an action or a claim. */
  beginWait(now: number): void {
    this.expire(now);
    this.isWaiting = true;
  }

  endWait(now: number): void {
    if (this.isWaiting && this.lease) this.renew(now, this.lease, this.lease.sequence);
    this.isWaiting = false;
  }

  claim(now: number, owner: Owner, request: LeaseRequest): Ticket {
    this.expire(now);
    if (request.modelFingerprint !== this.fingerprint) {
      const message = `The model is now ${this.fingerprint}; describe the robot and claim again.`;
      throw new RuntimeError("INCOMPATIBLE_MODEL", message);
    }
    if (request.sessionId !== this.session || request.modelEpoch !== this.epoch) {
      throw new RuntimeError("STALE", "The simulation was reset or reloaded; observe it and claim again.");
    }
    this.requireFree();
    if (owner === "external") this.useGrant();
    this.lease = { id: randomHex(16), owner, deadline: now + this.timeout, sequence: -1 };
    this.isWaiting = false;
    this.paused = this.fault != null;
    this.reason = null;
    return { sessionId: this.session, modelEpoch: this.epoch, leaseId: this.lease.id };
  }

  /** Refuse an action that is not the live lease's next one. Renews nothing: its values are still unchecked. */
  check(now: number, action: Action): Lease {
    this.requireNoFault();
    const lease = this.holding(now, action.leaseId);
    if (action.sessionId !== this.session || action.modelEpoch !== this.epoch) {
      const message = "The action names another session or epoch than its lease; send the lease's identity.";
      throw new RuntimeError("STALE", message);
    }
    if (action.actionSeq <= lease.sequence) {
      throw new RuntimeError("STALE", `actionSeq ${action.actionSeq} is old; send one above ${lease.sequence}.`);
    }
    return lease;
  }

  /** Count a checked action with valid values. */
  renew(now: number, lease: Lease, sequence: number): void {
    lease.deadline = now + this.timeout;
    lease.sequence = sequence;
    this.isWaiting = false;
  }

  holding(now: number, leaseId: string): Lease {
    this.expire(now);
    if (this.lease?.id !== leaseId) throw this.ended();
    return this.lease;
  }

  ended(): RuntimeError {
    const why = this.reason ? ` (${this.reason})` : "";
    const advice = this.grant === "none" ? "" : ", or use control(resume=True)";
    return new RuntimeError("STALE", `The lease has ended${why}; claim a new one${advice}.`);
  }

  release(now: number, leaseId: string): void {
    this.holding(now, leaseId);
    this.stop("it was released");
  }

  /** Start a new epoch. The operator needs no lease. A client gets back the grant that its lease used up. */
  reset(now: number, leaseId: string | null): void {
    if (leaseId != null && this.holding(now, leaseId).owner === "external" && this.grant === "none")
      this.grant = "once";
    this.stop("the simulation was reset", "reset");
    this.epoch++;
    this.fault = null;
  }

  halt(button: "stop" | "pause"): void {
    const label = button === "stop" ? "Stop" : "Pause";
    this.withdrawGrant(`A person pressed ${label}`);
    this.isHalted = true;
    this.stop(`a person pressed ${label}`, "person");
  }

  /** Another model is about to be loaded. If that fails, this one stays stopped, with no grant. */
  suspend(): void {
    if (!this.isHalted) this.withdrawGrant("The grant ended when another model was chosen");
    this.stop("another model was chosen");
  }

  play(now: number): void {
    this.expire(now);
    this.requireNoFault();
    this.paused = false;
  }

  setGrant(grant: Grant): void {
    this.grant = grant;
    this.isHalted = false;
    this.whyNoGrant = "A person withdrew the grant";
    if (grant === "none" && this.lease?.owner === "external") this.stop("a person withdrew the grant");
  }

  /** The simulation is going away, or out of the operator's sight. Only a lasting grant outlives that. */
  interrupt(reason: string): void {
    if (this.grant === "once")
      this.withdrawGrant(`Control was granted for one lease, and that ended because ${reason} (${TO_KEEP})`);
    this.stop(reason);
  }

  /** Nothing runs again before a reset. A lease can still be had, in order to ask for one. */
  fail(fault: string): void {
    this.fault = fault;
    this.stop("the simulation failed");
  }

  requireNoFault(): void {
    if (this.fault)
      throw new RuntimeError("DISCONNECTED", `The simulation has stopped until it is reset. ${this.fault}`);
  }

  requireFree(): void {
    if (!this.lease) return;
    const message = `The robot is under ${this.lease.owner} control; wait for its release, or press Stop.`;
    throw new RuntimeError("CONFLICT", message);
  }

  private useGrant(): void {
    if (this.grant === "none") {
      const advice = "allow external control on the page, or press Shift+G in the bridge's terminal";
      throw new RuntimeError(this.isHalted ? "PAUSED" : "UNAUTHORIZED", `${this.whyNoGrant}; ${advice}.`);
    }
    if (this.grant === "once")
      this.withdrawGrant(`Control was granted for one lease, and that is used up (${TO_KEEP})`);
  }

  private withdrawGrant(why: string): void {
    this.grant = "none";
    this.whyNoGrant = why;
  }

  private stop(reason: string, cause: StopCause = "other"): void {
    this.lease = null;
    this.paused = true;
    this.reason = reason;
    this.onStop(cause);
  }
}
