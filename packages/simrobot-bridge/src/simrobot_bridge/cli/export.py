"""`simrobot export`: a robot as MJCF with its profile, or as a static page."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from simrobot.errors import PluginError, SimRobotError, UnsupportedError

if TYPE_CHECKING:
    from simrobot.robots import RobotOptions

SITE_STARTS = 16  # start states of a task, for the seeds from 0 on


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="simrobot export", description="Write a robot's MJCF and profile, or a static page that runs it."
    )
    parser.add_argument(
        "name", metavar="NAME", help="a robot from `simrobot plugins`, or an MJCF, URDF or profile file"
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    parser.add_argument("--site", action="store_true", help="write a page that needs only a static web server")
    parser.add_argument("--task", help="put the robot in this task's scene")
    parser.add_argument("--controller", help="with --site: put this ONNX controller in the physics loop")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="an ONNX policy for the controller")
    parser.add_argument("--cad", action="store_true", help="use the makers' meshes, downloaded once")
    parser.add_argument("--floating", action="store_true", help="give a URDF a free base")
    args = parser.parse_args(argv)
    if not args.site and (args.controller or args.policy):
        raise UnsupportedError("MJCF cannot hold a controller; add --site, or leave out --controller and --policy.")
    folder: Path = args.folder
    _require_free(folder)

    from simrobot.robots import RobotOptions

    options = RobotOptions(args.name, args.task, args.controller, args.policy, args.cad, args.floating)
    target = Path(os.path.realpath(folder))
    if not target.parent.is_dir():
        raise SimRobotError(f"There is no folder {folder.parent} for {folder.name}; create it.")
    # A folder that exists may be a mounted volume, or the only one here that can be written to.
    with tempfile.TemporaryDirectory(dir=target if target.exists() else target.parent, prefix=".partial-") as scratch:
        partial = Path(scratch, "export")
        try:
            (_write_site if args.site else _write_model)(options, partial)
        except (SimRobotError, OSError):
            raise
        except Exception as error:
            raise PluginError(f"Building {options.name} raised {type(error).__name__}: {error}") from None
        _credit(options, partial)
        _require_free(folder, Path(scratch).name)  # again, since a download may have taken minutes
        if target.exists():  # it may be somebody's working directory, so it stays
            for entry in partial.iterdir():
                entry.rename(target / entry.name)
        else:
            partial.rename(target)
    if args.site:
        print(f"Wrote a site to {folder}. Publish the folder, or try it:")
        print(f"    python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(folder))}")
    else:
        print(f"Wrote model.xml and profile.json to {folder}. To run them:")
        print(f"    simrobot serve {shlex.quote(str(folder / 'profile.json'))}")


def _require_free(folder: Path, ours: str = "") -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and all(entry.name == ours for entry in folder.iterdir())):
        raise SimRobotError(f"{folder} exists and is not an empty folder; remove it or choose another name.")


def _write_model(options: RobotOptions, folder: Path) -> None:
    import mujoco

    from simrobot.profile import ModelFile
    from simrobot.robots import open_physics

    physics = open_physics(options)
    spec, profile = physics.spec, physics.profile
    marks = {
        "platform_robot_profile": profile.id,
        "platform_robot_profile_version": str(profile.version),
        "platform_robot_source_fingerprint": physics.describe().model_fingerprint,
    }
    for name, value in marks.items():
        (spec.text(name) or spec.add_text(name=name)).data = value
    spec.compiler.savecompiled = False  # compiled values would be rounded to six digits
    archive = folder.with_suffix(".mjz")  # MuJoCo's own way to gather a model's meshes and textures
    try:
        spec.encode(str(archive), spec.compile())
    except (ValueError, mujoco.FatalError) as error:
        raise UnsupportedError(f"MuJoCo cannot write {profile.id} as MJCF ({error}); --site needs none.") from None
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)
    document = profile.model_copy(update={"model": ModelFile(path="model.xml")})
    (folder / "profile.json").write_text(document.model_dump_json(indent=2, exclude_defaults=True), encoding="utf-8")


def _write_site(options: RobotOptions, folder: Path) -> None:
    from simrobot.robots import open_robot
    from simrobot_bridge.browser.package import pack_robot, physics_of, start_state
    from simrobot_bridge.http.server import PAGE
    from simrobot_bridge.runtime.base import served
    from simrobot_bridge.runtime.simulation import Simulation

    robot = open_robot(options)
    physics, simulation, starts = physics_of(robot), Simulation(robot, None), []
    for seed in range(SITE_STARTS if physics.task else 1):
        simulation.reset(seed, None)
        starts.append(start_state(physics))
    # It is Python that works out a pose or a score.
    descriptor = served(simulation.descriptor, robot, lockstep=False)
    capabilities = descriptor.capabilities.model_copy(update={"pose": False, "task": False})
    package = pack_robot(robot, descriptor.model_copy(update={"capabilities": capabilities}), starts, options.policy)
    shutil.copytree(PAGE, folder)
    for name, content in (package.files | {"site.json": package.manifest.model_dump_json().encode()}).items():
        (folder / name).write_bytes(content)


def _credit(options: RobotOptions, folder: Path) -> None:
    """A model made from others' data travels with the NOTICE and the licence of its package, or of its folder."""
    from simrobot.hooks import ProfileEntry
    from simrobot.plugins import registry

    plugins = {
        plugin.partition(":")[0] for plugin, entry in registry().entries(ProfileEntry) if entry.name == options.name
    }
    distributions = [found for plugin in plugins for found in metadata.distributions(name=plugin)]
    for name in ("LICENSE", "NOTICE"):
        if not plugins and (beside := Path(options.name).expanduser().parent / name).is_file():
            shutil.copyfile(beside, folder / name)
        for distribution in distributions:
            if text := distribution.read_text(f"licenses/{name}"):
                (folder / name).write_text(text, encoding="utf-8")
