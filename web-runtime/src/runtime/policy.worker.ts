import { env, InferenceSession, Tensor } from "onnxruntime-web/wasm";
import { work } from "./helper";
import type { Vector } from "./interpreter";

env.wasm.numThreads = 1;
let session: InferenceSession;

const tensor = (values: ArrayLike<number>) => new Tensor("float32", Float32Array.from(values), [values.length]);

const jobs = {
  async load(file: ArrayBuffer) {
    session = await InferenceSession.create(new Uint8Array(file));
  },

  async act({ observation, command, state }: { observation: Vector; command: Vector; state: Float32Array }) {
    const inputs = { observation: tensor(observation), command: tensor(command), state: tensor(state) };
    const { action, next_state } = await session.run(inputs, ["action", "next_state"]);
    if (action?.type !== "float32" || next_state?.type !== "float32") throw new Error("its outputs are not float32");
    return { action: action.data as Float32Array, nextState: next_state.data as Float32Array };
  },
};

export type PolicyJobs = typeof jobs;
work(jobs);
