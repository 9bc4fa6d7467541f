import type { ActionChannel } from "../protocol";

/** What the editor starts with: it swings the first channel, whichever robot that belongs to. */
export function example([channel]: ActionChannel[]): string {
  if (!channel) return "def act(observation, command):\n    return {}  # this robot has no action channels\n";
  const id = JSON.stringify(channel.id);
  const swing = Number(Math.min(0.3, 0.1 * (channel.max - channel.min)).toPrecision(2));
  return `import math

period = 1 / 30  # s between calls of act


def reset(observation):
    global time, middle
    time = 0.0
    middle = ${channel.stop === "hold" ? `observation[${id}]` : "0.0"}


def act(observation, command):
    # Channels left out hold, or go to zero.
    global time
    time += period
    swing = ${swing} * math.sin(2 * time)
    return {${id}: middle + swing}
`;
}
