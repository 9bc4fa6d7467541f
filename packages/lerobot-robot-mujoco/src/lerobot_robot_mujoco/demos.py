"""`simrobot lerobot demos`: successful expert episodes, through the env and LeRobot's own writer.

LeRobot's files are unreadable until a dataset is finalised, so a killed run would lose every episode. Each episode is
therefore a finished dataset of its own in `ROOT.partial`, and LeRobot merges them into `ROOT` at the end.
"""

from __future__ import annotations

import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from itertools import batched
from pathlib import Path
from typing import Any

import datasets
import draccus
import filelock
import numpy as np
import yaml
from lerobot.datasets import LeRobotDataset, aggregate_datasets
from lerobot.utils.constants import ACTION, HF_LEROBOT_HOME, OBS_IMAGES, OBS_STATE, OBS_STR
from lerobot.utils.feature_utils import hw_to_dataset_features
from tqdm import tqdm

from lerobot_robot_mujoco.config import check_seed
from lerobot_robot_mujoco.env import MujocoEnv
from lerobot_robot_mujoco.expert import make_expert
from lerobot_robot_mujoco.features import CameraSize
from simrobot.channels import to_values
from simrobot.errors import ConflictError, InvalidMessageError, SimRobotError
from simrobot.protocol import CONTROL_RATE
from simrobot.task import Expert

RECORD = Path("meta/simrobot.json")
"""In the dataset: how it was made, and each episode's seed."""
MAX_FAILURES = 50  # in a row
GROUP = 25  # episodes
MIN_VIDEO_SIDE = 32  # px; LeRobot's encoder, SVT-AV1, can crash the process on smaller pictures


def write_demos(
    task: str,
    episodes: int,
    profile: str,
    repo_id: str | None,
    root: Path | None,
    seed: int,
    cameras: str | None,
    images: bool,
) -> None:
    if episodes < 1:
        raise InvalidMessageError(f"--episodes is {episodes}; give 1 or more.")
    check_seed("--seed", seed)
    repo_id = repo_id or f"local/{profile}-{task}"
    root = (root or HF_LEROBOT_HOME / repo_id).expanduser().resolve()
    if root.exists():
        raise ConflictError(f"{root} exists already, and stays as it is; choose another --root or --repo-id.")
    with closing(MujocoEnv(task, profile, _parse_cameras(cameras), render_mode=None)) as env:
        expert = make_expert(env.descriptor)
        for name, size in env.features.sizes.items():
            if min(size) < MIN_VIDEO_SIDE and not images:
                raise InvalidMessageError(
                    f"The camera {name!r} is too small for video; give each side {MIN_VIDEO_SIDE} pixels, or --images."
                )
        settings = {
            "format_version": 1,
            "profile": profile,
            "task": task,
            "model_fingerprint": env.descriptor.model_fingerprint,
            "cameras": {name: list(size) for name, size in env.features.sizes.items()},
            "images": images,
            "first_seed": seed,
        }
        partial = root.with_name(f"{root.name}.partial")
        _start_or_resume(partial, settings)
        try:
            with filelock.FileLock(partial / "lock", timeout=0):
                seeds = _record(env, expert, partial, repo_id, episodes, seed, images)
                _merge(partial, root, repo_id, settings | {"seeds": seeds})
        except filelock.Timeout:
            raise ConflictError(
                f"Another run is writing to {partial}; wait for it, or choose another --root."
            ) from None
    shutil.rmtree(partial)
    print(f"The expert succeeded in {len(seeds)} of {seeds[-1] - seed + 1} scenes.")
    print(f"Use them with --dataset.repo_id={repo_id} --dataset.root={root}")


def _parse_cameras(text: str | None) -> dict[str, dict[str, int | None]] | None:
    if text is None:
        return None
    try:
        sizes = draccus.decode(dict[str, CameraSize], yaml.safe_load(text))
    except (yaml.YAMLError, draccus.utils.DraccusException, AttributeError):  # the last: a value that is no mapping
        raise InvalidMessageError(
            f"--cameras is {text!r}; give it like '{{front: {{width: 128, height: 96}}}}', or '{{}}' for none."
        ) from None
    return {name: asdict(size) for name, size in sizes.items()}


