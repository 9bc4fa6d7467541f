"""`simrobot export`: a robot as MJCF with its profile, or as a static page."""

from __future__ import annotations

import os
import shlex
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import click

from simrobot.commands import robot_options
from simrobot.errors import PluginError, SimRobotError, UnsupportedError, describe_error
from simrobot.files import writing
from simrobot.robots import RobotOptions

SITE_STARTS = 16  # start states of a task or a scene, for the seeds from 0 on


@click.command()
@robot_options
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--site", is_flag=True, help="Write a page that needs only a static web server.")
def export(robot: RobotOptions, folder: Path, site: bool) -> None:
    """Write a robot's MJCF and profile, with its scene, or a static page that runs it.

    ROBOT is a name from `simrobot plugins`, or an MJCF, URDF or profile file. DIR is a new or empty folder.
    """
    if not site and (robot.controller or robot.policy):
        raise UnsupportedError("MJCF cannot hold a controller; add --site, or leave out --controller and --policy.")
    with _filling(folder) as draft:
        try:
            (_write_site if site else _write_model)(robot, draft)
        except (SimRobotError, OSError):
            raise
        except Exception as error:
            raise PluginError(f"Building {robot.name} raised {describe_error(error)}") from None
        _credit(robot, draft)
        _require_free(folder)  # again, since a download may have taken minutes
    if site:
        print(f"Wrote a site to {folder}. Publish the folder, or try it:")
        print(f"    python -m http.server --bind 127.0.0.1 --directory {shlex.quote(str(folder))}")
    else:
        print(f"Wrote model.xml and profile.json to {folder}. To run them:")
        print(f"    simrobot serve {shlex.quote(str(folder / 'profile.json'))}")


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """Give a path at which to make a folder, whose content `folder` gets when the block ends without an error."""
    _require_free(folder)
    if not folder.exists():
        with writing(folder) as draft:
            yield draft
        return
    # A folder that exists stays: it may be a mounted volume, or somebody's working directory.
    finished = folder / "export"
    with writing(finished) as draft:
        yield draft
    for entry in finished.iterdir():
        entry.rename(folder / entry.name)
    finished.rmdir()


def _require_free(folder: Path) -> None:
    """Drafts do not count: they are this export's own, or were left by one that was killed."""
    is_empty = folder.is_dir() and all(entry.name.startswith(".partial-") for entry in folder.iterdir())
    if os.path.lexists(folder) and not is_empty:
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
    archive = folder.with_name(f"{folder.name}.mjz")  # MuJoCo's own way to gather a model's meshes and textures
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
    from simrobot_bridge.http.routes import PAGE
    from simrobot_bridge.runtime.base import served
    from simrobot_bridge.runtime.simulation import Simulation

    robot = open_robot(options)
    physics, simulation, starts = physics_of(robot), Simulation(robot, None), []
    for seed in range(SITE_STARTS if physics.task or physics.scene else 1):
        simulation.reset(seed, None)
        starts.append(start_state(physics))
    # It is Python that works out a pose or a score.
    descriptor = served(simulation.descriptor, robot, lockstep=False, in_tab=True)
    capabilities = descriptor.capabilities.model_copy(update={"pose": False, "task": False})
    package = pack_robot(robot, descriptor.model_copy(update={"capabilities": capabilities}), starts, options.policy)
    shutil.copytree(PAGE, folder)
    for name, content in (package.files | {"site.json": package.manifest.model_dump_json().encode()}).items():
        (folder / name).write_bytes(content)


def _credit(options: RobotOptions, folder: Path) -> None:
    """A model made from others' data travels with the NOTICE and the licence of its package, or of its folder."""
    from simrobot.hooks import ProfileEntry
    from simrobot.plugins import registry
    from simrobot.profile import Variant

    variant = Variant.read(Path(options.name)) if options.is_file else None
    robot = variant.extends if variant else options.name
    plugins = {plugin.partition(":")[0] for plugin, entry in registry().entries(ProfileEntry) if entry.name == robot}
    distributions = [found for plugin in plugins for found in metadata.distributions(name=plugin)]
    for name in ("LICENSE", "NOTICE"):
        if not plugins and (beside := Path(options.name).expanduser().parent / name).is_file():
            shutil.copyfile(beside, folder / name)
        for distribution in distributions:
            if text := distribution.read_text(f"licenses/{name}"):
                (folder / name).write_text(text, encoding="utf-8")
