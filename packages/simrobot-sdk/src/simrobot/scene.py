"""The place that a robot stands in. Scenes come from the `simrobot_scenes` hook, or from a file."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import mujoco

    from simrobot.protocol import Camera


class Scene(ABC):
    """Ground, walls, furniture, lights and fixed cameras. Any robot can stand in any scene.

    The robot starts at the origin, facing +X, on whatever the scene has there.
    """

    cameras: Sequence[Camera] = ()
    """The cameras that `build` adds, which programs can then read like the robot's own."""

    @abstractmethod
    def build(self, spec: mujoco.MjSpec) -> None:
        """Add the scene to the robot's model. Name the main ground geom `floor`, as a robot's contact pairs do."""
