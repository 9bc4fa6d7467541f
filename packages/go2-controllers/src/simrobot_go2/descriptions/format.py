"""The description file, format version 1. docs/go2-policies.md explains each key."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import AfterValidator, Field, field_validator, model_validator

from simrobot.adapter import Vector
from simrobot.profile import Profile
from simrobot.protocol.wire import Message, Version1
from simrobot_go2.descriptions.presets import PRESETS
from simrobot_go2.layout import JOINTS, LEGS
from simrobot_go2.plant import PROFILE

KINDS = ("hip", "thigh", "calf")
JOINT_TERMS = ("jointAngles", "jointSpeeds", "lastAction")
TERM_SIZES = {
    "linearVelocity": 3,
    "angularVelocity": 3,
    "gravity": 3,
    "acceleration": 3,
    "quaternion": 4,
    "footContacts": 4,
    "command": 3,
    **dict.fromkeys(JOINT_TERMS, len(JOINTS)),
}
"""The terms with a name. The id of one of the robot's channels is a term too, of one value."""

Numbers = float | list[float] | dict[str, float]


@cache
def profile() -> Profile:
    return Profile.load(PROFILE)


def per_joint(values: Numbers, joints: Sequence[str]) -> Vector:
    """One number for each of `joints`, from any form that a description may give.

    That is one number for all; three, for hip, thigh and calf; twelve, in the network's order; or a mapping from parts
    of the joints' names, in which the longest part that matches counts.
    """
    if isinstance(values, dict):
        if unused := [part for part in values if not any(part in f"{joint}_joint" for joint in JOINTS)]:
            raise ValueError(f"{unused[0][:80]!r} is part of no joint's name; use such as hip, L_hip or FL_hip")
        return np.array([_best_match(values, joint) for joint in joints])
    if not isinstance(values, list):
        return np.full(len(joints), values)
    if len(values) == len(KINDS):
        return per_joint(dict(zip(KINDS, values, strict=True)), joints)
    if len(values) != len(joints):
        raise ValueError(f"it has {len(values)} numbers; give 1, 3 (hip, thigh, calf) or 12")
    return np.array(values)


def _best_match(values: dict[str, float], joint: str) -> float:
    parts = [part for part in values if part in f"{joint}_joint"]
    if not parts:
        raise ValueError(f"it gives nothing for {joint}; add it")
    return values[max(parts, key=len)]


def _fits_joints(values: Numbers) -> Numbers:
    per_joint(values, JOINTS)
    return values


def _not_negative(values: Numbers) -> Numbers:
    if per_joint(values, JOINTS).min() < 0:
        raise ValueError("it must not be negative")
    return values


def _channel_ids() -> set[str]:
    return {channel.id for channels in (profile().observations, profile().commands) for channel in channels}


def _known_term(name: str) -> str:
    if name not in TERM_SIZES and name not in _channel_ids():
        raise ValueError(f"there is no term {name[:80]!r}; use one of {', '.join(TERM_SIZES)}, or a channel's id")
    return name


class Constant(Message):
    """`count` inputs that never change, such as a height scan of level ground."""

    constant: float
    count: Annotated[int, Field(ge=1, le=4096)] = 1


class Clock(Message):
    """The sine and the cosine of a phase that goes round in this many seconds."""

    clock: Annotated[float, Field(ge=0.001)]


Term = Annotated[str, AfterValidator(_known_term)] | Constant | Clock


class History(Message):
    """How many frames of the terms the network reads, how they are laid out, and what they hold after a reset."""

    length: Annotated[int, Field(ge=1, le=256)] = 1
    order: Literal["oldest-first", "newest-first"] = "oldest-first"
    group_by: Literal["frame", "term"] = "frame"
    start: Literal["zeros", "repeat"] = "zeros"


class Gains(Message):
    """In N·m/rad and N·m·s/rad."""

    kp: Annotated[Numbers, AfterValidator(_not_negative)]
    kd: Annotated[Numbers, AfterValidator(_not_negative)]


