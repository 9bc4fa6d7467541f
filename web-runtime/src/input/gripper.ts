/** Moves a gripper in space. What reaches the robot is targets for its joints' channels, as from their sliders. */
import { MathUtils, Vector3, type Object3D } from "three";
import type { Values } from "../link/backend";
import type { ActionChannel } from "../protocol";
import type { World } from "../scene/world";
import { heading } from "../telemetry";
import type { Workbench } from "../workbench";
import { Chain } from "./kinematics";

/** In s. A busy page takes fewer and longer steps, up to the second. */
const PERIOD = 1 / 30;
const MAX_STEP = 0.1;
/** In m/s. A held key starts slowly, so that a tap is a small step, and has its full speed after `RAMP` s. */
const SPEED = { first: 0.03, full: 0.15, dragged: 0.25 };
const RAMP = 0.6;
const TILT_SPEED = 1.2; // rad/s
const JOINT_SPEED = 2; // rad/s
/** In m. The goal stays this near to where the targets put the hand, and to where it is, so that it cannot wind up. */
const MAX_LEAD = { targets: 0.015, measured: 0.06 };
/** In m: the least height of the grasp point over the scenery, which keeps the fingertips off it. */
const CLEARANCE = 0.015;
/** In m. The grasp point is next to the fixed finger, which would land on a thing that lies right there. */
const JAW_MARGIN = 0.012;
/** In s: how long a motion may go on settling after the last input. */
const SETTLE = { keys: 0.3, dragged: 2.5 };
const UP = new Vector3(0, 0, 1);

/** Each from -1 to 1. Forward and left are the robot's, and a positive tilt raises the fingers. */
export type Rates = Record<"forward" | "left" | "up" | "tilt", number>;
export const STILL: Rates = { forward: 0, left: 0, up: 0, tilt: 0 };

interface Motion {
  targets: Values;
  /** In the mount's frame, so that it travels with the base. So is `destination`, which a drag sets. */
  goal: Vector3;
  destination?: Vector3;
  /** In s: since the keys went down, and until the motion ends. */
  held: number;
  left: number;
  /** In ms, of `performance.now()`. */
  steppedAt: number;
  timer: number;
}

export class Gripper {
  /** The angle of the fingers over the horizontal, in rad. They start straight down, to pick things up. */
  private tilt = -Math.PI / 2;
  private rates = STILL;
  private motion?: Motion;

  constructor(private readonly bench: Workbench) {}

  /** The chosen arm, if there is one whose channels the page may drive. */
  get chain(): Chain | undefined {
    const { robot, arm } = this.bench.state;
    return robot?.arms[arm];
  }

  /** Where a thing should lie to be picked up: between the fingers, in the world's frame. Only while it may be moved. */
  aim(): Vector3 | undefined {
    const { chain, bench } = this;
    if (!chain || !bench.view || !bench.mayDrive) return undefined;
    const { values } = bench.view.observation;
    const { tip, opens } = chain.hand(values);
    const jaw = bench.state.robot!.descriptor.actionChannels.find(({ id }) => id === chain.arm.gripper);
    const opening = jaw ? MathUtils.inverseLerp(jaw.min, jaw.max, values[jaw.id] ?? jaw.min) : 0;
    return this.mount(chain).localToWorld(
      tip.addScaledVector(opens, JAW_MARGIN * MathUtils.smoothstep(opening, 0.2, 0.5)),
    );
  }

  /** Where the targets put the grasp point, in the world's frame. A servo rests a little off its target. */
  target(): Vector3 | undefined {
    const { chain, bench } = this;
    return chain && bench.view && this.mount(chain).localToWorld(chain.hand(bench.view.targets).tip);
  }

  steer(rates: Rates): void {
    const changed = JSON.stringify(rates) !== JSON.stringify(this.rates);
    this.rates = rates;
    if (changed && Object.values(rates).some(Boolean)) this.begin();
  }

  /** Head for a point in the world's frame. */
  goTo(point: Vector3): void {
    const motion = this.begin();
    if (!motion) return;
    motion.destination = this.mount(this.chain!).worldToLocal(point.clone());
    motion.left = SETTLE.dragged;
  }

  stop(): void {
    clearInterval(this.motion?.timer);
    this.motion = undefined;
  }

  private get world(): World {
    return this.bench.state.robot!.world!;
  }

  private mount({ arm }: Chain): Object3D {
    return this.world.bodies[arm.mount]!;
  }

