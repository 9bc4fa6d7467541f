"""The six plugin hooks, and the entries that they return.

A plugin is a module in the entry-point group `simrobot`. Every command imports every plugin, so the module must be
light: name heavy code with `lazy`.
"""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import pluggy

if TYPE_CHECKING:
    from pathlib import Path

    import mujoco

    from simrobot.adapter import Adapter
    from simrobot.controller import Controller
    from simrobot.profile import Profile
    from simrobot.robots import World
    from simrobot.scene import Scene
    from simrobot.task import Task

HOOK_VERSION = 1
"""A plugin states the version that it was written for as `SIMROBOT_HOOK_VERSION`; left out, that is 1."""

hookspec = pluggy.HookspecMarker("simrobot")
hookimpl = pluggy.HookimplMarker("simrobot")


def lazy(target: str) -> Callable[..., Any]:
    """Return a callable that imports `"package.module:name"` when it is called, and calls that."""
    return lambda *args, **kwargs: pkgutil.resolve_name(target)(*args, **kwargs)


@dataclass(frozen=True)
class Entry:
    name: str
    summary: str


@dataclass(frozen=True)
class ProfileEntry(Entry):
    document: Path
    """The profile JSON."""
    build: Callable[[], mujoco.MjSpec]
    """Makes a new model: the robot alone, with the sensors, actuators and cameras that the JSON names."""
    cad: Callable[[mujoco.MjSpec], None] | None = None
    """Swaps the makers' meshes into a built model, for looks only."""
    scene: str | None = None
    """The scene that it stands in when neither the user nor the task names one."""
    vary: Callable[[Profile], tuple[Profile, mujoco.MjSpec]] | None = None
    """Takes the profile with a user's `parameters` in it, and makes that robot. A file can then extend this one."""
    verify: Callable[[Profile, mujoco.MjSpec], None] | None = None
    """Raises `IncompatibleModelError` if an export of this robot was edited, so that it is this robot no longer."""
    gives_way: bool = False
    """Whether another plugin's robot of this name replaces this one and its tasks, where it would otherwise clash."""


@dataclass(frozen=True)
class AdapterEntry(Entry):
    make: Callable[[], Adapter | World]
    """A back end on MuJoCo gives a `World`, whose physics the page can then draw."""


@dataclass(frozen=True)
class ControllerEntry(Entry):
    profile: str
    make: Callable[..., Controller]
    """Takes the keyword options of `make_controller`, such as `policy`."""
    policy: Path | None = None
    """An ONNX file that is the whole controller, which lets the page run it too."""
    preferred: bool = False
    """Whether the page opens the robot under this controller."""


@dataclass(frozen=True)
class SceneEntry(Entry):
    make: Callable[[], Scene]


@dataclass(frozen=True)
class TaskEntry(Entry):
    profile: str
    make: Callable[[], Task]


def task_file_entry(path: Path, summary: str, profile: str) -> TaskEntry:
    """Offer a task file as one of a robot's tasks, under the file's name without its ending."""
    return TaskEntry(path.stem, summary, profile, partial(lazy("simrobot.mujoco.tasks.task:FileTask"), path, profile))


@dataclass(frozen=True)
class CommandEntry(Entry):
    main: Callable[[list[str]], int | None]
    """Takes the arguments after the command's name and returns the exit status."""


@hookspec
def simrobot_profiles() -> Iterable[ProfileEntry]:
    """MuJoCo robots."""
    return ()


@hookspec
def simrobot_adapters() -> Iterable[AdapterEntry]:
    """Whole back ends. They share their names with the profiles."""
    return ()


@hookspec
def simrobot_controllers() -> Iterable[ControllerEntry]:
    """Controllers for a profile."""
    return ()


@hookspec
def simrobot_scenes() -> Iterable[SceneEntry]:
    """Places that any robot can stand in."""
    return ()


@hookspec
def simrobot_tasks() -> Iterable[TaskEntry]:
    """Objects and a goal, for a profile."""
    return ()


@hookspec
def simrobot_commands() -> Iterable[CommandEntry]:
    """Subcommands of `simrobot`."""
    return ()
