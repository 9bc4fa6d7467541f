/** Keeps simulated time with the clock, a little at a turn, and sets the timer for the next turn. Times are in s. */
import type { Simulation } from "./simulation";

/** Between turns while time runs. */
const TICK = 0.005;
/** One turn steps for this long at most, so that catching up cannot delay a Stop. */
const BUDGET = 0.008;
/** Steps between looks at the budget; fewer where they are slow. */
const MAX_CHUNK = 8;
/** What the simulation makes up for; the rest of a longer stall is dropped. */
const MAX_LAG = 0.25;

export class Pacer {
  /** How many turns have run out of time with steps still due. */
  turnsOverBudget = 0;
  /** The clock's reading at simulated time zero, while time runs. */
  private origin: number | null = null;
  private timer?: { id: ReturnType<typeof setTimeout>; due: number };
  private chunk = 1;

  constructor(
    private readonly simulation: Simulation,
    private readonly turn: () => void,
  ) {}

  /** Let time run from now on, and set the next turn: as soon as a step may be taken, if an action waits for one. */
  run(now: number, isUrgent: boolean): void {
    const { time, descriptor } = this.simulation;
    this.origin ??= now - time;
    const ahead = this.origin + time - now;
    this.turnWithin(now, isUrgent ? ahead : ahead + Math.max(TICK, descriptor.timestep));
  }

  standStill(): void {
    this.origin = null;
  }

  /** Whether one more step would put the simulation at most one step ahead of the clock. */
  mayStep(now: number): boolean {
    return this.origin != null && this.simulation.time <= now - this.origin;
  }

  catchUp(now: number): void {
    const { simulation } = this;
    if (this.origin == null) return;
    this.origin = Math.max(this.origin, now - simulation.time - MAX_LAG);
    const due = Math.floor((now - this.origin) / simulation.descriptor.timestep) - simulation.steps;
    const { done, blocked } = this.advance(due);
    if (done < due && !blocked) this.turnsOverBudget++;
  }

  /** Step until the steps are done, the budget is spent, or a controller's answer is awaited (`blocked`). */
  advance(steps: number): { done: number; blocked: boolean } {
    const begun = performance.now();
    let done = 0;
    let spent = 0;
    while (done < steps && spent < BUDGET) {
      const taken = this.simulation.step(Math.min(this.chunk, steps - done));
      if (taken === 0) return { done, blocked: true };
      done += taken;
      spent = (performance.now() - begun) / 1000;
      this.chunk = Math.max(1, Math.min(MAX_CHUNK, Math.floor((done * BUDGET) / spent)));
    }
    return { done, blocked: false };
  }

  turnWithin(now: number, delay: number): void {
    const wait = Math.max(delay, 0);
    if (this.timer && this.timer.due <= now + wait) return;
    this.cancel();
    const tick = () => {
      this.timer = undefined;
      this.turn();
    };
    this.timer = { id: setTimeout(tick, Math.ceil(1000 * wait)), due: now + wait };
  }

  cancel(): void {
    clearTimeout(this.timer?.id);
  }
}
