"""Many copies of a `TaskEnv`, stepped together on `mujoco.batch`'s threads."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from mujoco.batch import Batch
from numpy.typing import ArrayLike, NDArray

from simrobot.errors import InvalidMessageError, SimRobotError, UnsupportedError
from simrobot.mujoco.adapter import DIVERGED, DIVERGENCE_WARNINGS, STATE, MujocoAdapter
from simrobot.mujoco.episodes import METADATA, EnvOptions, Episodes, Observation, next_seed
from simrobot.mujoco.rendering.effects import Effects
from simrobot.mujoco.variety.randomizer import PHYSICS, Fields
from simrobot.task import Task
from simrobot.timing import substeps_of

MAX_ENVS = 2**16

Mask = NDArray[np.bool_]
_SHARED = ("physics", "task", "labels", "render_mode", "metadata", "spec")


class _Member:
    """One env of the batch, as `call`, `get_attr` and `set_attr` show it."""

    def __init__(self, envs: TaskVectorEnv, index: int) -> None:
        self._envs = envs
        self._index = index
        self._fields: Fields = {}
        self._effects: Effects | None = None
        self._max_episode_steps = envs.max_episode_steps  # under the name that Gymnasium's TimeLimit gives it
        self.action_space = envs.single_action_space
        self.observation_space = envs.single_observation_space
        self.np_random = np.random.default_rng()
        self.np_random_seed = -1
        self.instruction = envs.task.instruction

    def render(self) -> Any:
        return self.posed().overview() if self._envs.render_mode else None

    def posed(self) -> Episodes:
        """Give the shared model and data this simulation's looks and pose, for a picture."""
        episodes = self._envs._episodes
        physics = episodes.physics
        model, data = physics.model, physics.data
        if physics.randomizer and self._fields:
            physics.randomizer.write(model, self._fields, physics.randomizer.looks)
            physics.effects = self._effects
        mujoco.mj_setState(model, data, self._envs.batch.state[self._index], STATE)
        mujoco.mj_fwdKinematics(model, data)
        return episodes


