"""What goes into reading a model, and what comes out."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import mujoco

    from simrobot.profile import Profile


@dataclass(frozen=True)
class ImportOptions:
    """A user's choices. A profile's `model` can make the first three too.

    Attributes:
        floating: Whether a URDF's base is free. Left out, it is if the robot stands on wheels.
        self_collision: Whether the robot's links collide with each other.
        decompose: Whether concave meshes collide as convex pieces, and not as their hulls.
        whole_meshes: Whether heavy meshes are drawn as they are, and not simplified.
        xacro_args: A xacro file's arguments, each as `NAME:=VALUE`.
    """

    floating: bool | None = None
    self_collision: bool = True
    decompose: bool = False
    whole_meshes: bool = False
    xacro_args: Sequence[str] = ()


@dataclass(frozen=True)
class Imported:
    """A robot that was read from files.

    Attributes:
        profile: Its channels.
        spec: Its model, with every asset in memory.
        warnings: What is or may be wrong with it, each with its remedy.
        models: For a zip, the paths of the models that it holds.
        model: The one of those that was read.
    """

    profile: Profile
    spec: mujoco.MjSpec
    warnings: list[str]
    models: list[str] = field(default_factory=list)
    model: str | None = None
