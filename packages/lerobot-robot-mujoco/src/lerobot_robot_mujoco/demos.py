"""`simrobot lerobot demos`: a dataset of successful expert episodes, written on every core, and resumable."""

from __future__ import annotations

import math
import re
import shutil
from collections import Counter, deque
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path

import filelock
import psutil
from lerobot.utils.constants import HF_LEROBOT_HOME
from tqdm import tqdm

from lerobot_robot_mujoco.config import SimulationFlags, check_seed
from lerobot_robot_mujoco.defaults import Source
from lerobot_robot_mujoco.demo_workers import start_workers
from lerobot_robot_mujoco.env import describe
from lerobot_robot_mujoco.expert import make_expert
from lerobot_robot_mujoco.features import CameraSize, Features
from lerobot_robot_mujoco.merging import merge_episodes
from simrobot.errors import ConflictError, InvalidMessageError, SimRobotError
from simrobot.files import writing
from simrobot.mujoco.expert.perturbation import Perturbation
from simrobot.protocol import Descriptor, Quality
from simrobot.robots import open_physics
from simrobot_lerobot.partial import Settings, episode_folder, finished_seeds
from simrobot_lerobot.provenance import EpisodeInfo, Provenance
from simrobot_lerobot.units import UnitChoice
from simrobot_lerobot.upgrade import check_old_gripper

MAX_FAILURES = 50  # in a row, at one task
EPISODES_PER_WORKER = 20  # at least, by default, since each takes seconds to import LeRobot
WORKER_BYTES = 2**30


def write_demos(
    *,
    tasks: Sequence[str],
    episodes: int,
    profile: str,
    scene: str | None,
    repo_id: str | None,
    root: Path | None,
    seed: int,
    cameras: Mapping[str, CameraSize] | None,
    quality: Quality,
    images: bool,
    randomize: str,
    perturb: bool,
    no_rewards: bool,
    robot_type: str | None,
    workers: int | None,
    units: UnitChoice,
) -> None:
    """The arguments are the command's options."""
    tasks = list(dict.fromkeys(tasks))
    if episodes < len(tasks):
        raise InvalidMessageError(f"--episodes is {episodes}; give {len(tasks)} or more, one for each task.")
    if not all(tasks):
        raise InvalidMessageError("A --task is empty; `simrobot plugins` lists the tasks.")
    check_seed("--seed", seed)
    worlds = [Source().options(SimulationFlags(task, profile, scene, randomize=randomize), "--") for task in tasks]
    descriptors = [describe(options) for options in worlds]
    for options in worlds:
        expert = make_expert(open_physics(options))
        if perturb:
            Perturbation(expert, seed)  # It refuses an expert that it cannot perturb.
    features = _common_features(descriptors, cameras, units)
    if not images:
        features.check_video_sizes("--images")
    settings = Settings(
        profile=worlds[0].name,
        tasks=[str(options.task) for options in worlds],
        scene=worlds[0].scene,
        cameras=features.sizes,
        depth_units=features.depth_units,
        quality=quality,
        images=images,
        first_seed=seed,
        calibration=features.calibration,
        randomization=str(worlds[0].randomize) if worlds[0].randomize else None,
        perturb=perturb,
        rewards=not no_rewards,
        robot_type=robot_type,
        model_fingerprints=[descriptor.model_fingerprint for descriptor in descriptors],
    )
    name = "-".join([descriptors[0].profile_id, *(Path(task).stem for task in tasks)])
    repo_id = repo_id or "local/" + re.sub(r"[^\w.-]+", "-", name)
    root = (root or HF_LEROBOT_HOME / repo_id).expanduser().resolve()
    if root.exists():
        raise ConflictError(f"{root} exists already, and stays as it is; choose another --root or --repo-id.")
    partial = root.with_name(f"{root.name}.partial")
    settings = _start_or_resume(partial, settings)
    try:
        with filelock.FileLock(partial / "lock", timeout=0):
            _record(settings, partial, episodes, workers)
            seeds = finished_seeds(partial)
            _merge(settings, partial, root)
    except filelock.Timeout:
        raise ConflictError(f"Another run is writing to {partial}; wait for it, or choose another --root.") from None
    shutil.rmtree(partial)
    for task in settings.tasks:
        own = [seed for seed in seeds if settings.task_of(seed) == task]
        attempts = (own[-1] - settings.first_seed) // len(tasks) + 1
        print(f"The expert succeeded in {len(own)} of {attempts} scenes of {task}.")
    print(f"Use them with --dataset.repo_id={repo_id} --dataset.root={root}")


