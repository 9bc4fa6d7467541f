import { useState } from "react";
import { heading } from "../telemetry";
import { KeyCaps, KeyHelp } from "./Keys";
import type { Live } from "./props";
import { Slider } from "./Slider";

/** As in the push benchmark. */
const PULSE = 0.1; // s
const DIRECTIONS = { Forward: 0, Back: Math.PI, Left: Math.PI / 2, Right: -Math.PI / 2 };

/** A slider for each action channel, beside its keys. */
export function Drive(live: Live) {
  const { bench, state, robot, status, view } = live;
  const { actionChannels, keys, capabilities } = robot.descriptor;
  const base = robot.world?.model.base;
  const mass = base == null ? 0 : robot.world!.model.bodies[base]!.mass;
  return (
    <>
      {actionChannels.map((channel) => (
        <Slider
          key={channel.id}
          name={channel.id}
          range={channel}
          value={view.targets[channel.id] ?? 0}
          measured={view.observation.values[channel.id] ?? robot.telemetry.latest(`measured:${channel.id}`)}
          disabled={status.owner != null && status.owner !== "manual"}
          onMove={(value) => bench.setSlider(channel.id, value)}
        >
          <KeyCaps keys={keys} channel={channel.id} down={state.input.keys} />
        </Slider>
      ))}
      <KeyHelp keys={keys} down={state.input.keys} />
      {capabilities.push && mass > 0 && <Push {...live} base={base!} mass={mass} />}
    </>
  );
}

function Push({ bench, view, base, mass }: Live & { base: number; mass: number }) {
  const [impulse, setImpulse] = useState(String(Number(mass.toPrecision(1))));

  function push(direction: number): void {
    const [angle, force] = [heading(view, base) + direction, Number(impulse) / PULSE];
    void bench.push(base, [force * Math.cos(angle), force * Math.sin(angle), 0], PULSE);
  }

  return (
    <section className="push" aria-label="Push">
      <label>
        Push with
        <input type="number" min={0} step="any" value={impulse} onChange={({ target }) => setImpulse(target.value)} />
        N·s
      </label>
      <div className="row">
        {Object.entries(DIRECTIONS).map(([name, direction]) => (
          <button key={name} className="grow" onClick={() => push(direction)}>
            {name}
          </button>
        ))}
      </div>
    </section>
  );
}
