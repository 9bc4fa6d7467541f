"""Follows the robot's episodes: which seed each starts from, and whether it succeeds."""

from __future__ import annotations

import itertools
import os
import secrets
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from lerobot_robot_mujoco.command import Command, end_recording, find_record_loop, is_saving
from lerobot_robot_mujoco.config import MujocoRobotConfig
from lerobot_robot_mujoco.defaults import say
from lerobot_robot_mujoco.recorder import Recorder
from simrobot import SimRobotClient
from simrobot.errors import SimRobotError
from simrobot.protocol import Observation
from simrobot.robots import RobotOptions
from simrobot_lerobot.provenance import EpisodeInfo, Provenance


class Episodes:
    """The robot tells it of each start, observation and action.

    Attributes:
        known_seed: The flag's seed, or else that of the episode that is replayed.
        first_seed: That, or a random one.
        current: The present episode. Its success is None if there is no task.
    """

    def __init__(self, config: MujocoRobotConfig, command: Command) -> None:
        self._config = config
        self._command = command
        self.known_seed = _known_seed(config, command)
        self.first_seed = secrets.randbelow(2**31) if self.known_seed is None else self.known_seed
        self._seeds = _unused_seeds(self.first_seed, command)
        self.current = EpisodeInfo()
        self._has_acted = False
        self._recorder: Recorder | None = None
        self._pid = os.getpid()

    @property
    def is_fresh(self) -> bool:
        """Whether the present episode has just been started from a seed, with no action since."""
        return self.current.seed is not None and not self._has_acted

    def next_seed(self) -> int:
        return next(self._seeds)

    def begin(self, seed: int | None, options: RobotOptions, observation: Observation) -> None:
        self._report_failure()
        success = False if options.task else None
        randomization = str(options.randomize) if options.randomize else None
        self.current = EpisodeInfo(seed, success, options.task or "none", options.scene, randomization)
        self._has_acted = False
        self._epoch = _epoch(observation)

    def is_about_to_be_recorded(self) -> bool:
        """Whether the next frame is the first of an episode of `lerobot-record`."""
        loop = find_record_loop(self._config)
        return loop is not None and loop.dataset is not None and not loop.dataset.has_pending_frames()

    def record(self, provenance: Provenance, sentence: str) -> None:
        """Enter the present episode in the dataset that it is about to be recorded into."""
        loop = find_record_loop(self._config)
        assert loop is not None
        assert loop.dataset is not None
        if not self._recorder or self._recorder.dataset is not loop.dataset:
            if self._recorder:
                self._recorder.finish()
            self._recorder = Recorder(loop.dataset, provenance)
            self._catch_ctrl_c()
        self._recorder.begin(self.current, sentence)

    def after_observation(self, observation: Observation) -> None:
        if _epoch(observation) != self._epoch and not self._is_in_reset_phase():
            # A person has pressed Reset, so the seed no longer gives this episode.
            self._epoch = _epoch(observation)
            self.current.seed = None
            if self.current.success:
                self.current.success = False
            self._write()

    def after_action(self, client: SimRobotClient) -> None:
        """Note the episode's first success. Asking costs a request, so it is done only where the answer is used."""
        self._has_acted = True
        is_used = self._recorder or self._config.end_on_success or self._command.name == "rollout"
        if not is_used or self.current.success is not False or self._is_in_reset_phase():
            return
        state = client.task()
        if state.success:
            self.current.success = True
            self._write()
            say(f"the task succeeded after {state.observation.sim_time:.1f} s.")

    def finish(self) -> None:
        self._report_failure()
        self.current = EpisodeInfo()
        recorder, self._recorder = self._recorder, None
        if recorder:
            self._release_ctrl_c()
            recorder.finish()

    @contextmanager
    def keeping_finished(self) -> Iterator[None]:
        """An error in the block, such as a person's Stop, ends `lerobot-record`. Save what it would then lose.

        That is an episode whose reset phase has begun, or whose task has succeeded.
        """
        try:
            yield
        except (SimRobotError, KeyboardInterrupt) as error:
            loop = find_record_loop(self._config)
            if loop and self._recorder:
                is_finished = loop.dataset is None or self.current.success
                if is_finished and not loop.wants_another_take:
                    self._recorder.save_pending()
                saved = self._recorder.dataset
                error.add_note(f"Episodes saved in {saved.root}: {saved.num_episodes}. --resume=true adds more.")
            raise

    def _catch_ctrl_c(self) -> None:
        """LeRobot would drop an episode that is finished, but still in its reset phase or being saved."""
        is_free = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        if is_free and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, self._on_ctrl_c)

    def _release_ctrl_c(self) -> None:
        if signal.getsignal(signal.SIGINT) == self._on_ctrl_c:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def _on_ctrl_c(self, number: int, frame: FrameType | None) -> None:
        if os.getpid() != self._pid:
            return  # It also reaches the processes that LeRobot forks to encode the episode's videos.
        self._release_ctrl_c()
        if not (self._holds_finished_episode() and end_recording(self._config)):
            raise KeyboardInterrupt
        say("saving the finished episode, and then ending. A second Ctrl-C may lose it.")

    def _holds_finished_episode(self) -> bool:
        if is_saving():
            return True
        loop = find_record_loop(self._config)
        is_over = loop is None or loop.dataset is None or bool(self.current.success)
        return is_over and self._recorder is not None and self._recorder.dataset.has_pending_frames()

    def _write(self) -> None:
        if self._recorder:
            self._recorder.write()

    def _report_failure(self) -> None:
        if self._command.name == "rollout" and self.current.success is False and self._has_acted:
            say("the task did not succeed.")

    def _is_in_reset_phase(self) -> bool:
        loop = find_record_loop(self._config)
        return loop is not None and loop.dataset is None


def _epoch(observation: Observation) -> tuple[str, int]:
    return observation.session_id, observation.model_epoch


def _known_seed(config: MujocoRobotConfig, command: Command) -> int | None:
    replayed = command.source.episodes if command.name == "replay" else []
    recorded = replayed[0].seed if replayed else None
    if recorded is not None and config.seed not in (None, recorded):
        say(f"WARNING: --robot.seed is {config.seed}, but this episode was recorded with {recorded}.")
    return recorded if config.seed is None else config.seed


def _unused_seeds(first: int, command: Command) -> Iterator[int]:
    """Counts upward, past the seeds of a resumed dataset. Those that it did not keep are taken to be the first."""
    dataset = command.source.dataset if command.name == "record" else None
    used = [episode.seed for episode in dataset.episode_infos] if dataset else []
    taken = set(used)
    return (seed for seed in itertools.count(first + used.count(None)) if seed not in taken)
