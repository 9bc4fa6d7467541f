"""Reads a LeRobot dataset's description, states and actions straight from its files. Videos are never opened."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from simrobot.adapter import Vector
from simrobot.errors import InvalidMessageError
from simrobot.profile import Variant
from simrobot.robots import RobotOptions
from simrobot_lerobot.provenance import EpisodeInfo, Provenance

ACTION = "action"
STATE = "observation.state"
IMAGES = "observation.images."
EPISODE_TABLES = "meta/episodes/*/*.parquet"
_PLACE = ["episode_index", "data/chunk_index", "data/file_index"]
_DATA_FILE = "data/chunk-{:03d}/file-{:03d}.parquet"

ROBOT_TYPES = {
    "lekiwi": ("lekiwi_client", "lekiwi"),
    "so101": ("so_follower", "so101_follower", "so100_follower", "so101", "so100"),
    "bi-so101": ("bi_so_follower", "bi_so101_follower", "bi_so100_follower"),
}
"""What LeRobot calls each built-in robot's real twin: today, and then in older datasets."""

# LeKiwi's home pose as release 0.1 reported it. No encoder of a real arm gives these very numbers.
_OLD_HOME = {"arm_shoulder_lift.pos": -95.0, "arm_wrist_roll.pos": 92.7894, "arm_gripper.pos": 16.6667}


@dataclass(frozen=True)
class Episode:
    """Each frame's state, and the action sent after it, in the dataset's units. Shapes are (frames, keys)."""

    index: int
    states: Vector
    actions: Vector


