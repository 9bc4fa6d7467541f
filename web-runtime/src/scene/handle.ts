/** The gripper's handle: a ring on the ground to drag it about, and a knob above it to drag it up and down. */
import * as THREE from "three";
import type { Gripper } from "../input/gripper";
import type { Pointer } from "./pointer";
import { Layer, type World } from "./world";

/** In shares of the distance from the camera, so that the handle keeps its size in the picture. */
const RING_RADIUS = 0.024;
const KNOB_RADIUS = 0.008;
const KNOB_RISE = 0.075;
/** A press this near to the ring or the knob takes hold of it, in CSS px. */
const REACH = { mouse: 22, touch: 36 };
const UP = new THREE.Vector3(0, 0, 1);

export class Handle {
  readonly root = new THREE.Group();
  private readonly paint = new THREE.MeshBasicMaterial({ depthTest: false, transparent: true, opacity: 0.85 });
  private readonly ring = new THREE.Mesh(new THREE.RingGeometry(0.8, 1, 32), this.paint);
  private readonly knob = new THREE.Mesh(new THREE.OctahedronGeometry().scale(1, 1, 2), this.paint);
  private readonly stem = new THREE.Mesh(new THREE.BoxGeometry().translate(0, 0, 0.5), this.paint);
  /** `from` is where the pointer took hold, and `tip` where the grasp point was then told to be. */
  private grip?: { normal: THREE.Vector3; vertical: boolean; from: THREE.Vector3; tip: THREE.Vector3 };

  constructor(
    private readonly pointer: Pointer,
    private readonly gripper: Gripper,
  ) {
    this.paint.color.setRGB(0.1, 0.45, 1);
    this.paint.side = THREE.DoubleSide;
    for (const part of [this.ring, this.knob, this.stem]) {
      part.layers.set(Layer.MARKS);
      this.root.add(part);
    }
  }

  /** Move it to the gripper, or hide it where there is none to move. */
  place(world: World): void {
    const tip = this.gripper.aim();
    this.root.visible = tip != null;
    if (!tip) return;
    const distance = tip.distanceTo(this.pointer.camera.position);
    const ground = world.groundUnder(tip) ?? tip.z - KNOB_RISE * distance;
    this.ring.position.copy(tip).setZ(ground);
    this.ring.scale.setScalar(RING_RADIUS * distance);
    this.knob.position.copy(tip).addScaledVector(UP, KNOB_RISE * distance);
    this.knob.scale.setScalar(KNOB_RADIUS * distance);
    const width = (KNOB_RADIUS * distance) / 6;
    this.stem.position.copy(this.ring.position);
    this.stem.scale.set(width, width, this.knob.position.z - ground);
  }

  /** The ring or the knob, if the pointer is on one. */
  partUnder({ pointerType }: PointerEvent): THREE.Object3D | undefined {
    const distance = ({ position }: THREE.Object3D) => this.pointer.distanceTo(position);
    const nearest = distance(this.knob) < distance(this.ring) ? this.knob : this.ring;
    return this.root.visible && distance(nearest) < REACH[pointerType === "touch" ? "touch" : "mouse"]
      ? nearest
      : undefined;
  }

  grab(event: PointerEvent): boolean {
    const part = this.partUnder(event);
    const tip = this.gripper.target();
    if (!part || !tip) return false;
    const vertical = part === this.knob;
    const normal = vertical ? this.pointer.camera.position.clone().sub(tip).setZ(0).normalize() : UP;
    const from = this.pointer.onPlane(part.position, normal);
    if (from) this.grip = { normal, vertical, from, tip };
    return from != null;
  }

  move(): void {
    if (!this.grip) return;
    const { normal, vertical, from, tip } = this.grip;
    const shift = this.pointer.onPlane(from, normal)?.sub(from);
    if (shift) this.gripper.goTo((vertical ? shift.projectOnVector(UP) : shift).add(tip));
  }

  release(): void {
    this.grip = undefined;
  }
}
