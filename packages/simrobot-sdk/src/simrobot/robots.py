"""Puts a robot, a scene, a task and a controller together. Every front end runs what `compose` returns."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from simrobot.controller import make_controller
from simrobot.errors import IncompatibleModelError, InvalidMessageError, PluginError, UnsupportedError
from simrobot.hooks import AdapterEntry, ControllerEntry, ProfileEntry, lazy
from simrobot.mujoco.randomization import Randomization
from simrobot.options import MODEL_SUFFIXES, YAML_SUFFIXES
from simrobot.options import RobotOptions as RobotOptions  # The manual has it here.
from simrobot.plugins import registry

if TYPE_CHECKING:
    import mujoco

    from simrobot.adapter import Adapter
    from simrobot.controller import Controller
    from simrobot.mujoco.adapter import MujocoAdapter
    from simrobot.profile import Profile, Variant
    from simrobot.protocol import Input
    from simrobot.protocol.calls import Call
    from simrobot.scene import Scene
    from simrobot.task import Task


@dataclass(frozen=True)
class Broker:
    """The bridge, as an owner in its own process reaches it. The rules of the lease are those of any client."""

    call: Callable[[Call], Awaitable[object]]
    """Answers as the call's docstring says, or raises a `ProtocolError`."""
    read_input: Callable[[], Input]
    """The keys and gamepad held down on the page. While this is polled, the page does not drive with them."""


@dataclass(frozen=True)
class World:
    """A robot in its scene, with its task and its controller, ready to step."""

    adapter: Adapter
    """What actions go to: the back end, inside its controller if it has one."""
    physics: MujocoAdapter | None
    """The same back end, where it is MuJoCo: for pictures, tasks and pushes."""
    posable: bool = False
    """Whether the operator may set its joints: only a model file's, never a registered robot's."""
    controller: Controller | None = None
    """The one in the physics loop."""
    owner: Callable[[Broker], Awaitable[None]] | None = None
    """Runs on the event loop of a bridge that starts with this robot, for control at rates that HTTP makes costly."""
    variant: Variant | None = None
    """The profile file by which it differs from the registered robot."""


@dataclass(frozen=True)
class Names:
    """What the descriptor calls the parts that `compose` is given."""

    scene: str | None = None
    task: str | None = None
    controller: str = "controller"


def compose(
    profile: Profile,
    spec: mujoco.MjSpec,
    *,
    scene: Scene | None = None,
    task: Task | None = None,
    controller: Controller | None = None,
    randomize: Randomization | None = None,
    wrap: Callable[[MujocoAdapter], Adapter] | None = None,
    names: Names | None = None,
) -> World:
    """Stand a robot in a scene, add a task's objects, and close the loop with a controller.

    Args:
        profile: The robot's channels.
        spec: The robot's model. The scene and the task are added to it, so it serves only once.
        scene: Left out, a model keeps its own ground, and one that would fall forever gets the scene `floor`.
        task: Objects, a start state and a score.
        controller: Runs in the physics loop.
        randomize: What varies between episodes, beyond the task's start.
        wrap: Goes between the physics and the controller, to add delay or noise for instance.
        names: Of the scene, the task and the controller, for the descriptor and for errors.

    Raises:
        IncompatibleModelError: The parts do not fit together.
    """
    from simrobot.closed_loop import ClosedLoop
    from simrobot.mujoco.adapter import MujocoAdapter
    from simrobot.mujoco.scenes.standing import stand_in, would_fall
    from simrobot.mujoco.scenes.terrain import Floor

    names = names or Names()
    if scene:
        stand_in(spec, scene)
        profile = _with_views(profile, scene)
    if task:
        profile = _with_views(profile, task)
        task.choose_robot(profile)
        task.build(spec)
    if scene is None and would_fall(spec):
        scene = Floor()
        scene.build(spec)
    physics = MujocoAdapter(
        profile, spec, scene, task, randomize=randomize, scene_name=names.scene, task_name=names.task
    )
    adapter = wrap(physics) if wrap else physics
    if controller:
        adapter = ClosedLoop(adapter, physics.profile, controller, names.controller)
    return World(adapter, physics, controller=controller)


def open_robot(options: RobotOptions, *, task: Task | None = None, variant: Variant | None = None) -> World:
    """Look up or read each part that the options name, and compose them.

    Args:
        options: The names and paths.
        task: One that was made in Python, in place of a named one.
        variant: The content of the profile file that `options` names, if it extends a robot and is not on the disk.

    Raises:
        PluginError: A name is unknown.
        IncompatibleModelError: A file is not valid, or the parts do not fit together.
        UnsupportedError: The robot does not take one of the options.
    """
    variant = variant or _read_variant(options)
    name = variant.extends if variant else options.name
    entry = None if options.is_file and not variant else registry().robot(name)
    if isinstance(entry, AdapterEntry):
        if replace(options, floating=options.floating or None, randomize=options.randomize or False) != RobotOptions(
            name
        ):
            raise _not_mujoco(options)
        made = entry.make()
        return made if isinstance(made, World) else World(made, None)
    profile, spec = _load(options, entry, variant)
    if options.task:
        task = _task(profile, options, is_registered=bool(entry))
    scene_name = options.scene or (task and task.scene) or (entry and entry.scene) or None
    scene = open_scene(scene_name) if scene_name else None
    controller_name, controller = _open_controller(options, profile)
    names = Names(_short(scene_name), _short(options.task), controller_name)
    randomize = Randomization.parse(options.randomize)
    world = compose(profile, spec, scene=scene, task=task, controller=controller, randomize=randomize, names=names)
    return replace(world, posable=entry is None, variant=variant)


