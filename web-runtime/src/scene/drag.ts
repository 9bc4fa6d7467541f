/** Dragging a body pulls it towards the pointer, as if by a spring. */
import type * as THREE from "three";
import type { Pointer } from "./pointer";
import type { World } from "./world";

/** Per kg of what is pulled, so that a cube and a dog feel alike: N/m, and N at most. */
const STIFFNESS = 30;
const MAX_PULL = 15;
/** A force outlasts its renewal, in s and ms, but ends soon by itself if the page stalls. */
const DURATION = 0.25;
const RENEW = 50;

export type PushBody = (body: number, force: number[], duration: number, renewal: boolean) => void;

export class Drag {
  private grip?: {
    body: THREE.Object3D;
    id: number;
    mass: number;
    local: THREE.Vector3;
    timer: number;
    moved: boolean;
  };

  constructor(
    private readonly pointer: Pointer,
    private readonly push: PushBody,
    private readonly changed: () => void,
  ) {}

  /** Take hold of what is under the pointer, if that can move. */
  grab(world: World): boolean {
    const hit = this.pointer.pick(world.bodies.filter((_, id) => world.model.bodies[id]!.mass > 0));
    if (!hit) return false;
    const id = world.bodies.findIndex((body) => body === hit.object.parent);
    const body = world.bodies[id]!;
    const timer = window.setInterval(() => this.pull(), RENEW);
    this.grip = {
      body,
      id,
      mass: world.model.bodies[id]!.mass,
      local: body.worldToLocal(hit.point),
      timer,
      moved: false,
    };
    return true;
  }

  move(): void {
    if (!this.grip) return;
    if (!this.grip.moved) {
      this.grip.moved = true;
      this.pull(false);
    }
    this.changed();
  }

  /** The last force runs out by itself, so that a flick pushes too. */
  release(): void {
    if (!this.grip) return;
    this.pull();
    this.cancel();
  }

  cancel(): void {
    clearInterval(this.grip?.timer);
    this.grip = undefined;
    this.changed();
  }

  /** From the point held to the pointer, which moves in the plane that faces the camera. */
  arrow(): [THREE.Vector3, THREE.Vector3] | null {
    if (!this.grip?.moved) return null;
    const from = this.grip.body.localToWorld(this.grip.local.clone());
    return [from, this.pointer.onPlane(from) ?? from];
  }

  private pull(renewal = true): void {
    const ends = this.arrow();
    if (!this.grip || !ends) return;
    const pull = ends[1].clone().sub(ends[0]).multiplyScalar(STIFFNESS).clampLength(0, MAX_PULL);
    this.push(this.grip.id, pull.multiplyScalar(this.grip.mass).toArray(), DURATION, renewal);
  }
}
