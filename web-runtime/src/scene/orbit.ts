/** The camera that the person turns, by mouse or by keys, and that can follow a body. */
import * as THREE from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";
import type { World } from "./world";

const TURN = Math.PI / 24; // rad for each press of an arrow
const ZOOM = 0.9;
/** An arm is seen best from the front. From behind, a robot that only travels shows what lies ahead of it. */
const FROM_FRONT_RIGHT = new THREE.Vector3(0.5, -0.78, 0.38);
const FROM_REAR_RIGHT = new THREE.Vector3(-0.55, -0.76, 0.3);
/** The least radius of what is in view, in multiples of the robot's size. */
const LEAST_RADIUS = { fixed: 0.6, travelling: 0.9 };
/** The view takes in the objects that are within this many times the robot's size, or else within this many m. */
const NEARBY = { sizes: 2.5, metres: 1.5 };
/** The view lets what it follows bob by this share of the robot's size. */
const BOB = 0.06;

export class Orbit {
  readonly camera = new THREE.PerspectiveCamera(45);
  readonly controls: OrbitControls;
  /** The diagonal of the robot's box, in m. */
  size = 1;
  /** Width over height of the part of the picture that nothing covers. */
  private freeAspect = 1;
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
      if (event.defaultPrevented || !(event.code in moves)) return;
      event.preventDefault();
      moves[event.code]!();
    });
  }

  /** Set the picture's size. Its middle moves to the middle of what the `covered` px on the right leave free. */
  resize(width: number, height: number, covered: number): void {
    this.freeAspect = (width - covered) / height;
    this.camera.setViewOffset(width, height, covered / 2, 0, width, height);
  }

  /** Take in the robot and the objects near it: from the first angle, or else from where the camera is. */
  frame(world: World, turn: boolean): void {
    const { camera, controls } = this;
    const boxes = boxesToShow(world);
    this.size = boxes[0]!.getSize(new THREE.Vector3()).length();
    const ball = boxes.reduce((all, box) => all.union(box)).getBoundingSphere(new THREE.Sphere());
    const { base, arms } = world.model;
    const travels = base != null && world.model.bodies[base]!.mass > 0;
    ball.radius = Math.max(ball.radius, LEAST_RADIUS[travels ? "travelling" : "fixed"] * this.size);
    const firstAngle = travels && arms.length === 0 ? FROM_REAR_RIGHT : FROM_FRONT_RIGHT;
    const back = turn ? firstAngle.clone() : camera.position.clone().sub(controls.target);
    const halfWidth = Math.tan(THREE.MathUtils.degToRad(camera.fov / 2)) * Math.min(1.15, this.freeAspect);
    controls.target.copy(ball.center);
    camera.position.copy(back.setLength((1.25 * ball.radius) / halfWidth)).add(ball.center);
    camera.near = this.size / 20;
    camera.far = this.size * 200;
    camera.updateProjectionMatrix();
    controls.minDistance = this.size / 5;
    controls.maxDistance = this.size * 30;
    this.followed = undefined;
    controls.update();
  }

  /** Whether the robot and the objects near it are in the free part of the picture. */
  shows(world: World): boolean {
    this.camera.updateMatrixWorld();
    const right = (2 * this.freeAspect) / this.camera.aspect - 1;
    const free = new THREE.Box3(new THREE.Vector3(-0.95, -0.85, -1), new THREE.Vector3(right - 0.05, 0.85, 1));
    return boxesToShow(world).every((box) =>
      free.containsPoint(box.getCenter(new THREE.Vector3()).project(this.camera)),
    );
  }

  /** Move as far as this point has since the last call. Small ups and downs would only shake the picture. */
  follow(point: THREE.Vector3 | undefined): void {
    if (!point || !this.followed) {
      this.followed = point?.clone();
      return;
    }
    const shift = point.clone().sub(this.followed);
    shift.z -= THREE.MathUtils.clamp(shift.z, -BOB * this.size, BOB * this.size);
    for (const place of [this.camera.position, this.controls.target, this.followed]) place.add(shift);
  }
}

/** The robot's box, and then that of each object near it. */
function boxesToShow(world: World): THREE.Box3[] {
  const boxOf = (bodies: THREE.Object3D[]) => bodies.reduce((box, body) => box.expandByObject(body), new THREE.Box3());
  const objects = world.bodiesOf("object");
  const robot = [boxOf(world.bodiesOf("robot")), boxOf(objects)].find((box) => !box.isEmpty());
  if (!robot) return [new THREE.Box3().setFromCenterAndSize(new THREE.Vector3(), new THREE.Vector3(1, 1, 1))];
  const reach = Math.max(NEARBY.sizes * robot.getSize(new THREE.Vector3()).length(), NEARBY.metres);
  const near = objects.filter(({ position }) => robot.distanceToPoint(position) < reach);
  return [robot, ...near.map((body) => boxOf([body])).filter((box) => !box.isEmpty())];
}
