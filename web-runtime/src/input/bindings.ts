/** The keys and gamepad axes that move a gripper in space. A robot's own bindings come first. */
import type { Descriptor, Input } from "../protocol";
import { STILL, type Rates } from "./gripper";
import type { Chain } from "./kinematics";

const DEAD_ZONE = 0.15;

export const GRIPPER_KEYS = [
  { key: "ArrowUp", word: "Forward", rate: "forward", value: 1 },
  { key: "ArrowDown", word: "Back", rate: "forward", value: -1 },
  { key: "ArrowLeft", word: "Left", rate: "left", value: 1 },
  { key: "ArrowRight", word: "Right", rate: "left", value: -1 },
  { key: "KeyR", word: "Up", rate: "up", value: 1 },
  { key: "KeyF", word: "Down", rate: "up", value: -1 },
  { key: "KeyQ", word: "Tilt up", rate: "tilt", value: 1 },
  { key: "KeyE", word: "Tilt down", rate: "tilt", value: -1 },
] as const;

/** `axis` is as in a profile. It is a stick's own axis, or a pair of buttons: plus and minus. */
const GRIPPER_AXES: { axis: number; rate: keyof Rates; buttons?: [number, number] }[] = [
  { axis: 5, rate: "forward", buttons: [12, 13] },
  { axis: 4, rate: "left", buttons: [14, 15] },
  { axis: 3, rate: "up" },
  { axis: 9, rate: "tilt", buttons: [3, 0] },
];

export function gripperKeys({ keys }: Descriptor): (typeof GRIPPER_KEYS)[number][] {
  return GRIPPER_KEYS.filter((binding) => !keys.some(({ key }) => key === binding.key));
}

export function ratesOfKeys(descriptor: Descriptor, down: string[]): Rates {
  const rates = { ...STILL };
  for (const { key, rate, value } of gripperKeys(descriptor)) if (down.includes(key)) rates[rate] += value;
  return rates;
}

/** Takes out of `input` the axes that would move the arm's joints one by one, and gives them as rates. */
export function takeGamepad({ gamepad }: Descriptor, { placing }: Chain, input: Input): Rates {
  const rates = { ...STILL };
  for (const { axis, rate, buttons } of GRIPPER_AXES) {
    const bound = gamepad.filter((binding) => binding.axis === axis);
    if (!bound.every(({ channel }) => placing.some(({ id }) => id === channel))) continue;
    const take = (values: number[], index: number) => (index < values.length ? values.splice(index, 1, 0)[0]! : 0);
    const value = buttons ? take(input.buttons, buttons[0]) - take(input.buttons, buttons[1]) : -take(input.axes, axis);
    if (Math.abs(value) > DEAD_ZONE) rates[rate] = value;
  }
  return rates;
}
