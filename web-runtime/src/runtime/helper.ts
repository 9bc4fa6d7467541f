/** A Worker of the runtime's own, for whatever may be slow or never end. It has no token and no socket. */
import { RuntimeError, type ErrorCode } from "../link/backend";
import { Pending } from "../link/pending";

/** A fault in a program. `line` counts from 1 in its source. */
export class ProgramError extends RuntimeError {
  constructor(
    message: string,
    readonly line?: number,
  ) {
    super("INCOMPATIBLE_MODEL", message);
  }
}

type Jobs = Record<string, (argument: never) => unknown>;
type Order = { id: number; job: string; argument: never };
type Report =
  | { id: number; result: unknown }
  | { id: number; code?: ErrorCode; message: string; line?: number }
  | { printed: string };

export class Helper<J extends Jobs> {
  onPrint?: (text: string) => void;
  private readonly pending = new Pending();
  private open = 0;
  private ended = false;

  constructor(private readonly worker: Worker) {
    worker.addEventListener("message", ({ data }: MessageEvent<Report>) => {
      if ("printed" in data) this.onPrint?.(data.printed);
      else if ("result" in data) this.pending.resolve(data.id, data.result);
      else if (data.code) this.pending.reject(data.id, new RuntimeError(data.code, data.message));
      else this.pending.reject(data.id, new ProgramError(data.message, data.line));
    });
    worker.addEventListener("error", (event) => {
      event.preventDefault(); // or it would count as this Worker's own, and end the simulation
      this.end(`A Worker failed: ${event.message ?? "its script did not load"}.`);
    });
  }

  get idle(): boolean {
    return this.open === 0 && !this.ended;
  }

  async ask<K extends keyof J>(job: K, argument: Parameters<J[K]>[0]): Promise<Awaited<ReturnType<J[K]>>> {
    this.open++;
    try {
      return await this.pending.ask((id) => this.worker.postMessage({ id, job, argument }));
    } finally {
      this.open--;
    }
  }

  /** At once, whatever it is doing. */
  end(reason = "It was stopped."): void {
    this.ended = true;
    this.worker.terminate();
    this.pending.close(new RuntimeError("DISCONNECTED", reason));
  }
}

/** In the helper: do these jobs when asked, one after the other. A result that is bytes is moved, not copied. */
export function work(jobs: Jobs): void {
  let queue = Promise.resolve();
  async function run({ id, job, argument }: Order): Promise<void> {
    try {
      const result = await jobs[job]!(argument);
      postMessage({ id, result }, { transfer: result instanceof Uint8Array ? [result.buffer] : [] });
    } catch (error) {
      const message = error instanceof Error ? error.message : String(error);
      if (error instanceof ProgramError) postMessage({ id, message, line: error.line });
      else postMessage({ id, message, code: error instanceof RuntimeError ? error.code : undefined });
    }
  }
  addEventListener("message", ({ data }: MessageEvent<Order>) => void (queue = queue.then(() => run(data))));
}

export function print(text: string): void {
  postMessage({ printed: text });
}
