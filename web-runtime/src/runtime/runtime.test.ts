/** The interpreter and the runtime, on real MuJoCo WASM. */
import { afterEach, describe, expect, test, vi } from "vitest";
import type { Values } from "../link/backend";
import type { Identity, Profile, StepResult } from "../protocol";
import { ControlLoop } from "./controlLoop";
import { atRest as restingAction, type Vector } from "./interpreter";
import { Runtime } from "./runtime";
import type { Controller, Simulation } from "./simulation";
import { mujoco, readShared, simulate as simulateModel, stateOf } from "./testing";

interface Fixtures {
  mjcf: string[];
  profile: Profile;
  actions: { name: string; values: Values; targets: Values; ctrl: Vector }[];
  refused: { name: string; values: Values; names: string }[];
  states: { name: string; qpos: Vector; qvel: Vector; observation: Values; atRest: Values }[];
}
const { mjcf, profile, ...cases } = readShared("interpreter-fixtures.json") as Fixtures;
const DRIVE = cases.actions[0]!.values;

function simulate(lockstep = false, controller?: Controller, xml = mjcf.join("\n")): Simulation {
  return simulateModel(xml, profile, lockstep, controller);
}

const near = (values: Values) =>
  Object.fromEntries(Object.entries(values).map(([id, value]) => [id, expect.closeTo(value, 12)]));

describe("the interpreter's fixtures", () => {
  test.for(cases.actions)("$name", ({ values, targets, ctrl }) => {
    const simulation = simulate();
    simulation.apply(simulation.validate(values));
    expect(simulation.targets).toEqual(near(targets));
    expect([...simulation.physics.data.ctrl]).toEqual(ctrl.map((value) => expect.closeTo(value, 12)));
  });

  test.for(cases.refused)("$name", ({ values, names }) => {
    const refusal = expect.objectContaining({ code: "INVALID_MESSAGE", message: expect.stringContaining(names) });
    expect(() => simulate().validate(values)).toThrow(refusal);
  });

  test.for(cases.states)("$name", ({ qpos, qvel, observation, atRest }) => {
    const simulation = simulate();
    simulation.physics.data.qpos.set(qpos);
    simulation.physics.data.qvel.set(qvel);
    simulation.physics.setState(stateOf(simulation.physics));
    simulation.apply(restingAction(profile.actions, simulation.measure()));
    expect(simulation.measure()).toEqual(near(observation));
    expect(simulation.targets).toEqual(near(atRest));
  });
});

test("steps, poses and contacts leave nothing on the heap", () => {
  const floor =
    "<worldbody><geom type='plane' size='0 0 1' pos='0 0 2.95'/><body pos='9 9 3'><freejoint/><geom size='.1'/></body>";
  const { physics } = simulate(false, undefined, mjcf.join("").replace("<worldbody>", floor));
  expect(physics.contacts().contacts[0]!.force).toBeGreaterThan(0);
  // Too large for any hole, so it lands above all that is in use.
  function top(): number {
    const probe = new mujoco.DoubleBuffer(2 ** 21);
    const address = probe.GetPointer();
    probe.delete();
    return address;
  }
  const before = top();
  for (let turn = 0; turn < 500; turn++) {
    physics.apply([0, 0, 0, 0]);
    physics.step(1);
    physics.contacts();
    physics.pose();
    physics.readObservation();
  }
  expect(top() - before).toBeLessThan(500);
});

test("a contact has its force from the step in which it appears", () => {
  const drop =
    "<worldbody><geom type='plane' size='0 0 1' pos='0 0 2.8'/><body pos='9 9 3'><freejoint/><geom size='.1'/></body>";
  const { physics } = simulate(false, undefined, mjcf.join("").replace("<worldbody>", drop));
  const before = physics.data.ncon;
  for (let step = 0; step < 1000 && physics.data.ncon === before; step++) physics.step(1);
  const shown = physics.contacts();
  expect(shown.contactPoints.length / 3).toBeGreaterThan(before);
  mujoco.mj_forward(physics.model, physics.data);
  expect(shown).toEqual(physics.contacts());
});

