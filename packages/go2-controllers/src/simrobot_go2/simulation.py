"""A benchmark's run: the world that `simrobot.robots.compose` makes, with pushes and a guard round the controller."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, TypeVar

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.controller import Controller, make_controller
from simrobot.errors import SimRobotError, describe_error
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.servos import fill_delays
from simrobot.plugins import registry
from simrobot.profile import Profile
from simrobot.robots import Names, compose
from simrobot.scene import Scene
from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions

T = TypeVar("T")

FALLEN = 0.16  # m: the height of the whole robot's centre of mass above the ground
PULSE = 0.1  # s: how long a push lasts
_GROUND_STEP = 0.02  # m that the robot may move before the ground is looked up again
_CALLBACKS = [
    (getattr(mujoco, f"get_mjcb_{name}"), getattr(mujoco, f"set_mjcb_{name}"))
    for name in ("act_bias", "act_dyn", "act_gain", "contactfilter", "control", "passive", "sensor")
]


class ControllerError(SimRobotError):
    """The controller raised, gave something that is not an action, or made the physics diverge."""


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
            raise ControllerError(f"the controller raised {describe_error(error)}") from error


def to_steps(seconds: float) -> int:
    return round(seconds / plant.TIMESTEP)


class Simulation:
    """One run of a controller, which gets copies of the observation and the command, and nothing else.

    Between steps, `data` has its positions and velocities computed.

    Args:
        controller: It is reset here.
        conditions: The plant, and what makes the run harder.
        seed: For the sensor noise.
        scene: Left out, it is the level floor.
        start: The robot's `qpos` to start from, at rest, shape (19,). Left out, it stands in the home pose.
        spec: `conditions.build()` with changes of your own, such as markers for a video. Left out, the model
            has nothing to draw.

    Raises:
        ControllerError: Here, and from `step`.
    """

    def __init__(
        self,
        controller: Controller,
        conditions: Conditions,
        seed: int = 0,
        *,
        scene: Scene | None = None,
        start: Vector | None = None,
        spec: mujoco.MjSpec | None = None,
    ) -> None:
        self.controller = controller
        self.steps = 0
        self._guard = _Guard(controller)

        def wrap(physics: MujocoAdapter) -> Any:
            self.physics = physics
            if start is not None:
                _place(physics, start)
            return conditions.wrap(physics, self._guard.period, seed)

        if spec is None:
            spec = conditions.build()
            spec.compiler.discardvisual = True  # Each step would place the shapes that only pictures need.
        scene = scene or registry().scene("floor").make()
        names = Names(controller=type(controller).__name__)
        world = compose(_profile(), spec, scene=scene, controller=self._guard, wrap=wrap, names=names)
        self._loop = world.adapter
        self.model = self.physics.model
        self.data = self.physics.data

        base = self.model.body("base").id
        self.centre_of_mass: Vector = self.data.subtree_com[base]
        self._force = self.data.xfrc_applied[base, :2]
        self._push_steps = 0  # that are left
        self._ground_at = (math.inf, math.inf)
        self._ground_z = 0.0

    @property
    def time(self) -> float:
        return self.steps * plant.TIMESTEP

    @property
    def status(self) -> dict[str, float]:
        """The controller's, after its last call."""
        return self._guard.status

    @property
    def height(self) -> float:
        """Of the centre of mass in m, above the mean of the ground under the four hips. Infinite over a void."""
        x, y, z = self.centre_of_mass.tolist()
        if not math.dist((x, y), self._ground_at) < _GROUND_STEP:
            under_hips = [self._ground.height(*self.data.body(f"{leg}_thigh").xpos[:2]) for leg in layout.LEGS]
            solid = [height for height in under_hips if height is not None]
            self._ground_at = (x, y)
            self._ground_z = sum(solid) / len(solid) if solid else -math.inf
        return float(z - self._ground_z)

    @property
    def fallen(self) -> bool:
        """Whether the body is down on the ground, or has left the scene."""
        return not FALLEN <= self.height < math.inf

    def push(self, impulse: float, angle: float) -> None:
        """Start a level pulse on the base: `impulse` in N·s, towards `angle` in degrees from world X."""
        direction = np.array([math.cos(math.radians(angle)), math.sin(math.radians(angle))])
        self._force[:] = impulse / PULSE * direction
        self._push_steps = to_steps(PULSE)

    def step(self, command: Vector, steps: int = 1) -> None:
        """Advance by this many time steps of the physics, calling the controller whenever it is due."""
        self._loop.apply_action(command)
        pushed = min(steps, self._push_steps)
        try:
            if pushed:
                self._loop.step(pushed)
                self._push_steps -= pushed
                if not self._push_steps:
                    self._force[:] = 0
            self._loop.step(steps - pushed)
        except SimRobotError as error:
            raise ControllerError(str(error)) from error
        self.steps += steps

    def force_residual(self) -> float:
        """How far the constraint solver is from the equations of motion here: the largest error in N or N·m."""
        # With no sensors, because asking must not change what the controller sees.
        mujoco.mj_forwardSkip(self.model, self.data, mujoco.mjtStage.mjSTAGE_VEL, skipsensor=True)
        inertial = np.empty(self.model.nv)
        mujoco.mj_mulM(self.model, self.data, inertial, self.data.qacc)
        return float(np.abs(inertial - self.data.qfrc_smooth - self.data.qfrc_constraint).max())

    @cached_property
    def _ground(self) -> Ground:
        return Ground(self.model)


@cache
def _profile() -> Profile:
    return Profile.load(plant.PROFILE)


def _place(physics: MujocoAdapter, qpos: Vector) -> None:
    physics.data.qpos[layout.QPOS] = qpos
    physics.apply_action(qpos[layout.ANGLES])
    fill_delays(physics.model, physics.data)
    mujoco.mj_forward(physics.model, physics.data)


class _Guard:
    """A controller whose every fault is a `ControllerError`, so that it fails one trial and not the benchmark."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.status: dict[str, float] = {}
        self.gains: object = None
        self.period = _guarded(lambda: float(controller.period))
        steps = self.period / plant.TIMESTEP
        if not (0.5 < steps < math.inf and math.isclose(steps, round(steps))):
            raise ControllerError(f"its period, {self.period} s, is not a multiple of {plant.TIMESTEP} s")

    def reset(self, observation: Vector) -> None:
        def call() -> None:
            self._controller.reset(observation)
            self._read_attributes()

        _guarded(call)

    def act(self, observation: Vector, command: Vector) -> Vector:
        def call() -> Vector:
            action = np.asarray(self._controller.act(observation, command), np.float64)
            self._read_attributes()
            return action

        return _guarded(call)

    def _read_attributes(self) -> None:
        self.status = {name: float(value) for name, value in getattr(self._controller, "status", {}).items()}
        self.gains = getattr(self._controller, "gains", None)


def _guarded(call: Callable[[], T]) -> T:
    """Run a controller's code. MuJoCo's callbacks are process-wide, so one left set would be handed the plant."""
    try:
        result = call()
    except (Exception, SystemExit) as error:
        raise ControllerError(f"the controller raised {describe_error(error)}") from error
    finally:
        left_set = [clear(None) for get, clear in _CALLBACKS if get()]
    if left_set:
        raise ControllerError("the controller left a MuJoCo callback set, which would act on the plant")
    return result
