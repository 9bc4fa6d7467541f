"""`simrobot go2 run`: one of our controllers as a low-level client of a Go2."""

from __future__ import annotations

import json
import math
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from simrobot.controller import Controller
from simrobot.errors import SimRobotError
from simrobot_go2 import layout, plant
from simrobot_go2.sdk2 import api, messages, motions, rpc
from simrobot_go2.sdk2.api import SportCall, SwitcherCall
from simrobot_go2.sdk2.messages import LOW_CMD, LOW_STATE, UNITREE_LEGS, UNITREE_ORDER
from simrobot_go2.sdk2.motions import DAMPING, Body, Drive, Motion
from simrobot_go2.sdk2.network import Network, Writer
from simrobot_go2.sdk2.remote import Remote

MAX_TILT = math.radians(60)
_PATIENCE = 10.0  # s for the robot to appear, or to lie down
_POLL = 0.0005  # s
_LISTEN_TIME = 0.5  # s for another program's commands
_DAMP_TIME = 0.5  # s, at the start and at the end
_CHECK_EVERY = 0.25  # s between questions to the motion switcher
_LONGEST_STEP = 0.02  # s of the robot's clock that one state may count for, so that a jump hurries no ramp


class RobotTookOverError(SimRobotError):
    """The robot's own controller is active again, so not even damping may be sent."""


