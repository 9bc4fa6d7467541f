"""Whether a controller does without the base's position and velocity, which a real Go2 does not measure."""

from __future__ import annotations

from typing import Any

import numpy as np

from simrobot.adapter import Vector
from simrobot.controller import Controller
from simrobot.protocol.wire import Message
from simrobot_go2 import layout
from simrobot_go2.simulation import ControllerError, Setup, Simulation, to_steps
from simrobot_go2.terrain.judge import lying
from simrobot_go2.terrain.trials import ON_ITS_BACK

_WITHHELD = np.r_[layout.POSITION, layout.VELOCITY]
_NONSENSE = 5.0  # m and m/s: far enough off to cross any threshold that a controller might watch
_WALK = np.array([0.5, 0, 0.3, 1])
_SHOVE = 60.0  # N·s


class Blindness(Message):
    """`blind` is None where the runs cannot tell, and `reason` says what they showed."""

    blind: bool | None
    reason: str


class _Withholding:
    """A controller that is given nonsense in the six channels. All else passes through."""

    def __init__(self, controller: Controller, seed: int) -> None:
        self._controller = controller
        self._rng = np.random.default_rng(seed)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._controller, name)

    def reset(self, observation: Vector) -> None:
        self._controller.reset(self._spoil(observation))

    def act(self, observation: Vector, command: Vector) -> Vector:
        return self._controller.act(self._spoil(observation), command)

    def _spoil(self, observation: Vector) -> Vector:
        observation[_WITHHELD] = self._rng.uniform(-_NONSENSE, _NONSENSE, len(_WITHHELD))
        return observation


def check_blindness(setup: Setup, seed: int) -> Blindness:
    """A blind controller moves the robot in exactly the same way, whatever the six channels hold."""
    try:
        truthful = _poses(setup, seed, withhold=False)
    except ControllerError as error:
        return Blindness(blind=None, reason=f"With nothing withheld, {str(error)[:500].rstrip('.')}.")
    withheld = "With the base's position and velocity withheld,"
    try:
        if np.array_equal(truthful, _poses(setup, seed, withhold=True)):
            return Blindness(blind=True, reason=f"{withheld} it moves exactly as before.")
        if not np.array_equal(truthful, _poses(setup, seed, withhold=False)):
            return Blindness(blind=None, reason="It moves differently in every run, so the comparison shows nothing.")
    except ControllerError as error:
        return Blindness(blind=False, reason=f"{withheld} {str(error)[:500].rstrip('.')}.")
    return Blindness(blind=False, reason=f"{withheld} it moves differently.")


def _poses(setup: Setup, seed: int, *, withhold: bool) -> Vector:
    """The robot's `qpos` after standing, walking and a shove, and after a start on its back."""

    def simulation(start: Vector | None = None) -> Simulation:
        controller = setup.make_controller()
        return Simulation(
            _Withholding(controller, seed) if withhold else controller, setup.conditions, seed, start=start
        )

    walking = simulation()
    walking.step(np.zeros(4), to_steps(0.5))
    walking.step(_WALK, to_steps(1.5))
    walking.push(_SHOVE, 90)
    walking.step(_WALK, to_steps(2.0))
    fallen = simulation(lying(ON_ITS_BACK, seed, setup.conditions))
    fallen.step(np.zeros(4), to_steps(2.0))
    return np.concatenate([walking.data.qpos, fallen.data.qpos])
