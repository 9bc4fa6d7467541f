/** The stop rule passes the scenarios that it shares with Python, on real MuJoCo WASM. */
import { expect, test } from "vitest";
import type { Values } from "../link/backend";
import type { Profile } from "../protocol";
import { atRest, toValues } from "./interpreter";
import type { Simulation } from "./simulation";
import { readShared, simulate } from "./testing";

interface Step {
  act?: Values;
  run?: number;
  stop?: "in full" | "keeping positions";
  times?: number;
  remove?: boolean;
  mark?: boolean;
  expect?: Record<string, [number, number]>;
}
const shared = readShared("stop-scenarios.json") as {
  mjcf: string[];
  profile: Profile;
  servos: Record<string, string>;
  scenarios: { name: string; servos: string[]; steps: Step[] }[];
};
const { actions } = shared.profile;

function read(simulation: Simulation) {
  const force = toValues(actions, [...simulation.physics.data.actuator_force]);
  return { target: simulation.targets, measured: simulation.measure(), force };
}
type Reading = ReturnType<typeof read>;

function figure(name: string, now: Reading, mark: Reading): number {
  const [kind, id] = name.split(" ") as [string, string];
  if (kind === "gap") return now.target[id]! - now.measured[id]!;
  if (kind === "moved") return Math.abs(now.measured[id]! - mark.measured[id]!);
  if (kind === "changed") return Math.abs(now.force[id]! / mark.force[id]! - 1);
  return now[kind as keyof Reading][id]!;
}

const cases = shared.scenarios.flatMap((scenario) => scenario.servos.map((servo) => ({ ...scenario, servo })));

test.for(cases)("$name: $servo", ({ servo, steps }) => {
  const servos = ["boom", "jaw"].map((joint) => shared.servos[servo]!.replaceAll("NAME", joint)).join("");
  const simulation = simulate(shared.mjcf.join("\n").replace("SERVOS", servos), shared.profile);
  let mark = read(simulation);
  for (const step of steps) {
    for (let time = 0; time < (step.times ?? 1); time++) {
      const resting = toValues(actions, atRest(actions, simulation.targets));
      if (step.act) simulation.apply(simulation.validate({ ...resting, ...step.act }));
      simulation.step(Math.round((step.run ?? 0) / 0.002));
      if (step.stop) simulation.stop(step.stop === "keeping positions");
    }
    if (step.remove) simulation.physics.data.mocap_pos[2] = 9;
    const now = read(simulation);
    if (step.mark) mark = now;
    for (const [name, [low, high]] of Object.entries(step.expect ?? {})) {
      const value = figure(name, now, mark);
      expect({ name, value }).toEqual({ name, value: Math.min(Math.max(value, low), high) });
    }
  }
  simulation.physics.dispose();
});
