"""The controller `mpc`: joint targets at 100 Hz, from forces and footholds that are planned at 50 Hz."""

from __future__ import annotations

import math

from simrobot.adapter import Vector
from simrobot_go2 import layout
from simrobot_go2.controllers.mpc.dynamics import Dynamics
from simrobot_go2.controllers.mpc.estimator import Estimator, Motion
from simrobot_go2.controllers.mpc.gait import Gait
from simrobot_go2.controllers.mpc.ground import Ground
from simrobot_go2.controllers.mpc.horizon import Horizon
from simrobot_go2.controllers.mpc.legs import Legs
from simrobot_go2.controllers.mpc.qp import Solver
from simrobot_go2.controllers.mpc.reference import Reference
from simrobot_go2.controllers.mpc.tuning import Tuning
from simrobot_go2.plant import FOOT_RADIUS

_PLAN_EVERY = 2  # periods, and whenever a foot lifts or lands
_TILTED = math.radians(18)  # above this it steps to recover,
_LEVEL = math.radians(10)  # until it is below this
_TIPPED_OVER = math.cos(math.radians(75))  # the upward part of its up axis, below which stepping is only thrashing
_SHOVED = 0.35  # m/s off the reference at which it starts to step,
_CALM = 0.15  # and at which it may stop
_SETTLE = 0.35  # s of calm before the feet stop


class Mpc:
    """Walks at any non-zero command, trots in place on `trot`, and otherwise stands, stepping only when shoved.

    It keeps the motor drivers' default gains. Its status `fallbacks` counts the solves that failed, after which the
    standing feet shared the weight evenly.
    """

    period = 0.01

    def __init__(self, tuning: Tuning | None = None) -> None:
        self.tuning = tuning or Tuning()
        self.dynamics = Dynamics()
        self.solver = Solver(self.dynamics.mass, self.dynamics.inertia, self.tuning)
        self._fallbacks = 0
        self._since_plan = 0  # periods

    @property
    def status(self) -> dict[str, float]:
        return {"fallbacks": self._fallbacks}

    @property
    def motion(self) -> Motion:
        """The estimate after the last observation."""
        return self._estimator.motion()

    @property
    def ground(self) -> Ground:
        return self._estimator.ground

    def reset(self, observation: Vector) -> None:
        self._fallbacks = 0
        self._estimator = Estimator(self.dynamics, self.tuning, observation)
        self._start()

    def observe(self, observation: Vector) -> None:
        """Call this in place of `act`, once a period, while another controller drives. It keeps the estimate."""
        self._estimator.update(self.period, observation)

    def take_over(self, swinging_pair: int) -> None:
        """Carry on from the motion that was observed, starting with a step of this pair in `gait.PAIRS`."""
        self._start()
        motion = self.motion
        self.reference.velocity_h = motion.velocity_h
        self.reference.turn_rate = motion.spin_h[2]
        self._calm_for = 0.0
        self.gait.start(swinging_pair)
        self.legs.lift_off()

    def act(self, observation: Vector, command: Vector) -> Vector:
        self.observe(observation)
        if self.dynamics.rotation[2, 2] < _TIPPED_OVER:
            self._start()
            return layout.HOME.copy()
        foot_forces = observation[layout.FOOT_FORCES].tolist()
        feet_changed = self.gait.advance(self.period, foot_forces, stepping=self._calm_for < _SETTLE)
        if feet_changed and self.gait.progress == 0:
            self.legs.lift_off()
        self._since_plan += 1
        if feet_changed or self._since_plan >= _PLAN_EVERY:
            self._plan(self._since_plan * self.period, command)
            self._since_plan = 0
        return self.legs.targets()

    def _start(self) -> None:
        """Take the robot as it is now, with no remembered drift."""
        self.reference = Reference(self.motion, self.tuning, self.dynamics.height)
        self.gait = Gait(self.tuning)
        self.legs = Legs(self.dynamics, self.gait, self.tuning)
        self._since_plan = _PLAN_EVERY - 1
        self._calm_for = math.inf
        self._recovering = False

    def _plan(self, seconds: float, command: Vector) -> None:
        forward, left, turn_rate, trot = command.tolist()
        motion, gait = self.motion, self.gait
        self.reference.advance(seconds, motion, complex(forward, left), turn_rate)
        if gait.pair is None:
            self.reference.centre_over_feet(motion)
        self.reference.adjust_height(seconds, motion, stepping=gait.pair is not None)
        self._time_steps(seconds, motion, trot=trot > 0.5)

        horizon = Horizon(self.dynamics, motion, self.reference, gait, self.tuning)
        for leg, place_h in zip(gait.swinging, horizon.footholds(gait.swinging, gait.remaining), strict=True):
            place_w = motion.centre_w + motion.heading * place_h
            self.legs.footholds_w[leg] = place_w, self.ground.height_at(place_w) + FOOT_RADIUS - self.tuning.press

        plan = self.solver.solve(horizon.problem())
        self._fallbacks += not plan.solved
        self.legs.forces_w[:] = 0
        for leg, (x, y, up) in zip(gait.standing, plan.forces.tolist(), strict=False):
            level_w = complex(x, y) * motion.heading
            self.legs.forces_w[leg] = level_w.real, level_w.imag, up

    def _time_steps(self, seconds: float, motion: Motion, *, trot: bool) -> None:
        """Decide whether to step, and how fast."""
        reference, tuning = self.reference, self.tuning
        in_place = not (reference.velocity_h or reference.turn_rate)
        self._recovering = in_place and motion.tilt > (_LEVEL if self._recovering else _TILTED)
        speed_error = abs(motion.velocity_h - reference.velocity_h)
        disturbed = self._recovering or speed_error > (_SHOVED if self.gait.pair is None else _CALM)
        self._calm_for = 0.0 if trot or disturbed or not in_place else self._calm_for + seconds

        rate = max(1 / tuning.step_time, abs(motion.velocity_h) / tuning.longest_step)
        self.gait.step_time = tuning.recovery_step if self._recovering else max(1 / rate, tuning.shortest_step)
