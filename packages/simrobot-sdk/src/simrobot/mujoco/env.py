"""Any MuJoCo profile and task as a Gymnasium environment."""

from __future__ import annotations

from typing import Any

import gymnasium as gym
from numpy.typing import ArrayLike

from simrobot.mujoco.episodes import METADATA, CameraChoice, Episodes, Observation, next_seed
from simrobot.mujoco.randomization import Randomization


class TaskEnv(gym.Env[Observation, ArrayLike]):
    """One step is one period of `CONTROL_RATE`. Success terminates; `gymnasium.make` or `make_env` adds the time limit.

    An action is the profile's action channels, in order and in SI units, clipped to their ranges. An observation has
    `state` (the profile's observation channels), `task` (the task's), and `pixels/NAME` for each camera.
    """

    metadata = METADATA

    def __init__(
        self,
        robot: str,
        task: str,
        *,
        cameras: CameraChoice = None,
        randomize: bool | Randomization = False,
        cad: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self._episodes = episodes = Episodes(robot, task, cameras, randomize, cad, render_mode)
        self.physics, self.task, self.render_mode = episodes.physics, episodes.task, render_mode
        self.action_space, self.observation_space = episodes.action_space, episodes.observation_space

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`info["seed"]` gives this start state again, here or on a bridge."""
        super().reset(seed=seed)
        seed = next_seed(self.np_random) if seed is None else seed
        self._episodes.start(seed)
        return self._observe(), {"is_success": False, "sim_time": 0.0, "seed": seed}

    def step(self, action: ArrayLike) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        self.physics.apply_action(self._episodes.targets(action))
        self.physics.step(self._episodes.substeps)
        observation = self._observe()
        reward, success = self.task.score(observation["state"], observation["task"])
        info = {"is_success": bool(success), "sim_time": self.physics.data.time}
        return observation, float(reward), bool(success), False, info

    def render(self) -> Any:
        """With `render_mode="rgb_array"`, a view that follows the robot."""
        return self._episodes.overview() if self.render_mode else None

    def close(self) -> None:
        self._episodes.close()

    def _observe(self) -> Observation:
        return {"state": self.physics.read_observation(), "task": self.physics.read_task(), **self._episodes.pixels()}


def make_env(robot: str, task: str, **options: Any) -> gym.Env[Observation, ArrayLike]:
    """A `TaskEnv` that truncates at the task's own limit, for tasks that have no Gymnasium id."""
    env = TaskEnv(robot, task, **options)
    return gym.wrappers.TimeLimit(env, env.task.max_steps)
