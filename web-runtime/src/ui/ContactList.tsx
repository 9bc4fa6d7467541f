import type { Scene, View } from "../protocol";
import { geomName } from "./text";

const MAX_ROWS = 12;

/** What touches what, the hardest first. */
export function ContactList({ model, view: { contacts, observation } }: { model: Scene; view: View }) {
  const forces = new Map<string, number>();
  for (const { geoms, force } of contacts) {
    const names = geoms.map((id) => geomName(model, id));
    const pair = names.sort().join(" ↔ ");
    forces.set(pair, (forces.get(pair) ?? 0) + force);
  }
  // Whole newtons and then names, so that equal loads do not swap places all the time.
  const rows = [...forces].sort(
    ([a, first], [b, second]) => Math.round(second) - Math.round(first) || a.localeCompare(b),
  );
  return (
    <ul className="contacts" aria-label="Contacts">
      {rows.slice(0, MAX_ROWS).map(([pair, force]) => (
        <li key={pair}>
          <span>{pair}</span> <b>{force.toFixed(1)} N</b>
        </li>
      ))}
      {rows.length > MAX_ROWS && <li>and {rows.length - MAX_ROWS} more</li>}
      {/* A start state sets things down exactly on the ground, where they press on nothing until the first step. */}
      {observation.simTime === 0 && <li>Resting contacts appear once the simulation has run.</li>}
      {observation.simTime > 0 && rows.length === 0 && <li>Nothing touches</li>}
    </ul>
  );
}
