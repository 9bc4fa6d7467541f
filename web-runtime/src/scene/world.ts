/** A model as a three.js scene, Z up. It uses no DOM, so a Worker can draw it too. */
import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { Scene, SceneBody, SceneGeom, View } from "../protocol";
import { readScene, type SceneFile } from "./format";
import { geometryOf, quaternion } from "./geometry";
import { Lights } from "./lights";
import { colourOf, materialOf, textureOf } from "./materials";

/** `LOOK` is what the robot's cameras see. `GROUND` is its planes alone, to go under `HULLS`. */
export const Layer = { LOOK: 0, GROUND: 1, HULLS: 2, MARKS: 3 } as const;
const NO_SKY = [0.87, 0.9, 0.93];
/** In m. Scenery fades a piece at a time from this half size on, and below it by the squares of a grid. */
const MIN_WALL_SIZE = 0.15;
const GRID = 1;
/** What has more triangles is terrain, which never fades. */
const MAX_WALL_TRIANGLES = 2000;
const DOWN = new THREE.Vector3(0, 0, -1);

type Surface = THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial | THREE.MeshBasicMaterial>;
export type Pose = Pick<View, "xpos" | "xquat" | "camXpos" | "camXmat">;

export class World {
  readonly root = new THREE.Scene();
  readonly model: Scene;
  /** By MuJoCo's body id. */
  readonly bodies: THREE.Group[];
  readonly lights: Lights;
  /** The colour of the sky at the horizon. */
  readonly horizon = colourOf(NO_SKY);
  /** The scenery that can stand in the way. */
  readonly obstacles: THREE.Mesh[] = [];
  private readonly file: SceneFile;
  private readonly textures: THREE.Texture[];
  private readonly cameras: THREE.PerspectiveCamera[];
  private readonly surfaces: { body: number; mesh: Surface; colour: THREE.Color }[] = [];
  private hasHulls = false;

  constructor(buffer: ArrayBuffer) {
    this.file = readScene(buffer);
    this.model = this.file.scene;
    this.bodies = this.model.bodies.map(() => new THREE.Group());
    this.cameras = this.model.cameras.map(({ fovy }) => new THREE.PerspectiveCamera(fovy, 1, 0.005, 100));
    this.textures = this.model.textures.map((texture) => textureOf(this.file, texture));
    this.lights = new Lights(this.model.lighting);
    this.root.add(this.lights.root);
    for (const body of this.bodies) this.root.add(body);
    this.addSky();
    this.addSurfaces();
  }

  /** `values` are the observation's, which switch the profile's tints. */
  update(pose: Pose, values: Record<string, number> = {}): void {
    this.bodies.forEach((body, id) => {
      body.position.fromArray(pose.xpos, 3 * id);
      quaternion(pose.xquat, 4 * id, body.quaternion);
    });
    this.cameras.forEach((camera, id) => {
      camera.position.fromArray(pose.camXpos, 3 * id);
      const turn = new THREE.Matrix3().fromArray(pose.camXmat, 9 * id).transpose();
      camera.quaternion.setFromRotationMatrix(new THREE.Matrix4().setFromMatrix3(turn));
    });
    this.root.updateMatrixWorld();
    if (this.model.tints.length === 0) return;
    const heightOf = (name: string) =>
      this.bodies[this.model.bodies.findIndex((body) => body.name === name)]?.position.z;
    const tints = this.model.tints.filter(
      (tint) => ((tint.switch ? heightOf(tint.switch) : values[tint.channel]) ?? 0) > 0.5,
    );
    for (const { body, mesh, colour } of this.surfaces) {
      const tint = tints.findLast((candidate) => candidate.body === this.model.bodies[body]!.name);
      mesh.material.color.copy(tint ? colourOf(tint.rgba) : colour);
    }
  }

  draw(renderer: THREE.WebGLRenderer, camera: THREE.Camera): void {
    if (renderer.outputColorSpace !== THREE.LinearSRGBColorSpace)
      renderer.outputColorSpace = THREE.LinearSRGBColorSpace;
    this.lights.aim(camera);
    renderer.render(this.root, camera);
  }

  /** One of the model's cameras, for pictures of this width over height. */
  camera(name: string, aspect: number): THREE.PerspectiveCamera | undefined {
    const camera = this.cameras[this.model.cameras.findIndex((candidate) => candidate.name === name)];
    if (camera) {
      camera.aspect = aspect;
      camera.updateProjectionMatrix();
    }
    return camera;
  }

  bodiesOf(role: SceneBody["role"]): THREE.Group[] {
    return this.bodies.filter((_, id) => this.model.bodies[id]!.role === role);
  }

  /** The height of the scenery straight under a point, in m, if there is any. */
  groundUnder(point: THREE.Vector3): number | undefined {
    return new THREE.Raycaster(point, DOWN).intersectObjects(this.bodiesOf("scenery"))[0]?.point.z;
  }

