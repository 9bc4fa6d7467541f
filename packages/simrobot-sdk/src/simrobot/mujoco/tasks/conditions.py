"""The conditions of a goal. Each is judged from one instant, so each asks for rest as well as for place."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from simrobot.mujoco.arms import ArmModel
from simrobot.mujoco.tasks import file
from simrobot.mujoco.tasks.instant import Instant, Setting
from simrobot.mujoco.tasks.source import Place
from simrobot.mujoco.tasks.things import Thing

LIFT = 0.05  # m
NEAR = 0.03  # m
REACH = 0.03  # m, for a gripper
PARK = 0.05  # m, for a base
UPRIGHT = math.cos(math.radians(10))
OPEN, CLOSED = 0.8, 0.05  # shares of a drawer's or a lid's travel
_TOUCHING = 0.003  # m
_GRIPPER_AT_REST = 0.1  # m/s
_BASE_AT_REST = 0.03  # m/s


@dataclass(frozen=True, eq=False)
class Condition(ABC):
    thing: Thing

    @abstractmethod
    def holds(self, now: Instant) -> bool: ...

    def is_there(self, now: Instant) -> bool:
        """Whether it would hold if the thing were left alone."""
        return self.holds(now)

    @abstractmethod
    def distance(self, now: Instant) -> float:
        """How far there is still to go, in m."""

    def _from_gripper(self, now: Instant) -> float:
        here = now.position(self.thing.name)
        return min((math.dist(here, now.position(arm.site)) for arm in now.setting.arms), default=0)


@dataclass(frozen=True, eq=False)
class Lifted(Condition):
    """It is held by the arm, or by any, with its underside `height` over whatever lies under it."""

    height: float
    arm: ArmModel | None

    def holds(self, now: Instant) -> bool:
        arms = now.setting.arms
        holding = [arm for arm in arms if now.is_held(self.thing, arm)]
        if not holding or (self.arm and holding != [self.arm]):
            return False
        return self.still_to_rise(now) == 0

    def distance(self, now: Instant) -> float:
        gap = self._from_gripper(now)
        return gap + (self.still_to_rise(now) if gap < 2 * self.thing.shape.radius else self.height)

    def still_to_rise(self, now: Instant) -> float:
        x, y, z = now.position(self.thing.name)
        lowest = now.points(self.thing)[:, 2].min()
        support = now.setting.ground.height(x, y) or 0.0
        for other in now.setting.things.values():
            if other is self.thing or other.entry.marker:
                continue
            if math.dist((x, y), now.position(other.name)[:2]) < other.shape.radius:
                (top,) = other.shape.tops(now.pose(other), np.array([[x, y]]))
                support = max(support, top) if top < z else support
        # Dragging it over the edge of a table is no lift: the robot's own level counts too.
        support = max(support, now.setting.level)
        return max(0.0, float(support + self.height - lowest))


@dataclass(frozen=True, eq=False)
class Placed(Condition):
    """It has been put down somewhere by another thing, and left alone."""

    other: Thing

    @abstractmethod
    def is_there(self, now: Instant) -> bool: ...

    def holds(self, now: Instant) -> bool:
        return self._may_be_there(now) and now.is_left_alone(self.thing) and self.is_there(now)

    def distance(self, now: Instant) -> float:
        if self._may_be_there(now) and self.is_there(now):
            return 0
        return self._from_gripper(now) + self._apart(now)

    def _may_be_there(self, now: Instant) -> bool:
        return self._apart(now) < self.other.shape.radius + self.thing.shape.radius

    def _apart(self, now: Instant) -> float:
        return math.dist(now.position(self.thing.name)[:2], now.position(self.other.name)[:2])


class Inside(Placed):
    """Its centre is over the hollow of an upright container, and its underside is below the rim."""

    def is_there(self, now: Instant) -> bool:
        shape, pose = now.container(self.other)
        cavity = shape.cavity
        assert cavity
        centre = pose.undo(now.pose(self.thing).apply(self.thing.shape.centre_of_mass))
        offsets = np.abs(cavity.cells[:, :2] - centre[:2]).max(axis=1)
        if pose.rotation[2, 2] < 0.7 or offsets.min() > cavity.spacing / 2 + 1e-9:
            return False
        underside = pose.undo(now.points(self.thing))[:, 2].min()
        return bool(centre[2] > cavity.cells[offsets.argmin(), 2] and underside < cavity.rim - _TOUCHING)


class OnTop(Placed):
    """Its centre is over the other thing, and it rests on that and not on the ground beside it."""

    def is_there(self, now: Instant) -> bool:
        pose, below = now.pose(self.thing), now.pose(self.other)
        centre = pose.apply(self.thing.shape.centre_of_mass)
        (top,) = self.other.shape.tops(below, centre[None, :2])
        if not -math.inf < top < centre[2]:
            return False
        points = pose.apply(np.vstack([self.thing.shape.points, self.thing.shape.samples.points[:300]]))
        return bool((points[:, 2] - self.other.shape.tops(below, points[:, :2])).min() < _TOUCHING)


@dataclass(frozen=True, eq=False)
class Near(Placed):
    """It is `within` of the middle of a marker, or of the side of a solid thing, and on the same level."""

    within: float

    def is_there(self, now: Instant) -> bool:
        own, others = now.points(self.thing), now.points(self.other)
        if abs(own[:, 2].min() - others[:, 2].min()) > self.within:
            return False
        if self.other.entry.marker:
            return self._apart(now) < self.within
        direction = np.subtract(now.position(self.other.name), now.position(self.thing.name))[:2]
        gap = (others[:, :2] @ direction).min() - (own[:, :2] @ direction).max()
        return bool(gap <= self.within * np.linalg.norm(direction))

    def _may_be_there(self, now: Instant) -> bool:
        return self._apart(now) < self.other.shape.radius + self.thing.shape.radius + self.within


class Upright(Condition):
    def is_there(self, now: Instant) -> bool:
        return bool(now.pose(self.thing).rotation[2, 2] > UPRIGHT)

    def holds(self, now: Instant) -> bool:
        return self.is_there(now) and now.is_left_alone(self.thing)

    def distance(self, now: Instant) -> float:
        return 0 if self.is_there(now) else self._from_gripper(now) + self.thing.shape.radius


@dataclass(frozen=True, eq=False)
class Opened(Condition):
    """A drawer or a lid is open, or else shut. Its friction keeps it so."""

    wanted: bool

    def holds(self, now: Instant) -> bool:
        opening = now.opening(self.thing)
        return opening > OPEN if self.wanted else opening < CLOSED

    def distance(self, now: Instant) -> float:
        return self._from_gripper(now) + abs(self.wanted - now.opening(self.thing)) * self.thing.shape.radius


@dataclass(frozen=True, eq=False)
class Reached(Condition):
    """One of these arms has its grasp point at rest, `within` of the thing's origin."""

    within: float
    arms: list[ArmModel]

    def holds(self, now: Instant) -> bool:
        target = now.position(self.thing.name)
        near = [arm for arm in self.arms if math.dist(now.position(arm.site), target) < self.within]
        return any(now.speed(arm.site) < _GRIPPER_AT_REST for arm in near)

    def distance(self, now: Instant) -> float:
        return min(math.dist(now.position(arm.site), now.position(self.thing.name)) for arm in self.arms)


