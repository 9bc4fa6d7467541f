import { registered } from "./Chooser";
import { GripperPad } from "./GripperPad";
import { KeyCaps, KeyHelp } from "./Keys";
import type { Live } from "./props";
import { Push } from "./Push";
import { Slider } from "./Slider";

/** All that moves the robot by hand: the gripper's buttons, a slider for each action channel, and pushes. */
export function Drive(live: Live) {
  const { bench, state, robot, view } = live;
  const { actionChannels, keys, capabilities } = robot.descriptor;
  const base = robot.world?.model.base;
  const mass = base == null ? 0 : robot.world!.model.bodies[base]!.mass;
  const walker = walkerOf(live);
  const sliders = (
    <div className="sliders">
      {actionChannels.map((channel) => (
        <Slider
          key={channel.id}
          name={channel.id}
          range={channel}
          value={view.targets[channel.id] ?? 0}
          measured={view.observation.values[channel.id] ?? robot.telemetry.latest(`measured:${channel.id}`)}
          disabled={!bench.mayDrive}
          halts={() => bench.state.halts}
          onMove={(value) => bench.setSlider(channel.id, value)}
        >
          <KeyCaps keys={keys} channel={channel.id} down={state.input.keys} />
        </Slider>
      ))}
    </div>
  );
  return (
    <>
      {robot.arms.length > 0 && <GripperPad {...live} />}
      {walker && (
        <section className="walker">
          <p>With no controller, the channels are single joints.</p>
          <button className="primary" disabled={!bench.mayDrive || state.busy != null} onClick={walker.start}>
            Walk with {walker.name}
          </button>
        </section>
      )}
      <KeyHelp keys={[...keys, ...(live.status.owner === "policy" ? robot.offer!.keys : [])]} state={state} />
      {walker ? (
        <details>
          <summary>Joints</summary>
          {sliders}
        </details>
      ) : (
        sliders
      )}
      {capabilities.push && mass > 0 && <Push {...live} base={base!} mass={mass} />}
    </>
  );
}

/** For a robot that is served with no controller: the one that it should have, or on a site its policy. */
function walkerOf({ bench, state: { catalog }, robot: { descriptor, offer } }: Live) {
  if (descriptor.controller) return undefined;
  const controller = registered(descriptor, catalog)?.preferredController;
  if (controller) {
    const { profileId: robot, scene, task } = descriptor;
    return { name: controller, start: () => void bench.choose({ robot, scene, task, controller }) };
  }
  const policy = offer?.policies[0];
  return policy ? { name: policy, start: () => void bench.run({ owner: "policy", policy }) } : undefined;
}
