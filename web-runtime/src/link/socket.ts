/** The page's socket to the bridge. It connects again if it drops, as Chromium makes it do in a tab that it freezes. */
import type { Auth } from "../protocol";
import { RuntimeError, type Address } from "./backend";

const SHORTEST = 200; // ms
const LOST = "The connection to the bridge was lost.";

export interface SocketListener<Incoming> {
  /** The session that a tab still has, which the bridge then does not replace. */
  session?(): string | undefined;
  opened(): void;
  heard(message: Incoming): void;
  /** The connection is lost, with all that was on its way. `closed` follows unless a new one can be made. */
  dropped(reason: string): void;
  closed(reason: string): void;
}

export class BridgeSocket<Incoming, Outgoing> {
  private socket: WebSocket;
  private refusal?: string;

  constructor(
    private readonly address: Address,
    private readonly listener: SocketListener<Incoming>,
  ) {
    this.socket = this.connect();
  }

  private get isOpen(): boolean {
    return this.socket.readyState === WebSocket.OPEN;
  }

  requireOpen(): void {
    if (!this.isOpen) throw new RuntimeError("DISCONNECTED", this.refusal ?? LOST);
  }

  /** What is sent while there is no connection is dropped. */
  send(message: Outgoing | Auth | Uint8Array<ArrayBuffer>): void {
    if (this.isOpen) this.socket.send(message instanceof Uint8Array ? message : JSON.stringify(message));
  }

  /** The bridge has said why it is about to hang up, so there is no point in connecting again. */
  refused(reason: string): void {
    this.refusal = reason;
  }

  private connect(): WebSocket {
    const { address, listener } = this;
    const socket = new WebSocket(new URL("ws/control/v1", address.base.replace(/^http/, "ws")));
    let openedAt = Infinity;
    socket.addEventListener("open", () => {
      openedAt = Date.now();
      this.send({ type: "auth", token: address.token!, sessionId: listener.session?.() ?? null });
      listener.opened();
    });
    socket.addEventListener("message", ({ data }: MessageEvent<string>) => {
      listener.heard(JSON.parse(data) as Incoming);
    });
    socket.addEventListener("close", () => {
      listener.dropped(this.refusal ?? LOST);
      // One that ends at once would do so again.
      if (Date.now() - openedAt > SHORTEST && !this.refusal) this.socket = this.connect();
      else listener.closed(this.refusal ?? "The bridge has stopped, or cannot be reached.");
    });
    return socket;
  }
}
