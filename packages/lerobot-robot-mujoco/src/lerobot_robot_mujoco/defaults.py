"""Fills in the flags that were left out from the command's dataset or policy, and checks the others against it."""

from __future__ import annotations

import json
import sys
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from lerobot.utils.constants import HF_LEROBOT_HOME

from lerobot_robot_mujoco.config import SimulationFlags
from lerobot_robot_mujoco.features import DEPTH, CameraSize, Features, camera_key
from simrobot.errors import IncompatibleModelError
from simrobot.hooks import TaskEntry
from simrobot.mujoco.randomization import Randomization
from simrobot.plugins import registry
from simrobot.profile import Variant
from simrobot.protocol import Descriptor
from simrobot.robots import RobotOptions
from simrobot_lerobot.dataset import IMAGES, ROBOT_TYPES, Dataset, is_safe_to_open
from simrobot_lerobot.provenance import EpisodeInfo
from simrobot_lerobot.units import find_units, unit_name
from simrobot_lerobot.upgrade import check_old_gripper

DEFAULT_PROFILE = "lekiwi"
DEFAULT_TASK = "pick-cube"


def say(message: str) -> None:
    """Printed, not logged: LeRobot sets up its logging late, and a message may hold the page's token."""
    print(f"simrobot: {message}", file=sys.stderr)


@dataclass(frozen=True)
class Source:
    """A dataset or a policy that the simulation is to match. With no arguments, there is none.

    Attributes:
        name: What messages call it.
        dataset: The dataset itself, or the one that the policy was trained on.
        episodes: Those that matter, of which the first gives the defaults.
        camera_sizes: Each camera's (width, height) by its key, or None if they are not known.
        is_policy: Whether a policy is to see the pictures, whose sizes must then be the same.
        depth_unit: That in which the dataset was recorded, or in which the policy was trained.
        lacks_dataset: Whether it is a policy whose dataset is not on this machine.
    """

    name: str = ""
    dataset: Dataset | None = None
    episodes: list[EpisodeInfo] = field(default_factory=list)
    camera_sizes: dict[str, tuple[int, int]] | None = None
    is_policy: bool = False
    depth_unit: str = "mm"
    lacks_dataset: bool = False

    @classmethod
    def of_dataset(cls, dataset: Dataset, episodes: list[EpisodeInfo], *, is_policy: bool = False) -> Source:
        return cls("the dataset", dataset, episodes, dataset.camera_sizes, is_policy, depth_unit=dataset.depth_unit)

    @classmethod
    def of_policy(cls, path: str) -> Source:
        """For a checkpoint's folder, or its name on the Hub."""
        inputs = _policy_file(path, "config.json").get("input_features") or {}
        shapes = {key: feature["shape"] for key, feature in inputs.items() if key.startswith(IMAGES)}
        sizes = {key.removeprefix(IMAGES): (width, height) for key, (_, height, width) in shapes.items()}
        training = _policy_file(path, "train_config.json")
        dataset = _training_dataset(path, training.get("dataset") or {})
        episodes = dataset.episode_infos if dataset else []
        env = training.get("env") or {}
        if not dataset and env.get("type") == "mujoco":
            episodes = [EpisodeInfo(task=env.get("task_file") or env.get("task"), scene=env.get("scene"))]
        name = "the policy's training data"
        lacks_dataset = bool(inputs) and not dataset
        source = cls(name, dataset, episodes, sizes if inputs else None, is_policy=True, lacks_dataset=lacks_dataset)
        return replace(source, depth_unit=(training.get("dataset") or {}).get("depth_output_unit", "mm"))

    def options(self, flags: SimulationFlags, prefix: str) -> RobotOptions:
        """The robot, task, scene and randomisation. `prefix` is how the flags start, such as `--robot.`."""
        profile = flags.profile or self._profile(prefix)
        first = next((episode for episode in self.episodes if episode.task), EpisodeInfo())
        task = flags.task or first.task or _default_task(_expand(profile))
        scene = flags.scene or first.scene
        randomize = flags.randomize
        if randomize is None and not self.is_policy:
            randomize = first.randomization
        randomization = Randomization.parse(randomize)
        if first.task and not flags.task:
            say(f"{prefix}task={task}, as in {self.name}.")
        return RobotOptions(
            _expand(profile),
            task=None if task == "none" else _expand(task),
            scene=_expand(scene) if scene else None,
            randomize=str(randomization) if randomization else False,
        )

    def features(self, flags: SimulationFlags, prefix: str, descriptor: Descriptor, profile: str) -> Features:
        """The features of the robot that was opened as `profile`. Refuses what would silently give wrong results."""
        if self.dataset and self.dataset.has_old_gripper:
            check_old_gripper(self.dataset.root, profile)
        if self.lacks_dataset and descriptor.profile_id in ROBOT_TYPES:
            self._require_flags(flags, prefix)
        self._compare_tasks(descriptor.task or "none", prefix)
        known = find_units(self.dataset) if self.dataset else None
        calibration = flags.unit_choice(descriptor.profile_id).settle(descriptor, known)
        if known and not (self.dataset and self.dataset.provenance and calibration.use_degrees):
            say(f"joints are in {unit_name(calibration)}, as in {self.name}: {known.evidence}.")
        elif self.dataset and not known and flags.use_degrees is None:
            say(f"{self.name} does not show its units; if they are not degrees, give {prefix}use_degrees=false.")
        cameras = self._cameras(descriptor) if flags.cameras is None else flags.cameras
        provenance = self.dataset.provenance if self.dataset else None
        quality = flags.quality or (provenance.quality if provenance else "fast")
        features = Features(descriptor, cameras, calibration, quality)
        self._check_depth_units(features, prefix)
        if self.is_policy:
            self._check_sizes(features, prefix)
        return features

    def _profile(self, prefix: str) -> str:
        profile = (self.dataset and self.dataset.profile) or DEFAULT_PROFILE
        if not is_safe_to_open(profile):
            raise IncompatibleModelError(f"The robot of {self.name} is the file {profile}; give it as {prefix}profile.")
        return profile

    def _require_flags(self, flags: SimulationFlags, prefix: str) -> None:
        """A checkpoint holds neither its task nor its units, and a wrong guess would only lower its score."""
        knows_task = flags.task or getattr(flags, "url", None) or any(episode.task for episode in self.episodes)
        missing = [] if knows_task else [f"{prefix}task=NAME"]
        if flags.use_degrees is None:
            flag = "--use-degrees" if prefix == "--" else f"{prefix}use_degrees"
            missing.append(f"{flag}=true (or false, if its joints went from -100 to 100)")
        if missing:
            raise IncompatibleModelError(
                "The policy's dataset is not on this machine, and only that says what the policy was trained on. "
                f"Put it where the policy's train_config.json says, or give {' and '.join(missing)}."
            )

    def _compare_tasks(self, task: str, prefix: str) -> None:
        tasks = list(dict.fromkeys(episode.task for episode in self.episodes if episode.task))
        if tasks and Path(task).stem not in [Path(known).stem for known in tasks]:
            say(f"WARNING: the task is {task}, but that of {self.name} is {', '.join(tasks)}.")
        elif len(tasks) > 1:
            say(f"{self.name} has the tasks {', '.join(tasks)}; {prefix}task chooses among them.")

    def _cameras(self, descriptor: Descriptor) -> dict[str, CameraSize] | None:
        if self.camera_sizes is None:
            return None
        names = {camera_key(camera.name): camera.name for camera in descriptor.cameras}
        sizes = self.camera_sizes
        cameras = {names[key]: CameraSize(*size) for key, size in sizes.items() if key in names}
        for key, name in names.items():
            if key + DEPTH in sizes.keys() - names.keys():
                cameras[name] = CameraSize(*sizes[key + DEPTH], use_depth=True, depth_unit=self.depth_unit)
        # A --rename_map may give it any of ours under another name.
        if any(key not in names and key.removesuffix(DEPTH) not in names for key in sizes):
            return dict.fromkeys(names.values(), CameraSize()) | cameras
        return cameras

    def _check_depth_units(self, features: Features, prefix: str) -> None:
        for name, unit in features.depth_units.items():
            if camera_key(name) + DEPTH in (self.camera_sizes or {}) and unit != self.depth_unit:
                raise IncompatibleModelError(
                    f"The depth of {name!r} is in {unit}, but in {self.depth_unit} in {self.name}; "
                    f"leave {prefix}cameras out, or give the camera depth_unit: {self.depth_unit}."
                )

    def _check_sizes(self, features: Features, prefix: str) -> None:
        for key, (width, height) in (self.camera_sizes or {}).items():
            shape = features.image_shapes.get(key)
            if shape and shape[:2] != (height, width):
                raise IncompatibleModelError(
                    f"The camera {key!r} is {shape[1]}x{shape[0]}, but {width}x{height} in {self.name}. A policy "
                    f"does worse on other sizes; leave {prefix}cameras out to get the right ones."
                )


