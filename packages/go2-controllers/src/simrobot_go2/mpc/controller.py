"""The controller `mpc`: forces and footholds at 100 Hz, joint torques at 500 Hz."""

from __future__ import annotations

import math

import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout, plant
from simrobot_go2.mpc.gait import Gait, swing_point
from simrobot_go2.mpc.horizon import Horizon
from simrobot_go2.mpc.qp import Solver
from simrobot_go2.mpc.reference import Motion, Reference, within
from simrobot_go2.mpc.robot import Robot
from simrobot_go2.mpc.tuning import Tuning

_PLAN_EVERY = 5  # ticks
_TILTED, _LEVEL = math.radians(18), math.radians(10)
_SHOVED, _CALM = 0.35, 0.15  # m/s off the reference
_SETTLE = 0.35  # s of calm before the feet stop


class Mpc:
    """Walks at any non-zero command, trots in place on `trot`, and otherwise stands, stepping only when shoved.

    Its status `fallbacks` counts the solves that failed, after which the standing feet shared the weight evenly.
    """

    period = plant.TIMESTEP

    def __init__(self, tuning: Tuning | None = None) -> None:
        self.tuning, self.robot = tuning or Tuning(), Robot()
        self._fallbacks = 0

    @property
    def status(self) -> dict[str, float]:
        return {"fallbacks": self._fallbacks}

    def reset(self, observation: Vector) -> None:
        robot = self.robot
        self.solver = Solver(robot.mass, robot.inertia, self.tuning)
        self._fallbacks = 0
        self._anchor(observation)

    def take_over(self, observation: Vector, swinging_pair: int) -> None:
        """Carry on from another controller's motion, starting with a step of this pair in `gait.PAIRS`."""
        self._anchor(observation)
        self.reference.velocity_h, self.reference.turn_rate = self.motion.velocity_h, self.motion.spin_h[2]
        self.reference.height = self.motion.height
        self._calm_for = 0.0
        self.gait.start(swinging_pair)
        self._lift_off()

    def _anchor(self, observation: Vector) -> None:
        """Take the robot as it is now, with no remembered drift."""
        self.robot.measure(observation)
        self.motion = Motion.of(self.robot, observation)
        self.reference = Reference(self.motion, self.tuning, self.robot.height)
        self.gait = Gait(self.tuning.step_time)
        self.forces_w = np.zeros((4, 3))
        self._ticks, self._calm_for, self._recovering = _PLAN_EVERY, math.inf, False
        self._lifted_w: dict[int, tuple[complex, float]] = {}
        self._footholds_w: dict[int, tuple[complex, float]] = {}

    def act(self, observation: Vector, command: Vector) -> Vector:
        self.robot.measure(observation)
        changed = self.gait.advance(
            self.period, observation[layout.FOOT_FORCES].tolist(), stepping=self._calm_for < _SETTLE
        )
        if changed and self.gait.progress == 0:
            self._lift_off()
        if changed or self._ticks >= _PLAN_EVERY:
            self._plan(observation, command)
            self._ticks = 0
        self._ticks += 1
        return self._servo_targets(observation)

    def _lift_off(self) -> None:
        feet = self.robot.feet_w.tolist()
        self._lifted_w = {leg: (complex(*feet[leg][:2]), feet[leg][2]) for leg in self.gait.swinging}

    def _plan(self, observation: Vector, command: Vector) -> None:
        forward, left, turn_rate, trot = command.tolist()
        self.motion = motion = Motion.of(self.robot, observation)
        self.reference.advance(self._ticks * self.period, motion, complex(forward, left), turn_rate)
        self.reference.adjust_height(self._ticks * self.period, motion, stepping=self.gait.pair is not None)
        self._time_steps(trot > 0.5)

        horizon = Horizon(self.robot, motion, self.reference, self.gait, self.tuning)
        landing = self.robot.foot_radius - self.tuning.press
        points = horizon.footholds(self.gait.swinging, self.gait.remaining)
        self._footholds_w = {
            leg: (motion.centre_w + motion.heading * point, landing)
            for leg, point in zip(self.gait.swinging, points, strict=True)
        }
        problem, self._standing = horizon.problem()
        plan = self.solver.solve(problem)
        self._fallbacks += not plan.solved
        c, s = motion.heading.real, motion.heading.imag
        self.forces_w = np.zeros((4, 3))
        self.forces_w[self._standing] = plan.forces[: len(self._standing)] @ np.array(
            [[c, s, 0], [-s, c, 0], [0, 0, 1]]
        )

    def _time_steps(self, trot: bool) -> None:
        """Decide whether to step, and how fast."""
        motion, reference, tuning = self.motion, self.reference, self.tuning
        in_place = not (reference.velocity_h or reference.turn_rate)
        self._recovering = in_place and motion.tilt > (_LEVEL if self._recovering else _TILTED)
        error = abs(motion.velocity_h - reference.velocity_h)
        disturbed = self._recovering or error > (_SHOVED if self.gait.pair is None else _CALM)
        self._calm_for = 0.0 if trot or disturbed or not in_place else self._calm_for + self._ticks * self.period

        rate = max(1 / tuning.step_time, abs(motion.velocity_h) / tuning.longest_step)
        self.gait.step_time = tuning.recovery_step if self._recovering else max(1 / rate, tuning.shortest_step)

    def _servo_targets(self, observation: Vector) -> Vector:
        robot, gait, tuning = self.robot, self.gait, self.tuning
        ahead = tuning.lookahead
        # Where each foot should be now, and a moment later.
        targets_w = np.array([robot.feet_w, robot.feet_w])
        stiffness = np.zeros(12)
        for leg in gait.swinging:
            (now, now_z), (later, later_z) = (
                swing_point(self._lifted_w[leg], self._footholds_w[leg], progress, tuning)
                for progress in (gait.progress, gait.progress + ahead / gait.step_time)
            )
            # A leg that cannot keep up must still keep its height, so its target waits for it.
            foot = complex(*robot.feet_w[leg, :2].tolist())
            waiting = foot + within(now - foot, tuning.leash)
            later = waiting + within(later - now, tuning.swing_speed * ahead)
            targets_w[:, leg] = (waiting.real, waiting.imag, now_z), (later.real, later.imag, later_z)
            stiffness[3 * leg : 3 * leg + 3] = plant.KP + tuning.swing_stiffness
        targets_w -= observation[layout.POSITION]
        targets_w[1] -= ahead * observation[layout.VELOCITY]
        now_b, later_b = (targets_w @ robot.rotation).tolist()
        wx, wy, wz = (ahead * observation[layout.SPIN]).tolist()
        wx, wy = wx * tuning.spin_feedforward, wy * tuning.spin_feedforward
        poses: list[float] = []
        for leg_model, here, (x, y, z) in zip(robot.legs, now_b, later_b, strict=True):
            poses += leg_model.angles(*here)
            poses += leg_model.angles(x - wy * z + wz * y, y - wz * x + wx * z, z - wx * y + wy * x)
        both = np.array(poses).reshape(4, 2, 3)
        wanted = both[:, 0].ravel()
        speeds = (both[:, 1].ravel() - wanted) / ahead

        angles = observation[layout.ANGLES]
        torque = robot.torques(self.forces_w, self._standing) + robot.joint_damping * speeds
        return plant.servo_targets(torque + stiffness * (wanted - angles), angles, speeds)
