"""`simrobot lekiwi measure` and `simrobot lekiwi collisions`."""

from __future__ import annotations

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import platformdirs

from simrobot.errors import SimRobotError, UnsupportedError
from simrobot_lekiwi.files import to_json, write_atomically

if TYPE_CHECKING:
    from simrobot_lekiwi.generated import Generated


def measure(argv: list[str]) -> None:
    args = _parser("measure", "Measure the links, their inertias and the cameras from the pinned URDF.").parse_args(
        argv
    )
    _require_extra()
    from simrobot_lekiwi import generated, parameters
    from simrobot_lekiwi.generator.measure import measure

    _publish(measure(parameters.load()[1], args.source), generated.LINKS, args.check)


def collisions(argv: list[str]) -> None:
    parser = _parser("collisions", "Decompose the arm's meshes into hulls, and list the pairs that meet across joints.")
    parser.add_argument(
        "--cache",
        type=Path,
        default=platformdirs.user_cache_path("simrobot") / "coacd",
        metavar="DIR",
        help="where decompositions are kept; an empty folder starts from scratch (default: %(default)s)",
    )
    args = parser.parse_args(argv)
    _require_extra()
    from simrobot_lekiwi import generated, parameters
    from simrobot_lekiwi.generator.collisions import generate

    _publish(generate(*parameters.load(), args.source, args.cache), generated.COLLISIONS, args.check)


def _parser(name: str, description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"simrobot lekiwi {name}", description=description)
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the package data differs")
    parser.add_argument(
        "--source",
        type=Path,
        metavar="DIR",
        help="the folder with LeKiwi.urdf (default: lekiwi/URDF in $SIMROBOT_ASSETS, else a download)",
    )
    return parser


def _require_extra() -> None:
    if missing := [name for name in ("coacd", "scipy", "trimesh") if not find_spec(name)]:
        raise UnsupportedError(f"The generator needs {', '.join(missing)}; install this package's extra [collisions].")


def _publish(document: Generated, path: Path, check: bool) -> None:
    text = to_json(document.model_dump())
    if path.exists() and path.read_text(encoding="utf-8") == text:
        print(f"{path} is up to date.")
    elif check:
        raise SimRobotError(f"{path} differs from a fresh build; leave out --check to replace it.")
    else:
        write_atomically(path, text)
        print(f"Wrote {path}.")
