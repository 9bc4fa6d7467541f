/** Numbers, keys and shapes in words. */
import type { Scene } from "../protocol";

/** Three decimals, fewer as it grows, and never a minus before zero. */
export function figure(value: number | undefined): string {
  if (value == null) return "–";
  const size = Math.abs(value);
  if (size >= 1e6) return value.toExponential(1);
  return (size < 5e-4 ? 0 : value).toFixed(size < 100 ? 3 : size < 1e4 ? 1 : 0).replace("-", "−");
}

export function unitOf(unit: string): string {
  return unit === "1" ? "" : unit.replace("*", "·");
}

const KEY_CAPS: Record<string, string> = {
  ArrowUp: "↑",
  ArrowDown: "↓",
  ArrowLeft: "←",
  ArrowRight: "→",
  BracketLeft: "[",
  BracketRight: "]",
  Comma: ",",
  Period: ".",
  Slash: "/",
  Semicolon: ";",
  Quote: "'",
  Minus: "-",
  Equal: "=",
};

export function keyCap(code: string): string {
  return KEY_CAPS[code] ?? code.replace(/^(Key|Digit)/, "");
}

/** A geom's own name, or else its body's. */
export function geomName(model: Scene, id: number): string {
  const geom = model.geoms[id];
  if (!geom) return "flex";
  return geom.name || model.bodies[geom.body]!.name || `geom ${id}`;
}
