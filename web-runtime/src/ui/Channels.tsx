import { Name } from "./Name";
import type { Live } from "./props";
import { figure, unitOf } from "./text";

/** Every channel's live value. */
export function Channels({ robot: { descriptor }, view }: Live) {
  const units = new Map([...descriptor.actionChannels, ...descriptor.observationChannels].map((c) => [c.id, c.unit]));
  const [targets, measured] = [view.targets, view.observation.values].map((values) => new Map(Object.entries(values)));
  return (
    <table>
      <thead>
        <tr>
          <th>Channel</th>
          <th>Target</th>
          <th>Measured</th>
          <th>Unit</th>
        </tr>
      </thead>
      <tbody>
        {[...units].map(([id, unit]) => (
          <tr key={id}>
            <th scope="row" title={id}>
              <Name id={id} />
            </th>
            <td>{targets!.has(id) && figure(targets!.get(id))}</td>
            <td>{measured!.has(id) && figure(measured!.get(id))}</td>
            <td>{unitOf(unit)}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
