/**
 * Who is in control: `simrobot_bridge.runtime.ownership` for the tab. It has no I/O and is handed the time, in s.
 * Both pass schemas/ownership-scenarios.json.
 */
import { RuntimeError, type Owner } from "../link/backend";
import type { Action, Identity, LeaseRequest, Status } from "../protocol";

export type Grant = Status["grant"];

export interface Lease {
  readonly id: string;
  readonly owner: Owner;
  deadline: number;
  sequence: number;
}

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
  private haltedBy: string | null = null;

  /** `onStop` is called whenever the robot must drop its targets and stop. */
  constructor(
    private readonly fingerprint: string,
    private readonly timeout: number,
    private grant: Grant,
    private readonly onStop: () => void,
  ) {}

  status(): Status {
    const { session, epoch, lease, grant, paused, reason, fault } = this;
    return { sessionId: session, modelEpoch: epoch, owner: lease?.owner ?? null, grant, paused, reason, fault };
  }

  expire(now: number): void {
    if (this.lease && now > this.lease.deadline) this.stop(`no valid action came for ${1000 * this.timeout} ms`);
  }

  claim(now: number, owner: Owner, request: LeaseRequest): Identity {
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
    [this.paused, this.reason] = [this.fault != null, null];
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
    [lease.deadline, lease.sequence] = [now + this.timeout, sequence];
  }

  holding(now: number, leaseId: string): Lease {
    this.expire(now);
    if (this.lease?.id !== leaseId) throw this.ended();
    return this.lease;
  }

  ended(): RuntimeError {
    const why = this.reason ? ` (${this.reason})` : "";
    const advice = this.haltedBy ? "" : ", or use control(resume=True)";
    return new RuntimeError("STALE", `The lease has ended${why}; claim a new one${advice}.`);
  }

  release(now: number, leaseId: string): void {
    this.holding(now, leaseId);
    this.stop("it was released");
  }

  /** Start a new epoch. The operator needs no lease. */
  reset(now: number, leaseId: string | null): void {
    if (leaseId != null) this.holding(now, leaseId);
    this.stop("the simulation was reset");
    this.epoch++;
    this.fault = null;
  }

  halt(button: "stop" | "pause"): void {
    [this.grant, this.haltedBy] = ["none", button === "stop" ? "Stop" : "Pause"];
    this.stop(`a person pressed ${this.haltedBy}`);
  }

  play(now: number): void {
    this.expire(now);
    this.requireNoFault();
    this.paused = false;
  }

  setGrant(grant: Grant): void {
    [this.grant, this.haltedBy] = [grant, null];
    if (grant === "none" && this.lease?.owner === "external") this.stop("a person withdrew the grant");
  }

  /** The simulation is going away, or out of the operator's sight. Only a lasting grant outlives that. */
  interrupt(reason: string): void {
    if (this.grant === "once") this.grant = "none";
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
      if (this.haltedBy) throw new RuntimeError("PAUSED", `A person pressed ${this.haltedBy}; ${advice}.`);
      throw new RuntimeError("UNAUTHORIZED", `Nobody has granted control; ${advice}.`);
    }
    if (this.grant === "once") this.grant = "none";
  }

  private stop(reason: string): void {
    [this.lease, this.paused, this.reason] = [null, true, reason];
    this.onStop();
  }
}
