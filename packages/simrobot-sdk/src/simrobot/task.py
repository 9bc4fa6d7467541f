"""What a robot is to do: objects, a start state and a score. Tasks come from the `simrobot_tasks` hook."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from pathlib import Path

    import mujoco
    import numpy as np
    from numpy.typing import NDArray

    from simrobot.adapter import Vector
    from simrobot.profile import Profile, SensedChannel, Tint
    from simrobot.protocol import Camera


class Expert(Protocol):
    """Solves a task through the ordinary action channels, called at `CONTROL_RATE`."""

    def reset(self, observation: Vector, task: Vector) -> None: ...

    def act(self, observation: Vector, task: Vector) -> Vector: ...


class Task(ABC):
    """A task keeps no state of its own, so that one object can serve many simulations, or one in a browser."""

    instruction: str
    """The goal in one sentence, as a dataset stores it."""
    max_steps: int
    """The length of an episode at `CONTROL_RATE`."""
    channels: Sequence[SensedChannel]
    """The task channels, such as object poses, read from sensors that `build` adds."""
    cameras: Sequence[Camera] = ()
    """The cameras that `build` adds, which programs can then read like the robot's own."""
    files: Sequence[Path] = ()
    """The user's files that it was read from. A served robot is loaded again when one of them is saved."""
    tints: Sequence[Tint] = ()
    """Colours that depend on the state, since `start` may not write them to the model."""
    scene: str | None = None
    """The scene that it is set in, unless the user names another."""

    def choose_robot(self, profile: Profile) -> None:  # noqa: B027
        """Called before `build`. A task that serves any robot can set its `channels` here."""

    @abstractmethod
    def build(self, spec: mujoco.MjSpec) -> None:
        """Add the scene's objects and sensors to the robot's model."""

    def prepare(self, model: mujoco.MjModel) -> None:  # noqa: B027
        """Called once with the compiled model, before the first `start`: to look things up, or to refuse the robot."""

    @abstractmethod
    def start(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:
        """Write a start state over the home pose: `qpos`, `mocap_pos` and `mocap_quat` only, never the model."""

    @abstractmethod
    def score(self, observation: Vector, task: Vector) -> tuple[Vector, NDArray[np.bool_]]:
        """Return reward and success, of shape (...), for channel values of shape (..., n)."""

    def sentence(self, task: Vector) -> str:
        """This episode's goal in words, given the task channels' values. By default it is `instruction`."""
        return self.instruction

    def make_expert(self) -> Expert | None:
        """A scripted solver of this task, if it has one."""
        return None
