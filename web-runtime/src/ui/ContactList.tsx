import type { Contact, Scene } from "../protocol";
import { geomName } from "./text";

const MAX_ROWS = 12;

/** What touches what, the hardest first. */
export function ContactList({ model, contacts }: { model: Scene; contacts: Contact[] }) {
  const forces = new Map<string, number>();
  for (const { geoms, force } of contacts) {
    const pair = geoms.map((id) => geomName(model, id)).join(" ↔ ");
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
      {rows.length === 0 && <li>Nothing touches</li>}
    </ul>
  );
}
