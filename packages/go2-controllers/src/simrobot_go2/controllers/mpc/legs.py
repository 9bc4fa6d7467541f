"""From planned forces and footholds to joint targets. The motor drivers close the loop between the calls."""

from __future__ import annotations

import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import motors
from simrobot_go2.controllers.mpc.dynamics import Dynamics
from simrobot_go2.controllers.mpc.gait import Gait, swing_shape
from simrobot_go2.controllers.mpc.tuning import Tuning, within

Point = tuple[complex, float]
"""A place on the level, and a height."""


class Legs:
    """Standing legs press with their planned force, and swinging legs follow their path.

    Each foot's path is sampled at three times, and inverse kinematics turns those into each joint's angle, speed and
    acceleration. The middle time is when the targets will be acting, which is later than they are computed.

    Attributes:
        forces_w: The ground's planned force on each foot in N, shape (4, 3).
        footholds_w: Where the centre of each swinging foot is to land.
    """

    def __init__(self, dynamics: Dynamics, gait: Gait, tuning: Tuning) -> None:
        self._dynamics = dynamics
        self._gait = gait
        self._tuning = tuning
        self.forces_w = np.zeros((4, 3))
        self.footholds_w: dict[int, Point] = {}
        self._lifted_w: dict[int, Point] = {}
        gap = tuning.sample_gap
        self._times = (tuning.lead - gap, tuning.lead, tuning.lead + gap)
        # Central differences: from the three samples to the value, its rate and its acceleration.
        self._differences = np.array([[0, 1, 0], np.array([-1, 0, 1]) / (2 * gap), np.array([1, -2, 1]) / gap**2])

    def lift_off(self) -> None:
        """Start the swinging feet's paths where they are."""
        feet_w = self._dynamics.feet_w.tolist()
        self._lifted_w = {leg: (complex(*feet_w[leg][:2]), feet_w[leg][2]) for leg in self._gait.swinging}

    def targets(self) -> Vector:
        """For the twelve motor drivers, in rad."""
        dynamics, tuning = self._dynamics, self._tuning
        paths_w = [[foot] * 3 for foot in dynamics.feet_w.tolist()]
        for leg in self._gait.swinging:
            paths_w[leg] = self._swing(leg, complex(*paths_w[leg][0][:2]))
        angles, speeds, accelerations = self._differences @ self._joint_paths(paths_w)
        torques = dynamics.torques(tuning.inertia_share * accelerations, self.forces_w, self._gait.standing)
        torques += tuning.damping * (speeds - dynamics.qvel[6:])
        return motors.servo_targets(torques, angles, speeds)

    def _swing(self, leg: int, foot_w: complex) -> list[list[float]]:
        """Where a swinging foot should be at the three times."""
        gait, tuning = self._gait, self._tuning
        start, start_height = self._lifted_w[leg]
        end, end_height = self.footholds_w[leg]
        shapes = [swing_shape(gait.progress + time / gait.step_time, tuning) for time in self._times]
        # A foot that is blocked, or cannot keep up, must still rise and fall, so its path waits for it.
        behind = start + shapes[1][0] * (end - start) - foot_w
        waiting = within(behind, tuning.leash) - behind
        path = []
        for share, arch in shapes:
            place = start + share * (end - start) + waiting
            path.append([place.real, place.imag, start_height + share * (end_height - start_height) + arch])
        return path

    def _joint_paths(self, paths_w: list[list[list[float]]]) -> Vector:
        """The joint angles, shape (3, 12), that put the feet on their paths as the trunk carries on moving."""
        dynamics = self._dynamics
        paths_b = ((np.array(paths_w) - dynamics.qpos[:3]) @ dynamics.rotation).tolist()
        forward, left, up = (dynamics.qvel[:3] @ dynamics.rotation).tolist()
        roll, pitch, yaw = dynamics.qvel[3:6].tolist()
        # The share of the trunk's rocking that the legs do not follow is damped by the drivers.
        roll *= self._tuning.rocking_share
        pitch *= self._tuning.rocking_share
        angles: list[float] = []
        for sample, time in enumerate(self._times):
            for leg, path in zip(dynamics.legs, paths_b, strict=True):
                x, y, z = path[sample]
                # Seen from the trunk, a point p of the world moves at −(v + ω × p).
                angles += leg.angles(
                    x - time * (forward + pitch * z - yaw * y),
                    y - time * (left + yaw * x - roll * z),
                    z - time * (up + roll * y - pitch * x),
                )
        return np.array(angles).reshape(3, 12)
