"""`simrobot task`: start a task file, and look at it."""

from __future__ import annotations

import shlex
from importlib.resources import files
from pathlib import Path

import click

from simrobot.commands import FILE, SEED, randomize_option
from simrobot.files import STDOUT, check_new, write_output
from simrobot.options import YAML_SUFFIXES


@click.group()
def task() -> None:
    """Write and look at task files."""


@task.command()
@click.argument("file", type=FILE, required=False)
@click.option("-o", "--output", type=FILE, default="task.yaml", help="Another way to give FILE.")
def init(file: Path | None, output: Path) -> None:
    """Write a commented task file to start from. FILE is a new .yaml file, or - to print it."""
    path = file or output
    if path != STDOUT and path.suffix.lower() not in YAML_SUFFIXES:
        raise click.UsageError(f"A task file is known by its ending; call it {path.stem}.yaml.")
    write_output(path, (files("simrobot.mujoco.tasks") / "starter.yaml").read_bytes())
    if path != STDOUT:
        print(f"Wrote {path}. Edit it, then run: simrobot task preview {shlex.quote(str(path))}")


@task.command()
@click.argument("file")
@click.option("--robot", "--profile", default="so101", help="A robot's name or file.")
@click.option("--scene", help="In place of the file's own.")
@randomize_option
@click.option("--seed", type=SEED, default=0, help="Of the first row; the rest count up.")
@click.option("--episodes", "count", type=click.IntRange(1, 100), default=6, help="How many rows.")
@click.option("-o", "--output", type=FILE, help="A new PNG file.  [default: the first free name like FILE's, here]")
def preview(
    file: str, robot: str, scene: str | None, randomize: str, seed: int, count: int, output: Path | None
) -> None:
    """Draw a sheet of start states: a row for each episode, with its sentence and a picture from each camera.

    FILE is a task file or a scene file, or the name of one of the robot's tasks.
    """
    from simrobot.mujoco.tasks.preview import draw_sheet

    output = output or _free_name(Path(file).stem)
    check_new(output)
    write_output(output, draw_sheet(robot, file, scene, randomize, range(seed, seed + count)))
    if output != STDOUT:
        print(f"Wrote {output}.")


def _free_name(stem: str) -> Path:
    """A preview is made again after each edit, and must replace none of the user's pictures."""
    path = Path(f"{stem}.png")
    number = 1
    while path.exists():
        number += 1
        path = Path(f"{stem}-{number}.png")
    return path
