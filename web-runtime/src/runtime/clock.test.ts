/** The runtime's clock and mailbox pass the scenarios that they share with Python. */
import { afterEach, expect, test, vi } from "vitest";
import type { Identity, Profile, StepResult } from "../protocol";
import { Runtime } from "./runtime";
import { readShared, simulate } from "./testing";

interface Step {
  at: number;
  op: "claim" | "act" | "step" | "observe" | "play" | "stop";
  stall?: boolean;
  times?: number;
  leases?: boolean;
  substeps?: number;
  rate?: number;
  error?: string;
  simTime?: [number, number];
  paused?: boolean;
}
interface Scenario {
  name: string;
  timestep: number;
  lockstep?: boolean;
  steps: Step[];
}
type Outcome = { code?: string; simTime?: number; paused?: boolean } | undefined;

const { scenarios } = readShared("clock-scenarios.json") as { scenarios: Scenario[] };
const { mjcf, profile } = readShared("interpreter-fixtures.json") as { mjcf: string[]; profile: Profile };

function player({ timestep, lockstep }: Scenario): (step: Step) => Promise<unknown> {
  const option = `<mujoco><option timestep="${timestep}" integrator="implicitfast"/>`;
  const simulation = simulate(mjcf.join("\n").replace("<mujoco>", option), profile, lockstep);
  const runtime = new Runtime(simulation, { start: async () => [], changed() {}, stopped() {} });
  let lease: Identity;
  let actionSeq = 0;
  const action = () => ({ ...lease, protocolVersion: 1 as const, actionSeq: ++actionSeq });

  async function claim(): Promise<void> {
    const { sessionId, modelEpoch } = runtime.ownership.status();
    const request = { sessionId, modelEpoch, modelFingerprint: "model" };
    lease = (await runtime.call({ op: "claim", owner: "manual", request })) as Identity;
  }

  return async ({ op, times = 1, leases, substeps, rate }) => {
    if (op === "claim") return claim();
    if (op === "act") return runtime.call({ op, action: action() });
    if (op !== "step") return runtime.call({ op });
    let answer: StepResult | undefined;
    for (let time = 0; time < times; time++) {
      if (leases) await claim();
      answer = (await runtime.call({ op, request: { ...action(), substeps, rate } })) as StepResult;
      if (leases) await runtime.call({ op: "release", leaseId: lease.leaseId });
    }
    return answer?.observation;
  };
}

afterEach(() => void vi.useRealTimers());

test.for(scenarios)("$name", async (scenario) => {
  vi.useFakeTimers();
  const call = player(scenario);
  const answers: Promise<unknown>[] = [];
  let now = 0;
  for (const step of scenario.steps) {
    const ms = Math.round(1000 * (step.at - now));
    now = step.at;
    // In a stall the time of day jumps, and no timer runs.
    if (step.stall) vi.setSystemTime(Date.now() + ms);
    else await vi.advanceTimersByTimeAsync(ms);
    answers.push(call(step).catch((error: unknown) => error));
    if (step.op === "step") await answers.at(-1);
  }
  await vi.advanceTimersByTimeAsync(1000);
  const outcomes = (await Promise.all(answers)) as Outcome[];
  for (const [index, step] of scenario.steps.entries()) {
    const { code, simTime = 0, paused } = outcomes[index] ?? {};
    const [low, high] = step.simTime ?? [0, Infinity];
    const isInTime = low - 1e-9 <= simTime && simTime <= high + 1e-9;
    const wanted = { code: step.error, isInTime: true, paused: step.paused ?? paused };
    expect({ step, simTime, code, isInTime, paused }).toEqual({ step, simTime, ...wanted });
  }
});
