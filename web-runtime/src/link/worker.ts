/** The page's Worker: a back end, and manual control beside it. */
import { RuntimeError, type Address, type Backend, type BackendEvent, type OpenBackend } from "./backend";
import { ManualControl } from "./manual";
import type { FromWorker, Kind, Question, ToWorker } from "./messages";
import { open as openNative } from "./native";

const post = (message: FromWorker) => postMessage(message);

/** MuJoCo is fetched only by a page that runs it. */
async function opener(kind: Kind): Promise<OpenBackend> {
  return kind === "native" ? openNative : (await import("../runtime")).open;
}

let backend: Promise<Backend>;
const manual = new ManualControl({ call: async (call) => (await backend).call(call) }, emit);

function emit(event: BackendEvent): void {
  manual.hear(event);
  post({ type: "event", event, at: performance.now() });
}

function start(kind: Kind, address: Address): void {
  backend = opener(kind).then((open) => open(address, emit));
  backend.catch((error: Error) => emit({ type: "closed", reason: error.message }));
}

async function answer(id: number, question: Question): Promise<void> {
  if (question.type === "call" && ["stop", "pause", "reset"].includes(question.call.op)) manual.halt();
  if (question.type === "call" && question.call.op === "push") manual.push();
  try {
    const ready = await backend;
    const result = await (question.type === "call" ? ready.call(question.call) : ready.run?.(question.program));
    post({ type: "result", id, result });
  } catch (error) {
    const code = error instanceof RuntimeError ? error.code : "DISCONNECTED";
    post({ type: "error", id, code, message: (error as Error).message });
  }
}

/** A back end that failed to open has been reported once, by `start`. */
function tell(act: (ready: Backend) => void): void {
  backend.then(act, () => {});
}

addEventListener("message", ({ data }: MessageEvent<ToWorker>) => {
  switch (data.type) {
    case "start":
      return start(data.kind, data.address);
    case "input":
      manual.setInput(data.input);
      return tell((ready) => ready.input(data.input));
    case "slider":
      return manual.setSlider(data.channel, data.value);
    case "visibility":
      return tell((ready) => ready.visibility?.(data.hidden));
    default:
      return void answer(data.id, data);
  }
});
