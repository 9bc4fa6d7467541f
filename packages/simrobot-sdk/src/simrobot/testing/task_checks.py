"""What a task promises. One task object serves many simulations, so it may keep nothing of any episode."""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.task import Task
from simrobot.testing.adapter_checks import Faults, Subject

_SEEDS = range(1, 9)
_REMEDY = "put what an episode draws into `data`, and read it through a task channel"


def start_writes_only_the_state(subject: Subject) -> Faults:
    """The task's start writes only the state, and neither the model nor the task."""
    physics, task = _parts(subject)
    model = physics.model
    before = copy.copy(model)
    attributes = _attributes(task)
    for seed in _SEEDS:
        physics.reset(seed)
        for name in _changed_fields(before, model):
            yield f"start() wrote to model.{name}, which a batch and the browser would not see; {_REMEDY}."
        for name in _changed_attributes(attributes, task):
            yield f"start() changed the task's `{name}`, which every simulation shares; {_REMEDY}."


def score_is_sound(subject: Subject) -> Faults:
    """The task's score gives one finite reward and one success for each row of a batch."""
    _, task = _parts(subject)
    observations, channels = _instants(subject)
    attributes = _attributes(task)
    alone = []
    for observation, values in zip(observations, channels, strict=True):
        reward, success = task.score(observation.copy(), values.copy())
        if np.shape(reward) or np.shape(success):
            yield f"score() gave the shapes {np.shape(reward)} and {np.shape(success)} for one instant; give scalars."
        if not np.isfinite(reward):
            yield f"score() gave the reward {reward}; give a finite number."
        if success not in (True, False):
            yield f"score() gave the success {success}; give True or False."
        alone.append((reward, success))
    given = observations.copy(), channels.copy()
    together = task.score(*given)
    for name, batch, rows in zip(("reward", "success"), together, zip(*alone, strict=True), strict=True):
        if np.shape(batch) != (len(rows),) or not np.allclose(batch, rows):
            yield f"score() gave the {name} {batch} for a batch whose rows give {np.array(rows)}; use `axis=-1`."
    if not (np.array_equal(given[0], observations) and np.array_equal(given[1], channels)):
        yield "score() wrote to its arguments; work on a copy."
    for name in _changed_attributes(attributes, task):
        yield f"score() changed the task's `{name}`, which every simulation shares; {_REMEDY}."


def episodes_are_separate(subject: Subject) -> Faults:
    """The task judges and words an instant alike, whichever episode started last."""
    physics, task = _parts(subject)
    observation = physics.read_observation()
    values = physics.read_task()

    def verdict() -> tuple[Any, ...]:
        return (*task.score(observation.copy(), values.copy()), task.sentence(values.copy()))

    first = verdict()
    if not (isinstance(first[-1], str) and first[-1]):
        yield f"The task's sentence is {first[-1]!r}; give it an `instruction`."
    for seed in _SEEDS:
        physics.reset(seed)
        if not np.array_equal(np.array(verdict(), str), np.array(first, str)):
            yield f"The same instant gave {first}, and {verdict()} after another start; {_REMEDY}."


def expert_acts(subject: Subject) -> Faults:
    """The task's expert, if it has one, gives a finite number for each action channel."""
    physics, task = _parts(subject)
    if expert := task.make_expert():
        expert.reset(physics.read_observation(), physics.read_task())
        action = np.asarray(expert.act(physics.read_observation(), physics.read_task()))
        counts = {len(physics.profile.actions), len(physics.profile.commands)} - {0}
        if action.ndim != 1 or len(action) not in counts or not np.isfinite(action).all():
            yield f"The expert gave {action}; give {len(physics.profile.actions)} finite numbers."


def _parts(subject: Subject) -> tuple[MujocoAdapter, Task]:
    physics = subject.adapter
    assert isinstance(physics, MujocoAdapter)
    assert physics.task
    return physics, physics.task


def _instants(subject: Subject) -> tuple[Vector, Vector]:
    """Observations and task channels from several episodes, at their starts and after some motion."""
    physics, _ = _parts(subject)
    observations = []
    channels = []
    for seed in _SEEDS:
        physics.reset(seed)
        if seed % 2:
            subject.run(subject.away())
        observations.append(physics.read_observation())
        channels.append(physics.read_task())
    return np.array(observations), np.array(channels)


def _changed_fields(before: mujoco.MjModel, after: mujoco.MjModel) -> list[str]:
    arrays = [name for name in dir(before) if isinstance(getattr(before, name), np.ndarray)]
    changed = [name for name in arrays if getattr(before, name).tobytes() != getattr(after, name).tobytes()]
    return changed + [name for name in ("opt", "vis") if getattr(before, name) != getattr(after, name)]


def _attributes(task: Task) -> dict[str, object]:
    """What the task and its class hold now, in a form that can be compared later."""
    held = vars(type(task)) | vars(task)
    return {name: _frozen(value, depth=4) for name, value in held.items() if not name.startswith(("__", "_abc"))}


def _changed_attributes(before: dict[str, object], task: Task) -> list[str]:
    return [name for name, value in _attributes(task).items() if name not in before or value != before[name]]


def _frozen(value: Any, depth: int) -> object:
    if isinstance(value, np.ndarray):
        return value.tobytes()
    if isinstance(value, np.generic | float | complex | int | str):
        return repr(value)
    if depth and isinstance(value, dict):
        return {repr(key): _frozen(item, depth - 1) for key, item in value.items()}
    if depth and isinstance(value, list | tuple | set):
        return [_frozen(item, depth - 1) for item in value]
    if depth and hasattr(value, "__dict__"):
        # What a cached property keeps on first use is no state of an episode.
        kept = {k: v for k, v in vars(value).items() if not isinstance(getattr(type(value), k, None), cached_property)}
        return _frozen(kept, depth)
    return id(value)


TASK = (start_writes_only_the_state, score_is_sound, episodes_are_separate, expert_acts)
