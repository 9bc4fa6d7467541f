import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { work } from "./helper";
import type { Vector } from "./interpreter";
import type { Port } from "./policy-header";

env.wasm.numThreads = 1;
let session: InferenceSession;

const tensor = (values: ArrayLike<number>) => new Tensor("float32", Float32Array.from(values), [values.length]);
const port = (value: InferenceSession.ValueMetadata): Port =>
  value.isTensor ? [value.name, value.type, value.shape] : [value.name, "no tensor", []];

/** Put what onnxruntime says, which is written for its own developers, behind a plain clause. */
const saying = (clause: string) => (error: unknown) => {
  const detail = String(error instanceof Error ? error.message : error).replace(/^.*ERROR_MESSAGE: /s, "");
  throw new Error(`${clause} (${detail.slice(0, 300)})`);
};

const jobs = {
  async load(file: ArrayBuffer) {
    session = await InferenceSession.create(new Uint8Array(file)).catch(saying("it is not an ONNX model that can run"));
    return { inputs: session.inputMetadata.map(port), outputs: session.outputMetadata.map(port) };
  },

  async act({ observation, command, state }: { observation: Vector; command: Vector; state: Float32Array }) {
    const inputs = { observation: tensor(observation), command: tensor(command), state: tensor(state) };
    const { action, next_state } = await session.run(inputs).catch(saying("the policy failed as it ran"));
    return { action: action!.data as Float32Array, nextState: next_state!.data as Float32Array };
  },
};

export type PolicyJobs = typeof jobs;
work(jobs);
