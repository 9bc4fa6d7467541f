/** From keys and gamepad to an action, as `simrobot.manual.steering` does it. */
import type { Descriptor, Input } from "../protocol";
import type { Values } from "./backend";

export type Bindings = Pick<Descriptor, "actionChannels" | "keys" | "gamepad">;
export const NO_INPUT: Input = { keys: [], axes: [], buttons: [] };

const DEAD_ZONE = 0.15;
/** The standard layout has four axes. The axes from 4 on are pairs of buttons: the plus and the minus one. */
const BUTTON_PAIRS = [
  [15, 14],
  [13, 12],
  [5, 4],
  [7, 6],
  [1, 2],
  [0, 3],
] as const;

function axisValue(input: Input, axis: number): number {
  const pair = BUTTON_PAIRS[axis - 4];
  const value = pair ? (input.buttons[pair[0]] ?? 0) - (input.buttons[pair[1]] ?? 0) : (input.axes[axis] ?? 0);
  return Math.abs(value) <= DEAD_ZONE ? 0 : value;
}

/** What the input asks of each channel that it touches: a value, or for a `hold` channel a rate. */
export function demands(bindings: Bindings, input: Input): Map<string, number> {
  const sums = new Map<string, number>();
  const add = (channel: string, value: number) => value && sums.set(channel, (sums.get(channel) ?? 0) + value);
  for (const { key, channel, value } of bindings.keys) if (input.keys.includes(key)) add(channel, value);
  for (const { axis, channel, value } of bindings.gamepad) add(channel, value * axisValue(input, axis));
  return sums;
}

/** The whole action, `dt` seconds after the one that left the `hold` channels at `held`. `fixed` overrides. */
export function steer(
  bindings: Bindings,
  input: Input,
  held: Values,
  dt: number,
  fixed = new Map<string, number>(),
): Values {
  const asked = demands(bindings, input);
  return Object.fromEntries(
    bindings.actionChannels.map(({ id, min, max, stop }) => {
      const demand = asked.get(id) ?? 0;
      const value = fixed.get(id) ?? (stop === "hold" ? (held[id] ?? 0) + demand * dt : demand);
      return [id, Math.min(Math.max(value, min), max)];
    }),
  );
}
