/** A geom's triangles, in its body's frame. */
import * as THREE from "three";
import type { SceneGeom } from "../protocol";
import type { SceneFile } from "./format";
import { mapTexture } from "./mapping";

/** Half the side of a plane that MuJoCo calls endless, in m. */
const ENDLESS = 60;

/** MuJoCo's w, x, y, z, from `at` in a flat array. */
export function quaternion(values: ArrayLike<number>, at = 0, target = new THREE.Quaternion()): THREE.Quaternion {
  return target.set(values[at + 1]!, values[at + 2]!, values[at + 3]!, values[at]!).normalize();
}

/** Indexed. A mesh has no normals, and is for flat shading. `hull` gives the shape that collides instead. */
export function geometryOf(file: SceneFile, geom: SceneGeom, hull: boolean): THREE.BufferGeometry {
  const geometry = shapeOf(file, geom, hull);
  if (hull || geom.texture == null) geometry.deleteAttribute("uv");
  else mapTexture(geometry, geom, file.scene.textures[geom.texture]!.cube);
  if (hull) geometry.deleteAttribute("normal");
  const position = new THREE.Vector3().fromArray(geom.pos);
  return geometry.applyMatrix4(
    new THREE.Matrix4().compose(position, quaternion(geom.quat), new THREE.Vector3(1, 1, 1)),
  );
}

function shapeOf(file: SceneFile, geom: SceneGeom, hull: boolean): THREE.BufferGeometry {
  const [x = 0, y = 0, z = 0] = geom.size;
  // Small round things, such as a wheel's rollers, come by the dozen.
  const sides = x < 0.015 ? 10 : 28;
  // three.js has the axis along Y. The turns about Z put a texture's seam on +X, where MuJoCo has it.
  const upright = (geometry: THREE.BufferGeometry, turn = Math.PI) => geometry.rotateX(Math.PI / 2).rotateZ(turn);
  switch (geom.shape) {
    case "plane":
      return new THREE.PlaneGeometry(2 * (x || ENDLESS), 2 * (y || ENDLESS), 8, 8);
    case "sphere":
      return upright(new THREE.SphereGeometry(x, sides, sides / 2));
    case "ellipsoid":
      return upright(new THREE.SphereGeometry(1, sides, sides / 2)).scale(x, y, z);
    case "capsule":
      return upright(new THREE.CapsuleGeometry(x, 2 * y, Math.ceil(sides / 4), sides));
    case "cylinder":
      return upright(new THREE.CylinderGeometry(x, x, 2 * y, sides), Math.PI / 2);
    case "box":
      return new THREE.BoxGeometry(2 * x, 2 * y, 2 * z);
    case "mesh": {
      const mesh = file.scene.meshes[geom.mesh!]!;
      const geometry = new THREE.BufferGeometry();
      // A copy, since geoms share meshes and each is moved into its own place.
      geometry.setAttribute("position", new THREE.BufferAttribute(file.floats(mesh.vertices).slice(), 3));
      if (mesh.uv) geometry.setAttribute("uv", new THREE.BufferAttribute(file.floats(mesh.uv), 2));
      return geometry.setIndex(new THREE.BufferAttribute(file.indices((hull && mesh.hull) || mesh.faces), 1));
    }
  }
}
