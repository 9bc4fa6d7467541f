"""Runs a policy as a robot's controller."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError, SimRobotError, UnsupportedError
from simrobot.policy.header import OUTPUTS, Header
from simrobot.profile import Profile

MAX_POLICY_BYTES = 256 * 2**20
Floats = NDArray[np.float32]


class Network(Protocol):
    """A policy's arithmetic and its memory, on vectors in the order of its header's channels."""

    header: Header

    def reset(self) -> None: ...

    def run(self, observation: Floats, command: Floats) -> Floats: ...

    def to_onnx(self) -> bytes:
        """The policy file that does the same, which a tab can run. Raises `UnsupportedError` if there is none."""


class PolicyController:
    """A controller that picks a policy's channels from the robot's by name.

    Args:
        profile: The robot.
        network: The policy.
        timestep: The model's, in s. If it is given, the policy's period is checked against it.

    Attributes:
        gains: The policy's kp and kd in the order of the robot's action channels, or None if it has none.

    Raises:
        ValueError: The policy does not fit the robot.
    """

    def __init__(self, profile: Profile, network: Network, timestep: float | None = None) -> None:
        header = network.header
        self.network = network
        self.period = header.period
        self.metadata = header.to_metadata()
        self._observed, self._commanded, self._moved = (np.array(p, np.intp) for p in header.find_channels(profile))
        if timestep:
            header.check_period(timestep)
        self.gains: tuple[Vector, Vector] | None = None
        if header.gains:
            kp, kd = (np.full(len(self._moved), gain, np.float64)[self._moved] for gain in header.gains)
            self.gains = (kp, kd)

    def reset(self, observation: Vector) -> None:
        self.network.reset()

    def act(self, observation: Vector, command: Vector) -> Vector:
        seen = np.asarray(observation, np.float32)[self._observed]
        told = np.asarray(command, np.float32)[self._commanded]
        return self.network.run(seen, told)[self._moved].astype(np.float64)


class OnnxNetwork:
    """A policy file, run by onnxruntime. Raises `ValueError` if the bytes are not one."""

    def __init__(self, file: bytes) -> None:
        # Its official builds otherwise keep an id for the machine, and report each model's use to Microsoft.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        try:
            import onnxruntime
        except ModuleNotFoundError:
            raise UnsupportedError("A policy file needs onnxruntime; install the SDK's extra [policy].") from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # A policy is too small to gain from threads, and idle ones spin.
        options.log_severity_level = 4  # Its errors are raised as well as logged.
        try:
            # With a fallback, it would print a failure to the standard output and try the same again.
            self._session = onnxruntime.InferenceSession(
                file, options, providers=["CPUExecutionProvider"], enable_fallback=False
            )
        except Exception as error:  # onnxruntime's errors have no base class of their own.
            raise ValueError(f"it is not an ONNX model that can run ({str(error)[:300]})") from None
        self._file = file
        self.header = Header.from_metadata(self._session.get_modelmeta().custom_metadata_map)
        inputs, outputs = (
            [(port.name, port.type.replace("tensor(float)", "float32"), port.shape) for port in ports]
            for ports in (self._session.get_inputs(), self._session.get_outputs())
        )
        self.header.check_ports(inputs, outputs)
        self.reset()

    def reset(self) -> None:
        self._state = np.zeros(self.header.state_size, np.float32)

    def run(self, observation: Floats, command: Floats) -> Floats:
        inputs = {"observation": observation, "command": command, "state": self._state}
        action: Floats
        try:
            action, self._state = self._session.run(OUTPUTS, inputs)
        except Exception as error:
            raise SimRobotError(f"The policy failed as it ran ({str(error)[:300]}); export it again.") from None
        return action

    def to_onnx(self) -> bytes:
        return self._file

    def __reduce__(self) -> tuple[object, ...]:
        # A session cannot be pickled, so the copy opens the file again.
        return OnnxNetwork, (self._file,), {"_state": self._state}


def read_network_file(path: Path) -> bytes:
    """The bytes of a file of weights. Raises `ValueError` if it is missing or past the limit."""
    if not path.is_file():
        raise ValueError(f"there is no such file as {path}")
    if path.stat().st_size > MAX_POLICY_BYTES:
        raise ValueError(f"it is over {MAX_POLICY_BYTES >> 20} MiB, the limit for a policy")
    return path.read_bytes()


@contextmanager
def refusing(path: Path, profile: Profile, remedy: str) -> Iterator[None]:
    """Turn a `ValueError` about a policy into an `IncompatibleModelError` that names the file and the way out."""
    try:
        yield
    except ValueError as error:
        raise IncompatibleModelError(f"The policy {path} does not fit {profile.id}: {error}. {remedy}") from None


def load_policy(profile: Profile, policy: str | Path) -> PolicyController:
    """Make a controller from a policy file.

    Args:
        profile: The robot that it is to drive.
        policy: The path of the ONNX file.

    Raises:
        IncompatibleModelError: The file is not a policy for this robot.
        UnsupportedError: The extra [policy] is not installed.
    """
    with refusing(Path(policy), profile, "docs/policies.md has the format."):
        return PolicyController(profile, OnnxNetwork(read_network_file(Path(policy))))
