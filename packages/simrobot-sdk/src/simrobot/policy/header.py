"""What a policy file says about itself in its ONNX metadata. Each check raises `ValueError` with a clause."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from simrobot.profile import Profile

FORMAT_VERSIONS = ("1", "2")
"""Version 2 added `gains`, which a reader of version 1 would silently ignore."""
MAX_STATE_SIZE = 2**20
INPUTS = ("observation", "command", "state")
OUTPUTS = ("action", "next_state")

Gain = float | Sequence[float]
Port = tuple[str, str, Sequence[object]]
"""A tensor's name, the type of its numbers, and its shape."""


@dataclass(frozen=True)
class Header:
    """The channels that a policy reads and writes, by id and in the order of its tensors.

    Attributes:
        profile: The id of the robot that it is for.
        period: Seconds between calls.
        state_size: The length of its own memory.
        observation_channels: Any of the robot's.
        command_channels: Any of the robot's.
        action_channels: All of the robot's, in any order.
        gains: The servos' kp and kd, each one number or one for each action channel. None leaves the robot's own.
        notes: Any other metadata, such as `training_command`.
    """

    profile: str
    period: float
    state_size: int
    observation_channels: Sequence[str]
    command_channels: Sequence[str]
    action_channels: Sequence[str]
    gains: tuple[Gain, Gain] | None = None
    notes: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Header:
        """Read and check an ONNX model's metadata."""
        notes = dict(metadata)
        if (version := _take(notes, "format_version")) not in FORMAT_VERSIONS:
            raise ValueError(f"its format_version is {_quote(version)}, not {' or '.join(FORMAT_VERSIONS)}")
        profile = _take(notes, "profile")
        observations = _take_ids(notes, "observation_channels")
        commands = _take_ids(notes, "command_channels")
        actions = _take_ids(notes, "action_channels")
        period = _take_json(notes, "period")
        if not (_is_amount(period) and period > 0):
            raise ValueError("its period is not a number of seconds above zero")
        state_size = _take_json(notes, "state_size")
        if not (_is_amount(state_size) and state_size <= MAX_STATE_SIZE and state_size % 1 == 0):
            raise ValueError(f"its state_size is not a whole number up to {MAX_STATE_SIZE}")
        gains = _take_gains(notes, len(actions)) if "gains" in notes else None
        return cls(profile, period, int(state_size), observations, commands, actions, gains, notes)

    def to_metadata(self) -> dict[str, str]:
        """The metadata of a file in the newest format."""
        values: dict[str, object] = {
            "period": self.period,
            "state_size": self.state_size,
            "observation_channels": list(self.observation_channels),
            "command_channels": list(self.command_channels),
            "action_channels": list(self.action_channels),
        }
        if self.gains:
            values["gains"] = self.gains
        # `default` is for gains that are NumPy arrays.
        texts = {key: json.dumps(value, default=lambda array: array.tolist()) for key, value in values.items()}
        return {**self.notes, "format_version": FORMAT_VERSIONS[-1], "profile": self.profile, **texts}

    def find_channels(self, profile: Profile) -> tuple[list[int], list[int], list[int]]:
        """Where its observations and commands are in the robot's vectors, and where the robot's actions are in its."""
        if self.profile != profile.id:
            raise ValueError(f"its profile is {_quote(self.profile)}, not {_quote(profile.id)}")
        action_ids = [channel.id for channel in profile.actions]
        observations = _places("observation", self.observation_channels, [c.id for c in profile.observations])
        commands = _places("command", self.command_channels, [c.id for c in profile.commands])
        _places("action", self.action_channels, action_ids)
        for channel in action_ids:
            if self.action_channels.count(channel) != 1:
                raise ValueError(f"its action_channels must have {_quote(channel)} once")
        return observations, commands, [self.action_channels.index(channel) for channel in action_ids]

    def check_period(self, timestep: float) -> None:
        """The period must be a whole number of the model's time steps."""
        steps = self.period / timestep
        if not (0.5 < steps < 2**31 and abs(steps - round(steps)) < 1e-6):
            raise ValueError(f"its period is not a multiple of the time step, {timestep} s")

    def check_ports(self, inputs: Sequence[Port], outputs: Sequence[Port]) -> None:
        """The model must have exactly the format's tensors, with the sizes that the header gives them."""
        sizes = self.sizes()
        for kind, names, ports in (("inputs", INPUTS, inputs), ("outputs", OUTPUTS, outputs)):
            if sorted(name for name, _, _ in ports) != sorted(names):
                raise ValueError(f"its {kind} must be named {', '.join(names)}")
            for name, number_type, shape in ports:
                if number_type != "float32" or list(shape) != [sizes[name]]:
                    raise ValueError(f"its {name} must be float32 of the shape [{sizes[name]}]")

    def sizes(self) -> dict[str, int]:
        """The length of each tensor, by name."""
        return {
            "observation": len(self.observation_channels),
            "command": len(self.command_channels),
            "state": self.state_size,
            "action": len(self.action_channels),
            "next_state": self.state_size,
        }


def _quote(text: str) -> str:
    return f'"{text[:80]}"'


def _is_amount(value: Any) -> bool:
    return type(value) is float and 0 <= value < math.inf


def _take(metadata: dict[str, str], key: str) -> str:
    if key not in metadata:
        raise ValueError(f"its metadata has no {key}")
    return metadata.pop(key)


def _take_json(metadata: dict[str, str], key: str) -> Any:
    """The entry's value, with every number a float as in JavaScript, or None if it is not JSON."""
    text = _take(metadata, key)
    try:
        return json.loads(text, parse_int=float)
    except (ValueError, RecursionError):
        return None


def _take_ids(metadata: dict[str, str], key: str) -> list[str]:
    ids = _take_json(metadata, key)
    if not (isinstance(ids, list) and all(isinstance(channel, str) for channel in ids)):
        raise ValueError(f"its {key} is not a JSON list of ids")
    return ids


def _take_gains(metadata: dict[str, str], count: int) -> tuple[Gain, Gain]:
    def fits(gain: Any) -> bool:
        return _is_amount(gain) or (isinstance(gain, list) and len(gain) == count and all(map(_is_amount, gain)))

    gains = _take_json(metadata, "gains")
    if not (isinstance(gains, list) and len(gains) == 2 and all(map(fits, gains))):
        raise ValueError(f"its gains are not [kp, kd], each a number from zero up or a list of {count}")
    return gains[0], gains[1]


def _places(kind: str, wanted: Sequence[str], ids: Sequence[str]) -> list[int]:
    places = {channel: place for place, channel in enumerate(ids)}
    for channel in wanted:
        if channel not in places:
            raise ValueError(f"its {kind}_channels has {_quote(channel)}, which the robot lacks")
    return [places[channel] for channel in wanted]
