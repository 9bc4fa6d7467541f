import * as THREE from "three";

/** The line of sight through the pointer. */
export class Pointer {
  private readonly caster = new THREE.Raycaster();
  private readonly place = new THREE.Vector2();

  constructor(
    private readonly canvas: HTMLCanvasElement,
    readonly camera: THREE.Camera,
  ) {}

  moveTo({ clientX, clientY }: PointerEvent): void {
    const { left, top, width, height } = this.canvas.getBoundingClientRect();
    this.place.set((2 * (clientX - left)) / width - 1, 1 - (2 * (clientY - top)) / height);
  }

  /** The nearest thing of these that the camera shows under the pointer. */
  pick(objects: THREE.Object3D[]): THREE.Intersection | undefined {
    return this.aimed().intersectObjects(objects)[0];
  }

  /** Where the pointer is on the plane through `point`, which faces the camera unless a `normal` is given. */
  onPlane(point: THREE.Vector3, normal = this.camera.getWorldDirection(new THREE.Vector3())): THREE.Vector3 | null {
    const plane = new THREE.Plane().setFromNormalAndCoplanarPoint(normal, point);
    return this.aimed().ray.intersectPlane(plane, new THREE.Vector3());
  }

  /** How far from the pointer this point appears, in CSS px. */
  distanceTo(point: THREE.Vector3): number {
    const { x, y } = point.clone().project(this.camera);
    const { clientWidth, clientHeight } = this.canvas;
    return Math.hypot((x - this.place.x) * clientWidth, (y - this.place.y) * clientHeight) / 2;
  }

  private aimed(): THREE.Raycaster {
    this.caster.layers.mask = this.camera.layers.mask;
    this.caster.setFromCamera(this.place, this.camera);
    return this.caster;
  }
}
