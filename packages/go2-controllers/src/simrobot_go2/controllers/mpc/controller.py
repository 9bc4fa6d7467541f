"""The controller `mpc`: forces and footholds at 100 Hz, joint torques at 500 Hz."""

from __future__ import annotations

import math

import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout, plant
from simrobot_go2.controllers.mpc.gait import Gait
from simrobot_go2.controllers.mpc.horizon import Horizon
from simrobot_go2.controllers.mpc.legs import Legs
from simrobot_go2.controllers.mpc.qp import Solver
from simrobot_go2.controllers.mpc.reference import Motion, Reference
from simrobot_go2.controllers.mpc.robot import Robot
from simrobot_go2.controllers.mpc.tuning import Tuning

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
        self.legs.lift_off()

    def _anchor(self, observation: Vector) -> None:
        """Take the robot as it is now, with no remembered drift."""
        self.robot.measure(observation)
        self.motion = Motion.of(self.robot, observation)
        self.reference = Reference(self.motion, self.tuning, self.robot.height)
        self.gait = Gait(self.tuning.step_time)
        self.legs = Legs(self.robot, self.gait, self.tuning)
        self._ticks, self._calm_for, self._recovering = _PLAN_EVERY, math.inf, False

    def act(self, observation: Vector, command: Vector) -> Vector:
        self.robot.measure(observation)
        changed = self.gait.advance(
            self.period, observation[layout.FOOT_FORCES].tolist(), stepping=self._calm_for < _SETTLE
        )
        if changed and self.gait.progress == 0:
            self.legs.lift_off()
        if changed or self._ticks >= _PLAN_EVERY:
            self._plan(observation, command)
            self._ticks = 0
        self._ticks += 1
        return self.legs.servo_targets(observation)

    def _plan(self, observation: Vector, command: Vector) -> None:
        forward, left, turn_rate, trot = command.tolist()
        self.motion = motion = Motion.of(self.robot, observation)
        gait, seconds = self.gait, self._ticks * self.period
        self.reference.advance(seconds, motion, complex(forward, left), turn_rate)
        self.reference.adjust_height(seconds, motion, stepping=gait.pair is not None)
        self._time_steps(seconds, trot=trot > 0.5)

        horizon = Horizon(self.robot, motion, self.reference, gait, self.tuning)
        points_w = [motion.centre_w + motion.heading * p for p in horizon.footholds(gait.swinging, gait.remaining)]
        self.legs.footholds_w = dict(zip(gait.swinging, points_w, strict=True))
        plan = self.solver.solve(horizon.problem())
        self._fallbacks += not plan.solved
        c, s, standing = motion.heading.real, motion.heading.imag, gait.standing
        self.legs.forces_w[:] = 0
        self.legs.forces_w[standing] = plan.forces[: len(standing)] @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]])

    def _time_steps(self, seconds: float, *, trot: bool) -> None:
        """Decide whether to step, and how fast."""
        motion, reference, tuning = self.motion, self.reference, self.tuning
        in_place = not (reference.velocity_h or reference.turn_rate)
        self._recovering = in_place and motion.tilt > (_LEVEL if self._recovering else _TILTED)
        error = abs(motion.velocity_h - reference.velocity_h)
        disturbed = self._recovering or error > (_SHOVED if self.gait.pair is None else _CALM)
        self._calm_for = 0.0 if trot or disturbed or not in_place else self._calm_for + seconds

        rate = max(1 / tuning.step_time, abs(motion.velocity_h) / tuning.longest_step)
        self.gait.step_time = tuning.recovery_step if self._recovering else max(1 / rate, tuning.shortest_step)
