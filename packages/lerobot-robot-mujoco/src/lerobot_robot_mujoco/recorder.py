"""Looks after the dataset that `lerobot-record` writes: no finished episode is lost, and each keeps its seed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from simrobot_lerobot.dataset import Dataset
from simrobot_lerobot.provenance import EpisodeInfo, Provenance

if TYPE_CHECKING:
    from lerobot.datasets import LeRobotDataset


class Recorder:
    """Made at the first frame that goes into `dataset`. `provenance` describes the robot, and has no episodes."""

    def __init__(self, dataset: LeRobotDataset, provenance: Provenance) -> None:
        self.dataset = dataset
        self._provenance = provenance
        self._episodes = Dataset(dataset.root).episode_infos
        # A killed recording leaves its last pictures, which LeRobot would encode into the next episode's video.
        if dataset.writer:
            dataset.writer.cleanup_interrupted_episode(dataset.num_episodes)

    def begin(self, episode: EpisodeInfo) -> None:
        """Call it before an episode's first frame. The last episode has been saved or thrown away by then."""
        self._close_files()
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
        self._close_files()

    def _close_files(self) -> None:
        """Make the saved episodes readable now, so that they outlive a `kill -9`.

        LeRobot keeps its Parquet files open, with no index at their end, until the whole recording is over. It has
        no call for this, so its writers are put in the state that `LeRobotDataset.resume` gives them. The next
        episode then starts new files.
        """
        import datasets
        import pyarrow.parquet as pq

        writer = self.dataset.writer
        meta = self.dataset.meta
        # Encoding in batches rewrites the table of episodes, and expects it in one file.
        if not writer or writer._latest_episode is None or writer._batch_encoding_size > 1:
            return
        writer.close_writer()
        writer._latest_episode = None
        meta._close_writer()
        meta.latest_episode = None
        tables = sorted(meta.root.glob("meta/episodes/*/*.parquet"))
        columns = [name for name in pq.read_schema(tables[-1]).names if not name.startswith("stats/")]
        meta.episodes = datasets.Dataset.from_dict(pq.read_table(tables, columns=columns).to_pydict())