def _common_features(
    descriptors: list[Descriptor], cameras: Mapping[str, CameraSize] | None, units: UnitChoice
) -> Features:
    first, *others = (Features(descriptor, cameras, units.settle(descriptor)) for descriptor in descriptors)
    if any(features.sizes != first.sizes for features in others):
        raise InvalidMessageError("The tasks have different cameras; choose some that they share with --cameras.")
    return first


def _start_or_resume(partial: Path, settings: Settings) -> Settings:
    """Return the settings to go on with."""
    if not partial.exists():
        partial.parent.mkdir(parents=True, exist_ok=True)
        with writing(partial) as draft:
            draft.mkdir()
            settings.write(draft)
    begun = Settings.read(partial)
    if begun.old_gripper:
        check_old_gripper(partial, settings.profile)
    ignored = {"old_gripper"}
    if begun.model_fingerprints is None:  # Release 0.1 began it, and its episodes have no rewards.
        settings = settings.model_copy(update={"rewards": False})
        ignored |= {"model_fingerprints", "profile"} if begun.old_gripper else {"model_fingerprints"}
    changed = {key: value for key, value in begun if key not in ignored and value != getattr(settings, key)}
    if changed:
        raise ConflictError(f"{partial} holds an interrupted run with {changed}; repeat that run, or delete it.")
    return settings


def _record(settings: Settings, partial: Path, episodes: int, workers: int | None) -> None:
    """Add episodes until each task has its share.

    A task's share is its first seeds that succeed. Attempts are accepted in the order of their seeds, so neither the
    number of workers nor an interruption changes the result.
    """
    tasks = settings.tasks
    finished = finished_seeds(partial)
    missing = Counter(tasks[index % len(tasks)] for index in range(episodes))
    missing.subtract(settings.task_of(seed) for seed in finished)
    if min(missing.values()) < 0:
        raise ConflictError(f"{partial} has {len(finished)} finished episodes already; ask for more.")
    next_seeds = {task: settings.first_seed + index for index, task in enumerate(tasks)}
    next_seeds |= {settings.task_of(seed): seed + len(tasks) for seed in finished}

    drafts = partial / "draft"
    shutil.rmtree(drafts, ignore_errors=True)
    workers = min(workers or _default_workers(missing.total()), max(1, missing.total()))
    running: deque[tuple[int, Future[bool]]] = deque()
    failures_in_a_row: Counter[str] = Counter()
    attempts = 0
    with (
        start_workers(settings, workers) as attempt,
        tqdm(initial=len(finished), total=episodes, desc="Recording", unit="episode") as progress,
    ):
        while missing.total() or running:
            while missing.total() and len(running) < 2 * workers - 1:
                task = min(+missing, key=lambda task: next_seeds[task])
                seed = next_seeds[task]
                running.append((seed, attempt(seed, episode_folder(drafts, seed))))
                next_seeds[task] += len(tasks)
                missing[task] -= 1
            seed, outcome = running.popleft()
            task = settings.task_of(seed)
            attempts += 1
            if outcome.result():
                episode_folder(drafts, seed).rename(episode_folder(partial, seed))
                failures_in_a_row[task] = 0
                progress.update()
            else:
                missing[task] += 1
                failures_in_a_row[task] += 1
            if failures_in_a_row[task] == MAX_FAILURES:
                raise SimRobotError(f"The expert failed {task} {MAX_FAILURES} times in a row, up to the seed {seed}.")
            progress.set_postfix_str(f"{progress.n - len(finished)} of {attempts} succeeded", refresh=False)


def _default_workers(episodes: int) -> int:
    process = psutil.Process()
    cores = len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1
    fit_in_memory = psutil.virtual_memory().available // WORKER_BYTES
    return max(1, min(cores, fit_in_memory, math.ceil(episodes / EPISODES_PER_WORKER)))


def _merge(settings: Settings, partial: Path, root: Path) -> None:
    seeds = finished_seeds(partial)
    folders = [episode_folder(partial, seed) for seed in seeds]
    episodes = [
        EpisodeInfo(seed, True, settings.task_of(seed), settings.scene, settings.randomization) for seed in seeds
    ]
    provenance = Provenance(
        profile=settings.profile,
        model_fingerprint=settings.model_fingerprints[0] if settings.model_fingerprints else None,
        calibration=settings.calibration,
        quality=settings.quality,
    ).with_episodes(episodes)
    with writing(root) as draft:
        merge_episodes(folders, draft)
        provenance.write(draft)
