/** The tab's end of the socket in `simrobot.protocol.tab`: it answers the bridge's calls. */
import { RuntimeError, type Address, type BackendEvent } from "../link/backend";
import { request } from "../link/http";
import { Pending } from "../link/pending";
import { BridgeSocket } from "../link/socket";
import type { FromTab, Relay, Reply, ToTab } from "../protocol";
import { clock } from "./clock";
import type { Home } from "./session";
import type { Tab } from "./tab";

const BEAT_PERIOD = 200; // ms
/** The bridge takes messages of up to 256 KiB. */
const PIECE_BYTES = 255 * 1024;

export function serveBridge(tab: Tab, address: Address, emit: (event: BackendEvent) => void): void {
  const queries = new Pending();
  let beats: ReturnType<typeof setInterval>;
  const socket = new BridgeSocket<ToTab, FromTab>(address, {
    session: () => tab.session?.runtime.ownership.session,
    opened() {
      beat();
      beats = setInterval(beat, BEAT_PERIOD);
    },
    heard,
    dropped(reason) {
      clearInterval(beats);
      queries.rejectAll(new RuntimeError("DISCONNECTED", reason));
      tab.interrupt("the tab was frozen, or lost its connection");
    },
    closed: (reason) => tab.close(reason),
  });
  const send = (message: FromTab) => socket.send(message);

  function ask<T>(query: (id: number) => FromTab): Promise<T> {
    return queries.ask((id) => {
      socket.requireOpen();
      send(query(id));
    });
  }

  const home: Home = {
    base: address.base,
    file: async (name) => (await request(address, `package?file=${name}`)).arrayBuffer(),
    start: ({ seed = null, pose = null }, qpos) =>
      ask((id) => ({ type: "start", id, seed, pose, qpos: pose ? qpos : [] })),
    score: (sample) => ask((id) => ({ type: "score", id, sample })),
  };

  function beat(): void {
    const { session } = tab;
    const report = session?.report() ?? { heapBytes: 0, turnsOverBudget: 0 };
    send({ type: "beat", clock: clock(), status: session?.runtime.ownership.status() ?? null, report });
  }

  function sendPixels(id: number, pixels: Uint8Array): void {
    const message = new Uint8Array(8 + Math.min(PIECE_BYTES, pixels.length));
    new DataView(message.buffer).setBigUint64(0, BigInt(id), true);
    for (let at = 0; at < pixels.length; at += PIECE_BYTES) {
      const piece = pixels.subarray(at, at + PIECE_BYTES);
      message.set(piece, 8);
      socket.send(message.subarray(0, 8 + piece.length));
    }
  }

  async function perform({ id, notAfter, call }: Relay): Promise<unknown> {
    if (notAfter != null && clock() > notAfter) {
      throw new RuntimeError("TIMEOUT", "The tab was frozen while this call waited, so it was not carried out.");
    }
    if (call.op === "load") return tab.load(call.manifest, home);
    if (call.op === "sample") return tab.require().sample();
    if (call.op !== "capture") return tab.require().runtime.call(call);
    const [observation, pixels] = await tab.require().capture(call.cameras);
    sendPixels(id, pixels);
    return observation;
  }

  async function answer(relay: Relay): Promise<void> {
    try {
      send({ type: "reply", id: relay.id, result: ((await perform(relay)) ?? null) as Reply["result"] });
    } catch (error) {
      const code = error instanceof RuntimeError ? error.code : "DISCONNECTED";
      send({ type: "error", id: relay.id, error: { code, message: (error as Error).message.toWellFormed() } });
    }
  }

  function heard(message: ToTab): void {
    if (message.type === "relay") void answer(message);
    else if (message.type === "computed") queries.resolve(message.id, message.result);
    else if (message.type === "teleoperated") tab.setInputRead(message.teleoperated);
    else if (message.type === "notice") emit(message);
    else if (message.id == null) socket.refused(message.error.message);
    else queries.reject(message.id, new RuntimeError(message.error.code, message.error.message));
  }

  tab.onStatus = beat;
  tab.onInput = (input) => send({ type: "input", input });
}
