/** Lays a texture on a geom as MuJoCo's own pictures do. */
import * as THREE from "three";
import type { SceneGeom } from "../protocol";

/** Sets the attribute `uv`, or `cubeDirection` for a cube texture. The geometry is still in the geom's own frame. */
export function mapTexture(geometry: THREE.BufferGeometry, geom: SceneGeom, cube: boolean): void {
  if (cube) mapCube(geometry, geom);
  else mapPicture(geometry, geom);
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
  const { position, normal, uv: own } = geometry.attributes;
  const { shape, size } = geom;

  /** The vertex's place in one copy of the picture, whose top left corner is 0, 0. */
  function place(vertex: number): THREE.Vector2 {
    const { x, y, z } = new THREE.Vector3().fromBufferAttribute(position!, vertex).divide(half);
    if (shape === "mesh" && own) return new THREE.Vector2(own.getX(vertex), own.getY(vertex));
    const isEndless = shape === "plane" && !(size[0] && size[1]);
    if (shape === "mesh" || isEndless)
      return new THREE.Vector2(x - 1 / (repeat.x || 1), -y - 1 / (repeat.y || 1)).divideScalar(2);
    const onFace = (right: number, up: number) => new THREE.Vector2(1 + right, 1 - up).divideScalar(2);
    const isLevel = Math.abs(normal!.getZ(vertex)) > 0.5;
    if (shape === "plane" || (shape === "box" && isLevel)) return onFace(x, y);
    if (shape === "box") return onFace(Math.abs(normal!.getX(vertex)) > 0.5 ? y : x, z);
    if (shape === "cylinder" && isLevel) return onFace(x, -y);
    return new THREE.Vector2(own!.getX(vertex), 1 - own!.getY(vertex));
  }

  const places = new THREE.Float32BufferAttribute(2 * position!.count, 2);
  for (let vertex = 0; vertex < places.count; vertex++)
    place(vertex)
      .multiply(repeat)
      .toArray(places.array, 2 * vertex);
  geometry.setAttribute("uv", places);
}
