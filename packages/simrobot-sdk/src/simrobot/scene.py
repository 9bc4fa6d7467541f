"""The place that a robot stands in. Scenes come from the `simrobot_scenes` hook, or from a file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from simrobot.errors import IncompatibleModelError

if TYPE_CHECKING:
    from pathlib import Path

    import mujoco
    import numpy as np

    from simrobot.mujoco.scenes.ground import Ground
    from simrobot.profile import Tint
    from simrobot.protocol import Camera


class Scene(ABC):
    """Ground, walls, furniture, lights and fixed cameras. Any robot can stand in any scene.

    The robot starts at the origin, facing +X, on whatever the scene has there.
    """

    cameras: Sequence[Camera] = ()
    """The cameras that `build` adds, which programs can then read like the robot's own."""
    files: Sequence[Path] = ()
    """The user's files that it was read from. A served robot is loaded again when one of them is saved."""
    tints: Sequence[Tint] = ()
    """Colours that depend on the state, since `start` may not write them to the model."""

    @abstractmethod
    def build(self, spec: mujoco.MjSpec) -> None:
        """Add the scene to a model. It is called more than once, and must add the same each time."""

    def arrange(self, model: mujoco.MjModel, data: mujoco.MjData, rng: np.random.Generator) -> None:  # noqa: B027
        """Place what differs between episodes, under the same rules as a task's `start`, and before that."""

    def ground_height(self, x: float, y: float) -> float:
        """The z of the surface that a robot or an object would rest on at (x, y), or 0 over a void. All in m."""
        return self._ground.height(x, y) or 0.0

    @cached_property
    def _ground(self) -> Ground:
        import mujoco

        from simrobot.mujoco.scenes.ground import Ground

        spec = mujoco.MjSpec()
        self.build(spec)
        try:
            return Ground(spec.compile())
        except ValueError as error:
            raise IncompatibleModelError(f"MuJoCo cannot compile the scene: {error}") from None
