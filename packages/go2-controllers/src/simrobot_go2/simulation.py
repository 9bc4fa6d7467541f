"""The plant with a controller in its loop and no network: what the benchmarks and the video run."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.controller import Controller, make_controller
from simrobot.errors import SimRobotError
from simrobot_go2 import plant
from simrobot_go2.conditions import Conditions, with_noise

T = TypeVar("T")

FALLEN = 0.16  # m: the height of the whole robot's centre of mass
PULSE = 0.1  # s: how long a push lasts
_CALLBACKS = [
    (getattr(mujoco, f"get_mjcb_{name}"), getattr(mujoco, f"set_mjcb_{name}"))
    for name in ("act_bias", "act_dyn", "act_gain", "contactfilter", "control", "passive", "sensor")
]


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


def _guarded(call: Callable[[], T]) -> T:
    """Run a controller's code. MuJoCo's callbacks are process-wide, so one left set would be handed the plant."""
    try:
        result = call()
    except (Exception, SystemExit) as error:
        raise ControllerError(f"the controller raised {error!r}") from error
    finally:
        left_set = [clear(None) for get, clear in _CALLBACKS if get()]
    if left_set:
        raise ControllerError("the controller left a MuJoCo callback set, which would act on the plant")
    return result


class Simulation:
    """Starts in the home pose. The controller gets copies of the observation and the command, and nothing else.

    Between steps `data` has its positions and velocities computed, and `status` is the controller's after its last
    call. `seed` is for the sensor noise.
    """

    def __init__(
        self, controller: Controller, conditions: Conditions, seed: int = 0, model: mujoco.MjModel | None = None
    ) -> None:
        self.controller, self.steps = controller, 0
        period = _guarded(lambda: float(controller.period))
        self._period = to_steps(period) if math.isfinite(period) else 0
        if self._period < 1 or not math.isclose(self._period * plant.TIMESTEP, period):
            raise ControllerError(f"its period, {period} s, is not a multiple of {plant.TIMESTEP} s")
        self.model = model or conditions.build().compile()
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
        _guarded(lambda: controller.reset(self._observe()))
        self._read_status()

    @property
    def time(self) -> float:
        return self.steps * plant.TIMESTEP

    @property
    def fallen(self) -> bool:
        return not self.centre_of_mass[2] >= FALLEN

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

    def _read_status(self) -> None:
        self.status = _guarded(lambda: {k: float(v) for k, v in getattr(self.controller, "status", {}).items()})

    def _act(self, command: Vector) -> Vector:
        action = _guarded(lambda: np.asarray(self.controller.act(self._observe(), command.copy()), np.float64))
        self._read_status()
        if action.shape != self._ctrl.shape:
            raise ControllerError(f"the controller returned the shape {action.shape}, not {self._ctrl.shape}")
        if not all(map(math.isfinite, action.tolist())):
            raise ControllerError("the controller returned NaN or infinity")
        # MuJoCo would clamp too, but takes a huge value for a fault and zeroes every target.
        return np.asarray(np.minimum(np.maximum(action, self._low), self._high))
