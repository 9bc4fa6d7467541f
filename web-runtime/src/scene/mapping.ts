/** Lays a texture on a geom as MuJoCo's own pictures do. */
import * as THREE from "three";
import type { SceneGeom } from "../protocol";

/** Sets the attribute `uv`, or `cubeDirection` for a cube texture. The geometry is still in the geom's own frame. */
export function mapTexture(geometry: THREE.BufferGeometry, geom: SceneGeom, cube: boolean): void {
  if (cube) mapCube(geometry, geom);
  else if (geom.shape !== "mesh" || !geometry.hasAttribute("uv")) mapPicture(geometry, geom);
}

/** Half the geom's extent along each axis; 1 where it has none. */
function halfSizes({ shape, size: [x = 0, y = 0, z = 0] }: SceneGeom): THREE.Vector3 {
  if (shape === "sphere") return new THREE.Vector3(x, x, x);
  if (shape === "cylinder") return new THREE.Vector3(x, x, y);
  if (shape === "capsule") return new THREE.Vector3(x, x, x + y);
  return new THREE.Vector3(x || 1, y || 1, z || 1);
}

function mapCube(geometry: THREE.BufferGeometry, geom: SceneGeom): void {
  const directions = (geometry.getAttribute("position") as THREE.BufferAttribute).clone();
  if (geom.shape !== "mesh" && !geom.uniform) {
    const { x, y, z } = halfSizes(geom);
    directions.applyMatrix4(new THREE.Matrix4().makeScale(1 / x, 1 / y, 1 / z));
  }
  geometry.setAttribute("cubeDirection", directions).deleteAttribute("uv");
}

function mapPicture(geometry: THREE.BufferGeometry, geom: SceneGeom): void {
  const half = halfSizes(geom);
  const repeat = new THREE.Vector2().fromArray(geom.repeat);
  if (geom.uniform) repeat.multiply(new THREE.Vector2(half.x, half.y));
  const { position, normal, uv: around } = geometry.attributes;

  /** The vertex's place in the picture, whose top left corner is 0, 0. */
  function place(vertex: number): [u: number, v: number] {
    const { x, y, z } = new THREE.Vector3().fromBufferAttribute(position!, vertex).divide(half);
    const endless = geom.shape === "plane" && !(geom.size[0] && geom.size[1]);
    if (geom.shape === "mesh" || endless) return [(repeat.x * x - 1) / 2, (-repeat.y * y - 1) / 2];
    if (geom.shape === "plane") return [(repeat.x * (1 + x)) / 2, 1 - (repeat.y * (1 + y)) / 2];
    const onFace = (right: number, up: number): [number, number] => [
      (repeat.x * (1 + right)) / 2,
      (repeat.y * (1 - up)) / 2,
    ];
    const facesUpOrDown = Math.abs(normal!.getZ(vertex)) > 0.5;
    if (facesUpOrDown && (geom.shape === "box" || geom.shape === "cylinder")) return onFace(x, y);
    if (geom.shape === "box") return onFace(Math.abs(normal!.getX(vertex)) > 0.5 ? y : x, z);
    return [repeat.x * around!.getX(vertex), repeat.y * (1 - around!.getY(vertex))];
  }

  const places = Array.from({ length: position!.count }, (_, vertex) => place(vertex));
  geometry.setAttribute("uv", new THREE.Float32BufferAttribute(places.flat(), 2));
}