describe("the runtime", () => {
  afterEach(() => void vi.useRealTimers());

  /** `computing` is awaited for each start state. */
  async function start(simulation: Simulation, computing = async (): Promise<unknown> => null) {
    vi.useFakeTimers();
    const home = stateOf(simulation.physics);
    const runtime = new Runtime(simulation, { start: () => computing().then(() => home), changed() {}, stopped() {} });
    async function claim() {
      const { sessionId, modelEpoch } = runtime.ownership.status();
      const request = { sessionId, modelEpoch, modelFingerprint: "model" };
      const identity = (await runtime.call({ op: "claim", owner: "manual", request })) as Identity;
      const action = (actionSeq: number) => ({ ...identity, protocolVersion: 1 as const, actionSeq, values: DRIVE });
      return {
        leaseId: identity.leaseId,
        act: (seq: number) => runtime.call({ op: "act", action: action(seq) }),
        step: (seq: number, substeps: number) =>
          runtime.call({ op: "step", request: { ...action(seq), substeps } }) as Promise<StepResult>,
      };
    }
    return { runtime, claim, ...(await claim()) };
  }

  /** The machine slept: the time of day jumps, and no timer has run. */
  const sleep = (ms: number) => vi.setSystemTime(Date.now() + ms);
  const refused = (code: string) => expect.objectContaining({ code });

  test("a stall ends even a lockstep lease, which mere silence does not", async () => {
    const { step } = await start(simulate(true));
    await vi.advanceTimersByTimeAsync(10_000);
    await step(1, 1);
    sleep(3000);
    await expect(step(2, 1)).rejects.toThrow("frozen");
  });

  test("time waits for a controller, whose answer after a Stop changes nothing", async () => {
    const questions: { memory: Float32Array | null; answer: (result: [Vector, Float32Array]) => void }[] = [];
    const act: Controller["act"] = (_seen, _command, memory) =>
      new Promise((answer) => questions.push({ memory, answer }));
    const simulation = simulate(true, { period: 10, act });
    const { runtime, step, claim } = await start(simulation);
    const cut = step(1, 20).catch((error: unknown) => error);
    questions[0]!.answer([[1, 0, 0, 0], Float32Array.of(1)]);
    await vi.advanceTimersByTimeAsync(100);
    expect(simulation.steps).toBe(10);

    await runtime.call({ op: "stop" });
    expect(await cut).toEqual(refused("STALE"));
    const [ctrl, next] = [[...simulation.physics.data.ctrl], (await claim()).step(1, 10)];
    questions[1]!.answer([[0, 0.1, 0, 0], Float32Array.of(2)]);
    await vi.advanceTimersByTimeAsync(100);
    expect([simulation.steps, ...simulation.physics.data.ctrl]).toEqual([10, ...ctrl]);
    expect(questions.map(({ memory }) => memory?.[0])).toEqual([undefined, 1, 1]);
    questions[2]!.answer([[0, 0, 0, 0], Float32Array.of(3)]);
    expect((await next).observation.simTime).toBe(0.04);
  });

  test("a former program's late answer leaves the next owner alone", async () => {
    const simulation = simulate();
    const { runtime, claim } = await start(simulation);
    const [effect, fail] = [vi.fn<() => void>(), vi.fn<() => void>()];
    const late = new Promise<() => void>((resolve) => setTimeout(resolve, 610, effect));
    simulation.program = new ControlLoop({ period: 5, compute: () => late, fail }, () => runtime.turn());
    await vi.advanceTimersByTimeAsync(600);
    expect(runtime.observe()).toMatchObject({ paused: true, simTime: 0 });
    await (await claim()).act(1);
    await vi.advanceTimersByTimeAsync(20);
    expect([effect.mock.calls, fail.mock.calls]).toEqual([[], []]);
    expect([runtime.ownership.status().owner, simulation.targets]).toEqual(["manual", DRIVE]);
  });

  test("a reset whose lease ends while its start state is on the way harms no newer lease", async () => {
    const { runtime, leaseId, claim } = await start(simulate(true));
    const reset = runtime.call({ op: "reset", leaseId }).catch((error: unknown) => error);
    void runtime.call({ op: "stop" });
    await claim();
    expect(await reset).toEqual(refused("STALE"));
    expect(runtime.ownership.status()).toMatchObject({ owner: "manual", modelEpoch: 0 });
  });

  test("a slow start state moves nothing meanwhile, and its reset fails only if the tab freezes", async () => {
    const simulation = simulate();
    const { runtime, leaseId, act, claim } = await start(simulation, () => new Promise((go) => setTimeout(go, 1500)));
    await act(1);
    const reset = runtime.call({ op: "reset", leaseId }).catch((error: unknown) => error);
    await vi.advanceTimersByTimeAsync(1400);
    expect(simulation.steps).toBe(1);
    await vi.advanceTimersByTimeAsync(200);
    expect(await reset).toMatchObject({ modelEpoch: 1, simTime: 0, paused: true });

    const frozen = runtime.call({ op: "reset", leaseId: (await claim()).leaseId }).catch((error: unknown) => error);
    sleep(3000);
    await vi.advanceTimersByTimeAsync(1600);
    expect(await frozen).toEqual(refused("STALE"));
  });

  test("after a reset that is refused, time and the watchdog run again", async () => {
    const { runtime, leaseId } = await start(simulate(), () => Promise.reject(new Error("no start state")));
    await expect(runtime.call({ op: "reset", leaseId })).rejects.toThrow("no start state");
    await vi.advanceTimersByTimeAsync(600);
    expect(runtime.observe()).toMatchObject({ paused: true, simTime: expect.closeTo(0.5, 1.7) });
  });

  test("after a sensor's fault, a client can still observe, and so claim and reset", async () => {
    const simulation = simulate(true);
    const { runtime } = await start(simulation);
    const { values } = runtime.observe();
    simulation.physics.data.sensordata.fill(NaN);
    await expect(runtime.call({ op: "observe" })).rejects.toThrow("not finite");
    expect(await runtime.call({ op: "observe" })).toMatchObject({ values, paused: true });
  });

  test("divergence stops everything until a reset", async () => {
    const simulation = simulate(true);
    const { runtime, step, claim } = await start(simulation);
    simulation.physics.data.qvel[0] = 1e30;
    await expect(step(1, 5)).rejects.toThrow("diverged");
    await expect(runtime.call({ op: "play" })).rejects.toEqual(refused("DISCONNECTED"));
    await runtime.call({ op: "reset" });
    expect((await (await claim()).step(1, 5)).observation.simTime).toBe(0.01);
  });
});
