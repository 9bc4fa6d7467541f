"""How the robot moves, and how it ought to."""

from __future__ import annotations

import cmath
from dataclasses import dataclass

from simrobot.adapter import Vector
from simrobot_go2 import layout
from simrobot_go2.mpc.robot import Robot
from simrobot_go2.mpc.tuning import Tuning

_SAG_GAIN, _MAX_SAG = 150.0, 4.0  # 1/s³ and m/s²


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
        self._tuning, self._last, self._height = tuning, motion, height
        self.velocity_h, self.turn_rate = 0j, 0.0
        self.drift_h, self.yaw_drift, self.sag = 0j, 0.0, 0.0

    def advance(self, seconds: float, motion: Motion, velocity_h: complex, turn_rate: float) -> None:
        tuning, turned = self._tuning, motion.heading / self._last.heading
        moved = (motion.centre_w - self._last.centre_w) / motion.heading
        self.drift_h = _within(self.drift_h / turned + moved - self.velocity_h * seconds, tuning.max_drift)
        self.yaw_drift = _within(
            self.yaw_drift + cmath.phase(turned) - self.turn_rate * seconds, tuning.max_yaw_drift
        ).real
        low = _within(self._height - motion.height, 0.01).real
        self.sag = _within(self.sag + _SAG_GAIN * low * seconds, _MAX_SAG).real
        self.velocity_h += _within(velocity_h - self.velocity_h, tuning.acceleration * seconds)
        self.turn_rate += _within(turn_rate - self.turn_rate, tuning.angular_acceleration * seconds).real
        self._last = motion


def _within(value: complex, limit: float) -> complex:
    return value if abs(value) <= limit else value * (limit / abs(value))
