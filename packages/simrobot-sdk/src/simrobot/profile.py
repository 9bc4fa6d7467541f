"""The profile JSON, format version 1: how a MuJoCo model's actuators and sensors become channels."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, JsonValue, model_validator

from simrobot.errors import IncompatibleModelError, InvalidMessageError
from simrobot.protocol import ActionChannel, AxisBinding, Camera, Channel, KeyBinding
from simrobot.protocol.wire import Count, Message, Name, Version1, parse

MAX_PROFILE_BYTES = 8 * 2**20


class ActuatorMap(Message):
    """ctrl = offset + Σ gain × action channel. `terms` maps channel ids to gains.

    `input` counts from 0 through the controls of an actuator that has several, such as MuJoCo's `pid`.
    """

    name: Name
    terms: dict[str, float]
    offset: float = 0
    input: Count = 0


class Joint(Message):
    """What the profile takes for granted about a joint. A model that differs is refused.

    `axis` is in the frame of the joint's body. `actuator` drives this joint directly, through `gear`.
    """

    name: Name
    type: Literal["hinge", "slide"]
    axis: Annotated[list[float], Field(min_length=3, max_length=3)]
    actuator: Name | None = None
    gear: float = 1


class Saturation(Message):
    """When any of these actuators would pass ±limit, all the channels that feed them shrink by one factor."""

    actuators: Annotated[list[Name], Field(min_length=1)]
    limit: Annotated[float, Field(gt=0)]


class SensorTerm(Message):
    """With a `step`, the sensor is read as an encoder reads it: to the nearest multiple of that."""

    sensor: Name
    index: Count = 0
    gain: float = 1
    step: Annotated[float, Field(ge=0)] = 0


class SensedChannel(Channel):
    """value = offset + Σ gain × sensor[index]."""

    terms: list[SensorTerm]
    offset: float = 0

    def bare(self) -> Channel:
        return Channel(id=self.id, unit=self.unit, mode=self.mode, min=self.min, max=self.max)


class Tint(Message):
    """Pictures give the body this colour while the observation channel is above one half.

    With a `switch`, the height of the body of that name is read in the channel's place. A task's colours work so.
    """

    channel: Name
    switch: Name | None = None
    body: Name
    rgba: Annotated[list[float], Field(min_length=4, max_length=4)]


class Arm(Message):
    """An arm, for whatever moves a gripper in space: the expert, the page and the teleoperators.

    `joints` are its position channels, from the base to the wrist. `gripper` is the channel that is shut at its
    minimum and open at its maximum. `site` marks the grasp point: its X axis runs along the fingers, and its Z axis
    from the fixed finger to the moving one. In a model file it may name a body, such as a URDF's empty tool link.
    """

    name: Name = "arm"
    joints: Annotated[list[Name], Field(min_length=1)]
    gripper: Name | None = None
    site: Name


class ModelFile(Message):
    """Where a user's own model is, relative to the profile. `floating` frees a URDF's base.

    Without `selfCollision` its links pass through each other. With `decompose` its concave meshes collide as drawn.
    """

    path: str
    floating: bool = False
    self_collision: bool = True
    decompose: bool = False


class Profile(Message):
    """A robot as data.

    `commands` are the action channels while a controller is in the loop. `base` is the body that the page follows
    and pushes. A reset goes to the `keyframe`. `parameters` is for the robot's own package; interpreters ignore it.
    """

    format_version: Version1
    id: Name
    version: Count
    model: ModelFile | None = None
    base: Name | None = None
    keyframe: Name | None = None
    actions: list[ActionChannel]
    actuators: list[ActuatorMap]
    joints: list[Joint] = []
    saturation: list[Saturation] = []
    observations: list[SensedChannel]
    commands: list[ActionChannel] = []
    arms: list[Arm] = []
    cameras: list[Camera] = []
    keys: list[KeyBinding] = []
    gamepad: list[AxisBinding] = []
    tints: list[Tint] = []
    parameters: dict[str, JsonValue] = {}

    @model_validator(mode="after")
    def _references_resolve(self) -> Self:
        actions = _distinct("action", (c.id for c in self.actions))
        commands = _distinct("command", (c.id for c in self.commands))
        observations = _distinct("observation", (c.id for c in self.observations))
        actuators = _distinct("actuator", (f"{a.name}[{a.input}]" if a.input else a.name for a in self.actuators))
        _distinct("joint", (j.name for j in self.joints))
        _distinct("camera", (c.name for c in self.cameras))
        _known("actuators", (term for a in self.actuators for term in a.terms), "actions", actions)
        _known("saturation", (name for s in self.saturation for name in s.actuators), "actuators", actuators)
        _distinct("arm", (arm.name for arm in self.arms))
        arm_channels = (name for arm in self.arms for name in (*arm.joints, arm.gripper) if name)
        _known("arms", arm_channels, "actions", actions)
        _known("keys", (k.channel for k in self.keys), "actions or commands", actions | commands)
        _known("gamepad", (a.channel for a in self.gamepad), "actions or commands", actions | commands)
        for name in self._names_in_model():
            if name and "\0" in name:  # MuJoCo would look up what comes before it.
                raise ValueError(f"the name {name!r} holds a NUL character; remove it")
        for channel in self.actions + self.commands:
            if channel.min > channel.max:
                raise ValueError(f"the channel {channel.id!r} has its min above its max")
            if channel.stop == "zero" and not channel.min <= 0 <= channel.max:
                raise ValueError(f"the channel {channel.id!r} stops at zero, which is outside its range")
            if channel.stop == "hold" and channel.id not in observations:
                raise ValueError(f"the channel {channel.id!r} holds on a stop, so it needs an observation of that id")
        return self

    def _names_in_model(self) -> Iterable[str | None]:
        yield from (self.base, self.keyframe)
        for named in (self.actuators, self.joints, self.cameras):
            yield from (item.name for item in named)
        yield from (joint.actuator for joint in self.joints)
        yield from (term.sensor for channel in self.observations for term in channel.terms)
        yield from (arm.site for arm in self.arms)
        yield from (tint.body for tint in self.tints)

    @classmethod
    def load(cls, path: Path) -> Profile:
        with path.open("rb") as file:
            return cls.from_json(file.read(MAX_PROFILE_BYTES + 1), str(path))

    @classmethod
    def from_json(cls, text: bytes, source: str) -> Profile:
        """`source` names the file in errors."""
        if len(text) > MAX_PROFILE_BYTES:
            raise IncompatibleModelError(f"{source} is over {MAX_PROFILE_BYTES >> 20} MiB, the limit for a profile.")
        try:
            return parse(cls, text)
        except InvalidMessageError as error:
            raise IncompatibleModelError(f"{source} is not a valid profile. {error}") from None


class Variant(Message):
    """A profile file for a registered robot with other `parameters`, such as the servo figures of one real arm.

    It needs no model file, and keeps the robot's id, tasks and scene. Parameters that it leaves out stay as they are.
    """

    format_version: Version1
    extends: Name
    parameters: dict[str, JsonValue] = {}

    @classmethod
    def read(cls, path: Path) -> Variant | None:
        """Return the variant in a file, or None if the file is anything but JSON with the key `extends`.

        Raises:
            IncompatibleModelError: It has that key, and is not valid.
        """
        try:
            with path.open("rb") as file:
                return cls.from_json(file.read(MAX_PROFILE_BYTES), str(path))
        except OSError:
            return None  # The importer explains what is wrong with it.

    @classmethod
    def from_json(cls, text: bytes, source: str) -> Variant | None:
        """Like `read`, for a file's content. `source` names the file in errors."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            return None
        if not (isinstance(document, dict) and "extends" in document):
            return None
        try:
            return parse(cls, text)
        except InvalidMessageError as error:
            raise IncompatibleModelError(f"{source} is not a valid profile. {error}") from None

    def apply(self, profile: Profile) -> Profile:
        """The robot's profile with these parameters laid over its own."""
        return profile.model_copy(update={"parameters": _merged(profile.parameters, self.parameters)})


def _merged(old: dict[str, JsonValue], new: dict[str, JsonValue]) -> dict[str, JsonValue]:
    merged = old | new
    for key in old.keys() & new.keys():
        before, after = old[key], new[key]
        if isinstance(before, dict) and isinstance(after, dict):
            merged[key] = _merged(before, after)
    return merged


def _distinct(kind: str, names: Iterable[str]) -> set[str]:
    counts = Counter(names)
    if twice := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"the {kind} {twice[0]!r} appears twice")
    return set(counts)


def _known(where: str, used: Iterable[str], section: str, defined: set[str]) -> None:
    if unknown := sorted(set(used) - defined):
        raise ValueError(f"{where} names {unknown}, which is not among the {section}")
