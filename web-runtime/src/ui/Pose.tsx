import { useRef } from "react";
import type { Live } from "./props";
import { Slider } from "./Slider";

/** Sets a model's joints one by one. Each change is a reset to that pose. */
export function Pose({ bench, robot, status, view }: Live) {
  const queue = useRef({ pose: new Map<string, number>(), sending: false });

  /** One reset at a time, with the newest values: a slider moves faster than a large model resets. */
  async function move(joint: string, value: number): Promise<void> {
    const waiting = queue.current;
    waiting.pose.set(joint, value);
    if (waiting.sending) return;
    waiting.sending = true;
    while (waiting.pose.size) {
      const pose = Object.fromEntries(waiting.pose);
      waiting.pose.clear();
      await bench.call({ op: "reset", pose });
    }
    waiting.sending = false;
  }

  return (
    <>
      <p className="detail">
        {status.paused ? "Each change resets the simulation to the new pose." : "Pause to pose the joints."}
      </p>
      {robot.world?.model.joints.map((joint) => (
        <Slider
          key={joint.name}
          name={joint.name}
          range={joint}
          value={view.qpos[joint.address]!}
          disabled={!status.paused}
          onMove={(value) => value != null && void move(joint.name, value)}
        />
      ))}
    </>
  );
}
