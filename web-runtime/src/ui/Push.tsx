import { useState } from "react";
import { heading } from "../telemetry";
import { MAX_FORCE } from "../workbench";
import type { Live } from "./props";

/** As in the push benchmark. */
const PULSE = 0.1; // s
const MAX_IMPULSE = Math.round(MAX_FORCE * PULSE); // N·s
const DIRECTIONS = { Forward: 0, Back: Math.PI, Left: Math.PI / 2, Right: -Math.PI / 2 };

/** Gives the body `base`, of this mass in kg, a stated impulse. */
export function Push({ bench, view, base, mass }: Live & { base: number; mass: number }) {
  const [text, setText] = useState(String(Math.min(Number(mass.toPrecision(1)), MAX_IMPULSE)));
  const impulse = Number(text);
  const valid = impulse > 0 && impulse <= MAX_IMPULSE;

  function push(direction: number): void {
    const angle = heading(view, base) + direction;
    const force = impulse / PULSE;
    void bench.push(base, [force * Math.cos(angle), force * Math.sin(angle), 0], PULSE);
  }

  return (
    <section className="push" aria-label="Push">
      <label>
        Push with
        <input
          type="number"
          min={0}
          max={MAX_IMPULSE}
          step="any"
          aria-invalid={!valid}
          value={text}
          onChange={({ target }) => setText(target.value)}
        />
        N·s
      </label>
      <div className="row grow">
        {Object.entries(DIRECTIONS).map(([name, direction]) => (
          <button key={name} className="grow" disabled={!valid} onClick={() => push(direction)}>
            {name}
          </button>
        ))}
      </div>
      {!valid && (
        <p className="problem" role="alert">
          Give an impulse above 0, and up to {MAX_IMPULSE} N·s.
        </p>
      )}
    </section>
  );
}
