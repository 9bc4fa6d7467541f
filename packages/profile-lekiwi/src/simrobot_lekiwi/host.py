"""`simrobot lekiwi host`: the real LeKiwi host's ZMQ protocol, in front of a bridge."""

from __future__ import annotations

import io
import json
import logging
import math
import time
from contextlib import suppress
from typing import TYPE_CHECKING

import click

from simrobot.errors import (
    ConflictError,
    IncompatibleModelError,
    InvalidMessageError,
    PausedError,
    RequestTimeoutError,
    SimRobotError,
    StaleError,
    SupersededError,
    UnauthorizedError,
    UnsupportedError,
)

if TYPE_CHECKING:
    import zmq

    from simrobot import Control, SimRobotClient
    from simrobot.protocol import Descriptor
    from simrobot.protocol.frames import Image

log = logging.getLogger(__name__)

PERIOD = 1 / 30  # s
WATCHDOG = 0.5  # s without a command, after which the base stops
MAX_COMMAND_BYTES = 4096
JPEG_QUALITY = 90
PORT = click.IntRange(0, 65535)


class Host:
    """Takes control at the first command. In silence it stops the base and keeps the arm's targets, as the real one."""

    def __init__(self, client: SimRobotClient) -> None:
        from simrobot.lerobot_units import LeRobotUnits

        descriptor = _describe(client)
        self._client, self._units = client, LeRobotUnits(descriptor)
        self._cameras = [camera.name for camera in descriptor.cameras]
        self._speeds = [channel.id for channel in descriptor.action_channels if channel.stop == "zero"]
        self._control: Control | None = None
        self._commanded = -math.inf
        self._complaint = ""

    def drive(self, command: bytes | None, now: float) -> None:
        """Apply the newest command, if one came, or else keep the robot going. `now` is in s."""
        targets = None if command is None else self._read(command)
        if targets is None and self._control is None:
            return
        try:
            if self._control is None:
                _describe(self._client)
                self._control = self._client.control(resume=True)
            control = self._control
            if targets is not None:
                self._commanded = now
            elif now - self._commanded <= WATCHDOG:
                # The accepted speeds, not the last command: a reset or a stall has zeroed them for good.
                targets = {key: control.targets[key] for key in self._speeds} if control.is_live else {}
            control.act(targets or {})
        except IncompatibleModelError:  # A person has chosen another task, or another robot.
            self._control = None
            _describe(self._client)  # which refuses the latter
        except (
            ConflictError,
            PausedError,
            RequestTimeoutError,
            StaleError,
            SupersededError,
            UnauthorizedError,
        ) as error:
            self._control = None
            self._complain(f"Dropping commands. {error}")

    def observation(self) -> list[bytes]:
        """The state as JSON, whose `_cams` names the JPEGs that follow it."""
        frames = self._client.frames(self._cameras)
        header = {"_cams": self._cameras, **self._units.state(frames.observation.values)}
        return [json.dumps(header).encode(), *(_jpeg(frames.images[name]) for name in self._cameras)]

    def _read(self, command: bytes) -> dict[str, float] | None:
        try:
            action = json.loads(command)
            if not isinstance(action, dict):
                raise InvalidMessageError("It is not a JSON object.")
            # The real host reads only these keys.
            return self._units.targets({key: action[key] for key in action if key.endswith((".pos", ".vel"))})
        except (ValueError, RecursionError, InvalidMessageError) as error:
            self._complain(f"Ignoring a command. {error}")
            return None

    def _complain(self, message: str) -> None:
        if message != self._complaint:
            log.warning("%s", message)
        self._complaint = message


def _describe(client: SimRobotClient) -> Descriptor:
    descriptor = client.describe()
    if descriptor.profile_id != "lekiwi":
        raise IncompatibleModelError(f"The bridge runs {descriptor.profile_id}; start `simrobot serve lekiwi`.")
    return descriptor


def _jpeg(image: Image) -> bytes:
    import PIL.Image

    # The real host gives RGB to OpenCV, which takes it for BGR, and LeKiwiClient undoes that swap.
    red, green, blue = PIL.Image.fromarray(image).split()
    buffer = io.BytesIO()
    PIL.Image.merge("RGB", (blue, green, red)).save(buffer, "JPEG", quality=JPEG_QUALITY)
    return buffer.getvalue()


def _bind(socket: zmq.Socket[bytes], port: int, flag: str) -> str:
    import zmq

    try:
        socket.bind(f"tcp://127.0.0.1:{port or '*'}")
    except zmq.ZMQError as error:
        raise SimRobotError(f"Cannot listen on port {port} ({error.strerror}); choose another with {flag}.") from None
    return socket.getsockopt_string(zmq.LAST_ENDPOINT)


@click.command()
@click.option("--url", help="The bridge. Left out, the one that is running.")
@click.option("--port-zmq-cmd", type=PORT, default=5555, help="For commands; 0 takes any free port.")
@click.option("--port-zmq-observations", type=PORT, default=5556, help="For observations.")
def host(url: str | None, port_zmq_cmd: int, port_zmq_observations: int) -> None:
    """Let LeRobot's LeKiwiClient drive a running bridge, at remote_ip=127.0.0.1.

    The protocol has no password: while this runs, any program on this machine can drive the simulation.
    """
    try:
        import PIL  # noqa: F401
        import zmq
    except ModuleNotFoundError as error:
        raise UnsupportedError(f"The host needs {error.name}; install this package's extra [host].") from None
    from simrobot import SimRobotClient

    with (
        SimRobotClient(url) as client,
        zmq.Context() as context,
        context.socket(zmq.PULL) as commands,
        context.socket(zmq.PUSH) as observations,
    ):
        relay = Host(client)
        relay.observation()  # Fails now if there are no cameras, and loads OpenGL before a client is waiting.
        commands.setsockopt(zmq.CONFLATE, 1)
        commands.setsockopt(zmq.MAXMSGSIZE, MAX_COMMAND_BYTES)
        observations.setsockopt(zmq.SNDHWM, 2)
        observations.setsockopt(zmq.LINGER, 0)
        command_address = _bind(commands, port_zmq_cmd, "--port-zmq-cmd")
        observation_address = _bind(observations, port_zmq_observations, "--port-zmq-observations")
        print(f"LeKiwi host: commands on {command_address}, observations on {observation_address}", flush=True)
        while True:
            start = time.monotonic()
            relay.drive(commands.recv() if commands.poll(0) else None, start)
            if observations.poll(0, zmq.POLLOUT):  # Nothing is drawn while no client is listening.
                with suppress(zmq.Again, RequestTimeoutError):
                    observations.send_multipart(relay.observation(), zmq.NOBLOCK)
            time.sleep(max(0.0, start + PERIOD - time.monotonic()))
