/** A model as a three.js scene, Z up. It uses no DOM, so a Worker can draw it too. */
import * as THREE from "three";
import { mergeGeometries } from "three/addons/utils/BufferGeometryUtils.js";
import type { Scene, SceneGeom, View } from "../protocol";
import { readScene, type SceneFile } from "./format";
import { geometryOf, quaternion } from "./geometry";

/** `LOOK` is what the robot's cameras see. `GROUND` is its planes alone, to go under `HULLS`. */
export const Layer = { LOOK: 0, GROUND: 1, HULLS: 2, MARKS: 3 } as const;
const SKY = 0xdfe6ee;

type Surface = THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial | THREE.MeshBasicMaterial>;
export type Pose = Pick<View, "xpos" | "xquat" | "camXpos" | "camXmat">;

export class World {
  readonly root = new THREE.Scene();
  readonly model: Scene;
  /** By MuJoCo's body id. */
  readonly bodies: THREE.Group[];
  readonly sun = new THREE.DirectionalLight(0xffffff, 1.7);
  private readonly file: SceneFile;
  private readonly cameras: THREE.PerspectiveCamera[];
  private readonly surfaces: { body: number; mesh: Surface; colour: THREE.Color }[] = [];
  private hasHulls = false;

  constructor(buffer: ArrayBuffer) {
    this.file = readScene(buffer);
    this.model = this.file.scene;
    this.bodies = this.model.bodies.map((_, id) => Object.assign(new THREE.Group(), { userData: { id } }));
    this.cameras = this.model.cameras.map(({ fovy }) => new THREE.PerspectiveCamera(fovy, 1, 0.005, 100));
    const sky = new THREE.HemisphereLight(0xffffff, 0x8b929c, 1.6);
    sky.position.set(0, 0, 1);
    this.sun.position.set(0.6, -0.9, 1.8);
    for (const light of [sky, this.sun]) light.layers.enableAll();
    this.root.background = new THREE.Color(SKY);
    this.root.add(sky, this.sun, this.sun.target);
    for (const body of this.bodies) this.root.add(body);
    this.addSurfaces();
  }

  /** `values` are the observation's, which switch the profile's tints. */
  update(pose: Pose, values: Record<string, number> = {}): void {
    this.bodies.forEach((body, id) => {
      body.position.fromArray(pose.xpos, 3 * id);
      quaternion(pose.xquat, 4 * id, body.quaternion);
    });
    const [rows, turn] = [new THREE.Matrix3(), new THREE.Matrix4()];
    this.cameras.forEach((camera, id) => {
      camera.position.fromArray(pose.camXpos, 3 * id);
      camera.quaternion.setFromRotationMatrix(turn.setFromMatrix3(rows.fromArray(pose.camXmat, 9 * id).transpose()));
    });
    if (this.model.tints.length === 0) return;
    const tints = this.model.tints.filter((tint) => (values[tint.channel] ?? 0) > 0.5);
    for (const { body, mesh, colour } of this.surfaces) {
      const tint = tints.findLast((candidate) => candidate.body === this.model.bodies[body]!.name);
      mesh.material.color.copy(tint ? colourOf(tint.rgba) : colour);
    }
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

  /** Fill the layer `HULLS`, in which each shape that collides has a colour of its own. */
  addHulls(): void {
    if (this.hasHulls) return;
    this.hasHulls = true;
    const material = new THREE.MeshLambertMaterial({ vertexColors: true, flatShading: true });
    const colliding = this.model.geoms.filter((geom) => geom.collides && geom.shape !== "plane");
    let count = 0;
    for (const geoms of groups(colliding, (geom) => geom.body)) {
      const parts = geoms.map((geom) => {
        const geometry = geometryOf(this.file, geom, true).toNonIndexed();
        const colour = new THREE.Color().setHSL((0.618 * count++) % 1, 0.6, 0.55, THREE.SRGBColorSpace);
        const colours = new Float32Array(geometry.getAttribute("position").array.length);
        for (let at = 0; at < colours.length; at += 3) colour.toArray(colours, at);
        return geometry.setAttribute("color", new THREE.BufferAttribute(colours, 3));
      });
      const mesh = new THREE.Mesh(mergeGeometries(parts), material);
      mesh.layers.set(Layer.HULLS);
      mesh.castShadow = true;
      this.bodies[geoms[0]!.body]!.add(mesh);
    }
  }

  /** For software WebGL, which pays by the pixel. Most pixels are floor, and with no shadows that is lit evenly. */
  economise(): void {
    for (const { mesh } of this.surfaces.filter((surface) => surface.mesh.layers.isEnabled(Layer.GROUND))) {
      const { color, map, opacity, transparent } = mesh.material;
      mesh.material = new THREE.MeshBasicMaterial({ color, map, opacity, transparent });
      if (map) [map.magFilter, map.minFilter] = [THREE.NearestFilter, THREE.NearestMipmapNearestFilter];
    }
  }

  dispose(): void {
    this.sun.dispose();
    this.root.traverse((object) => {
      if (!(object instanceof THREE.Mesh)) return;
      const { geometry, material } = object as Surface;
      for (const resource of [geometry, material, material.map]) resource?.dispose();
    });
  }

  /** Geoms of one body and one look become one mesh: a model has hundreds, and each draw call costs. */
  private addSurfaces(): void {
    const textures = this.model.textures.map(({ pixels, width, height }) => {
      const texture = new THREE.DataTexture(this.file.bytes(pixels), width, height);
      texture.colorSpace = THREE.SRGBColorSpace;
      texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
      texture.magFilter = THREE.LinearFilter;
      texture.minFilter = THREE.LinearMipmapLinearFilter;
      texture.generateMipmaps = texture.needsUpdate = true;
      return texture;
    });
    const look = (geom: SceneGeom) =>
      [geom.body, geom.rgba, geom.texture, geom.shape === "mesh", geom.shape === "plane"].join();
    const visible = this.model.geoms.filter((geom) => geom.visible);
    for (const geoms of groups(visible, look)) {
      const { body, rgba, texture, shape } = geoms[0]!;
      const [colour, opacity] = [colourOf(rgba), rgba[3]!];
      const material = new THREE.MeshLambertMaterial({
        color: colour,
        opacity,
        transparent: opacity < 1,
        map: texture == null ? null : textures[texture],
        flatShading: shape === "mesh",
      });
      const mesh = new THREE.Mesh(mergeGeometries(geoms.map((geom) => geometryOf(this.file, geom, false))), material);
      if (shape === "plane") mesh.layers.enable(Layer.GROUND);
      mesh.castShadow = shape !== "plane" && opacity === 1;
      // Shadows are looked up along the normals, which a flat-shaded mesh lacks.
      mesh.receiveShadow = shape !== "mesh";
      this.bodies[body]!.add(mesh);
      this.surfaces.push({ body, mesh, colour });
    }
  }
}

function colourOf([red = 0, green = 0, blue = 0]: number[]): THREE.Color {
  return new THREE.Color().setRGB(red, green, blue, THREE.SRGBColorSpace);
}

function groups<T>(items: T[], key: (item: T) => string | number): Iterable<T[]> {
  const found = new Map<string | number, T[]>();
  for (const item of items) {
    const name = key(item);
    if (!found.get(name)?.push(item)) found.set(name, [item]);
  }
  return found.values();
}
