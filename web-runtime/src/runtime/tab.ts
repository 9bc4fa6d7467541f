/** The back end that runs in the tab itself. It has one session at a time. */
import loadMujoco from "@mujoco/mujoco";
import { RuntimeError, type Backend, type BackendEvent, type Call, type Program, type Result } from "../link/backend";
import type { Input, Manifest } from "../protocol";
import { Session, type Home } from "./session";

export class Tab implements Backend {
  session?: Session;
  /** For the bridge, where there is one. */
  onStatus?: () => void;
  onInput?: (input: Input) => void;
  private readonly engine = loadMujoco();
  private inputRead = false;
  private shown = "";
  private closed = false;

  constructor(private readonly emit: (event: BackendEvent) => void) {}

  /** If the new model fails to load, the old session stays. */
  async load(manifest: Manifest, home: Home): Promise<void> {
    const session = await Session.load(this.engine, manifest, home, { emit: this.emit, changed: () => this.tell() });
    if (this.closed) return session.close("the tab was closed");
    this.session?.close("another model was loaded");
    this.session = session;
    session.show();
  }

  require(): Session {
    if (!this.session) throw new RuntimeError("DISCONNECTED", "No model is loaded.");
    return this.session;
  }

  async call<C extends Call>(call: C): Promise<Result<C>> {
    return (await this.require().runtime.call(call)) as Result<C>;
  }

  input(input: Input): void {
    this.session?.programs.input(input);
    this.onInput?.(input);
  }

  visibility(hidden: boolean): void {
    if (!hidden) return;
    if (this.session?.runtime.ownership.status().grant === "once") {
      const message = 'Hiding the page ended the grant. To keep one while you work elsewhere, tick "Until I stop it".';
      this.emit({ type: "notice", message });
    }
    this.interrupt("the page was hidden");
  }

  /** End any lease, and pause. The session stays. */
  interrupt(reason: string): void {
    const runtime = this.session?.runtime;
    runtime?.perform(() => runtime.ownership.interrupt(reason));
  }

  async run(program: Program | null): Promise<void> {
    await this.require().programs.run(program);
  }

  setInputRead(inputRead: boolean): void {
    this.inputRead = inputRead;
    this.tell();
  }

  close(reason: string): void {
    this.session?.close("the bridge was lost");
    this.session = undefined;
    this.closed = true;
    this.emit({ type: "closed", reason });
  }

  private tell(): void {
    const status = this.session?.runtime.ownership.status();
    const text = JSON.stringify([status, this.inputRead]);
    if (!status || text === this.shown) return;
    this.shown = text;
    this.emit({ type: "status", status, inputRead: this.inputRead });
    this.onStatus?.();
  }
}
