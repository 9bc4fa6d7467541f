"""An adapter with a controller in its physics loop."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from simrobot.adapter import Adapter, Vector
from simrobot.channels import at_rest, to_values, to_vector
from simrobot.controller import Controller
from simrobot.errors import IncompatibleModelError, SimRobotError
from simrobot.profile import Profile
from simrobot.protocol import Channel, Descriptor

Memory = tuple[Controller, Vector, int, bool]


class ClosedLoop:
    """The profile's command channels become the action channels. Outputs past a limit are clamped, as by a servo."""

    def __init__(self, robot: Adapter, profile: Profile, controller: Controller, name: str) -> None:
        inner = robot.describe()
        self._robot, self._controller, self._name = robot, controller, name
        self._period = round(controller.period / inner.timestep)
        if self._period < 1 or not math.isclose(self._period * inner.timestep, controller.period):
            raise IncompatibleModelError(
                f"The controller {name!r} has a period of {controller.period} s; "
                f"make it a multiple of the time step, {inner.timestep} s."
            )
        self._low = np.array([channel.min for channel in inner.action_channels])
        self._high = np.array([channel.max for channel in inner.action_channels])
        self._due_in = 0  # steps until the controller is next called
        self._has_set_gains = False
        self.restart()
        commands = {channel.id for channel in profile.commands}
        status = [Channel(id=f"controller.{key}", unit="1", mode="value") for key in self._status()]
        self._descriptor = inner.model_copy(
            update={
                "controller": name,
                "action_channels": profile.commands,
                "observation_channels": inner.observation_channels + status,
                "keys": [binding for binding in profile.keys if binding.channel in commands],
                "gamepad": [binding for binding in profile.gamepad if binding.channel in commands],
            }
        )
        self.safe_stop()

    def describe(self) -> Descriptor:
        return self._descriptor

    def validate_action(self, action: Vector) -> Vector:
        return action

    def apply_action(self, action: Vector) -> None:
        self._command = action

    def step(self, substeps: int = 1) -> None:
        while substeps:
            if not self._due_in:
                self._control()
                self._due_in = self._period
            run = min(substeps, self._due_in)
            self._robot.step(run)
            self._due_in -= run
            substeps -= run

    def read_observation(self) -> Vector:
        return np.append(self._robot.read_observation(), list(self._status().values()))

    def safe_stop(self) -> None:
        """Stop the command. The controller stays in charge of the joints, or a legged robot would fall."""
        channels = self._descriptor.action_channels
        measured = to_values(self._descriptor.observation_channels, self.read_observation())
        self._command = to_vector(channels, at_rest(channels, measured))

    def reset(self, seed: int | None = None) -> None:
        self._robot.reset(seed)
        self.restart()
        self.safe_stop()

    def dispose(self) -> None:
        self._robot.dispose()

    def restart(self) -> None:
        """Start the controller afresh from the robot's present state."""
        self._controller.reset(self._robot.read_observation())
        self._due_in = 0

    def get_memory(self) -> Memory:
        """All that the loop holds besides the robot. Pickle it or deep-copy it, and give that to `set_memory`."""
        return self._controller, self._command, self._due_in, self._has_set_gains

    def set_memory(self, memory: Memory) -> None:
        self._controller, self._command, self._due_in, self._has_set_gains = memory

    def _status(self) -> Mapping[str, float]:
        return getattr(self._controller, "status", {})

    def _control(self) -> None:
        action = np.asarray(self._controller.act(self._robot.read_observation(), self._command.copy()), np.float64)
        if action.shape != self._low.shape or not all(map(math.isfinite, action.tolist())):
            fault = "NaN or infinity" if action.shape == self._low.shape else f"the shape {action.shape}"
            raise SimRobotError(f"The controller {self._name!r} gave {fault}, not {len(self._low)} finite numbers.")
        self._robot.apply_action(self._robot.validate_action(action.clip(self._low, self._high)))
        self._apply_gains()

    def _apply_gains(self) -> None:
        gains = getattr(self._controller, "gains", None)
        if gains is None and not self._has_set_gains:
            return
        try:
            kp, kd = (None, None) if gains is None else gains
            self._robot.set_gains(kp, kd)  # type: ignore[attr-defined]
        except (AttributeError, SimRobotError, TypeError, ValueError) as error:
            raise SimRobotError(f"The controller {self._name!r} has gains (kp, kd) that do not fit: {error}") from None
        self._has_set_gains = gains is not None
