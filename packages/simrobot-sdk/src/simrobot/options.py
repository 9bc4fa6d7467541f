"""What a user asks to simulate. The command line reads this without loading any simulator."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from simrobot.mujoco.randomization import Randomization

YAML_SUFFIXES = {".yaml", ".yml"}
MODEL_SUFFIXES = {".json", ".mjcf", ".urdf", ".xacro", ".xml", ".zip"}


@dataclass(frozen=True)
class RobotOptions:
    """What to simulate, by names and paths, as a user gives them."""

    name: str
    """A registered robot, or the path of an MJCF, URDF or profile JSON file, which may extend a registered robot."""
    task: str | None = None
    """A task of this robot, or the path of a task file."""
    controller: str | None = None
    """A controller of this robot. Its commands then become the action channels."""
    policy: Path | None = None
    """A policy file for that controller. With none named, the file is the controller."""
    cad: bool = False
    """Whether to show the makers' meshes in full. A model file's heavy ones are otherwise simplified."""
    floating: bool | None = None
    """Whether a URDF's base is free. Left out, it is if the robot stands on wheels."""
    scene: str | None = None
    """A registered scene, or the path of a YAML or MJCF file. Left out, it is the task's, or else the robot's."""
    self_collision: bool = True
    """Whether the links of a model file collide with each other."""
    decompose: bool = False
    """Whether a model file's concave meshes collide as convex pieces, and not as their hulls."""
    xacro_args: tuple[str, ...] = ()
    """A xacro file's arguments, each as `NAME:=VALUE`."""
    randomize: bool | str | Randomization = False
    """What varies between episodes, as `Randomization.parse` reads it."""

    @property
    def is_file(self) -> bool:
        return Path(self.name).suffix.lower() in MODEL_SUFFIXES
