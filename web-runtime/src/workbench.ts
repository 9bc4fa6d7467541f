/** The page's state, and all that the operator can do. */
import type { Address, BackendEvent, Call, Offer, Program } from "./link/backend";
import { Connection } from "./link/connection";
import { request } from "./link/http";
import type { Kind } from "./link/messages";
import { NO_INPUT } from "./link/steer";
import type { Catalog, Choice, Descriptor, Health, Input, Status, View } from "./protocol";
import { World } from "./scene/world";
import { Pace, Telemetry } from "./telemetry";

const MAX_OUTPUT_LINES = 200;
const MAX_FORCE = 1e4; // N, the protocol's limit
/** Figures and plots follow the simulation this often, in ms: nobody reads them faster. */
const REFRESH = 160;

export interface Robot {
  descriptor: Descriptor;
  world: World | null;
  offer: Offer | undefined;
  telemetry: Telemetry;
}
export type Output = Extract<BackendEvent, { type: "output" }>;

export interface State {
  kind?: Kind;
  catalog?: Catalog;
  robot?: Robot;
  status?: Status;
  view?: View;
  inputRead: boolean;
  input: Input;
  pace: number | null;
  output: Output[];
  /** The long job in progress. */
  busy?: string;
  notice?: string;
  /** Why there is no simulation any more. */
  closed?: string;
}

const START: State = { inputRead: false, input: NO_INPUT, pace: null, output: [] };

export class Workbench {
  /** The newest view. The one in `state` lags, to spare React. */
  view?: View;
  state = START;
  private connection?: Connection;
  private onView?: (view: View) => void;
  private readonly listeners = new Set<() => void>();
  private readonly pace = new Pace();
  private later?: Partial<State>;

  constructor(private readonly address: Address) {
    document.addEventListener("visibilitychange", () => this.tellVisibility());
  }

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  /** Tell one listener of every view, until the returned function is called. */
  watchViews(listener: (view: View) => void): () => void {
    this.onView = listener;
    return () => (this.onView = undefined);
  }

  async connect(): Promise<void> {
    this.state.robot?.world?.dispose();
    this.state = START;
    this.set({});
    try {
      const kind = this.address.token ? (await this.get<Health>("health")).backend : "site";
      this.connection = new Connection(kind, this.address, (event, at) => this.hear(event, at));
      this.tellVisibility();
      this.set({ kind });
      if (kind !== "site") this.set({ catalog: await this.get<Catalog>("catalog") });
    } catch (error) {
      this.hear({ type: "closed", reason: (error as Error).message }, 0);
    }
  }

  /** Gives whether the runtime accepted it. A refusal is shown. */
  call(call: Call): Promise<boolean> {
    return this.attempt(async () => this.connection?.ask({ type: "call", call }));
  }

  /** A world-frame force in N. While paused it plays first, unless it is a `renewal`, which would undo a Stop. */
  async push(body: number, force: number[], duration: number, renewal = false): Promise<void> {
    const { status, robot } = this.state;
    const waiting = status?.paused && !robot?.descriptor.capabilities.lockstep;
    if (waiting && (renewal || !(await this.call({ op: "play" })))) return;
    const scale = Math.min(1, (0.99 * MAX_FORCE) / Math.hypot(...force));
    await this.call({ op: "push", body, force: force.map((part) => part * scale), duration });
  }

  run(program: Program | null): Promise<boolean> {
    if (program) this.set({ output: [] });
    return this.attempt(async () => this.connection?.ask({ type: "run", program }), program ? "Starting" : undefined);
  }

  choose(choice: Choice): Promise<boolean> {
    return this.attempt(() => this.post("model", "application/json", JSON.stringify(choice)), "Loading the model");
  }

  upload(zip: () => Promise<Blob>, floating: boolean): Promise<boolean> {
    const send = async () => this.post(`upload?floating=${floating}`, "application/zip", await zip());
    return this.attempt(send, "Loading the model");
  }

  setInput(input: Input): void {
    this.connection?.send({ type: "input", input });
    this.setSoon({ input });
  }

  setSlider(channel: string, value: number | null): void {
    this.connection?.send({ type: "slider", channel, value });
  }

  notify(notice: string | undefined): void {
    this.set({ notice });
  }

  private hear(event: BackendEvent, at: number): void {
    switch (event.type) {
      case "robot": {
        const { descriptor, scene, offer } = event;
        this.state.robot?.world?.dispose();
        const world = scene && new World(scene);
        const telemetry = new Telemetry(descriptor, world?.model.base ?? null);
        this.view = undefined;
        return this.set({ robot: { descriptor, world, offer, telemetry }, view: undefined, output: [] });
      }
      case "status":
        return this.set({ status: event.status, inputRead: event.inputRead });
      case "view": {
        const { view } = event;
        const [first, change] = [!this.view, { view, pace: this.pace.add(at, view.observation) }];
        this.view = view;
        this.state.robot?.telemetry.add(view);
        this.onView?.(view);
        return first ? this.set(change) : this.setSoon(change);
      }
      case "output":
        return this.setSoon({ output: [...(this.later?.output ?? this.state.output), event].slice(-MAX_OUTPUT_LINES) });
      case "notice":
        return this.notify(event.message);
      case "closed":
        this.connection?.close();
        this.connection = undefined;
        return this.set({ closed: event.reason, status: undefined });
    }
  }

  private async attempt(job: () => Promise<unknown>, busy?: string): Promise<boolean> {
    if (busy) this.set({ busy, notice: undefined });
    try {
      await job();
      return true;
    } catch (error) {
      this.notify((error as Error).message);
      return false;
    } finally {
      if (busy) this.set({ busy: undefined });
    }
  }

  private async get<T>(route: string): Promise<T> {
    return (await (await request(this.address, route)).json()) as T;
  }

  private post(route: string, type: string, body: BodyInit): Promise<Response> {
    return request(this.address, route, { method: "POST", headers: { "Content-Type": type }, body });
  }

  private tellVisibility(): void {
    this.connection?.send({ type: "visibility", hidden: document.hidden });
  }

  private set(change: Partial<State>): void {
    this.state = { ...this.state, ...this.later, ...change };
    this.later = undefined;
    for (const listener of this.listeners) listener();
  }

  private setSoon(change: Partial<State>): void {
    if (!this.later) setTimeout(() => this.later && this.set({}), REFRESH);
    this.later = { ...this.later, ...change };
  }
}