def open_physics(options: RobotOptions) -> MujocoAdapter:
    """Like `open_robot`, for a loop of your own: the MuJoCo robot alone, with no controller around it."""
    physics = open_robot(replace(options, controller=None, policy=None)).physics
    if physics is None:
        raise _not_mujoco(options)
    return physics


def open_scene(name: str) -> Scene:
    """A registered scene, or the one in a scene file or an MJCF file.

    Raises:
        PluginError: The name is unknown.
        IncompatibleModelError: The file is missing, or is not valid.
    """
    path = Path(name)
    if path.suffix.lower() in YAML_SUFFIXES:
        from simrobot.mujoco.tasks.task import FileScene

        return FileScene(path)
    if path.suffix.lower() in MODEL_SUFFIXES:
        from simrobot.mujoco.scenes.mjcf import MjcfScene

        return MjcfScene(path)
    return registry().scene(name).make()


def _short(name: str | Path | None) -> str | None:
    """A file's name without its folder, which is nobody else's business."""
    return Path(name).name if name else None


def _with_views(profile: Profile, part: Scene | Task) -> Profile:
    """Add a part's cameras and tints. A camera whose name the robot has keeps its place and its size."""
    cameras = {camera.name: camera for camera in profile.cameras}
    for camera in part.cameras:
        cameras.setdefault(camera.name, camera)
    return profile.model_copy(update={"cameras": list(cameras.values()), "tints": [*profile.tints, *part.tints]})


def _read_variant(options: RobotOptions) -> Variant | None:
    from simrobot.profile import Variant

    path = Path(options.name)
    return Variant.read(path) if path.suffix.lower() == ".json" else None


def _task(profile: Profile, options: RobotOptions, *, is_registered: bool) -> Task:
    if Path(str(options.task)).suffix.lower() in YAML_SUFFIXES:
        from simrobot.mujoco.tasks.task import FileTask

        return FileTask(str(options.task))
    entry = registry().task(profile.id, str(options.task))
    # A user's own model may share its id with a robot that gives way, and have none of what that robot's tasks use.
    if not is_registered and not any(arm.gripper for arm in profile.arms):
        for plugin, robot in registry().entries(ProfileEntry):
            if robot.gives_way and robot.name == profile.id and entry in registry().offers[plugin]:
                raise IncompatibleModelError(
                    f"The task {entry.name!r} needs an arm with a gripper, and {options.name} declares none; "
                    f'add "arms" to it, or use the built-in {profile.id}.'
                )
    return entry.make()


def _load(options: RobotOptions, entry: ProfileEntry | None, variant: Variant | None) -> tuple[Profile, mujoco.MjSpec]:
    if options.cad and entry and not entry.cad:
        raise UnsupportedError(f"{options.name} has no other meshes to swap in; leave out --cad.")
    if options.floating and entry:
        raise UnsupportedError(f"--floating is for URDF files; leave it out for {options.name}.")
    if entry and (options.decompose or options.xacro_args or not options.self_collision):
        raise UnsupportedError(
            f"--no-self-collision, --decompose and --xacro-arg are for model files; leave them out for {options.name}."
        )
    try:
        import simrobot.mujoco.adapter  # noqa: F401
    except ModuleNotFoundError as error:
        raise UnsupportedError(f"{options.name} needs {error.name}; install the SDK's extra [mujoco].") from None
    from simrobot.profile import Profile

    if entry is None:
        profile, spec = lazy("simrobot.importer:load")(
            options.name,
            floating=options.floating,
            self_collision=options.self_collision,
            decompose=options.decompose,
            whole_meshes=options.cad,
            xacro_args=options.xacro_args,
        )
        return profile, spec
    profile = Profile.load(entry.document)
    if profile.id != entry.name:  # Its tasks and controllers would not be found.
        raise PluginError(f"{entry.document} has the id {profile.id!r}; set it to {entry.name!r}, as registered.")
    if variant is None:
        spec = entry.build()
    elif entry.vary is None:
        raise UnsupportedError(f"{options.name} extends {entry.name}, which has no parameters to change.")
    else:
        try:
            profile, spec = entry.vary(variant.apply(profile))
        except InvalidMessageError as error:
            raise IncompatibleModelError(f"{options.name} has wrong parameters for {entry.name}. {error}") from None
    if options.cad and entry.cad:
        entry.cad(spec)
    return profile, spec


def _open_controller(options: RobotOptions, profile: Profile) -> tuple[str, Controller | None]:
    """Its name, and the controller. A policy alone goes to the robot's own runner of policies, or else the SDK's."""
    name = options.controller
    if not options.policy:
        return name or "", make_controller(profile.id, name) if name else None
    runners = (entry.name for _, entry in registry().entries(ControllerEntry, profile.id) if entry.policy)
    if name := name or next(runners, None):
        return name, make_controller(profile.id, name, policy=options.policy)
    from simrobot.policy import load_policy

    return "policy", load_policy(profile, options.policy)


def _not_mujoco(options: RobotOptions) -> UnsupportedError:
    return UnsupportedError(
        f"{options.name} is not a MuJoCo robot: it has no model, scenes, tasks, controllers or CAD."
    )
