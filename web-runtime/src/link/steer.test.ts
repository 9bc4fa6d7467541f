/** Steering passes the scenarios that it shares with Python. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import type { Input } from "../protocol";
import type { Values } from "./backend";
import { NO_INPUT, steer, type Bindings } from "./steer";

const file = new URL("../../../schemas/steering-scenarios.json", import.meta.url);
const { bindings, held, dt, scenarios } = JSON.parse(readFileSync(file, "utf8")) as {
  bindings: Bindings;
  held: Values;
  dt: number;
  scenarios: { name: string; input: Partial<Input>; action: Values }[];
};

test.for(scenarios)("$name", ({ input, action }) => {
  expect(steer(bindings, { ...NO_INPUT, ...input }, held, dt)).toEqual(action);
});
