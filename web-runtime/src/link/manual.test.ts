import { afterEach, beforeEach, expect, test, vi } from "vitest";
import type { Action, Observation, Status, View } from "../protocol";
import { CART, IDLE, viewAt } from "../samples";
import { RuntimeError, type BackendEvent, type Call, type Result } from "./backend";
import { ManualControl } from "./manual";
import { NO_INPUT } from "./steer";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function viewOf(seen: Partial<Observation>): View {
  return { ...viewAt(0), observation: { ...viewAt(0).observation, ...seen } };
}

function rig(status: Partial<Status> = {}, { lockstep = false, inputRead = false } = {}) {
  const [calls, actions, notices] = [[] as Call[], [] as Action[], [] as string[]];
  const told: BackendEvent[] = [];
  const runtime = { refusal: undefined as RuntimeError | undefined, targets: viewAt(0).targets };
  async function call<C extends Call>(made: C): Promise<Result<C>> {
    if (runtime.refusal) throw runtime.refusal;
    calls.push(made);
    const action = made.op === "act" ? made.action : made.op === "step" ? made.request : undefined;
    if (action) actions.push(action);
    return { leaseId: "l", values: runtime.targets, ...action, result: action } as Result<C>;
  }
  const manual = new ManualControl({ call }, (event) =>
    event.type === "notice" ? notices.push(event.message) : told.push(event),
  );
  manual.hear({
    type: "robot",
    descriptor: { ...CART, capabilities: { ...CART.capabilities, lockstep } },
    scene: null,
  });
  manual.hear({ type: "status", status: { ...IDLE, ...status }, inputRead });
  manual.hear({ type: "view", view: viewOf({ paused: status.paused ?? true }) });

  /** As the page does it: again every 100 ms. */
  async function hold(keys: string[], ms: number): Promise<void> {
    for (let spent = 0; spent < ms; spent += 100) {
      manual.setInput({ ...NO_INPUT, keys });
      await vi.advanceTimersByTimeAsync(100);
    }
  }
  const ops = () => calls.map(({ op }) => op).filter((op, index, all) => op !== all[index - 1]);
  return { manual, runtime, calls, actions, notices, told, hold, ops };
}

test("a key claims, drives at 30 Hz, and lets go a second after it", async () => {
  const { actions, hold, ops } = rig();
  await hold(["KeyW", "KeyI"], 1000);
  expect(Math.abs(actions.length - 30.5)).toBeLessThan(1);
  expect(actions.at(-1)!.values).toEqual({ arm: expect.closeTo(0.8, 1), "x.vel": 0.3 });
  await hold([], 900);
  expect(ops()).toEqual(["claim", "act"]);
  expect(actions.at(-1)!.values).toEqual({ arm: expect.closeTo(0.8, 1), "x.vel": 0 });
  await hold([], 200);
  expect(ops()).toEqual(["claim", "act", "release"]);
  expect(actions.map(({ actionSeq }) => actionSeq)).toEqual(actions.map((_, index) => index + 1));
});

test("a key pressed between the release and its status still drives", async () => {
  const { manual, hold, ops } = rig();
  await hold(["KeyW"], 100);
  manual.hear({ type: "status", status: { ...IDLE, owner: "manual", paused: false }, inputRead: false });
  await hold([], 1200);
  await hold(["KeyW"], 100);
  await hold([], 1200);
  expect(ops()).toEqual(["claim", "act", "release", "claim", "act", "release"]);
});

test("it starts from the targets in the claim's reply, whatever the view shows", async () => {
  const { runtime, actions, hold } = rig();
  runtime.targets = { arm: 0.9, "x.vel": 0 };
  await hold(["KeyW"], 100);
  expect(actions.at(-1)!.values).toEqual({ arm: 0.9, "x.vel": 0.3 });
});

