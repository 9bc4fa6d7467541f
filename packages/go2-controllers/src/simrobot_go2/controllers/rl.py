"""The controller `rl`: runs a policy file, which holds the whole controller. Needs no JAX."""

from __future__ import annotations

import json
import math
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError
from simrobot.profile import Profile
from simrobot_go2.plant import PROFILE, TIMESTEP

SHIPPED = Path(__file__).with_name("policy.onnx")
FORMAT_VERSION = "1"
INPUTS, OUTPUTS = ("observation", "command", "state"), ("action", "next_state")
MAX_POLICY_BYTES = 256 * 2**20
MAX_STATE_SIZE = 2**20


@cache
def channel_ids() -> dict[str, list[str]]:
    """The ids that a policy's `observation`, `command` and `action` must have, in order."""
    profile = Profile.load(PROFILE)
    kinds = {"observation": profile.observations, "command": profile.commands, "action": profile.actions}
    return {kind: [channel.id for channel in channels] for kind, channels in kinds.items()}  # type: ignore[attr-defined]


class Policy:
    """`policy` is an ONNX file such as `simrobot go2 train` writes; left out, it is the one in this package."""

    def __init__(self, policy: str | Path | None = None) -> None:
        path = Path(policy or SHIPPED)
        try:
            self._session = _open(path)
            self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
            self.period, state_size = _check_metadata(self.metadata)
            _check_signature(self._session, state_size)
        except ValueError as error:
            raise IncompatibleModelError(
                f"The policy {path} does not fit go2: {error}. `simrobot go2 train` writes one that does."
            ) from None
        self._state = np.zeros(state_size, np.float32)

    def reset(self, observation: Vector) -> None:
        self._state = np.zeros_like(self._state)

    def act(self, observation: Vector, command: Vector) -> Vector:
        inputs = (np.asarray(observation, np.float32), np.asarray(command, np.float32), self._state)
        action, self._state = self._session.run(OUTPUTS, dict(zip(INPUTS, inputs, strict=True)))
        return np.asarray(action, np.float64)


def _open(path: Path) -> onnxruntime.InferenceSession:
    if not path.is_file():
        raise ValueError("there is no such file")
    if path.stat().st_size > MAX_POLICY_BYTES:
        raise ValueError(f"it is over {MAX_POLICY_BYTES >> 20} MiB, the limit for a policy")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the network is too small to gain from threads, and idle ones spin
    try:
        return onnxruntime.InferenceSession(path.read_bytes(), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no base class of their own
        raise ValueError(f"it is not an ONNX model that can run ({error})") from None


def _check_metadata(metadata: dict[str, str]) -> tuple[float, int]:
    """Give the period and the size of the state."""

    def entry(key: str) -> str:
        if key not in metadata:
            raise ValueError(f"its metadata has no {key}")
        return metadata[key]

    for key, expected in (("format_version", FORMAT_VERSION), ("profile", "go2")):
        if entry(key) != expected:
            raise ValueError(f"its {key} is {entry(key)[:80]!r}, not {expected!r}")
    for kind, ids in channel_ids().items():
        text = entry(f"{kind}_channels")
        try:
            theirs = list(json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise ValueError(f"its {kind}_channels is not a JSON list") from None
        for place, (found, wanted) in enumerate(zip([*theirs, None], [*ids, None], strict=False)):
            if found != wanted:
                raise ValueError(f"its {kind}_channels has {found!r:.80} at place {place}, where go2 has {wanted!r}")
    period, state_size, _ = map(entry, ("period", "state_size", "training_command"))
    with suppress(ValueError, OverflowError):
        steps = float(period) / TIMESTEP
        if round(steps) >= 1 and math.isclose(steps, round(steps)) and 0 <= int(state_size) <= MAX_STATE_SIZE:
            return float(period), int(state_size)
    raise ValueError(
        f"its period ({period:.80}) must be a multiple of {TIMESTEP} s, and its state_size ({state_size:.80}) "
        f"a whole number up to {MAX_STATE_SIZE}"
    )


def _check_signature(session: onnxruntime.InferenceSession, state_size: int) -> None:
    sizes = {kind: len(ids) for kind, ids in channel_ids().items()} | {"state": state_size, "next_state": state_size}
    for kind, names, ports in (("inputs", INPUTS, session.get_inputs()), ("outputs", OUTPUTS, session.get_outputs())):
        if (found := sorted(port.name for port in ports)) != sorted(names):
            raise ValueError(f"its {kind} are {found}, not {list(names)}")
        for port in ports:
            if (port.type, port.shape) != ("tensor(float)", [sizes[port.name]]):
                raise ValueError(f"its {port.name} is {port.type} {port.shape}, not tensor(float) [{sizes[port.name]}]")
