"""`--env.type=mujoco`: simrobot's Gymnasium tasks, in the keys and units of the robot `mujoco`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from lerobot.configs import FeatureType, PolicyFeature
from lerobot.envs import EnvConfig  # This also loads triton, which crashes the process if Mesa comes before it.
from lerobot.utils.constants import ACTION, OBS_IMAGES, OBS_STATE

from lerobot_robot_mujoco.config import DEFAULT_PROFILE, DEFAULT_TASK
from lerobot_robot_mujoco.features import CameraSize, Features
from simrobot.channels import to_values, to_vector
from simrobot.errors import InvalidMessageError, UnsupportedError
from simrobot.plugins import registry
from simrobot.protocol import CONTROL_RATE, Descriptor
from simrobot.robots import RobotOptions, open_physics

GYM_ID = "lerobot_robot_mujoco/Task-v0"


class MujocoEnv(gym.Env[dict[str, Any], Any]):
    """Observations are `{"agent_pos": state, "pixels": {camera: image}}`. Success terminates; the time limit truncates.

    `cameras` maps names to the fields of a `CameraSize`. `inner` is the same simulation in SI units.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": CONTROL_RATE}

    def __init__(
        self,
        task: str = DEFAULT_TASK,
        profile: str = DEFAULT_PROFILE,
        cameras: Mapping[str, Mapping[str, int | None]] | None = None,
        episode_length: int | None = None,
        render_mode: str | None = "rgb_array",
    ) -> None:
        from simrobot.mujoco.env import TaskEnv

        self.descriptor = descriptor = _describe(profile, task)
        sizes = None if cameras is None else {name: CameraSize(**size) for name, size in cameras.items()}
        self.features = features = Features(descriptor, sizes)
        self.inner = TaskEnv(profile, task, cameras=features.sizes, render_mode=render_mode)
        self.render_mode = render_mode
        # The names that lerobot-eval asks an env for.
        self.task, self.task_description = task, self.inner.task.instruction
        self._max_episode_steps = episode_length or self.inner.task.max_steps

        low = features.action({channel.id: channel.min for channel in descriptor.action_channels})
        high = features.action({channel.id: channel.max for channel in descriptor.action_channels})
        self.action_space = gym.spaces.Box(_vector(low), _vector(high))
        spaces: dict[str, gym.Space[Any]] = {"agent_pos": gym.spaces.Box(-np.inf, np.inf, (len(features.state_keys),))}
        if features.sizes:
            shapes = features.image_shapes.items()
            spaces["pixels"] = gym.spaces.Dict([(name, gym.spaces.Box(0, 255, s, np.uint8)) for name, s in shapes])
        self.observation_space = gym.spaces.Dict(spaces)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        observation, info = self.inner.reset(seed=seed)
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
        return {"agent_pos": _vector(state), **({"pixels": pixels} if pixels else {})}


def _describe(profile: str, task: str) -> Descriptor:
    if not task:
        raise InvalidMessageError("The task is empty; `simrobot plugins` lists the tasks.")
    return open_physics(RobotOptions(profile, task)).describe()


def _vector(values: Mapping[str, float]) -> Any:
    return np.array(list(values.values()), dtype=np.float32)


gym.register(GYM_ID, entry_point=f"{__name__}:MujocoEnv")


@EnvConfig.register_subclass("mujoco")
@dataclass
class MujocoEnvConfig(EnvConfig):
    # A task of the profile; `simrobot plugins` lists them.
    task: str = DEFAULT_TASK
    # A registered robot.
    profile: str = DEFAULT_PROFILE
    # As --robot.cameras. Give a policy the sizes that it was trained on.
    cameras: dict[str, CameraSize] | None = None
    # Steps before an episode is cut off. Left out, the task's own limit.
    episode_length: int | None = None

    def __post_init__(self) -> None:
        if self.fps != CONTROL_RATE:
            raise UnsupportedError(f"The tasks run at {CONTROL_RATE} fps, not {self.fps}; leave --env.fps out.")
        if self.episode_length is not None and self.episode_length < 1:
            raise InvalidMessageError(f"--env.episode_length is {self.episode_length}; give 1 or more steps.")
        self._features = features = Features(_describe(self.profile, self.task), self.cameras)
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
        cameras = None if self.cameras is None else {name: asdict(size) for name, size in self.cameras.items()}
        return {"task": self.task, "profile": self.profile, "cameras": cameras, "episode_length": self.episode_length}

    def sim_settings(self) -> dict[str, Any]:
        """For LeRobot 0.7, whose defaults are relative actions with no names."""
        settings = super().sim_settings()
        settings["kwargs"]["instruction"] = registry().task(self.profile, self.task).make().instruction
        return settings | {
            "control_mode": "position",
            "semantics": f"mujoco-{self.profile}-position-v1",
            "state_names": self._features.state_keys,
            "action_names": self._features.action_keys,
            "robot_type": self._features.robot_type,
        }
