/**
 * The profile's affine maps, as in `simrobot.mujoco.interpreter`. Python has checked the profile against this very
 * model. schemas/interpreter-fixtures.json holds the cases that both must pass.
 */
import { RuntimeError, type Values } from "../link/backend";
import type { ActionChannel, Channel, Profile, SensedChannel } from "../protocol";

export type Vector = number[];
export type Affine = (x: ArrayLike<number>) => Vector;
type Term = readonly [column: number, gain: number, step?: number];

/** What an encoder with this step reads. */
function read(value: number, step = 0): number {
  return step ? Math.floor(value / step + 0.5) * step : value;
}

/** y = offset + Σ gain × x[column], summed in Python's order, so that the two agree to the last bit. */
function affine(rows: Term[][], offsets: number[] = []): Affine {
  return (x) =>
    rows.map((row, i) => row.reduce((sum, [at, gain, step]) => sum + read(x[at]!, step) * gain, 0) + (offsets[i] ?? 0));
}

/** From `sensordata` to channel values. `address` gives a sensor's place in it. */
export function sensorMap(channels: SensedChannel[], address: (sensor: string) => number): Affine {
  return affine(
    channels.map(({ terms }) => terms.map(({ sensor, index, gain, step }) => [address(sensor) + index, gain, step])),
    channels.map(({ offset }) => offset),
  );
}

export class ActionMap {
  /** From action channels to the controls of the profile's actuators, in its order. */
  readonly controls: Affine;
  private readonly groups: { demand: Affine; channels: Set<number>; limit: number }[];

  constructor({ actions, actuators, saturation }: Profile) {
    const columns = new Map(actions.map(({ id }, index) => [id, index]));
    const rows = actuators.map(({ terms }) =>
      Object.entries(terms).map(([id, gain]): Term => [columns.get(id)!, gain]),
    );
    this.controls = affine(
      rows,
      actuators.map(({ offset }) => offset),
    );
    this.groups = saturation.map(({ actuators: names, limit }) => {
      const members = rows.filter((_, i) => actuators[i]!.input === 0 && names.includes(actuators[i]!.name));
      return { demand: affine(members), channels: new Set(members.flat().map(([column]) => column)), limit };
    });
  }

  /** Shrink each saturating group's channels by one factor, which keeps the direction of motion. */
  saturate(action: Vector): Vector {
    for (const { demand, channels, limit } of this.groups) {
      const peak = Math.max(...demand(action).map(Math.abs));
      if (peak > limit) action = action.map((value, i) => (channels.has(i) ? value * (limit / peak) : value));
    }
    return action;
  }
}

export function toValues(channels: Pick<Channel, "id">[], vector: Vector): Values {
  return Object.fromEntries(channels.map(({ id }, index) => [id, vector[index]!]));
}

export function toVector(channels: Pick<Channel, "id">[], values: Values): Vector {
  return channels.map(({ id }) => values[id]!);
}

export function clamp(channels: ActionChannel[], action: Vector): Vector {
  return channels.map(({ min, max }, index) => Math.min(Math.max(action[index]!, min), max));
}

/** The action that stops: `hold` channels take their value in `held`, brought into range, and the others zero. */
export function atRest(channels: ActionChannel[], held: Values): Vector {
  return clamp(
    channels,
    channels.map(({ id, stop }) => (stop === "hold" ? held[id]! : 0)),
  );
}

/** Refuse an action unless it gives every channel, and nothing else, a value within its range. */
export function checkAction(channels: ActionChannel[], values: Values): void {
  const refuse = (message: string) => new RuntimeError("INVALID_MESSAGE", message);
  const list = (names: string[]) => JSON.stringify(names.map((name) => name.slice(0, 200).toWellFormed()).sort());
  const ids = new Set(channels.map(({ id }) => id));
  const unknown = Object.keys(values).filter((id) => !ids.has(id));
  if (unknown.length) throw refuse(`No action channel ${list(unknown.slice(0, 10))}; use ${list([...ids])}.`);
  const missing = [...ids].filter((id) => !Object.hasOwn(values, id));
  if (missing.length) throw refuse(`The action lacks ${list(missing)}; give every channel.`);
  for (const { id, min, max, unit } of channels) {
    const value = values[id]!;
    if (!(min <= value && value <= max)) throw refuse(`${id} is ${value}; keep it from ${min} to ${max} ${unit}.`);
  }
}
