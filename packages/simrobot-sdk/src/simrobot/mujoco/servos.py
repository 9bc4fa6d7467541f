"""What a motor driver keeps between actions: its gains, and the commands that are still on their way to it."""

from __future__ import annotations

import math

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.mujoco.interpreter import find
from simrobot.profile import Profile

DC_MOTOR_KP, DC_MOTOR_KI, DC_MOTOR_KD = 4, 5, 6
"""Where a `dcmotor` actuator keeps its gains in `actuator_gainprm`."""


class Servos:
    """The gains of a robot whose every action channel is the target of one `dcmotor` actuator.

    Raises:
        UnsupportedError: The robot is not of that kind.
    """

    def __init__(self, model: mujoco.MjModel, profile: Profile) -> None:
        actuators = []
        for channel in profile.actions:
            driven = [find(model, "actuator", each.name) for each in profile.actuators if channel.id in each.terms]
            if len(driven) != 1 or model.actuator_gaintype[driven[0]] != int(mujoco.mjtGain.mjGAIN_DCMOTOR):
                raise UnsupportedError(
                    f"The gains of {profile.id} are fixed: {channel.id} is not the target of one dcmotor actuator."
                )
            actuators += driven
        self._parameters = model.actuator_gainprm
        self._places = np.array(actuators), np.array([[DC_MOTOR_KP], [DC_MOTOR_KD]])
        self._defaults = self._parameters[self._places]

    def set_gains(self, kp: ArrayLike | None, kd: ArrayLike | None) -> None:
        """See `MujocoAdapter.set_gains`."""
        gains = self._defaults.copy()
        for row, name, value in zip(gains, ("kp", "kd"), (kp, kd), strict=True):
            if value is None:
                continue
            try:
                row[:] = value
            except (TypeError, ValueError):
                raise InvalidMessageError(f"{name} is {value!r:.200}; give one number, or {len(row)}.") from None
            numbers = row.tolist()
            if not (all(map(math.isfinite, numbers)) and min(numbers) >= 0):
                raise InvalidMessageError(f"{name} is {value!r:.200}; a gain must be finite, and not negative.")
        self._parameters[self._places] = gains


def fill_delays(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Let delayed actuators act as if `data.ctrl` had always been their command. MuJoCo starts them at zero."""
    for actuator in np.flatnonzero(model.actuator_delay).tolist():
        start = model.actuator_ctrladr[actuator]
        command = data.ctrl[start : start + model.actuator_ctrlnum[actuator]]
        samples = model.actuator_history[actuator, 0]
        mujoco.mj_initCtrlHistory(model, data, actuator, None, np.tile(command, (samples, 1)))
