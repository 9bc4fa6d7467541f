"""Many copies of a `TaskEnv`, stepped together on `mujoco.batch`'s threads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import mujoco
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from mujoco.batch import Batch
from numpy.typing import ArrayLike, NDArray

from simrobot.errors import InvalidMessageError, SimRobotError
from simrobot.mujoco.adapter import DIVERGED, DIVERGENCE_WARNINGS, STATE
from simrobot.mujoco.episodes import METADATA, CameraChoice, Episodes, Observation, next_seed
from simrobot.mujoco.randomization import LOOKS, PHYSICS, Fields, Randomization, write

Mask = NDArray[np.bool_]


class TaskVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Gives what a `SyncVectorEnv` of `TaskEnv`s gives, in each of Gymnasium's three autoreset modes.

    `num_threads=0` uses every CPU, and `max_episode_steps=-1` is no limit, as in `gymnasium.make`.
    Cameras are drawn one simulation after another.
    """

    def __init__(
        self,
        robot: str,
        task: str,
        *,
        num_envs: int = 1,
        num_threads: int = 0,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        cameras: CameraChoice = None,
        randomize: bool | Randomization = False,
        cad: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if num_envs < 1 or num_threads < 0:
            raise InvalidMessageError("num_envs must be 1 or more, and num_threads 0 (every CPU) or more.")
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self._episodes = episodes = Episodes(robot, task, cameras, randomize, cad, render_mode)
        self.physics, self.task, self.render_mode = episodes.physics, episodes.task, render_mode
        self.num_envs, self.max_episode_steps = num_envs, max_episode_steps or self.task.max_steps
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.single_action_space, self.single_observation_space = episodes.action_space, episodes.observation_space
        self.action_space = batch_space(episodes.action_space, num_envs)
        self.observation_space = batch_space(episodes.observation_space, num_envs)

        sleeps = bool(self.physics.model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP))
        self.batch = Batch(self.physics.model, num_envs, num_threads, persistent=sleeps)
        self._ctrl, self._time, self._measured = (self.batch.bind(name) for name in ("ctrl", "time", "sensordata"))
        self._sensordata = np.zeros_like(self._measured)
        self._rngs = [np.random.default_rng() for _ in range(num_envs)]
        self._fields: list[Fields] = [{} for _ in range(num_envs)]
        self._steps = np.zeros(num_envs, dtype=np.int64)
        self._ended = np.zeros(num_envs, dtype=bool)
        self._started = False

    def reset(
        self, *, seed: int | Iterable[int | None] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Simulation i gets `seed + i`, or `seed[i]`. `options={"reset_mask": mask}` resets only some."""
        count = self.num_envs
        seeds = list(seed) if isinstance(seed, Iterable) else [None if seed is None else seed + i for i in range(count)]
        mask = np.array((options or {}).get("reset_mask", np.ones(count)), dtype=bool)
        if len(seeds) != count or mask.shape != (count,):
            raise InvalidMessageError(f"A list of seeds, and a reset_mask, need one entry for each of {count} envs.")
        if not (self._started or mask.all()):
            raise SimRobotError("The first reset is for every env; leave out reset_mask.")
        self._started = True
        info = self._info(mask, is_success=np.zeros(count, dtype=bool), seed=self._restart(mask, seeds))
        return self._observe(range(count)), info

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[np.float64], Mask, Mask, dict[str, Any]]:
        if not self._started:
            raise SimRobotError("Call reset before step.")
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise SimRobotError(f"The envs {np.flatnonzero(self._ended)} have ended; reset them with a reset_mask.")
        physics, batch, running = self.physics, self.batch, ~self._ended
        self._ctrl[:, physics.actions.actuators] = physics.actions(self._episodes.targets(actions, self.num_envs))
        batch.step(np.flatnonzero(running), self._episodes.substeps, mujoco.mjtStage.mjSTAGE_VEL)
        if batch.warning[:, DIVERGENCE_WARNINGS, -1].any():
            raise SimRobotError(DIVERGED)
        self._sensordata[:] = self._measured
        self._steps += 1
        reward, success = self.task.score(physics.observations(self._measured), physics.task_channels(self._measured))
        reward, terminated = np.where(running, reward, 0.0), success & running
        truncated = (self._steps >= self.max_episode_steps) & (self.max_episode_steps > 0) & running
        ended, info = terminated | truncated, {}
        restart = ~running
        if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
            restart, final = ended, np.full(self.num_envs, None)
            for i in np.flatnonzero(ended).tolist():
                final[i] = {key: values[0] for key, values in self._observe([i]).items()}
            info = _masked(ended, final_obs=final, final_info=self._info(ended, is_success=terminated.copy()))
        self._ended = ended
        if restart.any():
            info |= _masked(restart, seed=self._restart(restart, [None] * self.num_envs))
        info |= self._info(np.ones_like(ended), is_success=terminated & ~restart)
        return self._observe(range(self.num_envs)), reward, terminated, truncated, info

    def render(self) -> Any:
        """With `render_mode="rgb_array"`, a view that follows each robot."""
        return tuple(self._posed(i).overview() for i in range(self.num_envs)) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self._episodes.close()

    def _restart(self, mask: Mask, seeds: Sequence[int | None]) -> NDArray[np.int64]:
        """Compute each start state as the single environment does, copy it into the batch, and return the seeds."""
        ids, used = np.flatnonzero(mask).tolist(), np.zeros(self.num_envs, dtype=np.int64)
        self.batch.reset(ids, stage=mujoco.mjtStage.mjSTAGE_NONE)
        for i in ids:
            if (seed := seeds[i]) is None:
                seed = next_seed(self._rngs[i])
            else:
                self._rngs[i] = np.random.default_rng(seed)
            used[i], self._fields[i] = seed, self._episodes.start(seed)
            self.batch.state[i], self._sensordata[i] = self.physics.get_state(), self.physics.data.sensordata
        if self._episodes.randomizer and ids:
            for name in PHYSICS:
                self.batch.expand(name)[ids] = [self._fields[i][name] for i in ids]
            self.batch.set_const(ids)
        self._steps[mask], self._ended = 0, self._ended & ~mask
        return used

    def _info(self, mask: Mask, **values: Any) -> dict[str, Any]:
        return _masked(mask, sim_time=np.where(mask, self._time, 0.0), **values)

    def _observe(self, ids: Sequence[int]) -> Observation:
        physics = self.physics
        sensordata = self._sensordata if len(ids) == self.num_envs else self._sensordata[ids]
        observation = {"state": physics.observations(sensordata), "task": physics.task_channels(sensordata)}
        if self._episodes.cameras:
            pixels = [self._posed(i).pixels() for i in ids]
            observation |= {key: np.stack([images[key] for images in pixels]) for key in pixels[0]}
        return observation

    def _posed(self, i: int) -> Episodes:
        """Give the scratch model and data the looks and pose of one simulation."""
        model, data = self.physics.model, self.physics.data
        if self._fields[i]:
            write(model, self._fields[i], LOOKS)
        mujoco.mj_setState(model, data, self.batch.state[i], STATE)
        mujoco.mj_fwdKinematics(model, data)
        return self._episodes


def _masked(mask: Mask, **values: Any) -> dict[str, Any]:
    """Gymnasium's vector info: beside each key, `_key` says which envs have a value."""
    return {**values, **{f"_{key}": mask.copy() for key in values}}
