"""A robot's keys and units as LeRobot has them: degrees, degrees a second, and 0 to 100 for a ratio.

The LeRobot plugin and the LeKiwi host share this, so it imports nothing of LeRobot's.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from simrobot.errors import InvalidMessageError
from simrobot.protocol import ActionChannel, Channel, Descriptor, Values

_GAINS = {"rad": 180 / math.pi, "rad/s": 180 / math.pi, "ratio": 100.0}


@dataclass(frozen=True)
class Calibration:
    """How one arm's numbers stand for its joints' angles. Joints go by their keys, such as `elbow_flex.pos`.

    Attributes:
        use_degrees: If false, each joint goes from -100 to 100 over its range.
        ranges: A joint's whole calibrated range in degrees, whose middle is its zero. One that is left out has the
            range of its action channel.
        offsets: The model's angle in degrees where the arm's own is zero.
    """

    use_degrees: bool = True
    ranges: dict[str, float] = field(default_factory=dict)
    offsets: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Scale:
    """LeRobot's number = gain × (SI value − zero), and no further from 0 than `limit`."""

    gain: float
    zero: float = 0.0
    limit: float = math.inf

    def to_lerobot(self, value: float) -> float:
        return _clamp(self.gain * (value - self.zero), -self.limit, self.limit)

    def to_si(self, number: float) -> float:
        return _clamp(number, -self.limit, self.limit) / self.gain + self.zero


class LeRobotUnits:
    """Converts by each channel's unit. Keys are the channels' ids, in the descriptor's order.

    The state is the measured twin of each action channel, as on LeRobot's own robots. Where an action channel has
    none (a torque, a controller's command), the state is every observation channel.

    Raises:
        InvalidMessageError: The calibration names a joint that the robot lacks, or holds an impossible figure.
    """

    def __init__(self, descriptor: Descriptor, calibration: Calibration | None = None) -> None:
        self.calibration = calibration or Calibration()
        self._actions = {channel.id: channel for channel in descriptor.action_channels}
        observed = {channel.id: channel for channel in descriptor.observation_channels}
        self.action_keys = list(self._actions)
        self.state_keys = self.action_keys if self._actions.keys() <= observed.keys() else list(observed)
        joints = joint_channels(descriptor)
        _check(self.calibration, [joint.id for joint in joints])
        joint_scales = {joint.id: _joint_scale(joint, self.calibration) for joint in joints}
        self.action_scales = {key: joint_scales.get(key) or _scale(self._actions[key]) for key in self.action_keys}
        self._state_scales = {key: joint_scales.get(key) or _scale(observed[key]) for key in self.state_keys}

    def state(self, observation: Mapping[str, float]) -> Values:
        """LeRobot's state for an observation in SI units."""
        return {key: scale.to_lerobot(observation[key]) for key, scale in self._state_scales.items()}

    def action(self, targets: Mapping[str, float]) -> Values:
        """LeRobot's action for a complete action in SI units."""
        return {key: scale.to_lerobot(targets[key]) for key, scale in self.action_scales.items()}

    def targets(self, action: Mapping[str, Any]) -> Values:
        """SI targets for the keys that a LeRobot action has, clamped to their limits as a servo would."""
        if unknown := sorted(str(key)[:80] for key in action.keys() - self._actions.keys()):
            raise InvalidMessageError(f"No action key {unknown[:10]}; use {self.action_keys}.")
        targets = {}
        for key, value in action.items():
            channel = self._actions[key]
            target = self.action_scales[key].to_si(_number(key, value))
            targets[key] = _clamp(target, channel.min, channel.max)
        return targets


def joint_channels(descriptor: Descriptor) -> list[ActionChannel]:
    """The action channels that a calibration applies to: those that are an angle."""
    return [channel for channel in descriptor.action_channels if (channel.unit, channel.mode) == ("rad", "position")]


def _check(calibration: Calibration, joints: list[str]) -> None:
    if unknown := sorted({*calibration.ranges, *calibration.offsets} - set(joints)):
        raise InvalidMessageError(f"The calibration names {unknown[:10]}, but the robot's joints are {joints}.")
    for key, degrees in calibration.ranges.items():
        if not 0 < degrees <= 360:
            raise InvalidMessageError(f"The range of {key} is {degrees}°; keep it above 0 and up to 360.")
    for key, degrees in calibration.offsets.items():
        if not abs(degrees) <= 360:
            raise InvalidMessageError(f"The offset of {key} is {degrees}°; keep it from -360 to 360.")


def _scale(channel: Channel) -> Scale:
    return Scale(_GAINS.get(channel.unit, 1.0))


def _joint_scale(joint: ActionChannel, calibration: Calibration) -> Scale:
    zero = math.radians(calibration.offsets.get(joint.id, 0.0))
    if calibration.use_degrees or joint.min == joint.max:
        return Scale(_GAINS["rad"], zero)
    if joint.id in calibration.ranges:
        return Scale(200 / math.radians(calibration.ranges[joint.id]), zero, limit=100)
    middle = (joint.min + joint.max) / 2
    return Scale(200 / (joint.max - joint.min), zero + middle, limit=100)


def _clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


def _number(key: str, value: Any) -> float:
    """Takes numpy's and torch's scalars too: LeRobot's replay sends those."""
    try:
        number = math.nan if isinstance(value, bool | str | bytes) else float(value)
    except (TypeError, ValueError, OverflowError, RuntimeError):
        number = math.nan
    if not math.isfinite(number):
        raise InvalidMessageError(f"{key} is {repr(value)[:80]}; give one finite number.")
    return number
