import { WebGLRenderer } from "three";
import type { Values } from "../link/backend";
import type { Camera } from "../protocol";
import { World, type Pose } from "../scene/world";
import { work } from "./helper";

export interface Order {
  cameras: Camera[];
  pose: Pose;
  /** The observation's, which switch the profile's tints. */
  values: Values;
}

const canvas = new OffscreenCanvas(1, 1);
let world: World;
let renderer: WebGLRenderer;
let rgba = new Uint8Array();

/** Fill `rgb`. The canvas only ever grows, since a new size costs more than a picture. */
function shoot({ name, width, height }: Camera, rgb: Uint8Array): void {
  if (width > canvas.width || height > canvas.height) {
    renderer.setSize(Math.max(width, canvas.width), Math.max(height, canvas.height), false);
    rgba = new Uint8Array(4 * canvas.width * canvas.height);
  }
  renderer.setViewport(0, 0, width, height);
  renderer.setScissor(0, 0, width, height);
  world.draw(renderer, world.camera(name, width / height)!);
  const gl = renderer.getContext();
  gl.readPixels(0, 0, width, height, gl.RGBA, gl.UNSIGNED_BYTE, rgba);
  if (gl.isContextLost()) throw new Error("Its WebGL context was lost; ask again.");
  if (gl.drawingBufferWidth < width || gl.drawingBufferHeight < height) {
    throw new Error(`Its WebGL has no room for ${width}x${height} pixels; ask for fewer.`);
  }
  const source = rgba;
  for (let row = height - 1, to = 0; row >= 0; row--) {
    for (let from = 4 * width * row, end = from + 4 * width; from < end; from += 4, to += 3) {
      rgb[to] = source[from]!;
      rgb[to + 1] = source[from + 1]!;
      rgb[to + 2] = source[from + 2]!;
    }
  }
}

const jobs = {
  open(scene: ArrayBuffer): void {
    world = new World(scene);
    renderer = new WebGLRenderer({ canvas });
    renderer.setScissorTest(true);
  },

  draw({ cameras, pose, values }: Order): Uint8Array {
    world.update(pose, values);
    const sizes = cameras.map(({ width, height }) => 3 * width * height);
    const pixels = new Uint8Array(sizes.reduce((sum, size) => sum + size));
    let at = 0;
    cameras.forEach((camera, index) => shoot(camera, pixels.subarray(at, (at += sizes[index]!))));
    return pixels;
  },
};

export type CameraJobs = typeof jobs;
work(jobs);
