import { useState } from "react";
import type { Telemetry } from "../telemetry";
import type { Live } from "./props";
import { figure, unitOf } from "./text";

const SECONDS = 10;
const PLOTS = 3;

function save(name: string, type: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Target against measured, for channels of the person's choice. */
export function Plots({ robot: { descriptor, telemetry } }: Live) {
  const { actionChannels, observationChannels, profileId } = descriptor;
  const units = new Map([...actionChannels, ...observationChannels].map(({ id, unit }) => [id, unit]));
  const ids = [...units.keys()];
  // Spread over the action channels, which shows an arm and a base together.
  const spread = Math.max(1, Math.floor(actionChannels.length / PLOTS));
  const first = ids.filter((_, index) => index % spread === 0).slice(0, PLOTS);

  return (
    <section className="plots" aria-label="Plots">
      {first.map((id) => (
        <Plot key={id} first={id} units={units} telemetry={telemetry} />
      ))}
      <div className="legend">
        <span className="target">target</span>
        <span className="measured">measured</span>
        <small>samples: {telemetry.length}</small>
        <button onClick={() => save(`${profileId}-telemetry.csv`, "text/csv", telemetry.csv())}>Save CSV</button>
        <button onClick={() => save(`${profileId}-telemetry.json`, "application/json", telemetry.json())}>
          Save JSON
        </button>
      </div>
    </section>
  );
}

function Plot({ first, units, telemetry }: { first: string; units: Map<string, string>; telemetry: Telemetry }) {
  const [id, setId] = useState(first);
  const lines = ["target", "measured"].map((kind) => ({ kind, points: telemetry.series(`${kind}:${id}`, SECONDS) }));
  const values = lines.flatMap(({ points }) => points.map(([, value]) => value));
  const [least, most] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  // A floor under the span keeps a resting channel's noise from filling the plot.
  const [middle, half] = [(least + most) / 2, Math.max(0.55 * (most - least), 0.05)];
  const start = Math.max(0, (telemetry.latest("time") ?? 0) - SECONDS);
  const place = ([time, value]: [number, number]) =>
    `${((1000 * (time - start)) / SECONDS).toFixed(1)},${(50 - (50 * (value - middle)) / half).toFixed(1)}`;

  return (
    <figure className="plot">
      <figcaption>
        <select aria-label="Plotted channel" value={id} onChange={({ target }) => setId(target.value)}>
          {[...units.keys()].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
        <small>{unitOf(units.get(id) ?? "")}</small>
      </figcaption>
      <div className="axis">
        <small>{figure(middle + half)}</small>
        <small>{figure(middle - half)}</small>
      </div>
      <svg viewBox="0 0 1000 100" preserveAspectRatio="none" aria-label={`${id} over the last ${SECONDS} s`}>
        {lines.map(({ kind, points }) => (
          <polyline key={kind} className={kind} points={points.map(place).join(" ")} />
        ))}
      </svg>
    </figure>
  );
}