def _start_or_resume(partial: Path, settings: dict[str, Any]) -> None:
    file = partial / "settings.json"
    if not partial.exists():
        partial.parent.mkdir(parents=True, exist_ok=True)
        # Made whole under another name, so that a folder of this name without its settings is never ours.
        draft = Path(tempfile.mkdtemp(dir=partial.parent, prefix=f".{partial.name}"))
        (draft / file.name).write_text(json.dumps(settings), encoding="utf-8")
        draft.rename(partial)
    try:
        begun = dict(json.loads(file.read_bytes()))
    except (OSError, ValueError, TypeError):
        raise ConflictError(f"{partial} is in the way, and is not a run of this command; move it.") from None
    if changed := {key: begun.get(key) for key in settings if begun.get(key) != settings[key]}:
        raise ConflictError(
            f"{partial} holds an interrupted run with {changed}; repeat that run, or delete the folder."
        )


def _record(
    env: MujocoEnv, expert: Expert, partial: Path, repo_id: str, episodes: int, first_seed: int, images: bool
) -> list[int]:
    """Add episodes until there are enough, and return the seeds of all."""
    seeds = sorted(int(folder.name.removeprefix("seed-")) for folder in partial.glob("seed-*"))
    if len(seeds) > episodes:
        raise ConflictError(f"{partial} has {len(seeds)} finished episodes already; ask for at least that many.")
    features = hw_to_dataset_features(env.features.of_action, ACTION)
    features |= hw_to_dataset_features(env.features.of_observation, OBS_STR, use_video=not images)
    draft = partial / "draft"
    for _ in tqdm(range(len(seeds), episodes), initial=len(seeds), total=episodes, desc=env.task, unit="episode"):
        start = seeds[-1] + 1 if seeds else first_seed
        for seed in range(start, start + MAX_FAILURES):
            if frames := _play(env, expert, seed):
                break
        else:
            raise SimRobotError(f"The expert failed {MAX_FAILURES} scenes in a row, from the seed {start}; repair it.")
        shutil.rmtree(draft, ignore_errors=True)
        # Nothing is decoded here. With no back end named, LeRobot probes for FFmpeg, and complains, each time.
        dataset = LeRobotDataset.create(
            repo_id, CONTROL_RATE, features, draft, env.features.robot_type, use_videos=not images, video_backend="pyav"
        )
        for frame in frames:
            dataset.add_frame(frame)
        dataset.save_episode(parallel_encoding=False)
        dataset.finalize()
        draft.rename(partial / f"seed-{seed}")
        seeds.append(seed)
    return seeds


def _play(env: MujocoEnv, expert: Expert, seed: int) -> list[dict[str, Any]]:
    """An episode's frames, or none if the expert fails."""
    physics, frames = env.inner.physics, []
    observation, _ = env.reset(seed=seed)
    expert.reset(physics.read_observation(), physics.read_task())
    while True:
        wanted = expert.act(physics.read_observation(), physics.read_task())
        targets = physics.validate_action(wanted.clip(physics.actions.low, physics.actions.high))
        # Rounded before it is applied, so that the stored action replays to the very same state.
        action = np.array(
            [*env.features.action(to_values(env.descriptor.action_channels, targets)).values()], "float32"
        )
        pixels = {f"{OBS_IMAGES}.{name}": image for name, image in observation.get("pixels", {}).items()}
        frames.append({OBS_STATE: observation["agent_pos"], **pixels, ACTION: action, "task": env.task_description})
        observation, _, success, out_of_time, _ = env.step(action)
        if success or out_of_time:
            return frames if success else []


def _merge(partial: Path, root: Path, repo_id: str, record: dict[str, Any]) -> None:
    def join(folders: Sequence[Path], into: Path) -> Path:
        # Packing episodes into shared files would rewrite a whole file for each episode.
        aggregate_datasets(
            [repo_id] * len(folders), repo_id, list(folders), into, concatenate_videos=False, concatenate_data=False
        )
        return into

    draft = partial / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    folders = [partial / f"seed-{seed}" for seed in record["seeds"]]
    # Reading a dataset copies it into this cache, which is otherwise the user's own, and never emptied.
    cache, datasets.config.HF_DATASETS_CACHE = datasets.config.HF_DATASETS_CACHE, draft / "cache"
    try:
        # LeRobot rewrites the whole table of episodes for each dataset that it adds, so a long list goes in groups.
        if len(folders) > GROUP:
            folders = [join(group, draft / group[0].name) for group in batched(folders, GROUP)]
        whole = join(folders, draft / "whole")
    finally:
        datasets.config.HF_DATASETS_CACHE = cache
    (whole / RECORD).write_text(json.dumps(record), encoding="utf-8")
    whole.rename(root)  # Fails, rather than replaces, if a dataset has appeared there meanwhile.
