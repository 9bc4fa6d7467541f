/** What the person holds down: keys, a gamepad, and the page's own buttons and sticks. */
import { NO_INPUT } from "../link/steer";
import type { Input } from "../protocol";
import type { Workbench } from "../workbench";
import { ratesOfKeys, takeGamepad } from "./bindings";
import { Gripper, STILL, type Rates } from "./gripper";

const POLL = 1000 / 30; // ms
/** Input that is not repeated counts as let go, which covers a frozen page. */
const REPEAT = 100; // ms
/** A stick or a button within this share of its travel is at rest. */
const AT_REST = 0.15;

/**
 * A Stop lets go of everything. A key must then be pressed again, a stick on the screen touched again, and the
 * gamepad be at rest for a moment, before any of them moves the robot.
 */
export class Devices {
  readonly gripper: Gripper;
  private readonly keys = new Set<string>();
  /** The buttons and sticks on the screen, as rates of the gripper and as a gamepad's axes. */
  private readonly rates = { ...STILL };
  private readonly sticks = new Map<number, number>();
  private gamepadIsHalted = false;
  private sent = "";
  private poll?: number;
  private repeat?: number;

  constructor(private readonly bench: Workbench) {
    this.gripper = new Gripper(bench);
    let before = bench.state;
    bench.subscribe(() => {
      const { halts, starting } = before;
      before = bench.state;
      if (before.halts !== halts) this.halt();
      else if (before.starting !== starting) this.report();
    });
    for (const loss of ["blur", "contextmenu", "visibilitychange"]) addEventListener(loss, () => this.releaseAll());
    addEventListener("gamepadconnected", () => this.findGamepad());
    addEventListener("gamepaddisconnected", () => this.findGamepad());
  }

  setKey(code: string, down: boolean): void {
    if (down) this.keys.add(code);
    else this.keys.delete(code);
    this.report();
  }

  setRate(rate: keyof Rates, value: number): void {
    this.rates[rate] = value;
    this.report();
  }

  /** `axis` is one of the standard gamepad's four. */
  setStick(axis: number, value: number): void {
    if (value) this.sticks.set(axis, value);
    else this.sticks.delete(axis);
    this.report();
  }

  releaseAll(): void {
    this.keys.clear();
    this.sticks.clear();
    Object.assign(this.rates, STILL);
    this.report();
  }

  private halt(): void {
    this.gamepadIsHalted = true;
    this.gripper.stop();
    this.releaseAll();
  }

  private findGamepad(): void {
    const pads = navigator.getGamepads().filter((pad) => pad?.connected);
    const hasGamepad = pads.some((pad) => pad!.mapping === "standard");
    if (pads.length && !hasGamepad) {
      this.bench.notify(
        `The browser does not know the layout of the gamepad “${pads[0]!.id}”, so it is not used. ` +
          "If it has an XInput or Xbox mode, switch to that.",
      );
    }
    clearInterval(this.poll);
    this.poll = hasGamepad ? window.setInterval(() => this.report(), POLL) : undefined;
    this.bench.set({ hasGamepad });
    this.report();
  }

  private readGamepad(): Pick<Input, "axes" | "buttons"> {
    const pads = this.poll && document.hasFocus() ? navigator.getGamepads() : [];
    const pad = pads.find((candidate) => candidate?.connected && candidate.mapping === "standard");
    const axes = pad?.axes.slice(0, 16).map(tidy) ?? [];
    const buttons = pad?.buttons.slice(0, 32).map(({ value }) => tidy(value)) ?? [];
    if (pad && [...axes, ...buttons].every((value) => Math.abs(value) <= AT_REST)) this.gamepadIsHalted = false;
    if (!this.poll) this.gamepadIsHalted = false;
    return this.gamepadIsHalted ? { axes: [], buttons: [] } : { axes, buttons };
  }

  private report(repeating = false): void {
    const { starting } = this.bench.state;
    const held = { keys: [...this.keys].slice(0, 64), ...this.readGamepad() };
    if (this.sticks.size) held.axes = [0, 1, 2, 3].map((axis) => tidy(this.sticks.get(axis) ?? held.axes[axis] ?? 0));
    this.steerGripper(held);
    // A key would take manual control, and so cancel the program that it is meant to steer.
    const input = starting ? NO_INPUT : held;
    const text = JSON.stringify(input);
    if (text === this.sent && !repeating) return;
    this.sent = text;
    this.bench.setInput(input);
    clearTimeout(this.repeat);
    if (input.keys.length || [...input.axes, ...input.buttons].some(Boolean)) {
      this.repeat = window.setTimeout(() => this.report(true), REPEAT);
    }
  }

  private steerGripper(held: Input): void {
    const { robot, inputRead, gamepadMovesJoints } = this.bench.state;
    const { chain } = this.gripper;
    const sources = [this.rates];
    if (robot && chain && !inputRead) {
      sources.push(ratesOfKeys(robot.descriptor, held.keys));
      if (!gamepadMovesJoints) sources.push(takeGamepad(robot.descriptor, chain, held));
    }
    const first = (rate: keyof Rates) => sources.find((source) => source[rate])?.[rate] ?? 0;
    this.gripper.steer({ forward: first("forward"), left: first("left"), up: first("up"), tilt: first("tilt") });
  }
}

/** Rounding keeps a stick's jitter off the socket. */
function tidy(value: number): number {
  return Math.max(-1, Math.min(1, Math.round(100 * value) / 100));
}