test.each([
  ["joint", (tenth: number) => viewAt(tenth, { arm: Math.sin(tenth) })],
  ["body", (tenth: number) => ({ ...viewAt(0), xpos: [0, 0, tenth / 100] })],
])("it waits for a %s to settle, and after 5 s lets it play on with no lease", async (_, moving) => {
  const { manual, hold, ops } = rig();
  manual.setSlider("arm", -1);
  for (let tenth = 0; tenth < 52; tenth++) {
    expect(ops().includes("release") && tenth < 50).toBe(false);
    manual.hear({ type: "view", view: moving(tenth) });
    await hold([], 100);
  }
  expect(ops()).toEqual(["claim", "act", "release", "play"]);
});

test("after a push, the end of the lease does not pause the simulation", async () => {
  const { manual, hold, ops } = rig();
  await hold(["KeyW"], 100);
  manual.push();
  await hold([], 1200);
  expect(ops()).toEqual(["claim", "act", "release", "play"]);
});

test("the page is told when it drives, and whether its lease was cut short", async () => {
  const { runtime, told, hold } = rig();
  await hold(["KeyW"], 100);
  await hold([], 1200);
  await hold(["KeyW"], 100);
  runtime.refusal = new RuntimeError("STALE", "stopped");
  await hold(["KeyW"], 100);
  expect(told).toMatchObject([
    { driving: true },
    { driving: false, interrupted: false },
    { driving: true },
    { driving: false, interrupted: true },
  ]);
});

test("a simulation that was playing plays on afterwards", async () => {
  const { hold, ops } = rig({ paused: false });
  await hold(["KeyW"], 100);
  await hold([], 1200);
  expect(ops()).toEqual(["claim", "act", "release", "play"]);
});

test("a Stop that crosses the release is not undone", async () => {
  const { manual, calls, hold, ops } = rig({ paused: false });
  vi.spyOn(calls, "push").mockImplementation((call) => {
    if (call.op === "release") manual.halt();
    return Array.prototype.push.call(calls, call);
  });
  await hold(["KeyW"], 100);
  await hold([], 1200);
  expect(ops()).toEqual(["claim", "act", "release"]);
});

test("in lockstep each action is a step whose length the runtime chooses", async () => {
  const { calls, hold } = rig({}, { lockstep: true });
  await hold(["KeyW"], 100);
  expect(calls[1]).toEqual({ op: "step", request: expect.not.objectContaining({ substeps: expect.anything() }) });
});

test("a key that is still down after a Stop starts nothing until it is pressed again", async () => {
  const { runtime, notices, hold, ops } = rig();
  await hold(["KeyW"], 200);
  runtime.refusal = new RuntimeError("PAUSED", "stopped");
  await hold(["KeyW"], 100);
  runtime.refusal = undefined;
  await hold(["KeyW"], 1000);
  expect([ops(), notices]).toEqual([["claim", "act"], []]);
  await hold([], 100);
  await hold(["KeyW"], 100);
  expect(ops()).toEqual(["claim", "act", "claim", "act"]);
});

test("a frozen page lets go of its keys", async () => {
  const { actions, hold } = rig();
  await hold(["KeyW"], 100);
  await vi.advanceTimersByTimeAsync(500);
  expect(actions.at(-1)!.values["x.vel"]).toBe(0);
});

test("a speed's slider springs back when it is let go, and a position's stays", async () => {
  const { manual, actions, hold } = rig();
  manual.setSlider("x.vel", 0.1);
  manual.setSlider("arm", -0.5);
  manual.setSlider("arm", null);
  await hold([], 3000);
  expect(actions.at(-1)!.values).toEqual({ arm: -0.5, "x.vel": 0.1 });
  manual.setSlider("x.vel", null);
  await hold([], 100);
  expect(actions.at(-1)!.values).toEqual({ arm: -0.5, "x.vel": 0 });
});

test.each([
  ["another owner", { owner: "external" as const }, {}, "KeyW"],
  ["a teleoperator", {}, { inputRead: true }, "KeyW"],
  ["no binding", {}, {}, "KeyQ"],
])("keys claim nothing with %s", async (_, status, options, key) => {
  const { calls, hold } = rig(status, options);
  await hold([key], 300);
  expect(calls).toEqual([]);
});
