"""A run's folder: `checkpoint.npz` to resume from, the best `policy.onnx` so far, and the learning curves."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import filelock
import jax
import numpy as np
from pydantic import JsonValue

from simrobot.errors import SimRobotError
from simrobot.files import write_over
from simrobot.protocol.wire import Message
from simrobot_go2.train import archive, curves
from simrobot_go2.train.networks import Weights

CHECKPOINT, POLICY = "checkpoint.npz", "policy.onnx"
_LOCK = ".lock"


class Record(Message):
    """A checkpoint's header.

    Attributes:
        format_version: A run of version 1 cannot be resumed, but `migration.py` carries its actor over.
        settings: What must be the same to resume.
        hidden: The sizes of the walking actor's hidden layers.
        command: The commands that led here.
        steps: Of the walking stage.
        seconds: That the whole run has taken.
        curves: A row for each scored checkpoint.
        rise_curves: Rows from the stage that learned to get up.
    """

    format_version: Literal[1, 2] = 2
    settings: dict[str, JsonValue]
    hidden: list[int]
    command: str
    steps: int = 0
    seconds: float = 0
    curves: list[dict[str, float]] = []
    rise_curves: list[dict[str, float]] = []

    @property
    def best(self) -> dict[str, float]:
        """The row of the policy that is kept: of equal scores, the latest."""
        return max(reversed(self.curves), key=lambda row: row["score"])


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it. One that holds anything but a run is refused."""
    lock = filelock.FileLock(folder / _LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if not (folder / CHECKPOINT).exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise SimRobotError(f"{folder} holds other files and no run to resume; choose a new --out.")
        lock.acquire()
    except filelock.Timeout:
        raise SimRobotError(f"Another run is using {folder}; wait for it or choose a new --out.") from None
    except OSError as error:
        raise SimRobotError(f"Cannot write {folder}: {error.strerror}. Choose a new --out.") from None
    try:
        yield
    finally:
        lock.release()


def save(folder: Path, record: Record, rising: Weights | None = None, walking: Any = None) -> None:
    """Write the checkpoint. `rising` is the actor that gets up, and `walking` the other stage's `Progress`."""
    leaves = jax.tree.leaves_with_path({"rising": rising, "walking": walking})
    write_over(folder / CHECKPOINT, archive.pack(record, {_name(path): np.asarray(leaf) for path, leaf in leaves}))


def load(folder: Path) -> tuple[Record, dict[str, np.ndarray]]:
    return archive.unpack(folder / CHECKPOINT, Record, "simrobot go2 train` or `simrobot go2 clone")


def restore(template: Any, arrays: Mapping[str, np.ndarray], prefix: str) -> Any:
    """Fill a tree like `template` from the checkpoint's arrays whose names start with `prefix`."""

    def fill(path: Any, like: Any) -> np.ndarray:
        name = f"{prefix}.{_name(path)}"
        if name not in arrays or (arrays[name].shape, arrays[name].dtype) != (like.shape, like.dtype):
            raise SimRobotError(f"The checkpoint has no {name} of shape {like.shape}; start a new run.")
        return arrays[name]

    return jax.tree.map_with_path(fill, template)


def hidden_sizes(arrays: Mapping[str, np.ndarray], prefix: str) -> list[int]:
    """The hidden layers of the network that is saved under `prefix`. Empty if there is none."""
    sizes: list[int] = []
    while (bias := arrays.get(f"{prefix}.{len(sizes)}.bias")) is not None:
        sizes.append(2 * bias.size)
    return sizes[:-1]


def keep(folder: Path, record: Record, policy: bytes, rising: Weights | None, walking: Any) -> None:
    """Write a scored checkpoint, which is the last row of the record's curves, and its policy if it is the best."""
    # The policy goes first: a kill in between then costs some steps, where the other order could lose the best policy.
    if record.best is record.curves[-1]:
        write_over(folder / POLICY, policy)
    save(folder, record, rising, walking)
    if record.rise_curves:
        write_over(folder / "rise-curves.csv", curves.table(record.rise_curves))
    write_over(folder / "curves.png", curves.plot(record.curves, record.rise_curves, record.best["steps"]))
    write_over(folder / "curves.csv", curves.table(record.curves))


def _name(path: Any) -> str:
    return str(jax.tree_util.keystr(path, simple=True, separator="."))
