/** Takes pictures in a Worker of its own, from a copy of the pose, so that the physics never waits for one. */
import { RuntimeError } from "../link/backend";
import type { CameraJobs, Order } from "./cameras.worker";
import { Helper } from "./helper";

const MAX_WAITING = 32;

export class Cameras {
  private helper?: Helper<CameraJobs>;
  private waiting = 0;
  private closed = false;

  constructor(private readonly scene: ArrayBuffer) {}

  /** Whether a picture was ordered before. */
  get hasStarted(): boolean {
    return this.helper != null;
  }

  /** Each camera's 8-bit RGB in turn, top row first. */
  async capture(order: Order): Promise<Uint8Array> {
    if (this.waiting >= MAX_WAITING) {
      throw new RuntimeError("CONFLICT", `${MAX_WAITING} pictures are waiting to be drawn; ask again later.`);
    }
    const fresh = !this.helper;
    const helper = (this.helper ??= new Helper(
      new Worker(new URL("./cameras.worker.ts", import.meta.url), { type: "module" }),
    ));
    this.waiting++;
    try {
      return (await Promise.all([fresh && helper.ask("open", this.scene), helper.ask("draw", order)]))[1];
    } catch (error) {
      if (this.closed) throw new RuntimeError("DISCONNECTED", "This model was closed; describe the robot again.");
      // A new Worker gets a new context, should this one have been lost.
      helper.end();
      if (this.helper === helper) this.helper = undefined;
      throw new RuntimeError("UNSUPPORTED", `The tab cannot draw pictures. ${(error as Error).message}`);
    } finally {
      this.waiting--;
    }
  }

  close(): void {
    this.closed = true;
    this.helper?.end();
  }
}
