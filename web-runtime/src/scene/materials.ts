/** Colours and textures. As in MuJoCo's own pictures, light multiplies them as they are stored, with no gamma. */
import * as THREE from "three";
import type { SceneGeom, SceneTexture } from "../protocol";
import type { SceneFile } from "./format";

export function colourOf(rgb: number[]): THREE.Color {
  return new THREE.Color().fromArray(rgb);
}

export function textureOf(file: SceneFile, { pixels, width, height, cube }: SceneTexture): THREE.Texture {
  const bytes = file.bytes(pixels);
  const picture = (index: number) => new THREE.DataTexture(bytes.subarray(4 * width * height * index), width, height);
  const texture = cube ? new THREE.CubeTexture([0, 1, 2, 3, 4, 5].map(picture)) : picture(0);
  if (!cube) texture.wrapS = texture.wrapT = THREE.RepeatWrapping;
  texture.magFilter = THREE.LinearFilter;
  texture.minFilter = THREE.LinearMipmapLinearFilter;
  texture.generateMipmaps = texture.needsUpdate = true;
  return texture;
}

export function materialOf(geom: SceneGeom, texture: THREE.Texture | undefined): THREE.MeshLambertMaterial {
  const opacity = geom.rgba[3]!;
  const material = new THREE.MeshLambertMaterial({
    color: colourOf(geom.rgba),
    emissive: colourOf(geom.rgba).multiplyScalar(geom.emission),
    opacity,
    transparent: opacity < 1,
    flatShading: geom.shape === "mesh",
  });
  if (texture instanceof THREE.CubeTexture) {
    wrapInCube(material, texture);
  } else if (texture) {
    material.map = texture;
    if (geom.emission) material.emissiveMap = texture;
  }
  return material;
}

/** three.js has cube textures only for reflections. This colours a surface by its attribute `cubeDirection`. */
function wrapInCube(material: THREE.Material, texture: THREE.CubeTexture): void {
  material.onBeforeCompile = (shader) => {
    shader.uniforms.cube = { value: texture };
    shader.vertexShader = `attribute vec3 cubeDirection; varying vec3 towards;\n${shader.vertexShader}`.replace(
      "#include <uv_vertex>",
      "towards = cubeDirection;",
    );
    shader.fragmentShader = `uniform samplerCube cube; varying vec3 towards;\n${shader.fragmentShader}`.replace(
      "#include <map_fragment>",
      "diffuseColor *= textureCube(cube, towards);",
    );
  };
}
