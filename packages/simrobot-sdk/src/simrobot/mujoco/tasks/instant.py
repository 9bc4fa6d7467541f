"""One moment of an episode, as the observation and the task channels show it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.mujoco.arms import ArmModel
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.tasks.readings import Readings
from simrobot.mujoco.tasks.shapes import Pose, Shape, rotation_of
from simrobot.mujoco.tasks.things import Thing
from simrobot.profile import Profile

_AT_REST = 0.01  # m/s
_NOT_TURNING = 0.2  # rad/s
_IN_HAND = 0.025  # m from the grasp point to the object's surface
_CLEAR = 0.04  # m, likewise
_NOT_SLIPPING = 0.02  # m/s


@dataclass(frozen=True, eq=False)
class Setting:
    """What stays the same through a task's episodes."""

    profile: Profile
    model: mujoco.MjModel
    ground: Ground
    arms: list[ArmModel]
    things: dict[str, Thing]
    readings: Readings

    @cached_property
    def observed(self) -> dict[str, int]:
        """Where each channel is in an observation."""
        return {channel.id: index for index, channel in enumerate(self.profile.observations)}

    @cached_property
    def level(self) -> float:
        """The z in m of the ground where the robot starts."""
        return self.ground.height(0, 0) or 0.0


class Instant:
    """Everything is in the world frame, in SI units."""

    def __init__(self, setting: Setting, observation: Vector, task: Vector) -> None:
        self.setting = setting
        self.observation = observation
        self.task = task
        self._values: list[float] = task.tolist()
        self._poses: dict[str, Pose] = {}

    def read(self, name: str, kind: str) -> list[float]:
        return self._values[self.setting.readings.slice(name, kind)]

    def choice(self, name: str, kind: str) -> int:
        """Which of several this episode drew, or 0 where there is only one."""
        return round(self.read(name, kind)[0]) if self.setting.readings.has(name, kind) else 0

    def measured(self, *channels: str) -> list[float]:
        return [self.observation.item(self.setting.observed[channel]) for channel in channels]

    def position(self, name: str) -> list[float]:
        """Of an object, or of an arm's grasp point by the name of its site."""
        return self.read(name, "position")

    def speed(self, name: str) -> float:
        return math.hypot(*self.read(name, "velocity"))

    def opening(self, thing: Thing) -> float:
        return self.read(thing.name, "open")[0]

    def pose(self, thing: Thing) -> Pose:
        name = thing.name
        if name not in self._poses:
            turns = self.setting.readings.has(name, "orientation")
            rotation = rotation_of(self.read(name, "orientation")) if turns else thing.fixed_rotation
            self._poses[name] = Pose(np.array(self.position(name)), rotation)
        return self._poses[name]

    def base_pose(self) -> Pose:
        """Of a robot that drives or walks."""
        position = np.array(self.measured("base.x", "base.y", "base.z"))
        return Pose(position, rotation_of(self.measured("base.qw", "base.qx", "base.qy", "base.qz")))

    def container(self, thing: Thing) -> tuple[Shape, Pose]:
        """The part of a thing that holds others: a drawer's tray, or else the thing itself."""
        mechanism = thing.shape.mechanism
        if mechanism and mechanism.part.cavity:
            return mechanism.part, self.pose(thing).then(thing.part_pose(self.opening(thing)))
        return thing.shape, self.pose(thing)

    def points(self, thing: Thing) -> Points:
        return self.pose(thing).apply(thing.shape.points)

    def is_held(self, thing: Thing, arm: ArmModel) -> bool:
        """It is between jaws that are shut as far as its size, and moves with them, which a thrown thing does not."""
        if not arm.gripper:
            return False
        slip = math.dist(self.read(thing.name, "velocity"), self.read(arm.site, "velocity"))
        return (
            slip < _NOT_SLIPPING
            and arm.gripper.gap(*self.measured(arm.gripper.channel)) < 2 * thing.shape.radius + 0.005
            and self._is_within(_IN_HAND, thing, arm)
        )

    def is_left_alone(self, thing: Thing) -> bool:
        """It lies still, and every gripper has drawn clear of it."""
        if self.speed(thing.name) > _AT_REST:
            return False
        if self.setting.readings.has(thing.name, "spin") and math.hypot(*self.read(thing.name, "spin")) > _NOT_TURNING:
            return False
        return self.is_clear(thing)

    def is_clear(self, thing: Thing) -> bool:
        """Whether every gripper is away from it."""
        return not any(self._is_within(_CLEAR, thing, arm) for arm in self.setting.arms)

    def _is_within(self, distance: float, thing: Thing, arm: ArmModel) -> bool:
        """Whether an arm's grasp point is this near to a thing's surface."""
        grasp_point = self.position(arm.site)
        if math.dist(grasp_point, self.position(thing.name)) > thing.shape.radius + distance:
            return False
        return thing.shape.distance_to(self.pose(thing).undo(np.array(grasp_point))) < distance
