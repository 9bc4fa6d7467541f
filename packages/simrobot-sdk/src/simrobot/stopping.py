"""A stop ends motion, not effort: what becomes of the targets when a lease ends.

A servo holds a load, or a grip, only through the gap between its target and its position, so a stop that took the
measured position for the target would let go a little each time. This module has what can be decided from the
channels alone. `simrobot.mujoco.stopping` decides better where the model tells of the servo.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from simrobot.channels import at_rest
from simrobot.protocol import ActionChannel, Values

NEAR = 4  # A stop may let a channel travel on by this many times its `slack`: at most 0.08 rad.


def slack(channel: ActionChannel) -> float:
    """A distance too small to count as motion: 0.5% of the channel's range, and at most 0.02 of its unit."""
    return min(0.005 * (channel.max - channel.min), 0.02)


def stop_targets(
    channels: Sequence[ActionChannel],
    targets: Mapping[str, float],
    last_stop: Mapping[str, float],
    measured: Mapping[str, float],
) -> Values:
    """The action that stops a robot whose servos are unknown.

    A `hold` channel keeps a target that is near, or that the last stop left. Any other stops where it is measured.

    Args:
        channels: The action channels.
        targets: The action in force.
        last_stop: The action that the last stop or reset left.
        measured: The observation.
    """
    held = {}
    for channel in channels:
        if channel.stop == "hold":
            target = targets[channel.id]
            is_near = abs(target - measured[channel.id]) <= NEAR * slack(channel)
            held[channel.id] = target if is_near or target == last_stop[channel.id] else measured[channel.id]
    return at_rest(channels, held)
