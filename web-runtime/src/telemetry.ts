/** The latest samples of every channel, for the plots and for saving. */
import type { Descriptor, View } from "./protocol";

/** Ten minutes at 30 Hz, or fewer where a robot has so many channels that they would pass 16 MB. */
const MAX_SAMPLES = 18_000;
const MAX_NUMBERS = 2_000_000;
const BASE_SPEEDS = ["x.vel", "y.vel", "theta.vel"];

export class Telemetry {
  /** The prefixes also keep a spreadsheet from reading a channel's name as a formula, a number or a date. */
  readonly columns: string[];
  readonly units: string[];
  private readonly measured: string[];
  private readonly rows: Float64Array[] = [];
  private readonly capacity: number;
  private last?: View;
  private saved?: Float64Array;

  /** A controller's speed commands have no sensor, so their measured values come from the motion of `base`. */
  constructor(
    readonly descriptor: Descriptor,
    private readonly base: number | null,
  ) {
    const { actionChannels, observationChannels } = descriptor;
    const unsensed = actionChannels.filter(
      ({ id }) => base != null && BASE_SPEEDS.includes(id) && !observationChannels.some((other) => other.id === id),
    );
    const measured = [...observationChannels, ...unsensed];
    this.measured = measured.map(({ id }) => id);
    this.columns = [
      "epoch",
      "time",
      ...actionChannels.map(({ id }) => `target:${id}`),
      ...this.measured.map((id) => `measured:${id}`),
    ];
    this.units = ["1", "s", ...[...actionChannels, ...measured].map(({ unit }) => unit)];
    this.capacity = Math.min(MAX_SAMPLES, Math.floor(MAX_NUMBERS / this.columns.length));
  }

  get length(): number {
    return this.rows.length;
  }

  /** Whether time has run, and there are samples that neither `csv` nor `json` has given out. */
  get unsaved(): boolean {
    return this.rows.at(-1) !== this.saved && this.rows.some((row) => row[1]! > 0);
  }

  add(view: View): void {
    const { modelEpoch, simTime, values } = view.observation;
    const before = this.last?.observation.modelEpoch === modelEpoch ? this.last : undefined;
    if (before?.observation.simTime === simTime) return;
    const speeds = before && this.base != null ? baseSpeeds(before, view, this.base) : [0, 0, 0];
    const targets = this.descriptor.actionChannels.map(({ id }) => view.targets[id]!);
    const measured = this.measured.map((id) => values[id] ?? speeds[BASE_SPEEDS.indexOf(id)]!);
    if (this.rows.push(Float64Array.from([modelEpoch, simTime, ...targets, ...measured])) > this.capacity) {
      this.rows.shift();
    }
    this.last = view;
  }

  latest(column: string): number | undefined {
    return this.rows.at(-1)?.[this.columns.indexOf(column)];
  }

  /** [time, value] over the last `seconds` of the present epoch; empty where there is no such column. */
  series(column: string, seconds: number): [number, number][] {
    const [index, end] = [this.columns.indexOf(column), this.rows.at(-1)];
    if (index < 0 || !end) return [];
    const before = this.rows.findLastIndex((row) => row[0] !== end[0] || row[1]! < end[1]! - seconds);
    return this.rows.slice(before + 1).map((row) => [row[1]!, row[index]!]);
  }

  csv(): string {
    this.saved = this.rows.at(-1);
    const header = this.columns.map((name, i) => `"${`${name} [${this.units[i]}]`.replaceAll('"', '""')}"`);
    // Without the byte order mark, Excel garbles accents.
    return `\uFEFF${[header, ...this.rows].map((row) => `${row.join()}\r\n`).join("")}`;
  }

  json(): string {
    this.saved = this.rows.at(-1);
    const { profileId, modelFingerprint, scene, task, controller } = this.descriptor;
    const { columns, units } = this;
    const rows = this.rows.map((row) => [...row]);
    const about = { profileId, modelFingerprint, scene, task, controller };
    return JSON.stringify({ formatVersion: 1, ...about, columns, units, rows });
  }
}

/** A body's heading in rad, counter-clockwise from the world's X. */
export function heading(view: View, body: number): number {
  const [w = 1, x = 0, y = 0, z = 0] = view.xquat.slice(4 * body, 4 * body + 4);
  return Math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z));
}

/** Forward and left in m/s, and turning in rad/s. */
function baseSpeeds(from: View, to: View, body: number): number[] {
  const dt = to.observation.simTime - from.observation.simTime;
  const [dx = 0, dy = 0] = [0, 1].map((axis) => to.xpos[3 * body + axis]! - from.xpos[3 * body + axis]!);
  const yaw = heading(to, body);
  const turn = yaw - heading(from, body);
  const [cos, sin] = [Math.cos(yaw), Math.sin(yaw)];
  return [cos * dx + sin * dy, cos * dy - sin * dx, Math.atan2(Math.sin(turn), Math.cos(turn))].map((d) => d / dt);
}

/** Simulated seconds per second of the clock, over the last few. */
export class Pace {
  private marks: [wall: number, sim: number][] = [];

  /** `at` is in ms. Gives null until there is enough to tell. */
  add(at: number, { simTime, paused }: View["observation"]): number | null {
    this.marks = paused ? [] : this.marks.filter(([wall, sim]) => at - wall < 3000 && sim <= simTime);
    if (paused) return null;
    this.marks.push([at, simTime]);
    const [wall, sim] = this.marks[0]!;
    return at - wall < 500 ? null : (1000 * (simTime - sim)) / (at - wall);
  }
}
