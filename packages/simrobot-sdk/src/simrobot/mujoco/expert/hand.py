"""Moves one arm. Each motion is a generator, which yields once for every control step that it takes."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from simrobot.adapter import Vector
from simrobot.mujoco.arms import ArmModel, Gripper
from simrobot.mujoco.expert.kinematics import Kinematics
from simrobot.mujoco.expert.space import Load, Space, find_path, is_free_line
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks.instant import Instant
from simrobot.mujoco.tasks.shapes import Pose
from simrobot.timing import CONTROL_RATE

Motion = Iterator[None]

ROOM = 0.008  # m that a travelling arm keeps from things
_MEAN_SPEED = 1.4  # rad/s, of the joint that goes farthest
_SHORTEST = 0.4  # s
_BOW = 0.06  # of a motion's length
_LINE_STEP = 0.025  # m between the points at which a straight line is solved
_MOST_TRIM = 0.08  # rad
_TRIM_RATE = 0.25  # of the error, each step
_REVERSAL = 0.01  # rad of travel in which friction changes sides


class Setback(Exception):
    """A step of the plan cannot be done, or did not work. The expert then plans again."""


@dataclass
class Senses:
    """What the expert's parts share: the newest instant, and the generator of its choices."""

    now: Instant
    rng: np.random.Generator
    pace: float = 1
    """How brisk it is in this episode, against its usual speed."""


