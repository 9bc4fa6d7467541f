/** What floats at the foot of the picture: the time, the task, and which controller is driving. */
import { registered } from "./Chooser";
import type { Live } from "./props";
import { figure } from "./text";

export function Clock({ state: { pace }, robot, status, view }: Live) {
  return (
    <span className="chip">
      <b aria-label="Simulated time">{view.observation.simTime.toFixed(1)} s</b>
      <span aria-label="Real-time factor">{status.paused ? "paused" : `${pace?.toFixed(2) ?? "–"}× real time`}</span>
      {robot.descriptor.capabilities.lockstep && <span>lockstep</span>}
    </span>
  );
}

/** A static site has no score and no expert, since those are Python. */
export function TaskChip({ bench, state: { score, kind }, robot: { world, descriptor }, status }: Live) {
  const ofSite = kind === "site" ? (world?.model.sentences ?? []) : [];
  const sentence = score?.instruction ?? ofSite[status.modelEpoch % ofSite.length];
  if (!sentence) return null;
  return (
    <span className={score?.success ? "chip success" : "chip"} aria-label="The task">
      <b>{sentence}</b>
      {score && <span>{score.success ? "done" : `reward ${figure(score.reward)}`}</span>}
      {world?.model.hasExpert && kind !== "site" && !descriptor.controller && (
        <button disabled={status.owner != null} onClick={() => void bench.showExpert()}>
          Show me
        </button>
      )}
    </span>
  );
}

/** A controller that hands over to others says so in its status: `controller.rl` is on while `rl` drives. */
export function Legend({ state: { catalog }, robot: { descriptor, world }, view }: Live) {
  if (!descriptor.controller) return null;
  const { values } = view.observation;
  const names = registered(descriptor, catalog)?.controllers ?? [];
  const parts = names.filter((name) => `controller.${name}` in values);
  const driver = parts.find((name) => values[`controller.${name}`]! > 0.5) ?? descriptor.controller;
  const tints = world?.model.tints.filter((tint) => !tint.switch && tint.channel in values) ?? [];
  return (
    <span className="chip" aria-label="Legend">
      <b>{driver} is driving</b>
      {tints.map(({ channel, rgba }, index) => (
        <span key={index}>
          <i style={{ background: `color(srgb ${rgba.slice(0, 3).join(" ")})` }} />{" "}
          {channel.replace(/^controller\./, "")}
        </span>
      ))}
    </span>
  );
}