  private begin(): Motion | undefined {
    const { chain, bench } = this;
    if (!chain || !bench.view || !bench.mayDrive) return undefined;
    this.motion ??= {
      targets: Object.fromEntries(chain.placing.map(({ id }) => [id, bench.view!.targets[id]!])),
      goal: chain.hand(bench.view.targets).tip,
      held: 0,
      left: SETTLE.keys,
      steppedAt: performance.now(),
      timer: window.setInterval(() => this.advance(), 1000 * PERIOD),
    };
    return this.motion;
  }

  private advance(): void {
    const { chain, motion, bench } = this;
    if (!chain || !motion || !bench.view || !bench.mayDrive) return this.stop();
    const now = performance.now();
    const dt = Math.min((now - motion.steppedAt) / 1000, MAX_STEP);
    motion.steppedAt = now;
    const mount = this.mount(chain);
    const values = { ...bench.view.targets, ...motion.targets };
    const hand = chain.hand(values);
    const moving = this.moveGoal(motion, mount, dt);
    if (!moving) motion.left -= dt;
    keepNear(motion.goal, chain.hand(bench.view.observation.values).tip, MAX_LEAD.measured);
    keepNear(motion.goal, hand.tip, MAX_LEAD.targets);
    const goal = mount.localToWorld(motion.goal.clone());
    const ground = this.world.groundUnder(goal.clone().addScaledVector(UP, CLEARANCE)) ?? -Infinity;
    goal.z = Math.max(goal.z, ground + CLEARANCE);
    motion.goal = mount.worldToLocal(goal);

    const fingers = this.wantedFingers(chain, motion.goal, mount);
    keepNear(fingers, hand.fingers, TILT_SPEED * dt);
    motion.targets = chain.step(values, { tip: motion.goal, fingers }, JOINT_SPEED * dt);
    for (const [channel, value] of Object.entries(motion.targets)) bench.setSlider(channel, value);
    // At once: a key that went down before the next step would join a motion that is over.
    if (motion.left <= 0) this.stop();
  }

  /** Gives whether a key or the gamepad is held. */
  private moveGoal(motion: Motion, mount: Object3D, dt: number): boolean {
    const { forward, left, up, tilt } = this.rates;
    if (!(forward || left || up || tilt)) {
      motion.held = 0;
      const way = motion.destination?.clone().sub(motion.goal);
      if (way) motion.goal.add(way.clampLength(0, SPEED.dragged * dt));
      if (way && way.length() < 1e-4) motion.left = Math.min(motion.left, SETTLE.keys);
      return false;
    }
    motion.held += dt;
    motion.left = SETTLE.keys;
    motion.destination = undefined;
    const speed = MathUtils.lerp(SPEED.first, SPEED.full, Math.min(motion.held / RAMP, 1));
    const { base } = this.world.model;
    const yaw = base == null ? 0 : heading(this.bench.view!, base);
    const step = new Vector3(forward, left, up).multiplyScalar(speed * dt).applyAxisAngle(UP, yaw);
    motion.goal.add(inFrameOf(mount, step));
    this.tilt = MathUtils.clamp(this.tilt + tilt * TILT_SPEED * dt, -Math.PI / 2, Math.PI / 2);
    return true;
  }

  /** The fingers point away from the arm's first joint, at the chosen tilt. */
  private wantedFingers({ arm }: Chain, goal: Vector3, mount: Object3D): Vector3 {
    const up = inFrameOf(mount, UP);
    const outwards = goal.clone().sub(new Vector3().fromArray(arm.joints[0]!.anchor)).projectOnPlane(up);
    return outwards.setLength(Math.cos(this.tilt)).addScaledVector(up, Math.sin(this.tilt));
  }
}

/** The arms of this world whose joints are all action channels, which under a controller they are not. */
export function armsOf(world: World | null, channels: ActionChannel[]): Chain[] {
  const ids = new Set(channels.map(({ id }) => id));
  const arms = world?.model.arms.filter(({ joints }) => joints.every(({ channel }) => ids.has(channel))) ?? [];
  return arms.map((arm) => new Chain(arm, channels));
}

function keepNear(point: Vector3, centre: Vector3, distance: number): void {
  point.sub(centre).clampLength(0, distance).add(centre);
}

function inFrameOf(body: Object3D, direction: Vector3): Vector3 {
  return direction.clone().applyQuaternion(body.quaternion.clone().invert());
}