class Clip(Message):
    """The largest size of an input after its scale, and of an output before its scale."""

    observation: Annotated[float, Field(gt=0)] | None = None
    action: Annotated[Numbers, AfterValidator(_not_negative)] | None = None


def _known_preset(name: str) -> str:
    if name not in PRESETS:
        raise ValueError(f"there is no preset {name[:80]!r}; use one of {', '.join(PRESETS)}")
    return name


class _Preset(Message):
    like: Annotated[str, AfterValidator(_known_preset)] | None


class Description(Message):
    """A network's inputs and outputs. A joint's target is its `pose` plus its output times the scale `action`."""

    format_version: Version1
    network: Annotated[str, Field(min_length=1)]
    like: str | None = None
    terms: Annotated[list[Term], Field(min_length=1, max_length=256)]
    order: list[str] = list(LEGS)
    scales: dict[str, Numbers] = {}
    history: History = History()
    pose: Annotated[Numbers, AfterValidator(_fits_joints)]
    gains: Gains
    clip: Clip = Clip()
    period: Annotated[float, Field(gt=0, le=1)] = 0.02
    output: Annotated[int, Field(ge=0)] = 0

    @property
    def joints(self) -> list[str]:
        """The twelve joints, in the network's order."""
        if len(self.order) == len(LEGS):
            return [f"{leg}_{kind}" for leg in self.order for kind in KINDS]
        return self.order

    def scale(self, name: str) -> Vector:
        """Of a term or of `action`: one number for each of its values."""
        return _spread_scale(name, self.scales.get(name, 1.0), self.joints)

    def changed(self, keys: dict[str, Any]) -> Description:
        """This description with further keys, which override it as they would a preset."""
        return Description.model_validate(_override(self.model_dump() | {"like": None}, keys))

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, document: Any) -> Any:
        if not isinstance(document, dict):
            return document
        # Checked alone and first, or a misspelt preset would be reported as all the keys that it would have given.
        like = _Preset.model_validate({"like": document.get("like")}).like
        return _override(PRESETS[like] if like else {}, document)

    @field_validator("order")
    @classmethod
    def _legs_or_joints(cls, order: list[str]) -> list[str]:
        names = [name.removesuffix("_joint") for name in order]
        if sorted(names) not in (sorted(LEGS), sorted(JOINTS)):
            raise ValueError(f"list the four legs ({', '.join(LEGS)}) or the twelve joints (FL_hip, ...), each once")
        return names

    @field_validator("scales")
    @classmethod
    def _scales_fit_terms(cls, scales: dict[str, Numbers]) -> dict[str, Numbers]:
        for name, scale in scales.items():
            try:
                _spread_scale(name if name == "action" else _known_term(name), scale, JOINTS)
            except ValueError as error:
                raise ValueError(f"for {name[:80]}, {error}") from None
        return scales


def _spread_scale(name: str, scale: Numbers, joints: Sequence[str]) -> Vector:
    if name in (*JOINT_TERMS, "action"):
        return per_joint(scale, joints)
    size = TERM_SIZES.get(name, 1)
    if isinstance(scale, dict) or np.size(scale) not in (1, size):
        raise ValueError(f"give one number or a list of {size}")
    return np.full(size, scale)


def _override(base: dict[str, Any], keys: dict[str, Any]) -> dict[str, Any]:
    """The mappings `scales`, `history`, `gains` and `clip` change key by key. Any other key is replaced whole."""
    merged = base | keys
    if isinstance(merged.get("history"), int):
        merged["history"] = {"length": merged["history"]}
    if isinstance(merged.get("gains"), list) and len(merged["gains"]) == 2:
        merged["gains"] = dict(zip(("kp", "kd"), merged["gains"], strict=True))
    for section in ("scales", "history", "gains", "clip"):
        if isinstance(merged.get(section), dict):
            merged[section] = base.get(section, {}) | merged[section]
    return merged
