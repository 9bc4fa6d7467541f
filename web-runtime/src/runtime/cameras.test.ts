import { expect, test, vi } from "vitest";
import { Cameras } from "./cameras";
import type { Order } from "./cameras.worker";

test("a picture that a new model cuts short is DISCONNECTED, as in a native run", async () => {
  class Busy extends EventTarget {
    postMessage() {}
    terminate() {}
  }
  vi.stubGlobal("Worker", Busy);
  const cameras = new Cameras(new ArrayBuffer(0));
  const picture = cameras.capture({} as Order);
  cameras.close();
  await expect(picture).rejects.toMatchObject({ code: "DISCONNECTED" });
});
