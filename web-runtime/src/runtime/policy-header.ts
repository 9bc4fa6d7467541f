/** What a policy file says about itself. The rules are those of simrobot/policy/header.py. */
import type { Profile } from "../protocol";
import type { Vector } from "./interpreter";

const FORMAT_VERSIONS = ["1", "2"];
const MAX_STATE_SIZE = 2 ** 20;
const PORTS = { inputs: ["observation", "command", "state"], outputs: ["action", "next_state"] };

/** A tensor's name, the type of its numbers, and its shape. */
export type Port = [string, string, readonly unknown[]];

export interface Header {
  /** Time steps between calls. */
  steps: number;
  stateSize: number;
  /** Where the policy's observations and commands are in the robot's vectors. */
  observed: number[];
  commanded: number[];
  /** Where the robot's actions are in the policy's vector. */
  moved: number[];
  /** kp and kd in the order of the robot's action channels, or null if the policy has none. */
  gains: [Vector, Vector] | null;
}

const quote = (text: string) => `"${text.slice(0, 80)}"`;
const isAmount = (value: unknown): value is number => typeof value === "number" && value >= 0 && value < Infinity;

function places(kind: string, wanted: string[], channels: { id: string }[]): number[] {
  const known = new Map(channels.map(({ id }, place) => [id, place]));
  return wanted.map((id) => {
    if (!known.has(id)) throw new Error(`its ${kind}_channels has ${quote(id)}, which the robot lacks`);
    return known.get(id)!;
  });
}

function readGains(gains: unknown, moved: number[]): [Vector, Vector] {
  const fits = (gain: unknown) =>
    isAmount(gain) || (Array.isArray(gain) && gain.length === moved.length && gain.every(isAmount));
  if (!(Array.isArray(gains) && gains.length === 2 && gains.every(fits))) {
    throw new Error(`its gains are not [kp, kd], each a number from zero up or a list of ${moved.length}`);
  }
  const spread = (gain: number | Vector) => moved.map((place) => (isAmount(gain) ? gain : gain[place]!));
  return [spread(gains[0]), spread(gains[1])];
}

/** Throws a clause that says why, unless the metadata is that of a controller for this robot. */
export function readHeader(metadata: Map<string, string>, profile: Profile, timestep: number): Header {
  function entry(key: string): string {
    if (!metadata.has(key)) throw new Error(`its metadata has no ${key}`);
    return metadata.get(key)!;
  }
  function json(key: string): unknown {
    const text = entry(key);
    try {
      return JSON.parse(text);
    } catch {
      return null;
    }
  }
  function ids(key: string): string[] {
    const list = json(key);
    if (Array.isArray(list) && list.every((id) => typeof id === "string")) return list;
    throw new Error(`its ${key} is not a JSON list of ids`);
  }

  const version = entry("format_version");
  if (!FORMAT_VERSIONS.includes(version)) {
    throw new Error(`its format_version is ${quote(version)}, not ${FORMAT_VERSIONS.join(" or ")}`);
  }
  if (entry("profile") !== profile.id) {
    throw new Error(`its profile is ${quote(entry("profile"))}, not ${quote(profile.id)}`);
  }
  const observed = places("observation", ids("observation_channels"), profile.observations);
  const commanded = places("command", ids("command_channels"), profile.commands);
  const actions = ids("action_channels");
  places("action", actions, profile.actions);
  const moved = profile.actions.map(({ id }) => {
    const place = actions.indexOf(id);
    if (place < 0 || place !== actions.lastIndexOf(id)) {
      throw new Error(`its action_channels must have ${quote(id)} once`);
    }
    return place;
  });

  const period = json("period");
  if (!(isAmount(period) && period > 0)) throw new Error("its period is not a number of seconds above zero");
  const steps = period / timestep;
  if (!(steps > 0.5 && steps < 2 ** 31 && Math.abs(steps - Math.round(steps)) < 1e-6)) {
    throw new Error(`its period is not a multiple of the time step, ${timestep} s`);
  }
  const stateSize = json("state_size");
  if (!(isAmount(stateSize) && stateSize <= MAX_STATE_SIZE && Number.isInteger(stateSize))) {
    throw new Error(`its state_size is not a whole number up to ${MAX_STATE_SIZE}`);
  }
  const gains = metadata.has("gains") ? readGains(json("gains"), moved) : null;
  return { steps: Math.round(steps), stateSize, observed, commanded, moved, gains };
}

/** The model must have exactly the format's tensors, with the sizes that the header gives them. */
export function checkPorts(header: Header, ports: { inputs: Port[]; outputs: Port[] }): void {
  const sizes: Record<string, number> = {
    observation: header.observed.length,
    command: header.commanded.length,
    state: header.stateSize,
    action: header.moved.length,
    next_state: header.stateSize,
  };
  for (const kind of ["inputs", "outputs"] as const) {
    const names = ports[kind].map(([name]) => name);
    if (names.length !== PORTS[kind].length || !PORTS[kind].every((name) => names.includes(name))) {
      throw new Error(`its ${kind} must be named ${PORTS[kind].join(", ")}`);
    }
    for (const [name, type, shape] of ports[kind]) {
      if (type !== "float32" || shape.length !== 1 || shape[0] !== sizes[name]) {
        throw new Error(`its ${name} must be float32 of the shape [${sizes[name]}]`);
      }
    }
  }
}
