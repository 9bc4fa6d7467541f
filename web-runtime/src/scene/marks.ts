/** What the orbit view draws over the model: contact points, and the arrow of a push. */
import * as THREE from "three";
import { Layer } from "./world";

const MAX_CONTACTS = 64;
const UP = new THREE.Vector3(0, 1, 0);

export class Marks {
  readonly root = new THREE.Group();
  private readonly paint = new THREE.MeshBasicMaterial({
    color: new THREE.Color(0.88, 0.11, 0.28),
    depthTest: false,
    transparent: true,
  });
  private readonly dots = new THREE.InstancedMesh(new THREE.SphereGeometry(1, 8, 6), this.paint, MAX_CONTACTS);
  private readonly shaft = new THREE.Mesh(new THREE.CylinderGeometry(1, 1, 1, 8).translate(0, 0.5, 0), this.paint);
  private readonly tip = new THREE.Mesh(new THREE.ConeGeometry(3, 8, 12), this.paint);
  private radius = 0.005;

  constructor() {
    for (const mark of [this.dots, this.shaft, this.tip]) {
      mark.layers.set(Layer.MARKS);
      mark.frustumCulled = false;
      this.root.add(mark);
    }
    this.setArrow(null);
  }

  /** The size of the model in m, which the marks keep in proportion to. */
  setScale(size: number): void {
    this.radius = size / 120;
  }

  /** x, y and z of each point in turn. */
  setContacts(points: number[]): void {
    const place = new THREE.Matrix4().makeScale(this.radius, this.radius, this.radius);
    this.dots.count = Math.min(points.length / 3, MAX_CONTACTS);
    for (let i = 0; i < this.dots.count; i++) {
      this.dots.setMatrixAt(i, place.setPosition(new THREE.Vector3().fromArray(points, 3 * i)));
    }
    this.dots.instanceMatrix.needsUpdate = true;
  }

  setArrow(ends: [from: THREE.Vector3, to: THREE.Vector3] | null): void {
    this.shaft.visible = this.tip.visible = ends != null;
    if (!ends) return;
    const [from, to] = ends;
    const along = to.clone().sub(from);
    const width = this.radius / 2;
    this.shaft.position.copy(from);
    this.shaft.scale.set(width, along.length(), width);
    this.shaft.quaternion.setFromUnitVectors(UP, along.normalize());
    this.tip.position.copy(to);
    this.tip.scale.setScalar(width);
    this.tip.quaternion.copy(this.shaft.quaternion);
  }
}
