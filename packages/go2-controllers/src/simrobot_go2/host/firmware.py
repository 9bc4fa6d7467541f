"""Who has the motors, and how the robot answers each command and call. It does no I/O, and keeps simulated time."""

from __future__ import annotations

import json
import math
from collections.abc import Callable

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from simrobot.adapter import Vector
from simrobot.controller import Controller
from simrobot_go2.host.drivers import DRIVE_RANGES
from simrobot_go2.host.sport import Sport
from simrobot_go2.sdk2 import api, messages
from simrobot_go2.sdk2.api import Code, RefusedError, SportCall, SportMode, SwitcherCall
from simrobot_go2.sdk2.motions import DAMPING, DRIVE_FIELDS, Body, Drive

COMMAND_LIFE = 0.5  # s
MODE_NAMES = ("normal", "ai", "mcf")
"""What Go2s of different ages call their own controller. Here all three are the one that the host was given."""
_LOWEST, _HIGHEST = np.array(list(DRIVE_RANGES.values())).T[:, :, np.newaxis]


class _Xyz(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, strict=True)
    x: float
    y: float
    z: float


class _Named(BaseModel):
    name: str


def read_command(wire: bytes) -> Drive:
    """What a `LowCmd` tells the drivers. Raises `ValueError`, with the reason, if it must move nothing."""
    command = messages.LOW_CMD.decode(wire)
    if command["crc"] != messages.crc(command):
        raise ValueError("its CRC is wrong; set `crc` after every other field")
    motors = command["motor_cmd"]
    sent = np.array([motors[name] for name in DRIVE_FIELDS])
    if not np.isfinite(sent).all():
        raise ValueError("it holds NaN or infinity")
    drive = sent.take(messages.UNITREE_ORDER, axis=1).astype(np.float64)
    q, dq, _, kp, kd = drive
    for target, gain, stop in ((q, kp, messages.POSITION_STOP), (dq, kd, messages.SPEED_STOP)):
        stopped = target == stop
        target[stopped] = gain[stopped] = 0
    if (outside := (drive < _LOWEST) | (drive > _HIGHEST)).any():
        name = DRIVE_FIELDS[outside.any(axis=1).argmax()]
        raise ValueError(f"a motor's {name} is outside {list(DRIVE_RANGES[name])}")
    return drive


class Firmware:
    """It starts standing, in sport mode.

    Attributes:
        mode_name: As `CheckMode` gives it: empty while the low level has the motors.
    """

    def __init__(self, body: Body, controller: Controller, recovery: Controller) -> None:
        self._body = body
        self.sport = Sport(body, controller, recovery)
        self.mode_name = MODE_NAMES[0]
        self._command = DAMPING
        self._command_ends = -math.inf

    @property
    def is_commanded(self) -> bool:
        """Whether a `LowCmd` is in force."""
        return self._body.time < self._command_ends

    @property
    def sport_mode(self) -> SportMode:
        return SportMode.IDLE if self.is_commanded else self.sport.mode

    def drive(self) -> Drive:
        """What the motors are to do in the next step."""
        if self.is_commanded:
            return self._command
        if not self.mode_name and not self.sport.is_lying_down and self.sport.mode != SportMode.DAMPING:
            self.sport.damp()
        return self.sport.drive()

    def command(self, wire: bytes, *, takes_motors: bool) -> None:
        """Obey a `LowCmd`, or raise `ValueError` with the reason. With `takes_motors`, it needs no `ReleaseMode`."""
        drive = read_command(wire)
        if self.mode_name and not takes_motors:
            raise ValueError("the robot is in sport mode; call the motion switcher's ReleaseMode first")
        if not self.is_commanded:
            self.mode_name = ""
            self.sport.damp()
        self._command = drive
        self._command_ends = self._body.time + COMMAND_LIFE

    def stop(self) -> None:
        """Forget the `Move` or the `LowCmd` that is in force, so that it does not outlive a person's Stop."""
        self._command_ends = -math.inf
        self.sport.stop_move()

    def answer(self, service: str, call: int, parameter: str, *, may_move: bool = True) -> str:
        """Carry out a call and give the answer's data, or raise `RefusedError`."""
        if call == api.VERSION_CALL:
            return api.VERSION
        if (service, call) == (api.SWITCHER, SwitcherCall.CHECK_MODE):
            return json.dumps({"form": "0", "name": self.mode_name})
        action = self._actions(service, parameter).get(call)
        if action is None:
            raise RefusedError(Code.NOT_IMPLEMENTED, "the simulated Go2 does not have it")
        if not may_move:
            raise RefusedError(Code.LEASE_DENIED, "the host is not in control of the robot")
        if service == api.SPORT and not self.mode_name:
            raise RefusedError(Code.NOT_READY, "sport mode is released; call the motion switcher's SelectMode")
        try:
            action()
        except ValidationError as error:
            fault = error.errors()[0]
            raise RefusedError(Code.BAD_PARAMETER, " ".join([*map(str, fault["loc"]), fault["msg"]])) from None
        return ""

    def _actions(self, service: str, parameter: str) -> dict[int, Callable[[], None]]:
        sport = self.sport
        if service == api.SWITCHER:
            return {
                SwitcherCall.SELECT_MODE: lambda: self._select(_Named.model_validate_json(parameter).name),
                SwitcherCall.RELEASE_MODE: self._release,
            }
        return {
            SportCall.DAMP: sport.damp,
            SportCall.BALANCE_STAND: sport.balance_stand,
            SportCall.STOP_MOVE: sport.stop_move,
            SportCall.STAND_UP: sport.stand_up,
            SportCall.STAND_DOWN: sport.stand_down,
            SportCall.RECOVERY_STAND: sport.recovery_stand,
            SportCall.EULER: lambda: sport.euler(_vector(parameter)),
            SportCall.MOVE: lambda: sport.move(_vector(parameter)),
        }

    def _select(self, name: str) -> None:
        if name not in MODE_NAMES:
            raise RefusedError(Code.BAD_PARAMETER, f"there is no such mode; use one of {list(MODE_NAMES)}")
        if not self.mode_name:
            self.stop()
            self.sport.recovery_stand()
        self.mode_name = name

    def _release(self) -> None:
        self.mode_name = ""


def _vector(parameter: str) -> Vector:
    given = _Xyz.model_validate_json(parameter)
    return np.array([given.x, given.y, given.z])