  /** Fill the layer `HULLS`, in which each shape that collides has a colour of its own. */
  addHulls(): void {
    if (this.hasHulls) return;
    this.hasHulls = true;
    const material = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true });
    const colliding = this.model.geoms.filter((geom) => geom.collides && geom.shape !== "plane");
    let count = 0;
    for (const geoms of this.batches(colliding, () => "")) {
      const parts = geoms.map((geom) => {
        const geometry = geometryOf(this.file, geom, true).toNonIndexed();
        const colour = new THREE.Color().setHSL((0.618 * count++) % 1, 0.6, 0.55);
        const colours = new Float32Array(geometry.getAttribute("position").array.length);
        for (let at = 0; at < colours.length; at += 3) colour.toArray(colours, at);
        return geometry.setAttribute("color", new THREE.BufferAttribute(colours, 3));
      });
      const mesh = new THREE.Mesh(mergeGeometries(parts), material);
      mesh.layers.set(Layer.HULLS);
      this.attach(mesh, geoms[0]!);
    }
  }

  /** For software WebGL, which pays by the pixel. Most pixels are sky or floor, and those can do with no lighting. */
  economise(): void {
    this.root.background = this.horizon;
    for (const { mesh, colour } of this.surfaces.filter((surface) => surface.mesh.layers.isEnabled(Layer.GROUND))) {
      const { map, opacity, transparent } = mesh.material;
      const { r, g, b } = colour.multiply(this.lights.onGround());
      colour.fromArray([r, g, b].map((part) => Math.min(part, 1)));
      mesh.material = new THREE.MeshBasicMaterial({ color: colour, map, opacity, transparent });
    }
    for (const texture of this.textures) texture.minFilter = THREE.NearestMipmapNearestFilter;
  }

  dispose(): void {
    this.lights.dispose();
    for (const texture of this.textures) texture.dispose();
    this.root.traverse((object) => {
      if (!(object instanceof THREE.Mesh)) return;
      const { geometry, material } = object as Surface;
      geometry.dispose();
      material.dispose();
    });
  }

  private addSky(): void {
    const { sky } = this.model.lighting;
    this.root.background = this.horizon;
    if (sky == null) return;
    const { pixels, width } = this.model.textures[sky]!;
    const middle = 4 * (width + 1) * Math.floor(width / 2);
    this.horizon.fromArray(this.file.bytes(pixels), middle).multiplyScalar(1 / 255);
    this.root.background = this.textures[sky]!;
    this.root.backgroundRotation.x = Math.PI / 2;
  }

  private addSurfaces(): void {
    const look = ({ rgba, texture, emission, shape }: SceneGeom) =>
      [rgba, texture, emission, shape === "mesh", shape === "plane"].join();
    const visible = this.model.geoms.filter((geom) => geom.visible);
    for (const geoms of this.batches(visible, look)) {
      const first = geoms[0]!;
      const material = materialOf(first, this.textures[first.texture ?? -1]);
      const mesh = new THREE.Mesh(mergeGeometries(geoms.map((geom) => geometryOf(this.file, geom, false))), material);
      if (first.shape === "plane") mesh.layers.enable(Layer.GROUND);
      // Shadows are looked up along the normals, which a flat-shaded mesh lacks.
      mesh.receiveShadow = first.shape !== "mesh";
      this.attach(mesh, first);
      this.surfaces.push({ body: first.body, mesh, colour: material.color.clone() });
    }
  }

  private attach(mesh: Surface, geom: SceneGeom): void {
    mesh.castShadow = geom.shape !== "plane" && !mesh.material.transparent;
    this.bodies[geom.body]!.add(mesh);
    if (this.isObstacle(geom)) this.obstacles.push(mesh);
  }

  /** Geoms of one body and one look become one mesh: a model has hundreds, and each draw call costs. */
  private batches(geoms: SceneGeom[], look: (geom: SceneGeom) => string): Iterable<SceneGeom[]> {
    const found = new Map<string | SceneGeom, SceneGeom[]>();
    for (const geom of geoms) {
      const isObstacle = this.isObstacle(geom);
      const square = isObstacle ? geom.pos.slice(0, 2).map((length) => Math.floor(length / GRID)) : [];
      const key = isObstacle && Math.max(...geom.size) >= MIN_WALL_SIZE ? geom : [geom.body, square, look(geom)].join();
      if (!found.get(key)?.push(geom)) found.set(key, [geom]);
    }
    return found.values();
  }

  private isObstacle({ body, shape, mesh }: SceneGeom): boolean {
    if (this.model.bodies[body]!.role !== "scenery" || shape === "plane") return false;
    const triangles = mesh == null ? 0 : this.file.indices(this.model.meshes[mesh]!.faces).length / 3;
    return triangles <= MAX_WALL_TRIANGLES;
  }
}
