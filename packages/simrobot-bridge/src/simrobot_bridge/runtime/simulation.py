"""A robot's time, targets and pushes, with every failure of its back end turned into one error."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from simrobot.adapter import Vector
from simrobot.channels import at_rest, check_action, to_values, to_vector
from simrobot.errors import InvalidMessageError, SimRobotError, UnsupportedError, describe_error
from simrobot.hooks import lazy
from simrobot.protocol import StepRequest, Values
from simrobot.protocol.calls import Push
from simrobot.robots import World
from simrobot.stopping import stop_targets
from simrobot.timing import CONTROL_RATE, substeps_at

T = TypeVar("T")


class BackendError(SimRobotError):
    """The adapter, its controller or the physics failed."""


def _guarded(work: Callable[..., T], *args: object, may_refuse: bool = False) -> T:
    """With `may_refuse`, an `InvalidMessageError` is the request's fault and not the back end's."""
    try:
        return work(*args)
    except SimRobotError as error:
        if may_refuse and isinstance(error, InvalidMessageError):
            raise
        raise BackendError(str(error)) from None
    except Exception as error:
        raise BackendError(f"The robot's plugin raised {describe_error(error)}") from None


class Simulation:
    def __init__(self, robot: World, seed: int | None) -> None:
        self._adapter = robot.adapter
        self._physics = robot.physics
        self._bare_physics = robot.physics if robot.adapter is robot.physics else None  # with no controller around it
        self.descriptor = _guarded(self._adapter.describe)
        self.steps = 0
        self.targets: Values = {}
        self._last_stop: Values = {}
        self._push_steps = 0
        self.reset(seed, None)

    @property
    def time(self) -> float:
        return self.steps * self.descriptor.timestep

    def substeps(self, request: StepRequest) -> int:
        """How many physics steps the request asks for, from now."""
        timestep = self.descriptor.timestep
        if request.substeps and request.rate:
            raise InvalidMessageError("A step has both substeps and a rate; give one of them.")
        if request.rate and request.rate * timestep > 1 + 1e-9:
            raise UnsupportedError(f"The model's time step allows {1 / timestep:g} steps a second; lower the rate.")
        return request.substeps or substeps_at(self.time, timestep, request.rate or CONTROL_RATE)

    def validate(self, values: Values) -> Vector:
        channels = self.descriptor.action_channels
        check_action(channels, values)
        targets = _guarded(self._adapter.validate_action, to_vector(channels, values), may_refuse=True)
        return _finite(targets, len(channels), "targets")

    def apply(self, action: Vector) -> None:
        _guarded(self._adapter.apply_action, action)
        self.targets = to_values(self.descriptor.action_channels, action)

    def step(self, substeps: int) -> None:
        if pushed := min(substeps, self._push_steps):
            _guarded(self._adapter.step, pushed)
            self._push_steps -= pushed
            if not self._push_steps:
                self._end_push()
        if substeps > pushed:
            _guarded(self._adapter.step, substeps - pushed)
        self.steps += substeps

    def measure(self) -> Values:
        channels = self.descriptor.observation_channels
        return to_values(channels, _finite(_guarded(self._adapter.read_observation), len(channels), "observation"))

    def stop(self, *, keep_positions: bool = False) -> None:
        """End the motion, as `simrobot.stopping` says. With `keep_positions`, only speeds and efforts change."""
        self._end_push()
        channels = self.descriptor.action_channels
        if keep_positions:
            held = at_rest(channels, self.targets)
            if not self._bare_physics:
                _guarded(self._adapter.safe_stop)
            self.apply(to_vector(channels, held))
            return
        _guarded(self._adapter.safe_stop)
        if self._bare_physics:
            self.targets = self._bare_physics.targets
            return
        # Any other adapter now holds what it measures, which would give away the gap that carries its load.
        measured = self.measure()
        self.targets = self._last_stop = stop_targets(channels, self.targets, self._last_stop, measured)
        if self.targets != at_rest(channels, measured):
            self.apply(to_vector(channels, self.targets))

    def reset(self, seed: int | None, pose: Values | None) -> None:
        if pose is None:
            _guarded(self._adapter.reset, seed)
        else:
            _guarded(lazy("simrobot.importer.pose:reset_to"), self._physics, pose, seed, may_refuse=True)
        self.steps = 0
        self._end_push()
        if self._bare_physics:
            self.targets = self._bare_physics.targets
        else:
            _guarded(self._adapter.safe_stop)
            self.targets = self._last_stop = at_rest(self.descriptor.action_channels, self.measure())

    def push(self, push: Push) -> None:
        if self._physics is None:
            raise UnsupportedError("This back end cannot be pushed.")
        if not 0 < push.body < self._physics.model.nbody:
            raise InvalidMessageError(f"No body {push.body} to push; use 1 to {self._physics.model.nbody - 1}.")
        self._end_push()
        self._physics.data.xfrc_applied[push.body, :3] = push.force
        self._push_steps = max(1, round(push.duration / self.descriptor.timestep))

    def _end_push(self) -> None:
        self._push_steps = 0
        if self._physics:
            self._physics.data.xfrc_applied[:] = 0


def _finite(values: object, size: int, what: str) -> Vector:
    vector: Vector = _guarded(np.asarray, values, np.float64)
    if vector.shape != (size,) or not np.isfinite(vector).all():
        raise BackendError(f"The robot's plugin gave the {what} {vector}, not {size} finite numbers.")
    return vector
