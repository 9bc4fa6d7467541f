/** The back end of a native run: the bridge's own MuJoCo, over the socket. */
import type { FromPage, ToPage } from "../protocol";
import { RuntimeError, type OpenBackend } from "./backend";
import { request } from "./http";
import { Pending } from "./pending";

export const open: OpenBackend = async (address, emit) => {
  const socket = new WebSocket(new URL("ws/control/v1", address.base.replace(/^http/, "ws")));
  const pending = new Pending();
  const send = (message: FromPage) => socket.send(JSON.stringify(message));
  let reason = "The bridge has stopped, or cannot be reached.";
  // What follows a new robot must wait for its scene. Answers must not: one may be a Stop's.
  let shown = Promise.resolve();

  async function show(message: Exclude<ToPage, { id: unknown }>): Promise<void> {
    if (message.type === "robot") {
      const { descriptor } = message;
      const scene = descriptor.capabilities.view ? await (await request(address, "scene")).arrayBuffer() : null;
      emit({ type: "robot", descriptor, scene });
    } else if (message.type === "status") {
      emit({ type: "status", status: message.status, inputRead: message.teleoperated });
    } else {
      emit(message);
    }
  }

  socket.addEventListener("message", ({ data }: MessageEvent<string>) => {
    const message = JSON.parse(data) as ToPage;
    if (message.type === "result") {
      pending.resolve(message.id, message.result);
    } else if (message.type !== "error") {
      shown = shown.then(() => show(message)).catch((error: Error) => emit({ type: "closed", reason: error.message }));
    } else if (message.id != null) {
      pending.reject(message.id, new RuntimeError(message.error.code, message.error.message));
    } else if (message.error.code === "UNAUTHORIZED") {
      reason = message.error.message;
    } else {
      emit({ type: "notice", message: message.error.message });
    }
  });
  socket.addEventListener("close", () => {
    pending.close(new RuntimeError("DISCONNECTED", reason));
    emit({ type: "closed", reason });
  });
  await new Promise((resolve) => socket.addEventListener("open", resolve));
  socket.send(JSON.stringify({ type: "auth", token: address.token }));

  return {
    call: (call) => pending.ask((id) => send({ type: "request", id, call })),
    input: (input) => send({ type: "input", input }),
  };
};
