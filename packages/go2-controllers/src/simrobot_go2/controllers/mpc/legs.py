"""The 500 Hz loop: from planned forces and footholds to servo targets."""

from __future__ import annotations

import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout, motors
from simrobot_go2.controllers.mpc.gait import Gait, swing_point
from simrobot_go2.controllers.mpc.reference import within
from simrobot_go2.controllers.mpc.robot import Robot
from simrobot_go2.controllers.mpc.tuning import Tuning


class Legs:
    """Standing legs press with their planned force, and swinging legs follow their path.

    Every leg is also given the torque that its joints' damping takes at the speed it ought to move.

    Attributes:
        forces_w: The ground's planned force on each foot in N, shape (4, 3).
        footholds_w: Where each swinging leg is to land.
    """

    def __init__(self, robot: Robot, gait: Gait, tuning: Tuning) -> None:
        self._robot, self._gait, self._tuning = robot, gait, tuning
        self.forces_w = np.zeros((4, 3))
        self.footholds_w: dict[int, complex] = {}
        self._lifted_w: dict[int, tuple[complex, float]] = {}

    def lift_off(self) -> None:
        """Start the swinging feet's paths where they are."""
        feet = self._robot.feet_w.tolist()
        self._lifted_w = {leg: (complex(*feet[leg][:2]), feet[leg][2]) for leg in self._gait.swinging}

    def servo_targets(self, observation: Vector) -> Vector:
        robot, gait, angles = self._robot, self._gait, observation[layout.ANGLES]
        targets_w, stiffness = np.array([robot.feet_w, robot.feet_w]), np.zeros(12)
        for leg in gait.swinging:
            targets_w[:, leg] = self._swing(leg)
            stiffness[3 * leg : 3 * leg + 3] = motors.KP + self._tuning.swing_stiffness
        wanted, speeds = self._joint_motion(targets_w, observation)
        torque = robot.torques(self.forces_w, gait.standing) + robot.joint_damping * speeds
        return motors.servo_targets(torque + stiffness * (wanted - angles), angles, speeds)

    def _swing(self, leg: int) -> list[tuple[float, float, float]]:
        """Where the foot should be now, and one lookahead later."""
        gait, tuning = self._gait, self._tuning
        landing = self.footholds_w[leg], self._robot.foot_radius - tuning.press
        (now, now_z), (later, later_z) = (
            swing_point(self._lifted_w[leg], landing, progress, tuning)
            for progress in (gait.progress, gait.progress + tuning.lookahead / gait.step_time)
        )
        # A leg that cannot keep up must still keep its height, so its target waits for it.
        foot = complex(*self._robot.feet_w[leg, :2].tolist())
        waiting = foot + within(now - foot, tuning.leash)
        later = waiting + within(later - now, tuning.swing_speed * tuning.lookahead)
        return [(waiting.real, waiting.imag, now_z), (later.real, later.imag, later_z)]

    def _joint_motion(self, targets_w: Vector, observation: Vector) -> tuple[Vector, Vector]:
        """Joint angles and speeds that meet the feet's targets, shape (2, 4, 3), as the trunk carries on moving."""
        ahead, share = self._tuning.lookahead, self._tuning.spin_feedforward
        offsets_w = targets_w - observation[layout.POSITION]
        offsets_w[1] -= ahead * observation[layout.VELOCITY]
        now_b, later_b = (offsets_w @ self._robot.rotation).tolist()
        roll, pitch, yaw = (ahead * observation[layout.SPIN]).tolist()
        roll, pitch = roll * share, pitch * share
        poses: list[float] = []
        for leg, here, (x, y, z) in zip(self._robot.legs, now_b, later_b, strict=True):
            poses += leg.angles(*here)
            poses += leg.angles(x - pitch * z + yaw * y, y - yaw * x + roll * z, z - roll * y + pitch * x)
        both = np.array(poses).reshape(4, 2, 3)
        wanted = both[:, 0].ravel()
        return wanted, (both[:, 1].ravel() - wanted) / ahead
