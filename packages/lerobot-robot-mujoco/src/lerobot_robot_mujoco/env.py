"""`--env.type=mujoco`: simrobot's Gymnasium tasks, in the keys and units of the robot `mujoco`."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from lerobot.configs import FeatureType, PolicyFeature, parser
from lerobot.envs import EnvConfig  # This also loads triton, which crashes the process if Mesa comes before it.
from lerobot.utils.constants import ACTION, OBS_IMAGES, OBS_STATE

from lerobot_robot_mujoco.config import SimulationFlags
from lerobot_robot_mujoco.defaults import DEFAULT_PROFILE, DEFAULT_TASK, Source, local_dataset
from lerobot_robot_mujoco.features import CameraSize, Features, camera_arguments
from simrobot.channels import to_values, to_vector
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.lerobot_units import Calibration
from simrobot.mujoco.randomization import Randomization
from simrobot.protocol import CONTROL_RATE, Descriptor
from simrobot.robots import RobotOptions, open_physics

GYM_ID = "lerobot_robot_mujoco/Task-v0"


class MujocoEnv(gym.Env[dict[str, Any], Any]):
    """Observations are `{"agent_pos": state, "pixels": {camera: image}}`. Success terminates; the time limit truncates.

    LeRobot takes only colour under `pixels`, and passes other keys to the policy as they are. So a camera's depth is
    `images.NAME_depth`, as float32 of shape (1, height, width).

    Args:
        task: A task's name or file.
        profile: A robot's name or file.
        cameras: The fields of a `CameraSize`, by camera. Left out, all of them at full size.
        episode_length: Steps before an episode is cut off. Left out, the task's own limit.
        render_mode: `"rgb_array"` for a view of the whole scene, or None.
        scene: A scene's name or file. Left out, the task's or the robot's own.
        calibration: The fields of a `simrobot.lerobot_units.Calibration`. Left out, joints are in degrees.
        randomize: What varies with each episode's seed, as `Randomization.parse` reads it.
        quality: `fast`, or `high` for shadows and smooth edges.

    Attributes:
        inner: The same simulation in SI units.
        task_description: The present episode's sentence.
        pictures: Those of the last observation, with the robot's keys, shapes and types.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": CONTROL_RATE}

    def __init__(
        self,
        task: str = DEFAULT_TASK,
        profile: str = DEFAULT_PROFILE,
        cameras: Mapping[str, Mapping[str, Any]] | None = None,
        episode_length: int | None = None,
        render_mode: str | None = "rgb_array",
        *,
        scene: str | None = None,
        calibration: Mapping[str, Any] | None = None,
        randomize: bool | str | Randomization = False,
        quality: str = "fast",
    ) -> None:
        from simrobot.mujoco.env import TaskEnv

        self.descriptor = descriptor = describe(RobotOptions(profile, task, scene=scene, randomize=randomize))
        sizes = None if cameras is None else {name: CameraSize(**size) for name, size in cameras.items()}
        self.features = features = Features(descriptor, sizes, Calibration(**(calibration or {})), quality)
        self.inner = TaskEnv(
            profile,
            task,
            scene=scene,
            cameras=features.sizes,
            depth=list(features.depth_units),
            quality=quality,
            randomize=randomize,
            render_mode=render_mode,
        )
        self.render_mode = render_mode
        # The names that lerobot-eval asks an env for.
        self.task = Path(task).stem
        self.task_description = self.inner.task.instruction
        self._max_episode_steps = episode_length or self.inner.task.max_steps

        low = features.action({channel.id: channel.min for channel in descriptor.action_channels})
        high = features.action({channel.id: channel.max for channel in descriptor.action_channels})
        self.action_space = gym.spaces.Box(_vector(low), _vector(high))
        spaces: dict[str, gym.Space[Any]] = {"agent_pos": gym.spaces.Box(-np.inf, np.inf, (len(features.state_keys),))}
        if features.sizes:
            shapes = [(key, features.image_shapes[key]) for key in features.cameras]
            spaces["pixels"] = gym.spaces.Dict([(key, gym.spaces.Box(0, 255, s, np.uint8)) for key, s in shapes])
        for key, (height, width, channels) in features.image_shapes.items():
            if channels == 1:
                spaces[f"images.{key}"] = gym.spaces.Box(0, np.inf, (1, height, width))
        self.observation_space = gym.spaces.Dict(spaces)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self.inner.reset(seed=seed)
        self.task_description = info["instruction"]
        self._steps = 0
        return self._convert(observation), info

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        keys = self.features.action_keys
        if np.shape(action) != (len(keys),):
            raise InvalidMessageError(
                f"The action has the shape {np.shape(action)}; give one number for each of {keys}."
            )
        targets = self.features.targets(dict(zip(keys, action, strict=True)))
        observation, reward, success, _, info = self.inner.step(to_vector(self.descriptor.action_channels, targets))
        self._steps += 1
        return self._convert(observation), reward, success, self._steps >= self._max_episode_steps, info

    def render(self) -> Any:
        return self.inner.render()

    def close(self) -> None:
        self.inner.close()

    def _convert(self, observation: Mapping[str, Any]) -> dict[str, Any]:
        state = self.features.state(to_values(self.descriptor.observation_channels, observation["state"]))
        pixels = {key: observation[f"pixels/{name}"] for key, name in self.features.cameras.items()}
        depths = self.features.depths({name: observation[f"depth/{name}"] for name in self.features.depth_units})
        self.pictures = pixels | depths
        images = {f"images.{key}": depth.transpose(2, 0, 1).astype(np.float32) for key, depth in depths.items()}
        return {"agent_pos": _vector(state), **({"pixels": pixels} if pixels else {}), **images}