class TaskVectorEnv(VectorEnv[Observation, ArrayLike, NDArray[Any]]):
    """Gives what a `SyncVectorEnv` of `TaskEnv`s gives, in each of Gymnasium's three autoreset modes.

    Its arguments are those of `simrobot.mujoco.env.make_vec`. Cameras are drawn one simulation after another.
    """

    def __init__(
        self,
        robot: str | Path,
        task: str | Path,
        *,
        num_envs: int = 1,
        num_threads: int = 0,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        check_counts(num_envs, num_threads)
        chosen = EnvOptions(**options)
        if chosen.controller:
            raise UnsupportedError("A batch cannot run a controller; use simrobot.mujoco.env.make_vec.")
        self._episodes = Episodes(robot, task, chosen)
        self._num_threads = num_threads
        self.num_envs = num_envs
        self.max_episode_steps = max_episode_steps or self.task.max_steps
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.render_mode = chosen.render_mode
        self.metadata = {**METADATA, "autoreset_mode": self.autoreset_mode}
        self.single_action_space = self._episodes.action_space
        self.single_observation_space = self._episodes.observation_space
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)

        self._members = [_Member(self, index) for index in range(num_envs)]
        self._open_batch()
        self._sensordata = np.zeros((num_envs, self.physics.model.nsensordata))
        self._pixels: list[Observation | None] = [None] * num_envs  # None until the present state has been drawn
        self._steps = np.zeros(num_envs, dtype=np.int64)
        self._ended = np.zeros(num_envs, dtype=bool)
        self._started = False

    @property
    def physics(self) -> MujocoAdapter:
        """The model and the channels that all the envs share. Their states are in `batch`."""
        return self._episodes.physics

    @property
    def task(self) -> Task:
        return self._episodes.task

    @property
    def labels(self) -> list[str]:
        """The name of each id of a segmentation."""
        return self._episodes.rig.labels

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
        used_seeds = self._restart(mask, seeds)
        info = self._info(mask, is_success=np.zeros(count, dtype=bool), seed=used_seeds)
        return self._observe(range(count)), info

    def step(self, actions: ArrayLike) -> tuple[Observation, NDArray[np.float64], Mask, Mask, dict[str, Any]]:
        if not self._started:
            raise SimRobotError("Call reset before step.")
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise SimRobotError(f"The envs {np.flatnonzero(self._ended)} have ended; reset them with a reset_mask.")
        running = ~self._ended
        self._advance(actions, running)
        sensordata = self._sensordata
        reward, success = self.task.score(self.physics.observations(sensordata), self.physics.task_channels(sensordata))
        reward = np.where(running, reward, 0.0)
        terminated = success & running
        limits = np.array([member._max_episode_steps for member in self._members])
        truncated = (self._steps >= limits) & (limits > 0) & running
        self._ended = terminated | truncated

        info: dict[str, Any] = {}
        restart = ~running
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            restart = self._ended
            info |= self._final_info(terminated)
        if restart.any():
            info |= _masked(restart, seed=self._restart(restart, [None] * self.num_envs))
        info |= self._info(np.ones_like(running), is_success=terminated & ~restart)
        return self._observe(range(self.num_envs)), reward, terminated, truncated, info

    def render(self) -> Any:
        """With `render_mode="rgb_array"`, a view that follows each robot."""
        return self.call("render") if self.render_mode else None

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each env's attribute, or what it returns if it is a method. The envs share one `task` and `physics`."""
        values = [getattr(self if name in _SHARED else member, name) for member in self._members]
        return tuple(value(*args, **kwargs) if callable(value) else value for value in values)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """Set an attribute of every env to one value, or of each to its entry in a list or tuple."""
        if name in _SHARED:
            raise UnsupportedError(f"The envs share one {name}; make another vector env to change it.")
        each = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(each) != self.num_envs:
            raise InvalidMessageError(f"There are {len(each)} values for {self.num_envs} envs; give one for each.")
        for member, value in zip(self._members, each, strict=True):
            setattr(member, name, value)

    def close_extras(self, **kwargs: Any) -> None:
        self._episodes.close()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"batch": self.batch.state.copy()}  # A batch has threads, and cannot be pickled.

    def __setstate__(self, attributes: dict[str, Any]) -> None:
        vars(self).update(attributes)
        self._open_batch()
        if self._started:
            self._write_physics(list(range(self.num_envs)))
        self.batch.state[:] = attributes["batch"]

    def _open_batch(self) -> None:
        model = self.physics.model
        sleeps = bool(model.opt.enableflags & int(mujoco.mjtEnableBit.mjENBL_SLEEP))
        self.batch = Batch(model, self.num_envs, self._num_threads, persistent=sleeps)
        for field in ("ctrl", "time", "sensordata"):
            self.batch.bind(field)

    def _advance(self, actions: ArrayLike, running: Mask) -> None:
        physics, batch = self.physics, self.batch
        targets = self._episodes.targets(actions, self.num_envs)
        batch.bind("ctrl")[:, physics.actions.actuators] = physics.actions(targets)
        # Where the time step does not divide 1/30 s, envs at different steps of their episodes differ by a substep.
        timestep = physics.model.opt.timestep
        substeps = np.array([substeps_of(step, timestep) for step in self._steps.tolist()])
        for count in set(substeps[running].tolist()):
            batch.step(np.flatnonzero(running & (substeps == count)), count, mujoco.mjtStage.mjSTAGE_VEL)
        if batch.warning[:, DIVERGENCE_WARNINGS, -1].any():
            raise SimRobotError(DIVERGED)
        self._sensordata[:] = batch.bind("sensordata")
        self._pixels = [None] * self.num_envs
        self._steps += 1

    def _restart(self, mask: Mask, seeds: Sequence[int | None]) -> NDArray[np.int64]:
        """Compute each start state as the single environment does, copy it into the batch, and return the seeds."""
        ids = np.flatnonzero(mask).tolist()
        used = np.zeros(self.num_envs, dtype=np.int64)
        self.batch.reset(ids, stage=mujoco.mjtStage.mjSTAGE_NONE)
        for i in ids:
            member = self._members[i]
            if (seed := seeds[i]) is None:
                seed = next_seed(member.np_random)
            else:
                member.np_random_seed = seed = operator.index(seed)
                member.np_random = np.random.default_rng(seed)
            used[i] = seed
            self.physics.reset(seed)
            if self.physics.randomizer:
                member._fields = self.physics.randomizer.fields
                member._effects = self.physics.effects
            member.instruction = self.task.sentence(self.physics.read_task())
            self.batch.state[i] = self.physics.get_state()
            self._sensordata[i] = self.physics.data.sensordata
            self._pixels[i] = None
        self._write_physics(ids)
        self._steps[mask] = 0
        self._ended = self._ended & ~mask
        return used

    def _write_physics(self, ids: list[int]) -> None:
        """Give these simulations the masses and frictions that were drawn for them."""
        if self.physics.randomizer and ids:
            for name in PHYSICS:
                self.batch.expand(name)[ids] = [self._members[i]._fields[name] for i in ids]
            self.batch.set_const(ids)

    def _final_info(self, terminated: Mask) -> dict[str, Any]:
        observations = np.full(self.num_envs, None)
        for i in np.flatnonzero(self._ended).tolist():
            observations[i] = {key: values[0] for key, values in self._observe([i]).items()}
        info = self._info(self._ended, is_success=terminated.copy())
        return _masked(self._ended, final_obs=observations, final_info=info)

    def _info(self, mask: Mask, **values: Any) -> dict[str, Any]:
        sim_time = np.where(mask, self.batch.bind("time"), 0.0)
        instructions = np.array([member.instruction for member in self._members], dtype=object)
        instructions[~mask] = None
        return _masked(mask, sim_time=sim_time, instruction=instructions, **values)

    def _observe(self, ids: Sequence[int]) -> Observation:
        physics = self.physics
        sensordata = self._sensordata if len(ids) == self.num_envs else self._sensordata[ids]
        observation = {"state": physics.observations(sensordata), "task": physics.task_channels(sensordata)}
        if self._episodes.cameras:
            pixels = [self._pixels_of(i) for i in ids]
            observation |= {key: np.stack([images[key] for images in pixels]) for key in pixels[0]}
        return observation

    def _pixels_of(self, i: int) -> Observation:
        pixels = self._pixels[i] or self._members[i].posed().pixels()
        self._pixels[i] = pixels
        return pixels


def check_counts(num_envs: int, num_threads: int) -> None:
    if not 1 <= num_envs <= MAX_ENVS:
        raise InvalidMessageError(f"num_envs is {num_envs}; keep it from 1 to {MAX_ENVS:,}.")
    if num_threads < 0:
        raise InvalidMessageError(f"num_threads is {num_threads}; give 1 or more, or 0 for every CPU.")


def _masked(mask: Mask, **values: Any) -> dict[str, Any]:
    """Gymnasium's vector info: beside each key, `_key` says which envs have a value."""
    return {**values, **{f"_{key}": mask.copy() for key in values}}
