"""What the motor drivers are told, and the motions that the host and the client both make of that."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from simrobot.adapter import Vector
from simrobot.controller import Controller
from simrobot.errors import SimRobotError, describe_error
from simrobot.profile import Profile
from simrobot_go2 import layout, motors, plant

Drive = Vector
"""For each joint, in our order, what its driver is told: shape (5, 12), with the rows of `DRIVE_FIELDS`."""
Motion = Iterator[Drive]
"""Gives a `Drive` each time that its `Body` has been brought up to date."""

DRIVE_FIELDS = ("q", "dq", "tau", "kp", "kd")
FOLDED = np.array([0, 1.36, -2.65, 0, 1.36, -2.65, 0.2, 1.36, -2.65, -0.2, 1.36, -2.65])
"""Lying on its belly with the feet under it, in rad."""
_POSTURE_GAINS = (70.0, 3.0)
_FOLD_SPEED = 1.5  # rad/s
_RISE_TIME = 1.0  # s
_PROFILE = Profile.load(plant.PROFILE)
_TARGET_RANGE = np.array([(channel.min, channel.max) for channel in _PROFILE.actions]).T
_COMMAND_RANGE = np.array([(channel.min, channel.max) for channel in _PROFILE.commands]).T


def holding(angles: ArrayLike, kp: ArrayLike, kd: ArrayLike) -> Drive:
    drive = np.zeros((len(DRIVE_FIELDS), len(layout.JOINTS)))
    for name, value in (("q", angles), ("kp", kp), ("kd", kd)):
        drive[DRIVE_FIELDS.index(name)] = value
    return drive


DAMPING = holding(0, kp=0, kd=2)
"""The motors only resist motion, so the robot sinks to the ground."""


@dataclass
class Body:
    """The robot as it is now.

    Attributes:
        time: In s, by the robot's own clock.
        observation: As `layout` describes it.
        velocity: That which is asked of it: forward and left in m/s, and a left turn in rad/s.
    """

    time: float = 0.0
    observation: Vector = field(default_factory=lambda: np.zeros(layout.OBSERVATION_SIZE))
    velocity: tuple[float, ...] = (0.0, 0.0, 0.0)

    @property
    def angles(self) -> Vector:
        return self.observation[layout.ANGLES].copy()

    @property
    def tilt(self) -> float:
        """The angle in rad between its own up and the world's."""
        _, x, y, _ = self.observation[layout.QUATERNION].tolist()
        return math.acos(max(1 - 2 * (x * x + y * y), -1))

    @property
    def is_lying(self) -> bool:
        """Whether every knee is folded."""
        return bool(self.angles[2::3].max() < -2.3)


def progress(body: Body, seconds: float) -> Iterator[float]:
    """Go smoothly from 0 to 1 over this time."""
    start = body.time
    while (elapsed := body.time - start) < seconds:
        yield (1 - math.cos(math.pi * elapsed / seconds)) / 2


def posture(angles: Vector) -> Drive:
    """Hold these angles stiffly."""
    return holding(angles, *_POSTURE_GAINS)


def ramp(body: Body, goal: Vector, seconds: float) -> Motion:
    """Move the joints from where they are to these angles."""
    start = body.angles
    for share in progress(body, seconds):
        yield posture(start + share * (goal - start))


def rise(body: Body) -> Motion:
    """From the belly to the home pose. The feet are first drawn in, or splayed legs would scrape under load."""
    if body.is_lying:
        yield from ramp(body, FOLDED, float(np.abs(FOLDED - body.angles).max()) / _FOLD_SPEED)
    yield from ramp(body, layout.HOME, _RISE_TIME)


def controlled(body: Body, controller: Controller) -> Motion:
    """Run a controller from its start, at `body.velocity` brought into the range of the Go2's commands.

    Raises:
        SimRobotError: The controller raised, or gave something that is not an action.
    """
    try:
        controller.reset(body.observation.copy())
        due = body.time
        while True:
            if body.time > due - plant.TIMESTEP / 2:
                due = max(due + controller.period, body.time)
                command = np.clip([*body.velocity, 0], *_COMMAND_RANGE)
                targets = controller.act(body.observation.copy(), command)
                kp, kd = getattr(controller, "gains", None) or (motors.KP, motors.KD)
                if not np.isfinite(holding(targets, kp, kd)).all():
                    raise ValueError("its action or its gains are not finite")
                drive = holding(np.clip(targets, *_TARGET_RANGE), kp, kd)
            yield drive
    except Exception as error:
        raise SimRobotError(f"The controller failed with {describe_error(error)}.") from error
