"""How the robot moves, and how it ought to."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass
from typing import TypeVar

from simrobot.adapter import Vector
from simrobot_go2 import layout
from simrobot_go2.controllers.mpc.robot import Robot
from simrobot_go2.controllers.mpc.tuning import Tuning

Number = TypeVar("Number", float, complex)

_CLIMB = 0.15  # m/s
_SAG_GAIN, _MAX_SAG = 150.0, 4.0  # 1/s³ and m/s²
_LAG = 0.15  # m/s behind the reference at which it starts to wait; at twice this it stops
_FORESIGHT = 0.15  # s before it reaches the command at which the feet stop leaning into the change


@dataclass(frozen=True)
class Motion:
    """The robot as one rigid body. `heading` is its yaw as a unit complex number; `climb` is its upward speed."""

    roll: float
    pitch: float
    heading: complex
    centre_w: complex
    height: float
    spin_h: tuple[float, float, float]
    velocity_h: complex
    climb: float
    feet_h: list[complex]

    @property
    def tilt(self) -> float:
        return max(abs(self.roll), abs(self.pitch))

    @classmethod
    def of(cls, robot: Robot, observation: Vector) -> Motion:
        roll, pitch, yaw = robot.attitude()
        heading = cmath.rect(1, yaw)
        x, y, height = robot.centre_w.tolist()
        vx, vy, climb = robot.velocity_w().tolist()
        wx, wy, wz = (robot.rotation @ observation[layout.SPIN]).tolist()
        spin, velocity = complex(wx, wy) / heading, complex(vx, vy) / heading
        feet = [complex(fx - x, fy - y) / heading for fx, fy, _ in robot.feet_w.tolist()]
        return cls(roll, pitch, heading, complex(x, y), height, (spin.real, spin.imag, wz), velocity, climb, feet)


class Reference:
    """The command at bounded acceleration, and how far the robot has strayed from it.

    The strayed distance and angle are bounded: they remove steady errors, but a push is not walked back. They are
    summed from changes of heading, so no angle ever wraps. `sag` is the extra gravity that explains a low height.
    """

    def __init__(self, motion: Motion, tuning: Tuning, height: float) -> None:
        self._tuning, self._last = tuning, motion
        self.height = self._standing_height = height
        self.velocity_h, self.acceleration_h, self.turn_rate = 0j, 0j, 0.0
        self.drift_h, self.yaw_drift, self.sag = 0j, 0.0, 0.0

    def advance(self, seconds: float, motion: Motion, velocity_h: complex, turn_rate: float) -> None:
        """Move on by this much time, towards the commanded velocity and turning rate."""
        tuning, turned = self._tuning, motion.heading / self._last.heading
        moved = (motion.centre_w - self._last.centre_w) / motion.heading
        self._last = motion
        self.drift_h = within(self.drift_h / turned + moved - self.velocity_h * seconds, tuning.max_drift)
        self.yaw_drift = within(self.yaw_drift + cmath.phase(turned) - self.turn_rate * seconds, tuning.max_yaw_drift)

        change = _feasible(velocity_h, turn_rate, tuning) - self.velocity_h
        lag = ((self.velocity_h - motion.velocity_h) * change.conjugate()).real / abs(change) if change else 0.0
        limit = tuning.acceleration * min(max(2 - lag / _LAG, 0.0), 1.0)
        self.acceleration_h = within(change / _FORESIGHT, limit)
        self.velocity_h += within(change, limit * seconds)
        self.turn_rate += within(turn_rate - self.turn_rate, tuning.angular_acceleration * seconds)

    def adjust_height(self, seconds: float, motion: Motion, *, stepping: bool) -> None:
        wanted = self._standing_height + self._tuning.rise * stepping
        self.height += within(wanted - self.height, _CLIMB * seconds)
        self.sag = within(self.sag + _SAG_GAIN * within(self.height - motion.height, 0.01) * seconds, _MAX_SAG)


def _feasible(velocity_h: complex, turn_rate: float, tuning: Tuning) -> complex:
    """Slow a command whose parts the legs can manage one by one, but not together."""
    effort = math.hypot(velocity_h.real / tuning.top_speed.real, velocity_h.imag / tuning.top_speed.imag)
    return velocity_h / max(1.0, effort, abs(velocity_h * turn_rate) / tuning.top_centripetal)


def within(value: Number, limit: float) -> Number:
    """The value, shrunk if need be to this magnitude."""
    return value if abs(value) <= limit else value * (limit / abs(value))
