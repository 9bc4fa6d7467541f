"""Turns the robot's channels into a described network's input, and its output into joint targets.

The code takes its array library as `xp`. With NumPy it runs round a TorchScript network. With a
`simrobot.policy.graph.Graph` it becomes part of one ONNX policy file, which a tab can run too.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from simrobot.policy import Header
from simrobot_go2.descriptions.format import TERM_SIZES, Clock, Constant, Description, Term, per_joint, profile

Array = Any
"""One-dimensional: a NumPy array, or a graph's `Value`."""
Call = Callable[[Array, Array], tuple[Array, Array]]
"""A network: from its input and its memory to its output and its next memory."""

_QUATERNION = ("base.qw", "base.qx", "base.qy", "base.qz")
_TWIST = ("x.vel", "y.vel", "theta.vel")
_DOWN = np.array([0.0, 0.0, -1.0])
_MAX_INPUTS = 2**16
_TOUCHING = 1.0  # N on a foot


class Wiring:
    """One description's arithmetic. `memory_size` is that of the memory which the network hands out and takes back."""

    def __init__(self, description: Description, memory_size: int = 0) -> None:
        self._description = description
        joints = description.joints
        self._pose = per_joint(description.pose, joints)
        self._scales = {name: description.scale(name) for name in (*description.scales, "action")}
        limit = description.clip.action
        self._action_limit = None if limit is None else per_joint(limit, joints)
        self._clock_periods = [term.clock for term in description.terms if isinstance(term, Clock)]
        self._sources = _sources(joints)

        term_sizes = [_size(term) for term in description.terms]
        self._frame_size = sum(term_sizes)
        self.input_size = self._frame_size * description.history.length
        if self.input_size > _MAX_INPUTS:
            raise ValueError(f"its terms and history make {self.input_size} inputs, and the limit is {_MAX_INPUTS}")
        state_sizes = {
            "started": 1,
            "phases": len(self._clock_periods),
            "last_action": len(joints),
            "past": self.input_size - self._frame_size,
            "memory": memory_size,
        }
        self._state = dict(zip(state_sizes, _blocks(list(state_sizes.values())), strict=True))
        self._input_order = self._lay_out(term_sizes)

        names = [term for term in description.terms if isinstance(term, str)]
        read = {channel for name in names for channel in self._sources.get(name, (name,))}
        self.header = Header(
            profile().id,
            description.period,
            sum(state_sizes.values()),
            observation_channels=[channel.id for channel in profile().observations if channel.id in read],
            command_channels=[channel.id for channel in profile().commands if channel.id in read],
            action_channels=[f"{joint}.pos" for joint in joints],
            gains=(per_joint(description.gains.kp, joints).tolist(), per_joint(description.gains.kd, joints).tolist()),
        )
        channels = [*self.header.observation_channels, *self.header.command_channels]
        self._places = {name: np.array([channels.index(c) for c in self._sources.get(name, (name,))]) for name in names}

    def step(self, xp: Any, network: Call, observation: Array, command: Array, state: Array) -> tuple[Array, Array]:
        """The joints' targets in rad, and the next state. All vectors are in the header's order."""
        description = self._description
        kept = {name: state[block] for name, block in self._state.items()}
        channels = xp.concatenate([observation, command])
        frame = xp.concatenate([self._term(xp, term, channels, kept) for term in description.terms])
        if limit := description.clip.observation:
            frame = xp.clip(frame, -limit, limit)
        past = kept["past"]
        if description.history.start == "repeat":
            repeated = frame[np.arange(self.input_size - self._frame_size) % self._frame_size]
            past = xp.where(kept["started"] > 0, past, repeated)
        frames = xp.concatenate([frame, past])

        output, memory = network(frames[self._input_order], kept["memory"])
        if self._action_limit is not None:
            output = xp.clip(output, -self._action_limit, self._action_limit)
        phases = kept["phases"] + description.period / np.array(self._clock_periods)
        older = frames[0 : self.input_size - self._frame_size]
        next_state = xp.concatenate([np.ones(1), phases - xp.floor(phases), output, older, memory])
        return output * self._scales["action"] + self._pose, next_state

    def _lay_out(self, term_sizes: Sequence[int]) -> Array:
        """For each of the network's inputs, its place among whole frames that run from the newest to the oldest."""
        history = self._description.history
        places = np.arange(self.input_size).reshape(history.length, self._frame_size)
        if history.order == "oldest-first":
            places = places[::-1]
        if history.group_by == "term":
            return np.concatenate([places[:, block].ravel() for block in _blocks(term_sizes)])
        return places.ravel()

    def _term(self, xp: Any, term: Term, channels: Array, kept: dict[str, Array]) -> Array:
        if isinstance(term, Constant):
            return np.full(term.count, term.constant)
        if isinstance(term, Clock):
            phase = kept["phases"][[self._clock_periods.index(term.clock)]]
            return xp.sin(phase * math.tau + np.array([0, math.pi / 2]))
        values = kept["last_action"] if term == "lastAction" else channels[self._places[term]]
        match term:
            case "gravity":
                values = _to_body(values, xp.concatenate([_DOWN]))
            case "linearVelocity":
                values = _to_body(values[0:4], values[4:7])
            case "jointAngles":
                values = values - self._pose
            case "footContacts":
                values = xp.where(values > _TOUCHING, 1.0, 0.0)
        return values * self._scales[term] if term in self._scales else values


def _sources(joints: Sequence[str]) -> dict[str, Sequence[str]]:
    """The channels that each named term is made from."""
    legs = dict.fromkeys(joint.split("_")[0] for joint in joints)
    return {
        "linearVelocity": (*_QUATERNION, "base.vx", "base.vy", "base.vz"),
        "angularVelocity": ("base.wx", "base.wy", "base.wz"),
        "gravity": _QUATERNION,
        "acceleration": ("base.ax", "base.ay", "base.az"),
        "quaternion": _QUATERNION,
        "footContacts": [f"{leg}_foot.force" for leg in legs],
        "command": _TWIST,
        "jointAngles": [f"{joint}.pos" for joint in joints],
        "jointSpeeds": [f"{joint}.vel" for joint in joints],
        "lastAction": (),
    }


def _size(term: Term) -> int:
    if isinstance(term, str):
        return TERM_SIZES.get(term, 1)
    return term.count if isinstance(term, Constant) else 2


def _blocks(sizes: Sequence[int]) -> list[slice]:
    ends = np.cumsum(sizes).tolist()
    return [slice(end - size, end) for size, end in zip(sizes, ends, strict=True)]


def _to_body(quaternion: Array, vector_w: Array) -> Array:
    """v_b = v + w t + t × u, with t = 2 v × u, for the quaternion (w, u)."""
    w = quaternion[0:1]
    u = quaternion[1:4]
    t = _cross(vector_w, u) * 2
    return vector_w + t * w + _cross(t, u)


_NEXT = np.array([1, 2, 0])
_PREVIOUS = np.array([2, 0, 1])


def _cross(a: Array, b: Array) -> Array:
    return a[_NEXT] * b[_PREVIOUS] - a[_PREVIOUS] * b[_NEXT]
