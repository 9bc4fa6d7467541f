"""Plays one episode with the task's expert and writes it as a dataset of its own, here or in worker processes."""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from lerobot.configs import DepthEncoderConfig
from lerobot.datasets import LeRobotDataset
from lerobot.utils.constants import ACTION, OBS_IMAGES, OBS_STATE, OBS_STR, REWARD
from lerobot.utils.feature_utils import hw_to_dataset_features

from lerobot_robot_mujoco.env import MujocoEnv
from lerobot_robot_mujoco.expert import make_expert
from lerobot_robot_mujoco.features import camera_arguments
from lerobot_robot_mujoco.picture_stats import counting_levels
from simrobot.adapter import Vector
from simrobot.channels import to_values
from simrobot.commands import starting_workers
from simrobot.errors import SimRobotError
from simrobot.mujoco.expert.perturbation import Perturbation
from simrobot.protocol import CONTROL_RATE
from simrobot_lerobot.partial import Settings

SUCCESS = "next.success"
REWARD_FEATURES = {
    REWARD: {"dtype": "float32", "shape": (1,), "names": None},
    SUCCESS: {"dtype": "bool", "shape": (1,), "names": None},
}

Attempt = Callable[[int, Path], Future[bool]]
"""Starts `Demonstrator.attempt`."""


class Demonstrator:
    """Holds an env for each task of a run."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._envs: dict[str, MujocoEnv] = {}

    def attempt(self, seed: int, folder: Path) -> bool:
        """Play the episode of this seed. If the expert succeeds, write it to a new folder."""
        settings = self._settings
        env = self._env(settings.task_of(seed))
        frames = play(env, seed, perturb=settings.perturb)
        if not frames:
            return False
        features = hw_to_dataset_features(env.features.of_action, ACTION)
        features |= hw_to_dataset_features(env.features.of_observation, OBS_STR, use_video=not settings.images)
        if settings.rewards:
            features |= REWARD_FEATURES
        dataset = LeRobotDataset.create(
            "local/episode",
            CONTROL_RATE,
            features,
            folder,
            settings.robot_type or env.features.robot_type,
            use_videos=not settings.images,
            video_backend="pyav",  # Nothing is decoded. With none named, LeRobot probes for FFmpeg, and complains.
            streaming_encoding=True,  # Otherwise each picture goes to the disk as a PNG, and is read back twice.
            encoder_queue_maxsize=len(frames) + 1,  # A full queue would drop frames.
            encoder_threads=1,
            depth_encoder=DepthEncoderConfig(extra_options={"x265-params": "lossless=1:log-level=error"}),
        )
        with counting_levels():
            for frame in frames:
                dataset.add_frame({key: frame[key] for key in (*features, "task")})
            dataset.save_episode(parallel_encoding=False)
        dataset.finalize()
        return True

    def close(self) -> None:
        for env in self._envs.values():
            env.close()

    def _env(self, task: str) -> MujocoEnv:
        settings = self._settings
        if task not in self._envs:
            self._envs[task] = MujocoEnv(
                task,
                settings.profile,
                camera_arguments(settings.cameras, settings.depth_units),
                render_mode=None,
                scene=settings.scene,
                calibration=asdict(settings.calibration),
                randomize=settings.randomization or False,
                quality=settings.quality,
            )
        return self._envs[task]


def play(env: MujocoEnv, seed: int, *, perturb: bool = False) -> list[dict[str, Any]]:
    """An episode's frames, or none if the expert fails. They hold the expert's own actions, even if it is perturbed."""
    physics = env.inner.physics
    observation, _ = env.reset(seed=seed)
    expert = make_expert(physics)  # A new one, so that nothing carries over from the episodes before.
    expert.reset(physics.read_observation(), physics.read_task())
    perturbation = Perturbation(expert, seed) if perturb else None
    frames = []
    while True:
        wanted = expert.act(physics.read_observation(), physics.read_task())
        action = _as_stored(env, wanted)
        applied = _as_stored(env, perturbation.apply(wanted)) if perturbation else action
        frame = {f"{OBS_IMAGES}.{name}": image for name, image in env.pictures.items()}
        frame |= {OBS_STATE: observation["agent_pos"], ACTION: action, "task": env.task_description}
        observation, reward, success, out_of_time, _ = env.step(applied)
        frames.append(frame | {REWARD: np.array([reward], np.float32), SUCCESS: np.array([success])})
        if success or out_of_time:
            return frames if success else []


def _as_stored(env: MujocoEnv, action: Vector) -> Any:
    """In the dataset's units, and rounded before it is applied, so that it replays to the very same state."""
    physics = env.inner.physics
    targets = physics.validate_action(action.clip(physics.actions.low, physics.actions.high))
    numbers = env.features.action(to_values(env.descriptor.action_channels, targets))
    return np.array(list(numbers.values()), np.float32)


@contextmanager
def start_workers(settings: Settings, count: int) -> Iterator[Attempt]:
    """A single worker is this process itself."""
    if count == 1:
        with closing(Demonstrator(settings)) as demonstrator:

            def attempt_here(seed: int, folder: Path) -> Future[bool]:
                outcome: Future[bool] = Future()
                outcome.set_result(demonstrator.attempt(seed, folder))
                return outcome

            yield attempt_here
        return
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, (settings,))

    def attempt_there(seed: int, folder: Path) -> Future[bool]:
        with starting_workers():
            return pool.submit(_attempt_in_worker, seed, folder)

    try:
        yield attempt_there
    except BrokenExecutor:
        raise SimRobotError("A worker died, perhaps for lack of memory; run this again with fewer --workers.") from None
    finally:
        pool.shutdown(cancel_futures=True)


_demonstrator: Demonstrator


def _start_worker(settings: Settings) -> None:
    global _demonstrator
    _demonstrator = Demonstrator(settings)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the parent ends the rest.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _attempt_in_worker(seed: int, folder: Path) -> bool:
    return _demonstrator.attempt(seed, folder)
