"""Any MuJoCo robot and task as a Gymnasium environment."""

from __future__ import annotations

import operator
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from gymnasium.vector import AutoresetMode, SyncVectorEnv, VectorEnv
from numpy.typing import ArrayLike

from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.mujoco.episodes import METADATA, EnvOptions, Episodes, Observation, next_seed
from simrobot.mujoco.ids import ENTRY_POINT, VECTOR_ENTRY_POINT
from simrobot.mujoco.vector_env import TaskVectorEnv, check_counts
from simrobot.task import Task
from simrobot.timing import substeps_of


class TaskEnv(gym.Env[Observation, ArrayLike]):
    """One step is 1/30 s. Success terminates an episode; `gymnasium.make` or `make_env` adds the time limit.

    An action is the robot's action channels, or its controller's commands, in order and in SI units. It is clipped
    to their ranges. An observation has `state` (the observation channels), `task` (the task's channels), and
    `pixels/NAME` for each camera, with `depth/NAME` and `segmentation/NAME` if they are asked for.

    Args:
        robot: A robot's name, or its model or profile file.
        task: A task's name or file.
        options: The fields of `EnvOptions`.
    """

    metadata = METADATA

    def __init__(self, robot: str | Path, task: str | Path, **options: Any) -> None:
        chosen = EnvOptions(**options)
        self._episodes = Episodes(robot, task, chosen)
        self.render_mode = chosen.render_mode
        self.action_space = self._episodes.action_space
        self.observation_space = self._episodes.observation_space
        self.instruction = self.task.instruction
        """The present episode's goal in words."""
        self._steps = 0

    @property
    def physics(self) -> MujocoAdapter:
        return self._episodes.physics

    @property
    def task(self) -> Task:
        return self._episodes.task

    @property
    def labels(self) -> list[str]:
        """The name of each id of a segmentation."""
        return self._episodes.rig.labels

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`info["seed"]` gives this start state again, here or on a bridge."""
        seed = None if seed is None else operator.index(seed)  # Gymnasium refuses NumPy's integers.
        super().reset(seed=seed)
        seed = next_seed(self.np_random) if seed is None else seed
        self._episodes.adapter.reset(seed)
        self._steps = 0
        observation = self._observe()
        self.instruction = self.task.sentence(observation["task"])
        return observation, {"is_success": False, "sim_time": 0.0, "instruction": self.instruction, "seed": seed}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        adapter, physics = self._episodes.adapter, self._episodes.physics
        adapter.apply_action(self._episodes.targets(action))
        adapter.step(substeps_of(self._steps, physics.model.opt.timestep))
        self._steps += 1
        observation = self._observe()
        measured = observation["state"][: len(physics.profile.observations)]  # without a controller's status
        reward, success = self.task.score(measured, observation["task"])
        info = {"is_success": bool(success), "sim_time": physics.data.time, "instruction": self.instruction}
        return observation, float(reward), bool(success), False, info

    def render(self) -> Any:
        """With `render_mode="rgb_array"`, a view that follows the robot."""
        return self._episodes.overview() if self.render_mode else None

    def close(self) -> None:
        self._episodes.close()

    def _observe(self) -> Observation:
        episodes = self._episodes
        return {"state": episodes.adapter.read_observation(), "task": episodes.physics.read_task(), **episodes.pixels()}


def make_env(
    robot: str | Path, task: str | Path, *, max_episode_steps: int | None = None, **options: Any
) -> gym.Env[Observation, ArrayLike]:
    """An environment for any robot and task, with no Gymnasium id.

    Args:
        robot: A robot's name, or its model or profile file.
        task: A task's name or file.
        max_episode_steps: Where an episode is truncated. Left out, it is the task's own limit; -1 is none.
        options: The fields of `simrobot.mujoco.episodes.EnvOptions`, such as `scene`, `controller` and `cameras`.
    """
    env = TaskEnv(robot, task, **options)
    arguments = {"robot": robot, "task": task, **options}
    env.spec = EnvSpec("simrobot/Task-v0", ENTRY_POINT, kwargs=arguments, vector_entry_point=VECTOR_ENTRY_POINT)
    limit = max_episode_steps or env.task.max_steps
    return gym.wrappers.TimeLimit(env, limit) if limit > 0 else env


def make_vec(
    robot: str | Path,
    task: str | Path,
    *,
    num_envs: int = 1,
    num_threads: int = 0,
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> VectorEnv[Any, Any, Any]:
    """Many environments of any robot and task, stepped together.

    Args:
        robot: A robot's name, or its model or profile file.
        task: A task's name or file.
        num_envs: How many, up to 65,536.
        num_threads: That step the physics; 0 is every CPU. A controller is Python, so those envs take turns on one.
        autoreset_mode: One of Gymnasium's three.
        options: Those of `make_env`.
    """
    check_counts(num_envs, num_threads)
    if options.get("controller"):
        return SyncVectorEnv([partial(make_env, robot, task, **options)] * num_envs, autoreset_mode=autoreset_mode)
    return TaskVectorEnv(
        robot, task, num_envs=num_envs, num_threads=num_threads, autoreset_mode=autoreset_mode, **options
    )
