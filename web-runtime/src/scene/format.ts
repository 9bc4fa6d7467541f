/** Reads the binary form of `simrobot.protocol.view.Scene`. */
import type { Scene, Span } from "../protocol";

export interface SceneFile {
  scene: Scene;
  floats(span: Span): Float32Array;
  indices(span: Span): Uint32Array;
  bytes(span: Span): Uint8Array;
}

export function readScene(buffer: ArrayBuffer): SceneFile {
  const length = new DataView(buffer).getUint32(0, true);
  const scene = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length))) as Scene;
  const start = 4 + length;
  return {
    scene,
    floats: (span) => new Float32Array(buffer, start + span.offset, span.length / 4),
    indices: (span) => new Uint32Array(buffer, start + span.offset, span.length / 4),
    bytes: (span) => new Uint8Array(buffer, start + span.offset, span.length),
  };
}
