import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Profile } from "../protocol";
import { readMetadata } from "./onnx";
import { checkPorts, readHeader, type Port } from "./policy-header";

interface Scenario {
  name: string;
  metadata?: Record<string, string | null>;
  ports?: { inputs?: Port[]; outputs?: Port[] };
  error?: string;
  expect?: object;
}

const shared = JSON.parse(readFileSync(new URL("../../../schemas/policy-scenarios.json", import.meta.url), "utf8"));

function field(number: number, bytes: number[]): number[] {
  const length = bytes.length < 128 ? [bytes.length] : [128 + (bytes.length % 128), bytes.length >> 7];
  return [8 * number + 2, ...length, ...bytes];
}

/** A model's outer fields: `ir_version`, a stand-in for the graph, and `metadata_props`. */
function model(changes: Scenario["metadata"] = {}): Uint8Array {
  const text = (number: number, value: string) => field(number, [...new TextEncoder().encode(value)]);
  const entries = Object.entries<string>({ ...shared.metadata, ...changes }).filter(([, value]) => value != null);
  const props = entries.flatMap(([key, value]) => field(14, [...text(1, key), ...text(2, value)]));
  return Uint8Array.from([8, 8, ...field(7, Array<number>(300).fill(255)), ...props]);
}

function load(scenario: Scenario) {
  const header = readHeader(readMetadata(model(scenario.metadata)), shared.profile as Profile, shared.timestep);
  checkPorts(header, { ...shared.ports, ...scenario.ports });
  return header;
}

const scenarios = shared.scenarios as Scenario[];

test.for(scenarios.filter(({ error }) => !error))("$name", (scenario) => {
  expect(load(scenario)).toMatchObject(scenario.expect!);
});

test.for(scenarios.filter(({ error }) => error))("$name is refused", (scenario) => {
  expect(() => load(scenario)).toThrow(new Error(scenario.error));
});

test("what is cut short, or no protobuf, is refused", () => {
  expect(() => readMetadata(model().subarray(0, 100))).toThrow("not an ONNX file");
  expect(() => readMetadata(new TextEncoder().encode("<html></html>"))).toThrow("not an ONNX file");
});
