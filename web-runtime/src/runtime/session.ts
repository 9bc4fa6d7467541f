/** One loaded model: its runtime, programs and cameras, and what the page is told of them. */
import type { MainModule } from "@mujoco/mujoco";
import { RuntimeError, type BackendEvent } from "../link/backend";
import type { Camera, Manifest, Observation, Profile, Reset, Score, TabReport, TaskSample } from "../protocol";
import { Cameras } from "./cameras";
import type { Vector } from "./interpreter";
import { loadModel, Physics } from "./physics";
import { Policy } from "./policy";
import { Programs } from "./programs";
import { Runtime } from "./runtime";
import { Simulation } from "./simulation";

const FORMAT_VERSION = 1;
const VIEW_PERIOD = 1000 / 30; // ms
/** A view waits this many ms for its score, and then goes without. */
const SCORE_PATIENCE = 100;

/** Where a robot comes from: the bridge, or a static site. */
export interface Home {
  base: string;
  file(name: string): Promise<ArrayBuffer>;
  start(reset: Reset, qpos: Vector): Promise<Vector>;
  score?(sample: TaskSample): Promise<Score>;
}

export interface Listener {
  emit: (event: BackendEvent) => void;
  /** The status may have changed. */
  changed: () => void;
}

export class Session {
  readonly runtime: Runtime;
  readonly programs: Programs;
  private readonly cameras: Cameras;
  private scoring?: Promise<unknown>;
  private closed = false;

  /** A failure leaves nothing behind. */
  static async load(engine: Promise<MainModule>, manifest: Manifest, home: Home, listener: Listener): Promise<Session> {
    if (manifest.formatVersion !== FORMAT_VERSION) {
      throw new RuntimeError("INCOMPATIBLE_MODEL", "This robot was written for another version of the page.");
    }
    const { descriptor, taskChannels, starts } = manifest;
    let physics: Physics | undefined;
    let policy: Policy | undefined;
    try {
      const [mujoco, mjb, json, scene] = await Promise.all([
        engine,
        home.file("model.mjb"),
        home.file("profile.json"),
        home.file("scene.bin"),
      ]);
      const profile = JSON.parse(new TextDecoder().decode(json)) as Profile;
      physics = new Physics(mujoco, loadModel(mujoco, mjb), profile, taskChannels);
      physics.warmUp(starts[0]!);
      if (descriptor.controller) {
        policy = new Policy(profile);
        await policy.load(await home.file("controller.onnx"), descriptor.timestep, physics.readObservation());
      }
      const simulation = new Simulation(descriptor, physics, policy);
      simulation.reset(starts[0]!);
      return new Session(simulation, manifest.policies, scene, home, listener, policy);
    } catch (error) {
      policy?.end();
      physics?.dispose();
      const cause = (error as Error).message;
      throw new RuntimeError("INCOMPATIBLE_MODEL", `The browser cannot load ${descriptor.profileId}. ${cause}`);
    }
  }

  private constructor(
    simulation: Simulation,
    policies: string[],
    private readonly scene: ArrayBuffer,
    private readonly home: Home,
    private readonly listener: Listener,
    private readonly controller?: Policy,
  ) {
    this.runtime = new Runtime(simulation, {
      start: (reset, qpos) => home.start(reset, qpos),
      changed: listener.changed,
      stopped: (overdue) => this.programs.stopped(overdue),
    });
    const library = { base: home.base, policies, file: (name: string) => home.file(name) };
    this.programs = new Programs(this.runtime, library, listener.emit);
    this.cameras = new Cameras(scene);
  }

  /** Put the robot on the page, and keep it there. */
  show(): void {
    const { descriptor } = this.runtime.simulation;
    this.listener.emit({ type: "robot", descriptor, scene: this.scene, offer: this.programs.offer() });
    this.listener.changed();
    void this.sendViews();
  }

  sample(): TaskSample {
    const { runtime } = this;
    return runtime.perform(() => ({ observation: runtime.observe(), channels: runtime.simulation.physics.readTask() }));
  }

  async capture(cameras: Camera[]): Promise<[Observation, Uint8Array]> {
    const { runtime } = this;
    const [observation, pose] = runtime.perform(() => [runtime.observe(), runtime.simulation.physics.pose()] as const);
    // The first picture starts WebGL, which can take longer than a lease lasts.
    const isFirst = !this.cameras.hasStarted;
    if (isFirst) runtime.perform((now) => runtime.ownership.beginWait(now));
    try {
      return [observation, await this.cameras.capture({ cameras, pose, values: observation.values })];
    } finally {
      if (isFirst && !this.closed) runtime.perform((now) => runtime.ownership.endWait(now));
    }
  }

  report(): TabReport {
    return {
      heapBytes: this.runtime.simulation.physics.heapBytes,
      turnsOverBudget: this.runtime.pacer.turnsOverBudget,
    };
  }

  close(reason: string): void {
    this.closed = true;
    this.runtime.close(reason);
    this.programs.close();
    this.cameras.close();
    this.controller?.end();
    this.runtime.simulation.physics.dispose();
  }

  private async sendViews(): Promise<void> {
    const { simulation, ownership } = this.runtime;
    let [shown, due] = ["", performance.now()];
    while (!this.closed) {
      const instant = JSON.stringify([ownership.status(), simulation.steps]);
      // The status tells of a fault. A view that went without its score is sent again, for the episode's sentence.
      if (instant !== shown && (await this.sendView().catch(() => true))) shown = instant;
      due = Math.max(due + VIEW_PERIOD, performance.now());
      await sleep(due - performance.now());
    }
  }

  /** Gives false if the score was too slow in coming. */
  private async sendView(): Promise<boolean> {
    const { physics, targets, descriptor } = this.runtime.simulation;
    const observation = this.runtime.observe();
    const view = { observation, targets, ...physics.pose(), ...physics.contacts() };
    let score: Score | null | void = this.scoring ? undefined : null;
    if (descriptor.task && this.home.score && !this.scoring) {
      const answer = this.home.score({ observation, channels: physics.readTask() }).catch(() => null);
      this.scoring = answer.finally(() => (this.scoring = undefined));
      score = await Promise.race([answer, sleep(SCORE_PATIENCE)]);
    }
    if (!this.closed) this.listener.emit({ type: "view", view: { ...view, score: score ?? null } });
    return score !== undefined;
  }
}

function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}