def local_dataset(repo_id: str | None, root: str | Path | None) -> Dataset | None:
    """The dataset that LeRobot's flags name, if it is on this machine."""
    folder = Path(root) if root else HF_LEROBOT_HOME / str(repo_id)
    return Dataset(folder) if (folder / "meta/info.json").is_file() else None


def _training_dataset(policy: str, flags: dict[str, Any]) -> Dataset | None:
    """A relative root counts from where the training ran, which is usually a folder above the checkpoint."""
    root = flags.get("root")
    roots = [root, *(folder / root for folder in Path(policy).resolve().parents)] if root else [None]
    return next(filter(None, (local_dataset(flags.get("repo_id"), root) for root in roots)), None)


def _default_task(profile: str) -> str:
    """The built-in arms come with something to pick up, and so does a profile file that extends one."""
    variant = Variant.read(Path(profile))
    robot = variant.extends if variant else profile
    tasks = [task.name for _, task in registry().entries(TaskEntry, robot)]
    return DEFAULT_TASK if robot in ROBOT_TYPES and DEFAULT_TASK in tasks else "none"


def _policy_file(policy: str, name: str) -> dict[str, Any]:
    """Empty if the policy has no such file. If the whole policy is missing, LeRobot says so next."""
    with suppress(OSError, ValueError):
        path = Path(policy, name) if Path(policy).is_dir() else Path(hf_hub_download(policy, name))
        return dict(json.loads(path.read_bytes()))
    return {}


def _expand(name: str) -> str:
    """A shell leaves the ~ of `--flag=~/file` alone."""
    return str(Path(name).expanduser())
