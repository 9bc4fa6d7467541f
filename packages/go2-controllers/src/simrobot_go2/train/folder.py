"""A run's folder: `checkpoint.npz` to resume from, the best `policy.onnx` so far, and the learning curves."""

from __future__ import annotations

import csv
import io
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import jax
import numpy as np
from matplotlib.figure import Figure
from pydantic import JsonValue

from simrobot.errors import SimRobotError
from simrobot.protocol.wire import Message, Version1
from simrobot_go2.train import archive, export, networks, selection

CHECKPOINT, POLICY = "checkpoint.npz", "policy.onnx"
_LOCK = ".lock"


class Record(Message):
    """A checkpoint's header. `settings` must be the same to resume; `curves` has a row for each scored checkpoint."""

    format_version: Version1 = 1
    settings: dict[str, JsonValue]
    hidden: list[int]
    command: str
    steps: int = 0
    seconds: float = 0
    curves: list[dict[str, float]] = []

    @property
    def best(self) -> dict[str, float]:
        """The row of the policy that is kept: of equal scores, the latest."""
        return max(reversed(self.curves), key=lambda row: row["score"])


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other runs out of it. One that holds anything but a run is refused."""
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / CHECKPOINT).exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise SimRobotError(f"{folder} holds other files and no run to resume; choose a new --out.")
    try:
        with filelock.FileLock(folder / _LOCK, blocking=False):
            yield
    except filelock.Timeout:
        raise SimRobotError(f"Another run is using {folder}; wait for it or choose a new --out.") from None


def save(folder: Path, record: Record, tree: Any) -> None:
    leaves = {jax.tree_util.keystr(path): np.asarray(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}
    _replace(folder / CHECKPOINT, archive.pack(record, leaves))


def load(folder: Path) -> tuple[Record, dict[str, np.ndarray]]:
    return archive.unpack(folder / CHECKPOINT, Record, "simrobot go2 train` or `simrobot go2 clone")


def restore(template: Any, arrays: Mapping[str, np.ndarray], prefix: str = "") -> Any:
    """Fill a tree like `template` from a checkpoint's arrays."""

    def fill(path: Any, like: Any) -> np.ndarray:
        name = prefix + jax.tree_util.keystr(path)
        if name not in arrays or (arrays[name].shape, arrays[name].dtype) != (like.shape, like.dtype):
            raise SimRobotError(f"The checkpoint has no {name} of shape {like.shape}; start a new run.")
        return arrays[name]

    return jax.tree.map_with_path(fill, template)


def review(folder: Path, record: Record, progress: Any, figures: Mapping[str, float], trials: int) -> Record:
    """Score the present actor on the plant, keep it if it is the best yet, and write the checkpoint and the curves."""
    policy = export.export(jax.device_get(networks.actor_layers(progress.params)), record.command)
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, POLICY).write_bytes(policy)
        scores = selection.score(Path(scratch, POLICY), trials)
    row = {"steps": float(record.steps), "minutes": record.seconds / 60, **figures, **scores}
    record = record.model_copy(update={"curves": [*record.curves, row]})
    # The policy goes first: a kill in between then costs some steps, where the other order could lose the best policy.
    if record.best is row:
        _replace(folder / POLICY, policy)
    save(folder, record, progress)
    _replace(folder / "curves.csv", _table(record.curves))
    _replace(folder / "curves.png", _plot(record))
    return record


def _replace(path: Path, content: bytes) -> None:
    partial = path.with_name(f".partial-{path.name}")
    partial.write_bytes(content)
    partial.replace(path)


def _table(rows: list[dict[str, float]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows({name: f"{value:.10g}" for name, value in row.items()} for row in rows)
    return text.getvalue().encode()


def _plot(record: Record) -> bytes:
    panels = {
        "Pushes recovered on the plant": selection.RECOVERIES,
        "Score on the plant (dotted: the policy kept)": ("score", "tracking_error"),
        "Training reward per step": ("reward",),
        "Curriculum's hardest push (N·s)": ("push_level",),
    }
    figure = Figure(figsize=(11, 7), layout="constrained")
    millions = [row["steps"] / 1e6 for row in record.curves]
    for axes, (title, names) in zip(figure.subplots(2, 2, sharex=True).flat, panels.items(), strict=True):
        for name in names:
            axes.plot(millions, [row[name] for row in record.curves], marker=".", label=name.replace("_", " "))
        axes.axvline(record.best["steps"] / 1e6, color="grey", linestyle=":")
        axes.set_title(title)
        if len(names) > 1:
            axes.legend(fontsize="small")
    figure.supxlabel("Million policy steps")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=90)
    return image.getvalue()
