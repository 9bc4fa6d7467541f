/** The back end of a native run: the bridge's own MuJoCo, over the socket. */
import type { FromPage, ToPage } from "../protocol";
import { RuntimeError, type OpenBackend } from "./backend";
import { request } from "./http";
import { Pending } from "./pending";
import { BridgeSocket } from "./socket";

export const open: OpenBackend = async (address, emit) => {
  const pending = new Pending();
  // What follows a new robot must wait for its scene. Answers must not: one may be a Stop's.
  let shown = Promise.resolve();
  /** The robot on the page, and whether the socket has dropped since it was told. */
  let robot = { text: "", isResumed: false };

  async function show(message: Exclude<ToPage, { id: unknown }>): Promise<void> {
    if (message.type === "robot") {
      const { descriptor } = message;
      const before = robot;
      robot = { text: JSON.stringify(descriptor), isResumed: false };
      if (before.isResumed && before.text === robot.text) return; // so that the plots stay
      const scene = descriptor.capabilities.view ? await (await request(address, "scene")).arrayBuffer() : null;
      emit({ type: "robot", descriptor, scene });
    } else if (message.type === "status") {
      emit({ type: "status", status: message.status, inputRead: message.teleoperated });
    } else {
      emit(message);
    }
  }

  function heard(message: ToPage): void {
    if (message.type === "result") {
      pending.resolve(message.id, message.result);
    } else if (message.type !== "error") {
      shown = shown.then(() => show(message)).catch((error: Error) => emit({ type: "closed", reason: error.message }));
    } else if (message.id != null) {
      pending.reject(message.id, new RuntimeError(message.error.code, message.error.message));
    } else if (message.error.code === "UNAUTHORIZED") {
      socket.refused(message.error.message);
    } else {
      emit({ type: "notice", message: message.error.message });
    }
  }

  let opened!: () => void;
  const isOpen = new Promise<void>((resolve) => (opened = resolve));
  const socket = new BridgeSocket<ToPage, FromPage>(address, {
    opened,
    heard,
    dropped(reason) {
      pending.rejectAll(new RuntimeError("DISCONNECTED", reason));
      shown = shown.then(() => void (robot.isResumed = true));
    },
    closed: (reason) => emit({ type: "closed", reason }),
  });
  await isOpen;

  return {
    call: (call) =>
      pending.ask((id) => {
        socket.requireOpen();
        socket.send({ type: "request", id, call });
      }),
    input: (input) => socket.send({ type: "input", input }),
  };
};
