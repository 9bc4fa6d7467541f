"""How the robot moves, from what a real Go2 senses. Its true position and velocity are never read."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout
from simrobot_go2.controllers.mpc.dynamics import Dynamics
from simrobot_go2.controllers.mpc.ground import Ground, dot
from simrobot_go2.controllers.mpc.tuning import Tuning
from simrobot_go2.plant import FOOT_RADIUS

_LONGEST_FLIGHT = 0.7  # s with no foot down. After that it is lying, and the accelerometer alone would drift away.


@dataclass(slots=True)
class Motion:
    """The robot as one rigid body, on the ground that its feet have found.

    Attributes:
        roll: In rad, from that of a body which lies parallel to the ground. So is `pitch`.
        heading: The yaw, as a unit complex number.
        centre_w: The centre of mass on the level, in m.
        height: Of the centre of mass above the ground, in m.
        spin_h: About the three axes, in rad/s.
        velocity_h: Of the centre of mass on the level, in m/s.
        climb: The rate of `height`, in m/s.
        slope_h: The ground's rise for each metre forward, and to the left.
        soles_h: From the centre of mass to the lowest point of each foot: on the level, and upward.
    """

    roll: float
    pitch: float
    heading: complex
    centre_w: complex
    height: float
    spin_h: tuple[float, float, float]
    velocity_h: complex
    climb: float
    slope_h: complex
    soles_h: list[tuple[complex, float]]

    @property
    def tilt(self) -> float:
        return max(abs(self.roll), abs(self.pitch))


class Estimator:
    """Two complementary filters, whose state is the `qpos` and `qvel` of `dynamics`.

    The gyro carries the attitude forward, and the IMU's own attitude corrects it. The accelerometer carries the
    velocity forward, and the feet correct it: a foot that bears weight does not move, so whatever speed the estimate
    gives it is the estimate's error. The position is the sum of the velocity.
    """

    def __init__(self, dynamics: Dynamics, tuning: Tuning, observation: Vector) -> None:
        self._dynamics = dynamics
        self._tuning = tuning
        self._take_views()
        self._attitude_error = np.empty(3)
        self._gravity_w = np.array([0, 0, -dynamics.gravity])
        self._bias_b = np.zeros(3)  # of the accelerometer, which samples a force that ripples with each period
        self._loaded = [True] * 4
        self._flying_for = 0.0

        self._position_w[:] = 0
        self._velocity_w[:] = 0
        self._attitude[:] = observation[layout.QUATERNION]
        self._read_joints(observation)
        self.ground = Ground(dynamics.feet_w.tolist(), tuning)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._take_views()  # Copying has made them arrays of their own.

    def _take_views(self) -> None:
        qpos, qvel = self._dynamics.qpos, self._dynamics.qvel
        self._position_w = qpos[:3]
        self._attitude = qpos[3:7]
        self._angles = qpos[7:]
        self._velocity_w = qvel[:3]
        self._spin_b = qvel[3:6]
        self._speeds = qvel[6:]

    def update(self, seconds: float, observation: Vector) -> None:
        """Take in the observation that comes this long after the last."""
        mujoco.mju_quatIntegrate(self._attitude, self._spin_b + observation[layout.SPIN], seconds / 2)
        mujoco.mju_subQuat(self._attitude_error, observation[layout.QUATERNION], self._attitude)
        mujoco.mju_quatIntegrate(self._attitude, self._attitude_error, seconds * self._tuning.attitude_rate)

        felt_b = observation[layout.ACCELERATION] - self._bias_b
        acceleration_w = self._dynamics.rotation @ felt_b + self._gravity_w
        self._velocity_w += seconds * acceleration_w
        self._position_w += seconds * self._velocity_w
        self._read_joints(observation)

        # A foot that has only just landed is still being stopped.
        was_loaded = self._loaded
        self._loaded = [force > self._tuning.loaded for force in observation[layout.FOOT_FORCES].tolist()]
        planted = [leg for leg in range(4) if self._loaded[leg] and was_loaded[leg]]
        self._flying_for = 0.0 if planted else self._flying_for + seconds
        if planted:
            self._correct_velocity(seconds, planted)
        elif self._flying_for > _LONGEST_FLIGHT:
            self._velocity_w[:] = 0
        self.ground.update(seconds, self._dynamics.feet_w.tolist(), planted)

    def motion(self) -> Motion:
        """The estimate, as the planner wants it."""
        dynamics = self._dynamics
        roll, pitch, yaw = dynamics.attitude()
        heading = cmath.rect(1, yaw)
        x, y, z = dynamics.centre_w.tolist()
        velocity_x, velocity_y, velocity_z = dynamics.centre_velocity_w().tolist()
        spin_x, spin_y, spin_z = (dynamics.rotation @ self._spin_b).tolist()
        centre_w = complex(x, y)
        velocity_w = complex(velocity_x, velocity_y)
        spin_h = complex(spin_x, spin_y) / heading
        slope_h = self.ground.slope_w / heading
        return Motion(
            roll=roll - math.atan(slope_h.imag),
            pitch=pitch + math.atan(slope_h.real),
            heading=heading,
            centre_w=centre_w,
            height=z - self.ground.height_at(centre_w),
            spin_h=(spin_h.real, spin_h.imag, spin_z),
            velocity_h=velocity_w / heading,
            climb=velocity_z - dot(self.ground.slope_w, velocity_w),
            slope_h=slope_h,
            soles_h=[
                ((complex(foot_x, foot_y) - centre_w) / heading, foot_z - FOOT_RADIUS - z)
                for foot_x, foot_y, foot_z in dynamics.feet_w.tolist()
            ],
        )

    def _read_joints(self, observation: Vector) -> None:
        self._angles[:] = observation[layout.ANGLES]
        self._spin_b[:] = observation[layout.SPIN]
        self._speeds[:] = observation[layout.SPEEDS]
        self._dynamics.update()

    def _correct_velocity(self, seconds: float, planted: list[int]) -> None:
        tuning = self._tuning
        errors = [self._dynamics.sole_velocity_w(leg) for leg in planted]
        # A foot that disagrees by much is more likely slipping than right.
        trust = [1 / (1 + (math.hypot(*error) / tuning.slipping) ** 2) / len(planted) for error in errors]
        error_w = np.dot(trust, errors)
        self._velocity_w -= seconds * tuning.velocity_rate * error_w
        self._bias_b += seconds * tuning.bias_rate * error_w @ self._dynamics.rotation