class Client:
    """Runs a controller on the robot's `rt/lowstate`, with the remote's sticks as its command.

    Args:
        network: Where the robot is.
        stale_after: The time in s with no new state at which it gives up.
        say: Tells the user how far it has come.
    """

    def __init__(self, network: Network, stale_after: float, say: Callable[[str], None]) -> None:
        self._network = network
        self._stale_after = stale_after
        self._say = say
        self._states = network.reader(api.LOW_STATE_TOPIC, LOW_STATE)
        self._sport = rpc.Client(network, api.SPORT)
        self._switcher = rpc.Client(network, api.SWITCHER)
        self._body = Body()
        self._tick: int | None = None
        self._command = messages.new_low_message(LOW_CMD)
        self._command["motor_cmd"]["mode"] = 1

    def run(self, controller: Controller) -> None:
        """Take the motors and drive, until Ctrl-C or a fault. Either way it ends in damping.

        Raises:
            SimRobotError: The motors cannot be had, the state is stale, the robot tilts, or the controller fails.
        """
        if not self._await_state(_PATIENCE):
            raise SimRobotError(f"No {api.LOW_STATE_TOPIC} came in {_PATIENCE:g} s; check --interface and --domain.")
        self._check_tilt()
        self._release_sport_mode()
        self._check_alone()
        # Only now is there a publisher, so nothing can have been sent to a robot under its own controller.
        commands = self._network.writer(api.LOW_CMD_TOPIC, LOW_CMD)
        try:
            self._drive(commands, self._motion(controller))
        except RobotTookOverError:
            raise
        except BaseException:
            self._damp(commands)
            raise

    def _motion(self, controller: Controller) -> Motion:
        for _ in motions.progress(self._body, _DAMP_TIME):
            yield DAMPING
        self._say("Standing up.")
        yield from motions.rise(self._body)
        self._say("The controller is driving. Steer with the remote's sticks; Ctrl-C damps the motors.")
        yield from motions.controlled(self._body, controller)

    def _drive(self, commands: Writer, motion: Motion) -> None:
        next_check = 0.0
        while self._await_state(self._stale_after):
            self._check_tilt()
            if any(code == api.Code.OK and _mode_name(data) for code, data in self._switcher.answers()):
                raise RobotTookOverError("The robot's own controller has taken the motors back.")
            self._send(commands, next(motion))
            if time.monotonic() > next_check:
                next_check = time.monotonic() + _CHECK_EVERY
                self._switcher.send(SwitcherCall.CHECK_MODE)
        raise SimRobotError(f"No new state came for {self._stale_after:g} s, so the motors are damped.")

    def _damp(self, commands: Writer) -> None:
        deadline = time.monotonic() + _DAMP_TIME
        while time.monotonic() < deadline:
            with suppress(KeyboardInterrupt):  # A second Ctrl-C must not cut it short.
                self._send(commands, DAMPING)
                time.sleep(plant.TIMESTEP)

    def _send(self, commands: Writer, drive: Drive) -> None:
        motors = self._command["motor_cmd"][: len(layout.JOINTS)]
        for name, row in zip(motions.DRIVE_FIELDS, drive.take(UNITREE_ORDER, axis=1), strict=True):
            motors[name] = row
        self._command["crc"] = messages.crc(self._command)
        commands.write(LOW_CMD.encode(self._command))

    def _check_tilt(self) -> None:
        if self._body.tilt > MAX_TILT:
            raise SimRobotError(f"The robot is tilted by over {math.degrees(MAX_TILT):.0f}°; set it on its belly.")

    def _check_alone(self) -> None:
        others = self._network.reader(api.LOW_CMD_TOPIC, LOW_CMD)
        time.sleep(_LISTEN_TIME)
        if others.take(1):
            raise SimRobotError(f"Another program is publishing {api.LOW_CMD_TOPIC}; end it first.")

    def _release_sport_mode(self) -> None:
        if not self._active_mode():
            return
        self._say("Lying the robot down, and releasing its own controller.")
        _call(self._sport, SportCall.STAND_DOWN)
        deadline = time.monotonic() + _PATIENCE
        while not (self._await_state(_PATIENCE) and self._body.is_lying):
            if time.monotonic() > deadline:
                raise SimRobotError("The robot did not lie down, so its own controller keeps the motors.")
        _call(self._switcher, SwitcherCall.RELEASE_MODE)
        while self._active_mode():
            if time.monotonic() > deadline + _PATIENCE:
                raise SimRobotError(
                    "The robot's own controller is still active after ReleaseMode; no command was sent."
                )
            time.sleep(_CHECK_EVERY)

    def _active_mode(self) -> str:
        return _mode_name(_call(self._switcher, SwitcherCall.CHECK_MODE))

    def _await_state(self, seconds: float) -> bool:
        """Bring the body up to date with the next state, or give False if none comes in this time."""
        deadline = time.monotonic() + seconds
        while True:
            is_late = time.monotonic() > deadline
            if any(self._sense(wire) for wire in self._states.take(1)):
                return True
            if is_late:
                return False
            time.sleep(_POLL)

    def _sense(self, wire: bytes) -> bool:
        """Give whether the state is sound and new. The base's position and velocity stay zero."""
        try:
            state = LOW_STATE.decode(wire)
        except ValueError as error:
            raise SimRobotError(f"Cannot read {api.LOW_STATE_TOPIC}: {error}.") from None
        imu, motors = state["imu_state"], state["motor_state"]
        observation = np.zeros(layout.OBSERVATION_SIZE)
        observation[layout.QUATERNION] = imu["quaternion"]
        observation[layout.SPIN] = imu["gyroscope"]
        observation[layout.ACCELERATION] = imu["accelerometer"]
        observation[layout.ANGLES] = motors["q"].take(UNITREE_ORDER)
        observation[layout.SPEEDS] = motors["dq"].take(UNITREE_ORDER)
        observation[layout.FOOT_FORCES] = state["foot_force"].take(UNITREE_LEGS)
        tick = int(state["tick"])
        velocity = Remote.from_bytes(state["wireless_remote"].tobytes()).velocity
        if tick == self._tick or not np.isfinite([*observation, *velocity]).all():
            return False
        if self._tick is not None:
            self._body.time += min((tick - self._tick) % 2**32 / 1000, _LONGEST_STEP)
        self._tick = tick
        self._body.observation = observation
        self._body.velocity = velocity
        return True


def _call(client: rpc.Client, call: SportCall | SwitcherCall) -> str:
    name = call.name.title().replace("_", "")
    try:
        code, data = client.call(call)
    except TimeoutError:
        raise SimRobotError(f"The robot did not answer {name}, so no command was sent to its motors.") from None
    if code != api.Code.OK:
        raise SimRobotError(f"The robot refused {name} with the code {code}, so no command was sent to its motors.")
    return data


def _mode_name(data: str) -> str:
    """Of the robot's own controller, from an answer to `CheckMode`. It is empty if none is active."""
    try:
        return str(json.loads(data)["name"])
    except (ValueError, KeyError, TypeError):
        raise SimRobotError(f"The robot's answer to CheckMode names no mode: {data!r:.200}.") from None
