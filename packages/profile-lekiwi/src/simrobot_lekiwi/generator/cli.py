"""The subcommands `measure` and `collisions`, which both `simrobot lekiwi` and `simrobot so101` have."""

from __future__ import annotations

import json
import pkgutil
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simrobot.commands import FOLDER
from simrobot.errors import SimRobotError, UnsupportedError
from simrobot.files import write_over

if TYPE_CHECKING:
    from simrobot_lekiwi.arm.generated import Generated

_check = click.option("--check", is_flag=True, help="Write nothing, and fail if the package's data differs.")
_source = click.option(
    "--source", type=FOLDER, metavar="DIR", help="The folder with the URDF. Left out, it is found as for --cad."
)


def measure_command(files: str, measure: str) -> click.Command:
    """Both arguments say where something is, as `"package.module:name"`: the `RobotFiles`, and their function."""

    @click.command(help="Measure the links, their inertias and their parts from the pinned URDF.")
    @_check
    @_source
    def command(check: bool, source: Path | None) -> None:
        _require_extra()
        _publish(pkgutil.resolve_name(measure)(source), pkgutil.resolve_name(files).path("links"), check)

    return command


def collisions_command(files: str) -> click.Command:
    """`files` says where the robot's `RobotFiles` are, as `"package.module:name"`."""

    @click.command(help="Decompose the arm's meshes into hulls, and list the pairs that meet across joints.")
    @_check
    @_source
    @click.option(
        "--cache", type=FOLDER, metavar="DIR", help="Where decompositions are kept, in place of the user's cache."
    )
    def command(check: bool, source: Path | None, cache: Path | None) -> None:
        _require_extra()
        from simrobot_lekiwi.generator.collisions import generate

        robot = pkgutil.resolve_name(files)
        _publish(generate(robot, source, cache), robot.path("collisions"), check)

    return command


measure = measure_command("simrobot_lekiwi.parameters:FILES", "simrobot_lekiwi.generator.measure:measure")
collisions = collisions_command("simrobot_lekiwi.parameters:FILES")


def _require_extra() -> None:
    if missing := [name for name in ("manifold3d", "scipy") if not find_spec(name)]:
        raise UnsupportedError(f"The generator needs {', '.join(missing)}; install this package's extra [collisions].")


def _publish(document: Generated, path: Path, check: bool) -> None:
    text = _to_json(document.model_dump())
    if path.exists() and path.read_text(encoding="utf-8") == text:
        print(f"{path} is up to date.")
    elif check:
        raise SimRobotError(f"{path} differs from a fresh build; leave out --check to replace it.")
    else:
        write_over(path, text.encode())
        print(f"Wrote {path}.")


def _to_json(document: dict[str, object]) -> str:
    """One line for each item of a list, which keeps both the file and its diffs small."""

    def value(item: object) -> str:
        if isinstance(item, list):
            return "[\n" + ",\n".join(f"  {json.dumps(row, separators=(',', ':'))}" for row in item) + "\n ]"
        return json.dumps(item)

    return "{\n" + ",\n".join(f" {json.dumps(key)}: {value(item)}" for key, item in document.items()) + "\n}\n"
