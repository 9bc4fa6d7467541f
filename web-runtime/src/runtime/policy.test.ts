import { expect, test } from "vitest";
import type { Profile } from "../protocol";
import { checkPolicy } from "./policy";

const profile = { id: "cart", observations: [{ id: "x" }, { id: "é" }], commands: [], actions: [{ id: "u" }] };
const METADATA = {
  format_version: "1",
  profile: "cart",
  observation_channels: '["x", "é"]',
  command_channels: "[]",
  action_channels: '["u"]',
  period: "0.02",
  state_size: "3",
};

function field(number: number, bytes: number[]): number[] {
  const length = bytes.length < 128 ? [bytes.length] : [128 + (bytes.length % 128), bytes.length >> 7];
  return [8 * number + 2, ...length, ...bytes];
}

/** A model's outer fields: `ir_version`, a stand-in for the graph, and `metadata_props`. */
function model(changes: Record<string, string | undefined> = {}): Uint8Array {
  const text = (number: number, value: string) => field(number, [...new TextEncoder().encode(value)]);
  const entries = Object.entries({ ...METADATA, ...changes }).filter(([, value]) => value != null);
  const props = entries.flatMap(([key, value]) => field(14, [...text(1, key), ...text(2, value)]));
  return Uint8Array.from([8, 8, ...field(7, Array<number>(300).fill(255)), ...props]);
}

const check = (file: Uint8Array) => checkPolicy(file, profile as unknown as Profile, 0.002);

test("a policy gives its period in steps and the size of its state", () => {
  expect(check(model())).toEqual([10, 3]);
});

test.for([
  [{ profile: "go2" }, 'profile is "go2", not "cart"'],
  [{ format_version: "2" }, "format_version"],
  [{ period: undefined }, "has no period"],
  [{ period: "0.003" }, "not a multiple"],
  [{ period: "Infinity" }, "not a multiple"],
  [{ state_size: "1e9" }, "state_size"],
  [{ observation_channels: '["é", "x"]' }, '"é" at place 0'],
  [{ action_channels: '["u", "v"]' }, '"v" at place 1'],
  [{ command_channels: "7" }, "not a JSON list"],
] as const)("a policy with %o is refused", ([changes, advice]) => {
  expect(() => check(model(changes))).toThrow(advice);
});

test("what is cut short, or no protobuf, is refused", () => {
  expect(() => check(model().subarray(0, 100))).toThrow("not an ONNX file");
  expect(() => check(new TextEncoder().encode("<html></html>"))).toThrow("not an ONNX file");
});
