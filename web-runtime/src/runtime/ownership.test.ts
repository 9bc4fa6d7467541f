import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { RuntimeError, type Owner } from "../link/backend";
import { Ownership, type Grant, type Ticket } from "./ownership";

interface Step {
  at: number;
  op: string;
  lease?: string;
  owner: Owner;
  grant: Grant;
  seq: number;
  valid?: boolean;
  session?: string;
  epoch?: number;
  fingerprint?: string;
  error?: string;
  says?: string;
  expect?: object;
}
interface Scenario {
  name: string;
  grant: Grant;
  timeout: number;
  steps: Step[];
}

const schemas = new URL("../../../schemas/", import.meta.url);
const shared = readdirSync(schemas).filter((name) => /^ownership-.*\.json$/.test(name));
// SIMROBOT_TRACES names one more file in the same format, such as histories recorded from a bridge.
const files = [...shared.map((name) => new URL(name, schemas)), ...[process.env.SIMROBOT_TRACES].filter(Boolean)];
const scenarios = files.flatMap((file) => JSON.parse(readFileSync(file!, "utf8")).scenarios as Scenario[]);

function apply(rules: Ownership, tickets: Map<string | undefined, Ticket>, step: Step): unknown {
  const madeUp = { sessionId: rules.session, modelEpoch: rules.epoch, leaseId: "made-up" };
  const { leaseId, ...ticket } = (step.op !== "claim" && tickets.get(step.lease)) || madeUp;
  const epoch = { sessionId: step.session ?? ticket.sessionId, modelEpoch: step.epoch ?? ticket.modelEpoch };
  switch (step.op) {
    case "claim": {
      const request = { ...epoch, modelFingerprint: step.fingerprint ?? "model" };
      return tickets.set(step.lease, rules.claim(step.at, step.owner, request));
    }
    case "act": {
      const lease = rules.check(step.at, { ...epoch, leaseId, protocolVersion: 1, actionSeq: step.seq, values: {} });
      return step.valid !== false && rules.renew(step.at, lease, step.seq);
    }
    case "release":
      return rules.release(step.at, leaseId);
    case "reset":
      return rules.reset(step.at, step.lease == null ? null : leaseId);
    case "stop":
    case "pause":
      return rules.halt(step.op);
    case "grant":
      return rules.setGrant(step.grant);
    case "interrupt":
    case "fail":
      return rules[step.op]("a test did it");
    case "suspend":
    case "beginWait":
    case "endWait":
    case "play":
    case "expire":
      return rules[step.op](step.at);
    default:
      throw new Error(`No step ${step.op}`);
  }
}

for (const { name, grant, timeout, steps } of scenarios) {
  test(`scenario: ${name}`, () => {
    let stops = 0;
    const [rules, tickets] = [new Ownership("model", timeout, grant, () => stops++), new Map()];
    for (const step of steps) {
      let error: string | undefined;
      let message = "";
      try {
        apply(rules, tickets, step);
      } catch (refusal) {
        if (!(refusal instanceof RuntimeError)) throw refusal;
        error = refusal.code;
        message = refusal.message;
      }
      expect(message).toContain(step.says ?? "");
      expect({ step, error, ...rules.status(), stops }).toMatchObject({ step, error: step.error, ...step.expect });
    }
  });
}
