"""Looks after the dataset that `lerobot-record` writes: no finished episode is lost, and each keeps its seed."""

from __future__ import annotations

import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

from simrobot.files import write_over
from simrobot_lerobot.dataset import EPISODE_TABLES, Dataset
from simrobot_lerobot.provenance import EpisodeInfo, Provenance

if TYPE_CHECKING:
    from lerobot.datasets import LeRobotDataset


class Recorder:
    """Made at the first frame that goes into `dataset`. `provenance` describes the robot, and has no episodes."""

    def __init__(self, dataset: LeRobotDataset, provenance: Provenance) -> None:
        self.dataset = dataset
        self._provenance = provenance
        self._episodes = Dataset(dataset.root).episode_infos
        _close_files_after_each_episode(dataset)
        self._patches = _replace_metadata_whole()
        # A killed recording leaves its last pictures, which LeRobot would encode into the next episode's video.
        if dataset.writer:
            dataset.writer.cleanup_interrupted_episode(dataset.num_episodes)

    def begin(self, episode: EpisodeInfo, sentence: str) -> None:
        """Call it before an episode's first frame. The last episode has been saved or thrown away by then.

        The frames get `sentence` as their task, unless --dataset.single_task gives one for all episodes.
        """
        dataset = self.dataset

        def add_frame(frame: dict[str, Any]) -> None:
            type(dataset).add_frame(dataset, frame | {"task": frame["task"] or sentence})

        vars(dataset)["add_frame"] = add_frame
        self._episodes[self.dataset.num_episodes :] = [episode]
        self.write()

    def write(self) -> None:
        """Call it whenever the episode's seed or success changes, since LeRobot saves it without notice."""
        self._provenance.with_episodes(self._episodes).write(self.dataset.root)

    def save_pending(self) -> None:
        """Save the episode that LeRobot holds in memory, which it does only after the reset phase."""
        if self.dataset.has_pending_frames():
            self.dataset.save_episode()

    def finish(self) -> None:
        del self._episodes[self.dataset.num_episodes :]
        self.write()
        self._patches.close()
        vars(self.dataset).pop("add_frame", None)
        vars(self.dataset.meta).pop("_save_episode_metadata", None)


def _replace_metadata_whole() -> ExitStack:
    """LeRobot empties these files before it writes them anew, so a kill in between would spoil the whole dataset."""
    from lerobot.datasets import dataset_metadata, dataset_writer

    patches = ExitStack()
    for module, function, file in (
        (dataset_metadata, "write_info", "meta/info.json"),
        (dataset_metadata, "write_stats", "meta/stats.json"),
        (dataset_metadata, "write_tasks", "meta/tasks.parquet"),
        (dataset_writer, "write_info", "meta/info.json"),
    ):
        patches.enter_context(patch.object(module, function, _through_scratch(getattr(module, function), file)))
    return patches


def _through_scratch(write: Callable[[Any, Path], None], file: str) -> Callable[[Any, Path], None]:
    def write_whole(content: Any, root: Path) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            write(content, Path(scratch))
            write_over(root / file, Path(scratch, file).read_bytes())

    return write_whole


def _close_files_after_each_episode(dataset: LeRobotDataset) -> None:
    """Make an episode readable before meta/info.json counts it, so that it outlives a `kill -9`.

    LeRobot keeps its Parquet files open, with no index at their end, until the whole recording is over, and has no
    call to close them sooner. So after the last step of each save, its writers are put in the state that
    `LeRobotDataset.resume` gives them. The next episode then starts new files.
    """
    import datasets
    import pyarrow.parquet as pq

    writer = dataset.writer
    meta = dataset.meta
    # Encoding in batches rewrites the table of episodes, and expects it in one file.
    if not writer or writer._batch_encoding_size > 1:
        return

    def save_and_close(episode_dict: dict[str, Any]) -> None:
        type(meta)._save_episode_metadata(meta, episode_dict)
        writer.close_writer()
        writer._latest_episode = None
        meta._close_writer()
        meta.latest_episode = None
        tables = sorted(meta.root.glob(EPISODE_TABLES))
        columns = [name for name in pq.read_schema(tables[-1]).names if not name.startswith("stats/")]
        meta.episodes = datasets.Dataset.from_dict(pq.read_table(tables, columns=columns).to_pydict())

    vars(meta)["_save_episode_metadata"] = save_and_close
