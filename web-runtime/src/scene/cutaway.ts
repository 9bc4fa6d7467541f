/** Fades the walls and furniture that stand between the camera and the robot. */
import * as THREE from "three";
import type { World } from "./world";

const FADED = new THREE.MeshBasicMaterial({
  color: new THREE.Color(0.6, 0.64, 0.69),
  opacity: 0.16,
  transparent: true,
  depthWrite: false,
});
/** The lines of sight end this share of the robot's size beside and above its middle. */
const SPREAD = 0.3;

/** Run `draw` with those pieces faded. The robot's own cameras, drawn afterwards, see them whole. */
export function withCutaway(world: World, camera: THREE.Camera, robotSize: number, draw: () => void): void {
  const faded = [...inTheWay(world, camera, robotSize)].map((wall) => ({ wall, material: wall.material }));
  for (const { wall } of faded) wall.material = FADED;
  draw();
  for (const { wall, material } of faded) wall.material = material;
}

function inTheWay(world: World, camera: THREE.Camera, robotSize: number): Set<THREE.Mesh> {
  const found = new Set<THREE.Mesh>();
  const bodies = world.bodiesOf("robot");
  if (bodies.length === 0) return found;
  const middle = bodies.reduce((sum, body) => sum.add(body.position), new THREE.Vector3()).divideScalar(bodies.length);
  const ray = new THREE.Raycaster();
  ray.layers.mask = camera.layers.mask;
  for (const aside of [-SPREAD, 0, SPREAD]) {
    for (const above of [0, SPREAD]) {
      const offset = new THREE.Vector3(aside, above, 0).multiplyScalar(robotSize).applyQuaternion(camera.quaternion);
      const sight = offset.add(middle).sub(camera.position);
      ray.far = sight.length() - (aside || above ? SPREAD * robotSize : 0);
      ray.set(camera.position, sight.normalize());
      for (const { object } of ray.intersectObjects<THREE.Mesh>(world.obstacles)) found.add(object);
    }
  }
  return found;
}
