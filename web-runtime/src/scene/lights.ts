/** The model's lights, and the shadow of its sun. */
import * as THREE from "three";
import type { Lighting, SceneLight } from "../protocol";
import { colourOf } from "./materials";

/** three.js divides a light by π where MuJoCo does not. */
const INTENSITY = Math.PI;
const SHADOW_MAP_SIDE = 2048; // px

export class Lights {
  readonly root = new THREE.Group();
  private readonly headlight: THREE.DirectionalLight;
  private readonly sun?: THREE.DirectionalLight;

  constructor(private readonly lighting: Lighting) {
    this.headlight = new THREE.DirectionalLight(colourOf(lighting.headlight), INTENSITY);
    const lamps = lighting.lights.map(lampOf);
    this.sun = lamps.find((lamp) => lamp instanceof THREE.DirectionalLight);
    for (const light of [new THREE.AmbientLight(colourOf(lighting.ambient), INTENSITY), this.headlight, ...lamps]) {
      light.layers.enableAll();
      this.root.add(light);
    }
  }

  /** The headlight shines the way that the camera looks. */
  aim(camera: THREE.Camera): void {
    camera.getWorldDirection(this.headlight.position).negate();
  }

  /** Let the sun cast shadows within `reach` m of a point. */
  shade(centre: THREE.Vector3, reach: number): void {
    const { sun } = this;
    if (!sun) return;
    const toSun = sun.position.clone().sub(sun.target.position).setLength(reach);
    sun.position.copy(centre).add(toSun);
    sun.target.position.copy(centre);
    sun.target.updateMatrixWorld();
    sun.castShadow = true;
    sun.shadow.mapSize.setScalar(SHADOW_MAP_SIDE);
    Object.assign(sun.shadow, { radius: 3, intensity: 0.75, normalBias: reach / 400 });
    Object.assign(sun.shadow.camera, { left: -reach, right: reach, top: reach, bottom: -reach });
    Object.assign(sun.shadow.camera, { near: -reach, far: 4 * reach });
    sun.shadow.camera.updateProjectionMatrix();
  }

  /** About how much light falls on level ground, seen at a slant. */
  onGround(): THREE.Color {
    const { ambient, headlight, lights } = this.lighting;
    const sum = colourOf(headlight).multiplyScalar(0.4).add(colourOf(ambient));
    for (const { rgb, direction } of lights) {
      const downwards = -new THREE.Vector3().fromArray(direction).normalize().z;
      sum.add(colourOf(rgb).multiplyScalar(Math.max(downwards, 0)));
    }
    return sum;
  }

  dispose(): void {
    this.sun?.dispose();
  }
}

function lampOf({ pos, direction, rgb, cutoff }: SceneLight): THREE.Light {
  const colour = colourOf(rgb);
  const along = new THREE.Vector3().fromArray(direction);
  if (!pos) {
    const sun = new THREE.DirectionalLight(colour, INTENSITY);
    sun.position.copy(along).negate();
    return sun;
  }
  const [reach, softness, decay] = [0, 1, 0];
  const lamp =
    cutoff == null
      ? new THREE.PointLight(colour, INTENSITY, reach, decay)
      : new THREE.SpotLight(colour, INTENSITY, reach, THREE.MathUtils.degToRad(Math.min(cutoff, 90)), softness, decay);
  lamp.position.fromArray(pos);
  if (lamp instanceof THREE.SpotLight) lamp.add(lamp.target).target.position.copy(along);
  return lamp;
}
