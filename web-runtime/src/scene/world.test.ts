import * as THREE from "three";
import { expect, test } from "vitest";
import type { Scene, SceneGeom } from "../protocol";
import { Layer, World } from "./world";

const STILL = [1, 0, 0, 0];
const POSE = {
  xpos: [0, 0, 0, 1, 2, 3],
  xquat: [...STILL, ...STILL],
  camXpos: [0, 0, 0],
  camXmat: [0, 0, -1, -1, 0, 0, 0, 1, 0],
};
const BOX: SceneGeom = {
  name: "",
  body: 1,
  shape: "box",
  size: [0.1, 0.2, 0.3],
  pos: [0, 0, 0],
  quat: STILL,
  rgba: [0, 0, 1, 1],
  mesh: null,
  texture: null,
  repeat: [1, 1],
  uniform: false,
  emission: 0,
  visible: true,
  collides: true,
};

function worldOf(...changes: Partial<SceneGeom>[]): World {
  const scene: Scene = {
    formatVersion: 1,
    bodies: [
      { name: "world", mass: 0, role: "scenery" },
      { name: "trunk", mass: 1, role: "robot" },
    ],
    geoms: changes.map((change) => ({ ...BOX, ...change })),
    meshes: [],
    textures: [],
    joints: [],
    cameras: [{ name: "front", fovy: 60 }],
    base: 1,
    tints: [{ channel: "controller.rl", body: "trunk", rgba: [1, 0, 0, 1] }],
    lighting: { ambient: [1, 1, 1], headlight: [0, 0, 0], lights: [], sky: null },
    arms: [],
    sentences: [],
    hasExpert: false,
  };
  const text = new TextEncoder().encode(JSON.stringify(scene));
  const world = new World(new Uint8Array([...new Uint8Array(Uint32Array.of(text.length).buffer), ...text]).buffer);
  world.update(POSE);
  return world;
}

const meshes = (world: World, body: number) =>
  world.bodies[body]!.children as THREE.Mesh<THREE.BufferGeometry, THREE.MeshLambertMaterial>[];

test.each<[Partial<SceneGeom>, number[]]>([
  [{ shape: "sphere" }, [0.1, 0.1, 0.1]],
  [{ shape: "ellipsoid" }, [0.1, 0.2, 0.3]],
  [{ shape: "capsule" }, [0.1, 0.1, 0.3]],
  [{ shape: "cylinder" }, [0.1, 0.1, 0.2]],
  [{ shape: "plane" }, [0.1, 0.2, 0]],
  [{ quat: [Math.SQRT1_2, 0, 0, Math.SQRT1_2], pos: [1, 0, 0] }, [1.2, 0.1, 0.3]],
])("%j reaches as far as in MuJoCo", (change, reach) => {
  const box = new THREE.Box3().setFromObject(worldOf(change).bodies[1]!);
  expect(box.max.sub(new THREE.Vector3(1, 2, 3)).toArray()).toEqual(reach.map((length) => expect.closeTo(length, 2)));
});

test("a tinted body, and no other, changes colour while its channel is on", () => {
  const world = worldOf({}, { body: 0 });
  const colours = (rl: number) => {
    world.update(POSE, { "controller.rl": rl });
    return [0, 1].map((body) => meshes(world, body)[0]!.material.color.getHexString());
  };
  expect(colours(1)).toEqual(["0000ff", "ff0000"]);
  expect(colours(0)).toEqual(["0000ff", "0000ff"]);
});

test("the hulls are what collides, whether or not it is seen", () => {
  const world = worldOf({ collides: false }, { visible: false, size: [1, 1, 1] });
  world.addHulls();
  const widths = (layer: number) =>
    meshes(world, 1)
      .filter((mesh) => mesh.layers.isEnabled(layer))
      .map((mesh) => new THREE.Box3().setFromObject(mesh).getSize(new THREE.Vector3()).x);
  expect([widths(Layer.LOOK), widths(Layer.HULLS)]).toEqual([[expect.closeTo(0.2)], [2]]);
});

test("a camera looks along its matrix's minus Z", () => {
  const direction = worldOf().camera("front", 1)!.getWorldDirection(new THREE.Vector3());
  expect(direction.toArray()).toEqual([1, 0, 0].map((part) => expect.closeTo(part)));
});

test("the ground under a point is the scenery's top, at any height", () => {
  const world = worldOf({ body: 0, pos: [0, 0, -1] }, { pos: [-1, -2, -3] });
  expect(world.groundUnder(new THREE.Vector3(0, 0, 2))).toBeCloseTo(-0.7);
  expect(world.groundUnder(new THREE.Vector3(5, 0, 2))).toBeUndefined();
});
