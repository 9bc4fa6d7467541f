"""The plant with a controller in its loop and no network: what the benchmarks and the video run."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.controller import Controller, make_controller
from simrobot.errors import SimRobotError
from simrobot_go2 import plant
from simrobot_go2.conditions import Conditions, with_noise

FALLEN = 0.16  # m: the height of the whole robot's centre of mass
PULSE = 0.1  # s: how long a push lasts


class ControllerError(SimRobotError):
    """The controller raised, or gave something that is not an action."""


@dataclass(frozen=True)
class Setup:
    """Which controller runs, by its name in the `simrobot_controllers` hook, and under which conditions."""

    controller: str
    policy: Path | None = None
    conditions: Conditions = Conditions()  # noqa: RUF009  (frozen)

    def make_controller(self) -> Controller:
        try:
            return make_controller("go2", self.controller, **({"policy": self.policy} if self.policy else {}))
        except SimRobotError:
            raise
        except (Exception, SystemExit) as error:
            raise ControllerError(f"the controller raised {error!r}") from error


def to_steps(seconds: float) -> int:
    return round(seconds / plant.TIMESTEP)


@lru_cache(maxsize=8)
def _compile(conditions: Conditions) -> mujoco.MjModel:
    return conditions.build().compile()


class Simulation:
    """Starts in the home pose. The controller gets copies of the observation and the command, and nothing else.

    Between steps `data` has its positions and velocities computed. `seed` is for the sensor noise.
    """

    def __init__(
        self, controller: Controller, conditions: Conditions, seed: int = 0, model: mujoco.MjModel | None = None
    ) -> None:
        self.controller, self.steps = controller, 0
        self.model = model or _compile(conditions)
        self.data = mujoco.MjData(self.model)
        mujoco.mj_resetDataKeyframe(self.model, self.data, self.model.key("home").id)
        mujoco.mj_forward(self.model, self.data)
        base = self.model.body("base").id
        self.centre_of_mass: Vector = self.data.subtree_com[base]
        self._force, self._ctrl, self._sensors = self.data.xfrc_applied[base, :2], self.data.ctrl, self.data.sensordata
        self._low, self._high = self.model.actuator_ctrlrange.T.copy()
        self._push_ends = 0
        self._rng = np.random.default_rng(seed) if conditions.noise else None
        self._seen = deque([self._sensors.copy()], maxlen=to_steps(conditions.delay) + 1)
        try:
            self._period = to_steps(controller.period)
            controller.reset(self._observe())
        except (Exception, SystemExit) as error:
            raise ControllerError(f"the controller raised {error!r}") from error
        if self._period < 1 or not math.isclose(self._period * plant.TIMESTEP, controller.period):
            raise ControllerError(f"its period, {controller.period} s, is not a multiple of {plant.TIMESTEP} s")

    @property
    def time(self) -> float:
        return self.steps * plant.TIMESTEP

    @property
    def fallen(self) -> bool:
        return not self.centre_of_mass[2] >= FALLEN

    @property
    def status(self) -> Mapping[str, float]:
        return getattr(self.controller, "status", {})

    def push(self, impulse: float, angle: float) -> None:
        """Start a level pulse on the base: `impulse` in N·s, towards `angle` in degrees from world X."""
        self._force[:] = impulse / PULSE * np.array([math.cos(math.radians(angle)), math.sin(math.radians(angle))])
        self._push_ends = self.steps + to_steps(PULSE)

    def step(self, command: Vector) -> None:
        """Advance by one time step of the physics, calling the controller if it is due."""
        if self.steps % self._period == 0:
            self._ctrl[:] = self._act(command)
        # The halves of mj_step in this order leave the sensors up to date.
        mujoco.mj_step2(self.model, self.data)
        mujoco.mj_step1(self.model, self.data)
        self._seen.append(self._sensors.copy())
        self.steps += 1
        if self.steps == self._push_ends:
            self._force[:] = 0

    def force_residual(self) -> float:
        """How far the constraint solver is from the equations of motion here: the largest error in N or N·m."""
        mujoco.mj_forward(self.model, self.data)
        inertial = np.empty(self.model.nv)
        mujoco.mj_mulM(self.model, self.data, inertial, self.data.qacc)
        return float(np.abs(inertial - self.data.qfrc_smooth - self.data.qfrc_constraint).max())

    def _observe(self) -> Vector:
        return with_noise(self._seen[0], self._rng) if self._rng else self._seen[0].copy()

    def _act(self, command: Vector) -> Vector:
        try:
            action = np.asarray(self.controller.act(self._observe(), command.copy()), np.float64)
        except (Exception, SystemExit) as error:
            raise ControllerError(f"the controller raised {error!r}") from error
        if action.shape != self._ctrl.shape:
            raise ControllerError(f"the controller returned the shape {action.shape}, not {self._ctrl.shape}")
        if not all(map(math.isfinite, action.tolist())):
            raise ControllerError("the controller returned NaN or infinity")
        # MuJoCo would clamp too, but takes a huge value for a fault and zeroes every target.
        return np.asarray(np.minimum(np.maximum(action, self._low), self._high))
