"""What the experts share: the robot as its observation shows it, and smooth ways to move it."""

from __future__ import annotations

import cmath
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from simrobot.adapter import Vector
from simrobot_lekiwi.parameters import load
from simrobot_lekiwi.tasks.kinematics import arm, clamp

_PROFILE = load()[0]
INDEX = {channel.id: i for i, channel in enumerate(_PROFILE.observations)}
"""Where each channel is in an observation."""
_LOW = np.array([channel.min for channel in _PROFILE.actions])
_HIGH = np.array([channel.max for channel in _PROFILE.actions])
_X, _QW, _JAW_SPEED = INDEX["base.x"], INDEX["base.qw"], INDEX["arm_gripper.vel"]

CORRECTION = 1.5  # how much of its remaining error a joint is sent past its goal
MAX_CORRECTION = 0.06  # rad
TOP_SPEED = 0.22  # m/s
TOP_TURN = 0.9  # rad/s
DRIVE_GAIN = 3.0  # 1/s
STILL = (0.0, 0.0, 0.0)


class Robot:
    """One observation. Points on the floor are complex numbers, x + iy; `_b` is the body frame and `_w` the world's."""

    def __init__(self, observation: Vector) -> None:
        values: list[float] = observation.tolist()
        self.joints, self.opening, self.jaw_speed = values[:5], values[5], values[_JAW_SPEED]
        self._position_w = complex(values[_X], values[_X + 1])
        w, x, y, z = values[_QW : _QW + 4]
        self.yaw = math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
        self._to_body = cmath.rect(1, -self.yaw)

    def locate(self, x_w: float, y_w: float) -> complex:
        return (complex(x_w, y_w) - self._position_w) * self._to_body

    def towards(self, goal: Sequence[float]) -> list[float]:
        """Targets at these joint angles, and a little past them while weight or friction keeps a joint short."""
        return [
            wanted + clamp(CORRECTION * (wanted - joint), MAX_CORRECTION)
            for wanted, joint in zip(goal, self.joints, strict=True)
        ]


def drive(displacement_b: complex, turn: float) -> tuple[float, float, float]:
    """The base's three velocities that close a displacement in m and a turn in rad."""
    velocity = displacement_b * TOP_SPEED / max(abs(displacement_b), TOP_SPEED / DRIVE_GAIN)
    return velocity.real, velocity.imag, clamp(DRIVE_GAIN * turn, TOP_TURN)


class ReactiveExpert(ABC):
    """An expert with no memory, so it can take over at any moment, and a policy can learn all that it does."""

    def __init__(self) -> None:
        self.arm = arm()

    def reset(self, observation: Vector, task: Vector) -> None:  # noqa: B027
        """There is nothing to forget."""

    def act(self, observation: Vector, task: Vector) -> Vector:
        return np.array(self.decide(Robot(observation), task.tolist())).clip(_LOW, _HIGH)

    @abstractmethod
    def decide(self, robot: Robot, task: list[float]) -> list[float]:
        """The nine action channels."""
