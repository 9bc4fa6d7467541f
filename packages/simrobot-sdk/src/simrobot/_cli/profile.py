"""`simrobot profile init`: a model's generic profile, written out for editing."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any

from simrobot.errors import SimRobotError
from simrobot.files import check_new, write_new


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="simrobot profile", description="Profiles for your own models.")
    init = parser.add_subparsers(dest="action", required=True).add_parser(
        "init",
        help="write a model's generic profile, for editing",
        description="Write the generic profile of an MJCF or URDF model as JSON. `simrobot serve` runs the result.",
    )
    init.add_argument("model", type=Path, help="an MJCF or URDF file")
    init.add_argument("-o", "--output", type=Path, help="a new .json file, or - to print (default: MODEL's name, here)")
    init.add_argument("--floating", action="store_true", help="give a URDF a free base")
    args = parser.parse_args(argv)

    from simrobot.profile import ModelFile
    from simrobot.robots import RobotOptions, open_physics

    options = RobotOptions(str(args.model), floating=args.floating)
    output: Path = args.output or Path(f"{args.model.stem}.json")
    if not options.is_file or args.model.suffix.lower() in (".json", ".zip"):
        raise SimRobotError(f"{args.model} is not a model file; give an unpacked .urdf, .xml or .mjcf file.")
    if output.suffix.lower() != ".json" and output != Path("-"):
        raise SimRobotError(f"--output is {output}; give a name that ends in .json, as `simrobot serve` expects.")
    check_new(output)
    relative = os.path.relpath(args.model.parent.resolve() / args.model.name, output.parent.resolve())
    model = ModelFile(path=Path(relative).as_posix(), floating=args.floating)
    profile = open_physics(options).profile.model_copy(update={"model": model})
    text = _lay_out(profile.model_dump(exclude_defaults=True)).encode()
    if output == Path("-"):
        sys.stdout.buffer.write(text)
        return
    write_new(output, text)
    print(f"Wrote {output}: {len(profile.actions)} action channels, {len(profile.observations)} observation channels.")
    print(f"Edit it, then run: simrobot serve {shlex.quote(str(output))}")


def _lay_out(document: dict[str, Any]) -> str:
    """One line for each channel, actuator or key, so that deleting one is deleting a line."""

    def value(item: object) -> str:
        if isinstance(item, list) and item:
            return "[\n" + ",\n".join(f"    {json.dumps(entry, ensure_ascii=False)}" for entry in item) + "\n  ]"
        return json.dumps(item, ensure_ascii=False)

    return "{\n" + ",\n".join(f'  "{key}": {value(item)}' for key, item in document.items()) + "\n}\n"