def env_arguments(options: RobotOptions, features: Features) -> dict[str, Any]:
    """The arguments of a `MujocoEnv` with this robot, task and scene, and these features."""
    return {
        "task": options.task,
        "profile": options.name,
        "scene": options.scene,
        "cameras": camera_arguments(features.sizes, features.depth_units),
        "quality": features.quality,
        "calibration": asdict(features.calibration),
    }


def describe(options: RobotOptions) -> Descriptor:
    if not options.task:
        raise InvalidMessageError("The env needs a task; `simrobot plugins` lists each robot's.")
    return open_physics(options).describe()


def _vector(values: Mapping[str, float]) -> Any:
    return np.array(list(values.values()), dtype=np.float32)


# With no wrapper around it, since LeRobot 0.7 would not find `task_description` through one.
gym.register(GYM_ID, entry_point=f"{__name__}:MujocoEnv", order_enforce=False)


@EnvConfig.register_subclass("mujoco")
@dataclass
class MujocoEnvConfig(SimulationFlags, EnvConfig):
    # Steps before an episode is cut off. Left out, the task's own limit.
    episode_length: int | None = None
    # Filled in when `task` is a path, which then becomes the file's name, because LeRobot names folders after it.
    task_file: str | None = None

    def __post_init__(self) -> None:
        if self.fps != CONTROL_RATE:
            raise UnsupportedError(f"The tasks run at {CONTROL_RATE} fps, not {self.fps}; leave --env.fps out.")
        if self.episode_length is not None and self.episode_length < 1:
            raise InvalidMessageError(f"--env.episode_length is {self.episode_length}; give 1 or more steps.")
        if self.task_file and Path(self.task_file).stem == self.task:  # A saved config is being read.
            self.task = self.task_file
        source = _command_source()
        options = source.options(self, "--env.")
        self._options = options = replace(options, task=options.task or (None if self.task else DEFAULT_TASK))
        descriptor = describe(options)
        self._features = features = source.features(self, "--env.", descriptor, options.name)
        self._profile_id = descriptor.profile_id

        # LeRobot logs and saves the fields, so they show what runs.
        self.profile = options.name
        self.scene = options.scene
        self.quality = features.quality
        self.task = Path(str(options.task)).stem
        self.task_file = None if self.task == options.task else options.task
        self.features = {
            ACTION: PolicyFeature(FeatureType.ACTION, (len(features.action_keys),)),
            OBS_STATE: PolicyFeature(FeatureType.STATE, (len(features.state_keys),)),
        }
        for name, shape in features.image_shapes.items():
            self.features[f"{OBS_IMAGES}.{name}"] = PolicyFeature(FeatureType.VISUAL, shape)
        self.features_map = {key: key for key in self.features}

    @property
    def package_name(self) -> str:
        return GYM_ID.partition("/")[0]

    @property
    def gym_id(self) -> str:
        return GYM_ID

    @property
    def gym_kwargs(self) -> dict[str, Any]:
        arguments = env_arguments(self._options, self._features)
        return arguments | {"episode_length": self.episode_length, "randomize": self._options.randomize}

    def sim_settings(self) -> dict[str, Any]:
        """For LeRobot 0.7, whose defaults are relative actions with no names."""
        return super().sim_settings() | {
            "control_mode": "position",
            "semantics": f"mujoco-{self._profile_id}-position-v1",
            "state_names": self._features.state_keys,
            "action_names": self._features.action_keys,
            "robot_type": self._features.robot_type,
        }


def _command_source() -> Source:
    """The dataset that the command trains on, or else the policy that it runs.

    This config is made before the command's own, so they come from the command line, as LeRobot's --policy.path does.
    """
    if "train" in Path(sys.argv[0]).name:
        dataset = local_dataset(parser.parse_arg("dataset.repo_id"), parser.parse_arg("dataset.root"))
        source = Source.of_dataset(dataset, dataset.episode_infos, is_policy=True) if dataset else Source()
        return replace(source, depth_unit=parser.parse_arg("dataset.depth_output_unit") or "mm")
    policy = parser.get_path_arg("policy")
    return Source.of_policy(policy) if policy else Source()
