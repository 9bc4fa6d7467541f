import { expect, test } from "vitest";
import { CART, viewAt } from "./samples";
import { Pace, Telemetry } from "./telemetry";

test("it keeps only the newest ten minutes, and fewer of a robot with many channels", () => {
  const small = new Telemetry(CART, null);
  for (let i = 0; i < 18_050; i++) small.add(viewAt(i));
  expect([small.length, small.series("time", Infinity)[0]![0]]).toEqual([18_000, 50]);

  const observationChannels = Array.from({ length: 9996 }, (_, i) => ({
    id: `c${i}`,
    unit: "1",
    mode: "value" as const,
  }));
  const large = new Telemetry({ ...CART, observationChannels }, null);
  for (let i = 0; i < 210; i++) large.add(viewAt(i, {}));
  expect(large.length).toBe(200);
});

test("a plot shows one epoch, and a paused instant once", () => {
  const telemetry = new Telemetry(CART, null);
  for (const view of [viewAt(5), viewAt(0, { arm: 1 }, 2), viewAt(0, { arm: 1 }, 2), viewAt(1, { arm: 2 }, 2)])
    telemetry.add(view);
  expect(telemetry.series("measured:arm", 10).join(" ")).toBe("0,1 1,2");
  expect(telemetry.series("measured:x.vel", 10)).toEqual([]);
});

test("no name can become a formula or break out of its cell", () => {
  const id = '=1+1",\n@é';
  const telemetry = new Telemetry(
    { ...CART, actionChannels: [], observationChannels: [{ id, unit: "m", mode: "value" }] },
    null,
  );
  telemetry.add(viewAt(0.5, { [id]: -2 }));
  expect(telemetry.csv()).toBe('\uFEFF"epoch [1]","time [s]","measured:=1+1"",\n@é [m]"\r\n1,0.5,-2\r\n');
  expect(JSON.parse(telemetry.json())).toMatchObject({
    formatVersion: 1,
    columns: ["epoch", "time", `measured:${id}`],
    rows: [[1, 0.5, -2]],
  });
});

test("a speed with no sensor is measured in the base's own frame", () => {
  const telemetry = new Telemetry(CART, 0);
  const xquat = [Math.SQRT1_2, 0, 0, Math.SQRT1_2];
  telemetry.add({ ...viewAt(0), xquat });
  telemetry.add({ ...viewAt(0.5), xquat, xpos: [0.3, 0.1, 0] });
  expect(telemetry.latest("measured:x.vel")).toBeCloseTo(0.2);
});

test("the real-time factor forgets a pause", () => {
  const pace = new Pace();
  expect(pace.add(0, viewAt(0).observation)).toBeNull();
  expect(pace.add(1000, viewAt(0.5).observation)).toBe(0.5);
  expect(pace.add(1100, { ...viewAt(0.5).observation, paused: true })).toBeNull();
  pace.add(2000, viewAt(0.5).observation);
  expect(pace.add(3000, viewAt(1.5).observation)).toBe(1);
});
