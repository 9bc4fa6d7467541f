import type { RuntimeError } from "./backend";

/** Requests that await their answers, by id. */
export class Pending {
  private readonly waiting = new Map<number, { resolve(result: unknown): void; reject(error: Error): void }>();
  private count = 0;
  private failure?: RuntimeError;

  ask<T>(send: (id: number) => void): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.failure) throw this.failure;
      send(++this.count);
      this.waiting.set(this.count, { resolve, reject });
    });
  }

  resolve(id: number, result: unknown): void {
    this.waiting.get(id)?.resolve(result);
    this.waiting.delete(id);
  }

  reject(id: number, error: RuntimeError): void {
    this.waiting.get(id)?.reject(error);
    this.waiting.delete(id);
  }

  /** Fail every request, the later ones too. */
  close(error: RuntimeError): void {
    this.failure = error;
    this.rejectAll(error);
  }

  rejectAll(error: RuntimeError): void {
    for (const id of this.waiting.keys()) this.reject(id, error);
  }
}
