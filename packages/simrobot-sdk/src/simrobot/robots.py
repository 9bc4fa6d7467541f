"""From a robot's name, or a model file, to an adapter."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from simrobot.errors import PluginError, UnsupportedError
from simrobot.hooks import ProfileEntry, lazy
from simrobot.plugins import registry

if TYPE_CHECKING:
    from simrobot.adapter import Adapter
    from simrobot.mujoco.adapter import MujocoAdapter

_MODEL_SUFFIXES = {".json", ".mjcf", ".urdf", ".xacro", ".xml", ".zip"}


@dataclass(frozen=True)
class RobotOptions:
    name: str
    """A registered robot, or the path of an MJCF, URDF or profile JSON file."""
    task: str | None = None
    controller: str | None = None
    policy: Path | None = None
    cad: bool = False
    floating: bool = False

    @property
    def is_file(self) -> bool:
        return Path(self.name).suffix.lower() in _MODEL_SUFFIXES


@dataclass(frozen=True)
class Robot:
    adapter: Adapter
    """What actions go to: the back end, inside its controller if it has one."""
    physics: MujocoAdapter | None
    """The same back end, where it is MuJoCo: for pictures, tasks and pushes."""
    posable: bool = False
    """Whether the operator may set its joints: only a model file's, never a registered robot's."""


def open_physics(options: RobotOptions) -> MujocoAdapter:
    """Compile a MuJoCo robot in its task's scene, with no controller."""
    entry = None if options.is_file else registry().robot(options.name)
    if entry is not None and not isinstance(entry, ProfileEntry):
        raise UnsupportedError(f"{options.name} is not a MuJoCo robot: it has no model, tasks, controllers or CAD.")
    if options.cad and not (entry and entry.cad):
        raise UnsupportedError(f"{options.name} has no other meshes to swap in; leave out --cad.")
    if options.floating and entry:
        raise UnsupportedError(f"--floating is for URDF files; leave it out for {options.name}.")
    try:
        from simrobot.mujoco.adapter import MujocoAdapter
    except ModuleNotFoundError as error:
        raise UnsupportedError(f"{options.name} needs {error.name}; install the SDK's extra [mujoco].") from None
    from simrobot.profile import Profile

    if entry:
        profile, spec = Profile.load(entry.document), entry.build()
        if profile.id != entry.name:  # its tasks and controllers would not be found
            raise PluginError(f"{entry.document} has the id {profile.id!r}; set it to {entry.name!r}, as registered.")
        if options.cad and entry.cad:
            entry.cad(spec)
    else:
        profile, spec = lazy("simrobot.importer:load")(Path(options.name), floating=options.floating)
    task = registry().task(profile.id, options.task).make() if options.task else None
    return MujocoAdapter(profile, spec, task, options.task)


def open_robot(options: RobotOptions) -> Robot:
    if options.policy and not options.controller:
        raise UnsupportedError("--policy needs the --controller that is to run it.")
    if options == RobotOptions(options.name) and not options.is_file:
        entry = registry().robot(options.name)
        if not isinstance(entry, ProfileEntry):
            return Robot(entry.make(), None)
    physics = open_physics(options)
    if not options.controller:
        return Robot(physics, physics, options.is_file)
    from simrobot.closed_loop import ClosedLoop
    from simrobot.controller import make_controller

    settings = {"policy": options.policy} if options.policy else {}
    controller = make_controller(physics.profile.id, options.controller, **settings)
    return Robot(ClosedLoop(physics, physics.profile, controller, options.controller), physics, options.is_file)
