import { expect, test, vi } from "vitest";
import { Darkroom } from "./darkroom";
import type { Order } from "./darkroom.worker";

test("a picture that a new model cuts short is DISCONNECTED, as in a native run", async () => {
  class Busy extends EventTarget {
    postMessage() {}
    terminate() {}
  }
  vi.stubGlobal("Worker", Busy);
  const darkroom = new Darkroom(new ArrayBuffer(0));
  const picture = darkroom.capture({} as Order);
  darkroom.close();
  await expect(picture).rejects.toMatchObject({ code: "DISCONNECTED" });
});
