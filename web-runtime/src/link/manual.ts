/** The owner `manual`: an ordinary lease, held from the first input until the robot is at rest again. */
import type { Identity, Descriptor, Input, Status, View } from "../protocol";
import { RuntimeError, type Backend, type BackendEvent } from "./backend";
import { demands, NO_INPUT, steer } from "./steer";

const PERIOD = 1000 / 30; // ms
/** The lease lasts this many ms after the input ends. What still moves by then plays on without it. */
const LINGER = { atRest: 1000, moving: 5000 };
/** The robot is at rest once no channel has moved by `STILL` of its range, nor a body by `STILL` m, for `SETTLE` ms. */
const STILL = 0.002;
const SETTLE = 300;
/** The page repeats what is held down, so that a frozen one lets go after this many ms. */
const INPUT_LIFE = 500;

/** Tells whether the robot, or anything else in the scene, still moves. */
class Motion {
  private movedAt = performance.now();

  constructor(
    private readonly channels: Descriptor["actionChannels"],
    private anchor: View,
  ) {}

  /** `now` is in ms. */
  continues(view: View, now: number): boolean {
    const { observation, xpos } = this.anchor;
    const distance = (id: string) => Math.abs(view.observation.values[id]! - observation.values[id]!);
    // A controller's commands have no measured values, so the bodies count as well.
    const hasMoved =
      this.channels.some(({ id, min, max }) => distance(id) > STILL * (max - min)) ||
      view.xpos.some((x, index) => Math.abs(x - xpos[index]!) > STILL);
    if (hasMoved) {
      this.anchor = view;
      this.movedAt = now;
    }
    return now - this.movedAt <= SETTLE;
  }
}

export class ManualControl {
  private descriptor?: Descriptor;
  private status?: Status;
  private view?: View;
  private inputRead = false;
  private input = NO_INPUT;
  private inputAt = 0;
  private readonly sliders = new Map<string, number>();
  private driving = false;
  /** Input began since the last action, and must not be lost if that action was the lease's last. */
  private fresh = false;
  /** The simulation is to play on after the lease, unless the operator halts it first. */
  private playing = false;
  /** The status is older than this page's release, so the owner that it names is gone. */
  private released = false;

  constructor(
    private readonly backend: Pick<Backend, "call">,
    private readonly emit: (event: BackendEvent) => void,
  ) {}

  hear(event: BackendEvent): void {
    if (event.type === "robot") {
      this.descriptor = event.descriptor;
      this.view = undefined;
    } else if (event.type === "status") {
      this.status = event.status;
      this.inputRead = event.inputRead;
      this.released = false;
    } else if (event.type === "view") {
      this.view = event.view;
    }
  }

  /** Only new input claims: a key that is still down after a Stop must not start the robot again. */
  setInput(input: Input): void {
    const before = this.asked(this.input);
    this.input = input;
    this.inputAt = performance.now();
    if ([...this.asked().keys()].some((channel) => !before.has(channel))) this.begin();
  }

  /** A `zero` channel keeps a slider's value until it is let go, with null. */
  setSlider(channel: string, value: number | null): void {
    if (value == null) {
      // A `hold` channel's value is dropped once it is sent, which may be later than this.
      if (this.descriptor?.actionChannels.find(({ id }) => id === channel)?.stop === "zero")
        this.sliders.delete(channel);
    } else if (this.isFree() || this.driving) {
      this.sliders.set(channel, value);
      this.begin();
    }
  }

  /** The operator stops, pauses or resets: nothing that was asked before may start the simulation again. */
  halt(): void {
    this.fresh = this.playing = false;
    this.sliders.clear();
  }

  /** The operator pushes something, which plays the simulation: it must not pause when the keys' lease ends. */
  push(): void {
    this.playing = true;
  }

  private steering(): Input {
    return this.inputRead || performance.now() - this.inputAt > INPUT_LIFE ? NO_INPUT : this.input;
  }

  private asked(input = this.steering()): Map<string, number> {
    return this.descriptor ? demands(this.descriptor, input) : new Map();
  }

  private begin(): void {
    this.fresh = true;
    if (!this.driving && this.isFree()) void this.drive();
  }

  private isFree(): boolean {
    return !this.status?.owner || this.released;
  }

  private async drive(): Promise<void> {
    const { descriptor, status, view } = this;
    if (!descriptor || !status || !view) return;
    this.driving = true;
    if (!this.released) this.playing = !status.paused;
    try {
      while (this.fresh) await this.lease(descriptor, status, view);
    } catch (error) {
      // The status already tells of a Stop, a reset or a timeout.
      const ended = error instanceof RuntimeError && ["STALE", "PAUSED"].includes(error.code);
      if (!ended) this.emit({ type: "notice", message: (error as Error).message });
    } finally {
      this.driving = false;
      this.sliders.clear();
    }
  }

  private async lease(descriptor: Descriptor, { sessionId, modelEpoch }: Status, view: View): Promise<void> {
    const request = { sessionId, modelEpoch, modelFingerprint: descriptor.modelFingerprint };
    const lease = await this.backend.call({ op: "claim", owner: "manual", request });
    this.emit({ type: "driving", driving: true, interrupted: false });
    let interrupted = true;
    try {
      await this.follow(descriptor, lease, new Motion(descriptor.actionChannels, this.view ?? view));
      await this.backend.call({ op: "release", leaseId: lease.leaseId });
      interrupted = false;
    } finally {
      this.emit({ type: "driving", driving: false, interrupted });
    }
    this.released = true;
    if (this.playing) await this.backend.call({ op: "play" });
  }

  /** Send actions, from the targets that the runtime held at the claim, until the input has ended. */
  private async follow(descriptor: Descriptor, lease: Identity, motion: Motion): Promise<void> {
    const { actionChannels, capabilities } = descriptor;
    let held = lease.values;
    let due = performance.now();
    let activeAt = due;
    for (let actionSeq = 1; ; actionSeq++) {
      const now = performance.now();
      if (this.fresh || this.sliders.size || this.asked().size) activeAt = now;
      this.fresh = false;
      const isMoving = this.view != null && motion.continues(this.view, now);
      if (now - activeAt > LINGER[isMoving ? "moving" : "atRest"]) {
        if (isMoving && !capabilities.lockstep) this.playing = true;
        return;
      }

      const values = steer(descriptor, this.steering(), held, PERIOD / 1000, this.sliders);
      for (const { id, stop } of actionChannels) if (stop === "hold") this.sliders.delete(id);
      const action = { ...lease, protocolVersion: 1 as const, actionSeq, values };
      const result = capabilities.lockstep
        ? (await this.backend.call({ op: "step", request: action })).result
        : await this.backend.call({ op: "act", action });
      held = result.values;
      due = Math.max(due + PERIOD, performance.now());
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    }
  }
}
