"""`simrobot profile init`: a model's generic profile, written out for editing."""

from __future__ import annotations

import json
import os
import shlex
from pathlib import Path
from typing import Any

import click

from simrobot.commands import FILE, model_options
from simrobot.errors import SimRobotError
from simrobot.files import STDOUT, check_new, write_new, write_output
from simrobot.robots import RobotOptions, open_physics


@click.group()
def command() -> None:
    """Profiles for your own models."""


@command.command()
@click.argument("model", type=FILE)
@click.option("-o", "--output", type=FILE, help="A new .json file, or - to print.  [default: MODEL's name, here]")
@model_options
def init(model: Path, output: Path | None, **choices: Any) -> None:
    """Write the generic profile of an MJCF, URDF or xacro MODEL as JSON, for editing.

    `simrobot serve` runs the result. A profile names no code, so a xacro is expanded to a URDF file beside it.
    """
    from simrobot.profile import ModelFile

    options = RobotOptions(str(model), **choices)
    is_xacro = model.suffix.lower() == ".xacro"
    output = output or Path(f"{model.stem.removesuffix('.urdf')}.json")
    if not options.is_file or model.suffix.lower() in (".json", ".zip"):
        raise SimRobotError(f"{model} is not a model file; give an unpacked .urdf, .xacro, .xml or .mjcf file.")
    if output.suffix.lower() != ".json" and (is_xacro or output != STDOUT):
        raise SimRobotError(f"--output is {output}; give a name that ends in .json, as `simrobot serve` expects.")
    named = output.with_suffix(".urdf") if is_xacro else model
    check_new(output)
    if is_xacro:
        check_new(named)
    profile = open_physics(options).profile
    from simrobot.importer.formats.document import parse
    from simrobot.importer.formats.ros import expand_for_folder

    expanded = expand_for_folder(model, options.xacro_args, output.parent) if is_xacro else None
    relative = os.path.relpath(named.parent.resolve() / named.name, output.parent.resolve())
    source = ModelFile(
        path=Path(relative).as_posix(),
        floating=profile.base is not None and parse(expanded or model.read_bytes(), str(model)).tag == "robot",
        self_collision=options.self_collision,
        decompose=options.decompose,
    )
    document = profile.model_copy(update={"model": source}).model_dump(exclude_defaults=True)
    if expanded:
        write_new(named, expanded)
    write_output(output, _lay_out(document).encode())
    if output != STDOUT:
        counts = f"{len(profile.actions)} action channels, {len(profile.observations)} observation channels"
        print(f"Wrote {output}{f' and {named}' if is_xacro else ''}: {counts}.")
        print(f"Edit it, then run: simrobot serve {shlex.quote(str(output))}")


def _lay_out(document: dict[str, Any]) -> str:
    """One line for each channel, actuator or key, so that deleting one is deleting a line."""

    def value(item: object) -> str:
        if isinstance(item, list) and item:
            return "[\n" + ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in item) + "\n  ]"
        return json.dumps(item, ensure_ascii=False)

    return "{\n" + ",\n".join(f'  "{key}": {value(item)}' for key, item in document.items()) + "\n}\n"
