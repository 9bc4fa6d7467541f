/** The page's end of its Worker. */
import { RuntimeError, type Address, type BackendEvent } from "./backend";
import type { FromWorker, Kind, Question, ToWorker } from "./messages";
import { Pending } from "./pending";

export class Connection {
  private readonly worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  private readonly pending = new Pending();

  constructor(kind: Kind, address: Address, hear: (event: BackendEvent, at: number) => void) {
    this.worker.addEventListener("message", ({ data }: MessageEvent<FromWorker>) => {
      if (data.type === "event") hear(data.event, data.at);
      else if (data.type === "result") this.pending.resolve(data.id, data.result);
      else this.pending.reject(data.id, new RuntimeError(data.code, data.message));
    });
    this.worker.addEventListener("error", ({ message }) =>
      hear({ type: "closed", reason: `The page's Worker failed: ${message ?? "it did not load"}.` }, 0),
    );
    this.send({ type: "start", kind, address });
  }

  send(message: ToWorker): void {
    this.worker.postMessage(message);
  }

  ask<T>(question: Question): Promise<T> {
    return this.pending.ask((id) => this.send({ ...question, id }));
  }

  close(): void {
    this.worker.terminate();
    this.pending.close(new RuntimeError("DISCONNECTED", "The simulation is gone."));
  }
}
