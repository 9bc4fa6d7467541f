/** The camera that the person turns, by mouse or by keys, and that can follow a body. */
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { World } from "./world";

const TURN = Math.PI / 24; // rad for each press of an arrow
const ZOOM = 0.9;

export class Orbit {
  readonly camera = new THREE.PerspectiveCamera(35);
  readonly controls: OrbitControls;
  /** The diagonal of the model's box, in m. */
  size = 1;
  private followed?: THREE.Vector3;

  constructor(canvas: HTMLCanvasElement) {
    this.camera.up.set(0, 0, 1);
    this.controls = new OrbitControls(this.camera, canvas);
    const moves: Record<string, () => void> = {
      ArrowLeft: () => this.controls.rotateLeft(TURN),
      ArrowRight: () => this.controls.rotateLeft(-TURN),
      ArrowUp: () => this.controls.rotateUp(TURN),
      ArrowDown: () => this.controls.rotateUp(-TURN),
      PageUp: () => this.controls.dollyIn(ZOOM),
      PageDown: () => this.controls.dollyOut(ZOOM),
    };
    canvas.addEventListener("keydown", (event) => {
      if (!(event.code in moves)) return;
      event.preventDefault();
      moves[event.code]!();
    });
  }

  /** Take in every body, from the front right. */
  frame(world: World): void {
    const box = new THREE.Box3();
    for (const body of world.bodies.slice(1)) box.expandByObject(body);
    if (box.isEmpty()) box.setFromCenterAndSize(new THREE.Vector3(), new THREE.Vector3(1, 1, 1));
    this.size = box.getSize(new THREE.Vector3()).length();
    box.getCenter(this.controls.target);
    this.camera.position
      .set(0.55, -0.75, 0.38)
      .setLength(1.7 * this.size)
      .add(this.controls.target);
    [this.camera.near, this.camera.far] = [this.size / 50, this.size * 200];
    [this.controls.minDistance, this.controls.maxDistance] = [this.size / 10, this.size * 30];
    this.camera.updateProjectionMatrix();
    this.followed = undefined;
    this.controls.update();
  }

  /** Move over the ground as far as this point has since the last call. Up and down would shake the picture. */
  follow(point: THREE.Vector3 | undefined): void {
    if (point && this.followed) {
      const shift = point.clone().sub(this.followed).setZ(0);
      this.camera.position.add(shift);
      this.controls.target.add(shift);
    }
    this.followed = point?.clone();
  }
}
