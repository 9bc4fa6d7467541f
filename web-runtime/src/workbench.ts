/** Keeps the page's state, and does what the operator asks. */
import { armsOf } from "./input/gripper";
import { RuntimeError, type Address, type BackendEvent, type Call, type Program } from "./link/backend";
import { Connection } from "./link/connection";
import { request } from "./link/http";
import type { Kind } from "./link/messages";
import type { Catalog, Choice, Health, Input, TaskState, Uploaded, View } from "./protocol";
import { restoreDraft, storeDraft, type Draft } from "./saving";
import { World } from "./scene/world";
import { START, type State } from "./state";
import { Pace, Telemetry } from "./telemetry";
import { uploadQuery, type Archive, type UploadOptions } from "./upload";

const MAX_OUTPUT_LINES = 200;
export const MAX_FORCE = 9900; // N, just within the protocol's limit
/** Figures and plots follow the simulation this often, in ms: nobody reads them faster. */
const REFRESH = 160;
/** A status and the news of this page's own lease may come this far apart, in ms. */
const LEASE_NEWS_DELAY = 600;
const NO_TOKEN = "This page forgets its token when it is reloaded.";

export class Workbench {
  /** The newest view. The one in `state` lags, to spare React. */
  view?: View;
  state: State = { ...START, draft: restoreDraft() };
  private readonly address: Address;
  private connection?: Connection;
  private onView?: (view: View) => void;
  private readonly listeners = new Set<() => void>();
  private readonly pace = new Pace();
  private later?: Partial<State>;
  private driving = false;
  private elsewhereTimer?: number;

