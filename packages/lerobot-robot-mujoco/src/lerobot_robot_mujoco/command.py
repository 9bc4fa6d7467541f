"""Finds out what the LeRobot command that runs the robot is doing.

LeRobot hands a robot only its own flags: not the loop's rate, the dataset or the policy. They are read here, and
nowhere else, from the variables of LeRobot's calling functions. So it makes no difference whether the command got
them as flags, from a --config_path or from Python.
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FrameType
from typing import TYPE_CHECKING, Any

import lerobot

from lerobot_robot_mujoco.config import MujocoRobotConfig
from lerobot_robot_mujoco.defaults import Source, local_dataset, say
from simrobot.errors import InvalidMessageError
from simrobot_lerobot.dataset import Dataset

if TYPE_CHECKING:
    from lerobot.datasets import LeRobotDataset

_LEROBOT_FOLDER = lerobot.__path__[0] + os.sep


@dataclass(frozen=True)
class Command:
    """With no arguments, it is a program of the user's own.

    Attributes:
        name: `record`, `replay`, `rollout` or `teleoperate`.
        fps: How many actions it sends a second.
        source: The dataset that it replays or adds to, or the policy that it runs.
        encodes_video: Whether it stores the pictures as video.
    """

    name: str | None = None
    fps: float | None = None
    source: Source = field(default_factory=Source)
    encodes_video: bool = False


@dataclass(frozen=True)
class RecordLoop:
    """LeRobot's `record_loop`, which runs once for an episode, and then with no dataset for the reset phase."""

    dataset: LeRobotDataset | None
    wants_another_take: bool


def find_command(config: MujocoRobotConfig) -> Command:
    """The command that is making a robot from this config."""
    for frame in _lerobots_frames():
        flags = frame.f_locals.get("cfg")
        if getattr(flags, "robot", None) is config and type(flags).__name__ in _READERS:
            return _READERS[type(flags).__name__](flags)
    return Command()


def find_record_loop(config: MujocoRobotConfig) -> RecordLoop | None:
    """The recording loop that is calling the robot of this config, or its teleoperator, if one is."""
    for frame in _lerobots_frames():
        if frame.f_code.co_name == "record_loop":
            variables = frame.f_locals
            if getattr(variables["robot"], "config", None) is config:
                return RecordLoop(variables["dataset"], variables["events"]["rerecord_episode"])
    return None


def end_recording(config: MujocoRobotConfig) -> bool:
    """Do what Esc does to the `lerobot-record` of this robot. Gives whether there is one."""
    for frame in _lerobots_frames():
        if frame.f_code.co_name == "record" and frame.f_locals["cfg"].robot is config:
            frame.f_locals["events"].update(stop_recording=True, exit_early=True)
            return True
    return False


def is_saving() -> bool:
    """Whether LeRobot is writing an episode, or finishing a dataset's files."""
    return any(frame.f_code.co_name in ("save_episode", "finalize") for frame in _lerobots_frames())


def _lerobots_frames() -> Iterator[FrameType]:
    """Only LeRobot's, since reading a frame's variables keeps their values alive."""
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_filename.startswith(_LEROBOT_FOLDER):
            yield frame


def _record(flags: Any) -> Command:
    source = Source()
    if flags.resume and (dataset := local_dataset(flags.dataset.repo_id, flags.dataset.root)):
        if dataset.has_rewards:
            raise InvalidMessageError(
                f"lerobot-record writes no rewards, so it cannot add to {dataset.root}, which has them. "
                "Record into a new dataset, or make the demonstrations with --no-rewards."
            )
        for path in dataset.leftovers():
            say(f"an earlier recording was killed while it wrote {path}, which is now set aside as .unfinished.")
            path.replace(path.with_suffix(".unfinished"))
        source = Source.of_dataset(dataset, dataset.episode_infos[-1:])
    return Command("record", flags.dataset.fps, source, flags.dataset.video)


def _replay(flags: Any) -> Command:
    from lerobot.datasets import LeRobotDataset

    chosen = flags.dataset
    if dataset := local_dataset(chosen.repo_id, chosen.root):
        dataset.check_finished()
    else:  # The command is about to download it anyway.
        dataset = Dataset(LeRobotDataset(chosen.repo_id, root=chosen.root, episodes=[chosen.episode]).root)
    episodes = dataset.episode_infos[chosen.episode : chosen.episode + 1]
    return Command("replay", dataset.fps, Source.of_dataset(dataset, episodes))


def _rollout(flags: Any) -> Command:
    path = flags.policy and flags.policy.pretrained_path
    source = Source.of_policy(str(path)) if path else Source()
    encodes_video = bool(flags.dataset and flags.dataset.video)
    return Command("rollout", flags.fps * flags.interpolation_multiplier, source, encodes_video)


def _teleoperate(flags: Any) -> Command:
    return Command("teleoperate", flags.fps)


_READERS = {
    "RecordConfig": _record,
    "ReplayConfig": _replay,
    "RolloutConfig": _rollout,
    "TeleoperateConfig": _teleoperate,
}
