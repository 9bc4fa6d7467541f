"""A robot's keys and units as LeRobot has them: degrees, degrees a second, and 0 to 100 for a ratio.

The LeRobot plugin and the LeKiwi host share this, so it imports nothing of LeRobot's.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from simrobot.errors import InvalidMessageError
from simrobot.protocol import Descriptor, Values

_SCALES = {"rad": 180 / math.pi, "rad/s": 180 / math.pi, "ratio": 100.0}


class LeRobotUnits:
    """Converts by each channel's unit. Keys are the channels' ids, in the descriptor's order.

    The state is the measured twin of each action channel, as on LeRobot's own robots. Where an action channel has
    none (a torque, a controller's command), the state is every observation channel.
    """

    def __init__(self, descriptor: Descriptor) -> None:
        self._actions = {channel.id: channel for channel in descriptor.action_channels}
        observed = {channel.id: channel for channel in descriptor.observation_channels}
        self.action_keys = list(self._actions)
        self.state_keys = self.action_keys if self._actions.keys() <= observed.keys() else list(observed)
        self._action_scales = {key: _SCALES.get(self._actions[key].unit, 1.0) for key in self.action_keys}
        self._state_scales = {key: _SCALES.get(observed[key].unit, 1.0) for key in self.state_keys}

    def state(self, observation: Mapping[str, float]) -> Values:
        """LeRobot's state for an observation in SI units."""
        return {key: observation[key] * scale for key, scale in self._state_scales.items()}

    def action(self, targets: Mapping[str, float]) -> Values:
        """LeRobot's action for a complete action in SI units."""
        return {key: targets[key] * scale for key, scale in self._action_scales.items()}

    def targets(self, action: Mapping[str, Any]) -> Values:
        """SI targets for the keys that a LeRobot action has, clamped to their limits as a servo would."""
        if unknown := sorted(str(key)[:80] for key in action.keys() - self._actions.keys()):
            raise InvalidMessageError(f"No action key {unknown[:10]}; use {self.action_keys}.")
        targets = {}
        for key, value in action.items():
            channel = self._actions[key]
            targets[key] = min(max(_number(key, value) / self._action_scales[key], channel.min), channel.max)
        return targets


def _number(key: str, value: Any) -> float:
    """Takes numpy's and torch's scalars too: LeRobot's replay sends those."""
    try:
        number = math.nan if isinstance(value, bool | str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        number = math.nan
    if not math.isfinite(number):
        raise InvalidMessageError(f"{key} is {repr(value)[:80]}; give one finite number.")
    return number