class Dataset:
    """A folder in LeRobot's format 2 or 3.

    Raises:
        InvalidMessageError: It is no dataset.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        path = root / "meta/info.json"
        try:
            info = json.loads(path.read_bytes())
            self.fps = float(info["fps"])
            self.robot_type: str | None = info.get("robot_type")
            self.episode_count = int(info["total_episodes"])
            self._features: dict[str, dict[str, Any]] = dict(info["features"])
        except (FileNotFoundError, NotADirectoryError):
            raise InvalidMessageError(f"{root} is not a LeRobot dataset: it has no meta/info.json.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise InvalidMessageError(f"{path} is not a LeRobot dataset's description ({error!r}).") from None
        if not 1 <= self.fps <= 1000:
            raise InvalidMessageError(f"{path} gives {self.fps:g} fps; only 1 to 1000 can be simulated.")
        self.provenance = Provenance.read(root)

    @property
    def profile(self) -> str | None:
        """The robot that recorded it, or the built-in twin of the real one that did."""
        if self.provenance:
            return self.provenance.profile
        return next((profile for profile, types in ROBOT_TYPES.items() if self.robot_type in types), None)

    @property
    def episode_infos(self) -> list[EpisodeInfo]:
        """One for each saved episode. A killed recording leaves an entry more, and LeRobot alone adds none."""
        known = self.provenance.episodes[: self.episode_count] if self.provenance else []
        return known + [EpisodeInfo() for _ in range(self.episode_count - len(known))]

    @property
    def camera_sizes(self) -> dict[str, tuple[int, int]]:
        """Each camera's (width, height)."""
        shapes = {key: feature["shape"] for key, feature in self._features.items() if key.startswith(IMAGES)}
        return {key.removeprefix(IMAGES): (shape[1], shape[0]) for key, shape in shapes.items()}

    @property
    def depth_unit(self) -> str:
        """That in which its depths were recorded: `mm` or `m`."""
        units = ((feature.get("info") or {}).get("depth_unit") for feature in self._features.values())
        return next(filter(None, units), "mm")

    @property
    def has_rewards(self) -> bool:
        return "next.reward" in self._features

    @property
    def data_files(self) -> list[Path]:
        return sorted(self.root.glob("data/*/*.parquet"))

    def keys(self, feature: str) -> list[str]:
        """The names of the numbers in `ACTION` or `STATE`."""
        names = self._features.get(feature, {}).get("names")
        return names if isinstance(names, list) else []

    @cached_property
    def has_old_gripper(self) -> bool:
        """Whether release 0.1 recorded it with LeKiwi, whose gripper's 0 to 100 was then 62°."""
        if self.provenance:
            return self.provenance.old_gripper
        # That release's `lerobot-record` left no meta/simrobot.json, but each of its runs began in the home pose.
        keys = self.keys(STATE)
        if not _OLD_HOME.keys() <= set(keys):
            return False
        columns = [keys.index(key) for key in _OLD_HOME]
        home = list(_OLD_HOME.values())
        return any(np.allclose(episode.states[0, columns], home, rtol=0, atol=0.002) for episode in self.episodes)

    @cached_property
    def episodes(self) -> list[Episode]:
        """Those whose data is on the disk, in order."""
        episodes = []
        for path in self.data_files:
            try:
                table = pq.read_table(path, columns=["episode_index", STATE, ACTION])
                states = to_matrix(table[STATE], len(self.keys(STATE)))
                actions = to_matrix(table[ACTION], len(self.keys(ACTION)))
            except (pa.ArrowException, ValueError) as error:
                self.check_finished()
                cause = str(error).splitlines()[0]
                raise InvalidMessageError(f"{path} has no readable states and actions with names: {cause}") from None
            indices = table["episode_index"].to_numpy()
            starts = np.flatnonzero(np.diff(indices, prepend=-1))
            for start, end in zip(starts, [*starts[1:], len(indices)], strict=False):
                episodes.append(Episode(int(indices[start]), states[start:end], actions[start:end]))
        return episodes

    def check_finished(self) -> None:
        """Refuse a dataset whose recording was killed with files open. LeRobot would look for it on the Hub."""
        if leftovers := self.leftovers():
            raise InvalidMessageError(
                f"The recording of {self.root} was killed while it saved an episode. Remove {leftovers[0]}, or let "
                "`lerobot-record --resume=true` set it aside; the episodes before it are whole."
            )

    def leftovers(self) -> list[Path]:
        """The files of an episode that a killed recording was still saving.

        Raises:
            InvalidMessageError: The episodes that were saved are not whole either.
        """
        if (self.root / "meta/episodes.jsonl").exists():  # In format 2, no file stays open.
            return []
        saved = []
        leftovers = []
        for path in sorted(self.root.glob(EPISODE_TABLES)):
            rows = pq.read_table(path, columns=_PLACE).to_pylist() if _is_whole(path) else []
            counted = [row for row in rows if row["episode_index"] < self.episode_count]
            saved += counted
            if not counted:
                leftovers.append(path)
        used = {_DATA_FILE.format(row["data/chunk_index"], row["data/file_index"]) for row in saved}
        has_extra_table = bool(leftovers)
        fault = f"meta/episodes lists only {len(saved)}" if len(saved) < self.episode_count else None
        for path in self.data_files:
            is_used = path.relative_to(self.root).as_posix() in used
            if is_used and not _is_whole(path):
                fault = f"{path} has no end"
            elif not is_used and (has_extra_table or not _is_whole(path)):
                leftovers.append(path)
        if fault:
            raise InvalidMessageError(
                f"The recording of {self.root} was killed before LeRobot finished its files: it saved "
                f"{self.episode_count} episodes, but {fault}. LeRobot cannot read them; start a new dataset."
            )
        return leftovers


def is_safe_to_open(profile: str) -> bool:
    """Whether a robot that a dataset names is a registered one, or extends one. Other files can lead to xacro code."""
    return not RobotOptions(profile).is_file or Variant.read(Path(profile)) is not None


def to_matrix(column: pa.ChunkedArray, width: int) -> Vector:
    """A column of lists as an array of shape (rows, width)."""
    values = column.combine_chunks().flatten().to_numpy(zero_copy_only=False)
    return np.asarray(values, dtype=np.float64).reshape(len(column), width)


def _is_whole(path: Path) -> bool:
    try:
        pq.read_metadata(path)
    except pa.ArrowException:
        return False
    return True
