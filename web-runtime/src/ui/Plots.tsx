import { useRef, useState } from "react";
import { download } from "../saving";
import type { Telemetry } from "../telemetry";
import { Name } from "./Name";
import type { Page } from "./props";
import { figure, unitOf } from "./text";

const SECONDS = 10;
const PLOTS = 3;

/** Target against measured, for channels of the person's choice. */
export function Plots({ state: { earlier }, telemetry }: Page & { telemetry: Telemetry }) {
  const { actionChannels, observationChannels } = telemetry.descriptor;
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
        <div className="row">
          <span className="target">target</span>
          <span className="measured">measured</span>
        </div>
        <Save telemetry={telemetry} title="This run" label="Save" />
        {earlier && <Save telemetry={earlier} title="The run before" label="Save the run before as" />}
      </div>
    </section>
  );
}

function Save({ telemetry, title, label }: { telemetry: Telemetry; title: string; label: string }) {
  const button = (format: "csv" | "json", type: string) => (
    <button
      className="grow"
      aria-label={`${label} ${format.toUpperCase()}`}
      onClick={() => download(`${telemetry.descriptor.profileId}-telemetry.${format}`, type, telemetry[format]())}
    >
      Save {format.toUpperCase()}
    </button>
  );
  return (
    <div>
      <small>
        {title}: {telemetry.length} {telemetry.length === 1 ? "sample" : "samples"}
      </small>
      <div className="row">
        {button("csv", "text/csv")}
        {button("json", "application/json")}
      </div>
    </div>
  );
}

function Plot({ first, units, telemetry }: { first: string; units: Map<string, string>; telemetry: Telemetry }) {
  const [id, setId] = useState(first);
  const typing = useRef(false);
  const lines = ["target", "measured"].map((kind) => ({ kind, points: telemetry.series(`${kind}:${id}`, SECONDS) }));
  const values = lines.flatMap(({ points }) => points.map(([, value]) => value));
  const least = values.length ? Math.min(...values) : 0;
  const most = values.length ? Math.max(...values) : 0;
  const middle = (least + most) / 2;
  // A floor under the span keeps a resting channel's noise from filling the plot.
  const half = Math.max(0.55 * (most - least), 0.05);
  const start = Math.max(0, (telemetry.latest("time") ?? 0) - SECONDS);
  const place = ([time, value]: [number, number]) =>
    `${((1000 * (time - start)) / SECONDS).toFixed(1)},${(50 - (50 * (value - middle)) / half).toFixed(1)}`;

  return (
    <figure className="plot">
      {/* The list lies unseen over the name, which can wrap where a list's own text would be cut. */}
      <figcaption>
        <Name id={id} /> <small>{unitOf(units.get(id) ?? "")} ▾</small>
        <select
          aria-label="Plotted channel"
          value={id}
          onKeyDown={() => (typing.current = true)}
          onPointerDown={() => (typing.current = false)}
          onChange={({ target }) => {
            setId(target.value);
            // After a click the keys drive again. Whoever types a name keeps them, to finish it.
            if (!typing.current) target.blur();
          }}
        >
          {[...units.keys()].map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </select>
      </figcaption>
      <svg viewBox="0 0 1000 100" preserveAspectRatio="none" aria-label={`${id} over the last ${SECONDS} s`}>
        {lines.map(({ kind, points }) => (
          <polyline key={kind} className={kind} points={points.map(place).join(" ")} />
        ))}
      </svg>
      <div className="axis">
        <small>{figure(middle + half)}</small>
        <small>{figure(middle - half)}</small>
      </div>
    </figure>
  );
}
