/** The owner `manual`: an ordinary lease, held from the first input until the robot is at rest again. */
import type { Descriptor, Input, Status, View } from "../protocol";
import { RuntimeError, type Backend, type BackendEvent, type Values } from "./backend";
import { demands, NO_INPUT, steer } from "./steer";

const PERIOD = 1000 / 30; // ms
/** After the input ends, the lease lasts at least the first and at most the second, in ms. */
const LINGER = [1000, 5000] as const;
/** The robot is at rest once no channel has moved by `STILL` of its range, nor a body by `STILL` m, for `SETTLE` ms. */
const STILL = 0.002;
const SETTLE = 300;
/** The page repeats what is held down, so that a frozen one lets go after this many ms. */
const INPUT_LIFE = 500;
/** A claim waits this many ms at most for the view to catch up with the status. A fault may keep it back. */
const VIEW_PATIENCE = 300;

function hasMoved(channels: Descriptor["actionChannels"], from: Values, to: Values): boolean {
  return channels.some(({ id, min, max }) => Math.abs(to[id]! - from[id]!) > STILL * (max - min));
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
  /** The simulation was playing at the claim, and the operator has not halted it since. */
  private playing = false;
  /** The status is older than this page's release, so the owner that it names is gone. */
  private released = false;
  /** What this page last let go of. A release holds the measured pose, which would loosen a grip at every pause. */
  private parked?: { modelEpoch: number; measured: Values; held: Values };

  constructor(
    private readonly backend: Pick<Backend, "call">,
    private readonly notify: (message: string) => void,
  ) {}

  hear(event: BackendEvent): void {
    if (event.type === "robot") [this.descriptor, this.view, this.parked] = [event.descriptor, undefined, undefined];
    else if (event.type === "status") {
      [this.status, this.inputRead, this.released] = [event.status, event.inputRead, false];
    } else if (event.type === "view") this.view = event.view;
  }

  /** Only new input claims: a key that is still down after a Stop must not start the robot again. */
  setInput(input: Input): void {
    const before = this.asked(this.input);
    [this.input, this.inputAt] = [input, performance.now()];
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
    this.parked = undefined;
    this.sliders.clear();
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

  /** Whether the view is from before a stop or a reset, so that its targets are a former owner's. */
  private viewLags({ modelEpoch, paused }: Status): boolean {
    const seen = this.view?.observation;
    return seen?.modelEpoch !== modelEpoch || (paused && !seen.paused);
  }

  /** The page's own last targets, if the robot is still where they left it. */
  private unpark({ actionChannels }: Descriptor, modelEpoch: number): Values | undefined {
    const [parked, now] = [this.parked, this.view?.observation.values];
    this.parked = undefined;
    if (parked?.modelEpoch !== modelEpoch || !now) return undefined;
    const holding = actionChannels.filter(({ stop }) => stop === "hold");
    return hasMoved(holding, parked.measured, now) ? undefined : parked.held;
  }

  private async drive(): Promise<void> {
    const { descriptor, status } = this;
    if (!descriptor || !status || !this.view) return;
    [this.driving, this.playing] = [true, this.released ? this.playing : !status.paused];
    try {
      for (let waited = 0; waited < VIEW_PATIENCE && this.viewLags(status); waited += PERIOD) {
        await new Promise((resolve) => setTimeout(resolve, PERIOD));
      }
      while (this.fresh) await this.lease(descriptor, status);
    } catch (error) {
      // The status already tells of a Stop, a reset or a timeout.
      const ended = error instanceof RuntimeError && ["STALE", "PAUSED"].includes(error.code);
      if (!ended) this.notify((error as Error).message);
    } finally {
      this.driving = false;
      this.sliders.clear();
    }
  }

  private async lease(descriptor: Descriptor, { sessionId, modelEpoch }: Status): Promise<void> {
    const { modelFingerprint, actionChannels, capabilities } = descriptor;
    const request = { sessionId, modelEpoch, modelFingerprint };
    const identity = await this.backend.call({ op: "claim", owner: "manual", request });
    let held = this.unpark(descriptor, modelEpoch) ?? this.view?.targets ?? {};
    let anchor = this.view?.observation.values ?? {};
    let places = this.view?.xpos ?? [];
    let due = performance.now();
    let [activeAt, movedAt] = [due, due];

    for (let actionSeq = 1; ; actionSeq++) {
      const now = performance.now();
      const measured = this.view?.observation.values ?? anchor;
      if (hasMoved(actionChannels, anchor, measured)) [anchor, movedAt] = [measured, now];
      // A controller's commands have no measured values.
      const xpos = this.view?.xpos ?? places;
      if (xpos.some((x, index) => Math.abs(x - places[index]!) > STILL)) [places, movedAt] = [xpos, now];
      if (this.fresh || this.sliders.size || this.asked().size) activeAt = now;
      this.fresh = false;
      if (now - activeAt > (now - movedAt > SETTLE ? LINGER[0] : LINGER[1])) break;

      const values = steer(descriptor, this.steering(), held, PERIOD / 1000, this.sliders);
      for (const { id, stop } of actionChannels) if (stop === "hold") this.sliders.delete(id);
      const action = { ...identity, protocolVersion: 1 as const, actionSeq, values };
      const result = capabilities.lockstep
        ? (await this.backend.call({ op: "step", request: action })).result
        : await this.backend.call({ op: "act", action });
      held = result.values;
      due = Math.max(due + PERIOD, performance.now());
      await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
    }
    this.parked = { modelEpoch, measured: this.view?.observation.values ?? anchor, held };
    await this.backend.call({ op: "release", leaseId: identity.leaseId });
    this.released = true;
    if (this.playing) await this.backend.call({ op: "play" });
  }
}