@dataclass(frozen=True, eq=False)
class Parked(Condition):
    """The base is at rest, `within` of the thing's origin as seen from above."""

    within: float

    def holds(self, now: Instant) -> bool:
        return self.distance(now) < self.within and math.hypot(*now.measured("base.vx", "base.vy")) < _BASE_AT_REST

    def distance(self, now: Instant) -> float:
        return math.dist(now.measured("base.x", "base.y"), now.position(self.thing.name)[:2])


def make_condition(entry: file.Condition, setting: Setting, place: Place) -> Condition:
    """Look up what a file's condition names.

    Raises:
        IncompatibleModelError: The condition could never hold for these objects and this robot.
    """
    if entry.kind == "reached":
        return _reached(entry, setting, place)
    thing, *others = (_thing(name, setting, place) for name in entry.names)
    if entry.kind in ("opened", "closed"):
        if not thing.shape.mechanism:
            raise place.fault(f"{thing.name!r} does not open; name a `drawer` or a `box-with-lid`.")
        return Opened(thing, wanted=entry.kind == "opened")
    if not thing.is_loose:
        raise place.fault(f"{thing.name!r} cannot move; name a loose object first, or remove its `fixed`.")
    if entry.kind == "lifted":
        if not any(arm.gripper for arm in setting.arms):
            raise place.fault(f"{setting.profile.id} has no gripper; declare `arms` in its profile.")
        return Lifted(thing, entry.height or LIFT, _arms(entry.by, setting, place)[0] if entry.by else None)
    if entry.kind == "upright":
        return Upright(thing)
    (other,) = others
    if other is thing:
        raise place.fault("name two different objects.")
    if entry.kind == "near":
        return Near(thing, other, entry.within or NEAR)
    if entry.kind == "on_top":
        return OnTop(thing, other)
    mechanism = other.shape.mechanism
    cavity = (mechanism and mechanism.part.cavity) or other.shape.cavity
    if not cavity:
        raise place.fault(f"{other.name!r} has no hollow that opens upwards; use onTop, or save its mesh with Z up.")
    if np.sort(thing.shape.size)[0] > np.ptp(cavity.cells[:, :2], axis=0).max() + 3 * cavity.spacing:
        raise place.fault(f"{thing.name!r} is too large for {other.name!r}; give one of them a `scale`.")
    return Inside(thing, other)


def reacher(entry: file.Condition, has_arms: bool) -> tuple[str, str]:
    """Of a `reached` condition: what is to reach, and which object."""
    if len(entry.names) == 1:
        return "gripper" if has_arms else "base", entry.names[0]
    first, second = entry.names
    return (second, first) if second in ("gripper", "base") else (first, second)


def _reached(entry: file.Condition, setting: Setting, place: Place) -> Condition:
    part, name = reacher(entry, bool(setting.profile.arms))
    thing = _thing(name, setting, place)
    if part != "base":
        return Reached(thing, entry.within or REACH, _arms(part, setting, place))
    if not {"base.x", "base.y", "base.vx", "base.vy"} <= setting.observed.keys():
        raise place.fault(
            f"{setting.profile.id} has no base that moves, or its profile does not observe base.x, .y, .vx and .vy. "
            f"Add those, or use [gripper, {name}]."
        )
    return Parked(thing, entry.within or PARK)


def _thing(name: str, setting: Setting, place: Place) -> Thing:
    if name not in setting.things:
        raise place.fault(f"there is no object {name!r}; use one of {list(setting.things)}.")
    return setting.things[name]


def _arms(name: str, setting: Setting, place: Place) -> list[ArmModel]:
    arms = [arm for arm in setting.arms if name in ("gripper", arm.name)]
    if not arms:
        names = [arm.name for arm in setting.arms]
        advice = f"use one of {names}" if names else "declare `arms` in its profile"
        raise place.fault(f"{setting.profile.id} has no arm {name!r}; {advice}.")
    return arms