class Hand:
    """`goal` is where the arm should be, and `grip` is the gripper's channel. Neither trails the measured pose.

    `is_nudged` says that a `Perturbation` is moving the arm off its goal for a moment.
    """

    def __init__(self, arm: ArmModel, kinematics: Kinematics, space: Space, senses: Senses) -> None:
        self.arm = arm
        self.kinematics = kinematics
        self.load: Load | None = None
        self.is_nudged = False
        self._space = space
        self._senses = senses
        self._gains = np.array([drive.gain for drive in arm.drives])
        self._offsets = np.array([drive.offset for drive in arm.drives])
        model = space.model
        self._stiffness = np.array([drive.stiffness(model) for drive in arm.drives])
        self._friction = model.dof_frictionloss[model.jnt_dofadr[arm.joints]]
        self._direction = np.zeros(len(arm.drives))
        self._trim = np.zeros(len(arm.drives))
        self.goal = self.angles()
        self.grip = senses.now.measured(arm.gripper.channel)[0] if arm.gripper else 0.0
        self._sag = self._sag_at(self.goal)

    @property
    def gripper(self) -> Gripper:
        if not self.arm.gripper:
            raise Setback("the arm has no gripper")
        return self.arm.gripper

    def angles(self) -> Vector:
        return np.asarray(self._offsets + self._gains * self._senses.now.measured(*self.arm.channels))

    def gap(self) -> float:
        """Between the fingers, as measured, in m."""
        return self.gripper.gap(*self._senses.now.measured(self.gripper.channel))

    def look(self) -> None:
        """Bring the picture of the world up to date, for `clearance`."""
        self._space.see(self._senses.now)

    def channels(self, nudge: Vector | float = 0) -> dict[str, float]:
        """A soft servo stops short by its load and its friction, so these aim past the goal, as a person learns to."""
        aim = self.goal + nudge + self._sag + self._direction * self._friction / self._stiffness + self._trim
        values = dict(zip(self.arm.channels, ((aim - self._offsets) / self._gains).tolist(), strict=True))
        return values | ({self.arm.gripper.channel: self.grip} if self.arm.gripper else {})

    def pose(self, angles: Vector) -> Pose:
        """Of the grasp site, in the world frame."""
        return self._space.root_pose(self.arm).then(self.kinematics.pose(angles))

    def solve(self, target: Pose, seed: Vector | None = None) -> Vector:
        return self.kinematics.solve(self._space.root_pose(self.arm).inverse().then(target), seed)

    def clearance(self, angles: Vector, grip: float | None = None) -> float:
        return self._space.clearance(self.arm, angles, self.grip if grip is None else grip, self.load)

    def line(self, start: Vector, shift: Points) -> list[Vector]:
        """Joint angles that move the grasp site straight by `shift` from its pose at `start`, as far as it can go."""
        pose = self.pose(start)
        count = math.ceil(np.linalg.norm(shift) / _LINE_STEP)
        path = [start]
        for step in range(1, count + 1):
            path.append(self.solve(Pose(pose.position + shift * step / count, pose.rotation), path[-1]))
        return path

    def travel(self, path: list[Vector], grip: float | None = None, pace: float = 1) -> Motion:
        """Find a free way to the start of `path`, and go on along it."""
        self.look()
        start, end = self.goal, path[0]
        widest = max(self.grip, grip or self.grip)
        is_free = self._freedom(start, end, widest)
        way = find_path(start, end, is_free, lambda: self._draw_between(start, end))
        if way is None:
            raise Setback("there is no free path for the arm")
        if len(way) == 2:
            way = self._bowed(start, end, is_free)
        yield from self.follow(way + path[1:], grip, pace)

    def follow(self, path: list[Vector], grip: float | None = None, pace: float = 1) -> Motion:
        """Go through these joint angles with the least jerk, and take the gripper to `grip` on the way."""
        points = np.array([self.goal, *path])
        covered = np.concatenate([[0], np.abs(np.diff(points, axis=0)).max(axis=1).cumsum()])
        seconds = (_SHORTEST + covered[-1] / _MEAN_SPEED * 0.75) / (pace * self._senses.pace)
        time = np.linspace(0, 1, math.ceil(seconds * CONTROL_RATE) + 1)[1:]
        shares = time**3 * (10 - 15 * time + 6 * time**2)
        goals = np.column_stack([np.interp(shares * covered[-1], covered, joint) for joint in points.T])
        sags = np.array([self._sag, *map(self._sag_at, path)])
        sags = np.column_stack([np.interp(shares * covered[-1], covered, joint) for joint in sags.T])
        grips = self.grip + (0 if grip is None else grip - self.grip) * shares
        for goal, sag, value in zip(goals, sags, grips.tolist(), strict=True):
            self._direction = (self._direction + (goal - self.goal) / _REVERSAL).clip(-1, 1)
            self._trim *= 1 - min(1, np.abs(goal - self.goal).max())
            self.goal = goal
            self._sag = sag
            self.grip = value
            yield

    def settle(self, tolerance: float, steps: int = 20) -> Motion:
        """Wait until the grasp site is within `tolerance` m of where it should be, and correct what is left."""
        wanted = self.kinematics.pose(self.goal).position
        before = self.angles()
        # A nudge passes by itself, and to aim against it would teach a policy to overshoot.
        while self.is_nudged and math.dist(self.kinematics.pose(before).position, wanted) > tolerance:
            yield
            before = self.angles()
        for _ in range(steps):
            if math.dist(self.kinematics.pose(before).position, wanted) < tolerance:
                return
            yield
            angles = self.angles()
            error = self.goal - angles
            stuck = np.abs(angles - before) < 0.1 * np.abs(error)
            self._trim = (self._trim + _TRIM_RATE * error * stuck).clip(-_MOST_TRIM, _MOST_TRIM)
            before = angles

    def wait_for_fingers(self) -> Motion:
        before = math.inf
        for _ in range(CONTROL_RATE):
            if abs(self.gap() - before) < 0.0003:
                return
            before = self.gap()
            yield

    def _freedom(self, start: Vector, end: Vector, grip: float) -> Callable[[Vector], bool]:
        """Near an end that is itself close to something, the path need be no freer than that end."""
        ends = [(angles, self.clearance(angles, grip) - 0.001) for angles in (start, end)]

        def is_free(angles: Vector) -> bool:
            needed = min(ROOM, *(gap + 0.02 * np.abs(angles - near).max() for near, gap in ends))
            return self.clearance(angles, grip) >= needed

        return is_free

    def _bowed(self, start: Vector, end: Vector, is_free: Callable[[Vector], bool]) -> list[Vector]:
        """A person's hand takes a slightly different arc each time. The straight line serves if that is not free."""
        bow = self._senses.rng.normal(0, _BOW * np.abs(end - start).max(), len(start))
        shares = np.linspace(0, 1, 9)[:, None]
        arc = (start + shares * (end - start) + np.sin(math.pi * shares) * bow)[1:-1]
        way = [start, *arc.clip(self.kinematics.low, self.kinematics.high), end]
        return way if all(is_free_line(*leg, is_free) for leg in pairwise(way)) else [start, end]

    def _draw_between(self, start: Vector, end: Vector) -> Vector:
        rng = self._senses.rng
        angles = start + rng.random() * (end - start) + rng.normal(0, 0.45, len(start))
        return np.asarray(angles.clip(self.kinematics.low, self.kinematics.high))

    def _sag_at(self, angles: Vector) -> Vector:
        return np.asarray(self._space.holding_torque(self.arm, angles) / self._stiffness)