  /** `base` is the page's folder. */
  constructor(base: string) {
    this.address = { base, token: null };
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

  /** Whether input from this page would move the robot now. */
  get mayDrive(): boolean {
    const { status, drivenElsewhere, starting } = this.state;
    return status != null && (status.owner ?? "manual") === "manual" && !drivenElsewhere && !starting;
  }

  /** With no token, the page must be a static site's. */
  async connect(token = this.address.token): Promise<void> {
    this.address.token = token;
    this.disconnect(undefined);
    try {
      const kind = await this.findKind();
      this.connection?.close(); // of a call that was overtaken by this one
      this.connection = new Connection(kind, this.address, (event, at) => this.hear(event, at));
      this.tellVisibility();
      this.set({ kind });
      if (kind !== "site") this.set({ catalog: await this.get<Catalog>("catalog") });
    } catch (error) {
      const needsToken = error instanceof RuntimeError && error.code === "UNAUTHORIZED";
      this.disconnect({ reason: (error as Error).message, needsToken });
    }
  }

  /** Gives whether the runtime accepted it. A refusal is shown. */
  call(call: Call): Promise<boolean> {
    if (call.op === "stop" || call.op === "pause" || call.op === "reset") this.halt();
    return this.attempt(async () => this.connection?.ask({ type: "call", call }));
  }

  /** A world-frame force in N. While paused it plays first, unless it is a `renewal`, which would undo a Stop. */
  async push(body: number, force: number[], duration: number, renewal = false): Promise<void> {
    const { status, robot } = this.state;
    const waiting = status?.paused && !robot?.descriptor.capabilities.lockstep;
    if (waiting && (renewal || !(await this.call({ op: "play" })))) return;
    const scale = Math.min(1, MAX_FORCE / Math.hypot(...force));
    await this.call({ op: "push", body, force: force.map((part) => part * scale), duration });
  }

  /** Start a program, or with null end it. */
  async run(program: Program | null): Promise<void> {
    if (program) this.set({ output: [], starting: true });
    await this.attempt(async () => this.connection?.ask({ type: "run", program }), program ? "Starting" : undefined);
    if (program) this.set({ starting: false });
  }

  /** Let the task's expert do it, from a new start if it is done already. */
  async showExpert(): Promise<void> {
    this.notify(undefined);
    if (this.state.score?.success && !(await this.call({ op: "reset" }))) return;
    try {
      const { success } = await this.post<TaskState>("expert", "application/json", "{}");
      if (!success) this.notify("The expert ran out of time. Press Reset, and let it try from a new start.");
    } catch (error) {
      // The status already tells of a Stop or a reset.
      if (!(error instanceof RuntimeError && error.code === "STALE")) this.notify((error as Error).message);
    }
  }

  choose(choice: Choice): Promise<boolean> {
    return this.load(async () => {
      await this.post("model", "application/json", JSON.stringify(choice));
      this.set({ upload: undefined });
    });
  }

  upload(pack: () => Archive | Promise<Archive>, options: UploadOptions): Promise<boolean> {
    return this.load(async () => {
      const archive = await pack();
      const route = `upload?${uploadQuery(archive, options)}`;
      const reply = await this.post<Uploaded>(route, "application/zip", archive.zip);
      const { model, models, warnings, modelFingerprint } = reply;
      this.set({ upload: { archive, options, model, models, modelFingerprint }, warnings });
    });
  }

  setInput(input: Input): void {
    this.connection?.send({ type: "input", input });
    this.setSoon({ input });
  }

  setSlider(channel: string, value: number | null): void {
    this.connection?.send({ type: "slider", channel, value });
  }

  setDraft(draft: Draft | undefined): void {
    storeDraft(draft);
    this.set({ draft });
  }

  notify(notice: string | undefined): void {
    this.set({ notice });
  }

  set(change: Partial<State>): void {
    this.state = { ...this.state, ...this.later, ...change };
    this.later = undefined;
    for (const listener of this.listeners) listener();
  }

  private setSoon(change: Partial<State>): void {
    if (!this.later) setTimeout(() => this.later && this.set({}), REFRESH);
    this.later = { ...this.later, ...change };
  }

  private hear(event: BackendEvent, at: number): void {
    switch (event.type) {
      case "robot":
        return this.showRobot(event);
      case "status":
        // What was held while somebody else was in control must not take over when they are stopped.
        if (this.state.status?.owner && !event.status.owner && !this.mayDrive && !this.state.starting) this.halt();
        this.set({ status: event.status, inputRead: event.inputRead });
        return this.findDriver();
      case "driving":
        this.driving = event.driving;
        if (event.interrupted) this.halt();
        return this.findDriver();
      case "view":
        return this.showView(event.view, at);
      case "output":
        return this.setSoon({ output: [...(this.later?.output ?? this.state.output), event].slice(-MAX_OUTPUT_LINES) });
      case "notice":
        return this.notify(event.message);
      case "closed":
        return this.disconnect({ reason: event.reason, needsToken: false });
    }
  }

  private showRobot({ descriptor, scene, offer }: Extract<BackendEvent, { type: "robot" }>): void {
    const old = this.state.robot;
    old?.world?.dispose();
    const world = scene && new World(scene);
    const telemetry = new Telemetry(descriptor, world?.model.base ?? null);
    const robot = { descriptor, world, arms: armsOf(world, descriptor.actionChannels), offer, telemetry };
    const earlier = old?.telemetry.unsaved ? old.telemetry : this.state.earlier;
    this.view = undefined;
    this.set({ robot, earlier, view: undefined, score: undefined, output: [], arm: 0, halts: this.state.halts + 1 });
  }

  private showView(view: View, at: number): void {
    const { robot } = this.state;
    const isNewEpoch = view.observation.modelEpoch !== this.view?.observation.modelEpoch;
    this.view = view;
    robot?.telemetry.add(view);
    robot?.world?.update(view, view.observation.values);
    this.onView?.(view);
    // A tab's view goes without its score when the bridge is slow to give it.
    const change = { view, pace: this.pace.add(at, view.observation), ...(view.score && { score: view.score }) };
    if (isNewEpoch) this.set({ score: undefined, ...change });
    else this.setSoon(change);
  }

  private findDriver(): void {
    clearTimeout(this.elsewhereTimer);
    if (this.state.status?.owner === "manual" && !this.driving) {
      this.elsewhereTimer = window.setTimeout(() => this.set({ drivenElsewhere: true }), LEASE_NEWS_DELAY);
    } else if (this.state.drivenElsewhere) {
      this.set({ drivenElsewhere: false });
    }
  }

  private halt(): void {
    this.set({ halts: this.state.halts + 1 });
  }

  private disconnect(closed: State["closed"]): void {
    this.connection?.close();
    this.connection = undefined;
    this.driving = false;
    this.set({ closed, status: undefined, notice: undefined });
  }

  private async findKind(): Promise<Kind> {
    if (this.address.token) return (await this.get<Health>("health")).backend;
    if ((await fetch(new URL("site.json", this.address.base), { method: "HEAD" })).ok) return "site";
    throw new RuntimeError("UNAUTHORIZED", NO_TOKEN);
  }

  private load(job: () => Promise<void>): Promise<boolean> {
    this.set({ warnings: [] });
    return this.attempt(job, "Loading the model");
  }

  private async attempt(job: () => Promise<unknown>, busy?: string): Promise<boolean> {
    if (busy) this.set({ busy, notice: undefined });
    try {
      await job();
      return true;
    } catch (error) {
      if (!this.state.closed) this.notify((error as Error).message);
      return false;
    } finally {
      if (busy) this.set({ busy: undefined });
    }
  }

  private async get<T>(route: string): Promise<T> {
    return (await (await request(this.address, route)).json()) as T;
  }

  private async post<T>(route: string, type: string, body: BodyInit): Promise<T> {
    const init = { method: "POST", headers: { "Content-Type": type }, body };
    return (await (await request(this.address, route, init)).json()) as T;
  }

  private tellVisibility(): void {
    this.connection?.send({ type: "visibility", hidden: document.hidden });
  }
}
