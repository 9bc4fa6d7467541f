"""Parts for the subcommands of `simrobot`, which are written with click.

A command's module is imported for its `--help` too, so it imports heavy libraries inside the command's function.
"""

from __future__ import annotations

import functools
import pkgutil
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any

import click

from simrobot.hooks import CommandEntry
from simrobot.options import RobotOptions

FILE = click.Path(dir_okay=False, path_type=Path)
"""The type of an option that names a file. `-` stays `Path("-")`, which `simrobot.files.write_output` prints."""
FOLDER = click.Path(file_okay=False, path_type=Path)
SEED = click.IntRange(0, 2**53 - 1)

randomize_option = click.option(
    "--randomize",
    is_flag=False,
    flag_value="all",
    default="",
    metavar="[PARTS]",
    help="Vary each episode by its seed: all, looks, physics, or parts such as textures,camera=0.2,photos=DIR.",
)
_ROBOT_OPTIONS = {
    "scene": click.option("--scene", help="Where the robot stands: a name from `simrobot plugins`, or a file."),
    "task": click.option("--task", help="What the robot is to do: a name from `simrobot plugins`, or a file."),
    "controller": click.option("--controller", help="Run this controller, whose commands become the actions."),
    "policy": click.option("--policy", type=FILE, help="A policy file for the controller, or to be the controller."),
    "cad": click.option("--cad", is_flag=True, help="Show the makers' meshes in full; some are downloaded once."),
}
_MODEL_OPTIONS = (
    click.option(
        "--floating/--no-floating", default=None, help="Free or fix a URDF's base.  [default: free if it has wheels]"
    ),
    click.option("--self-collision/--no-self-collision", default=True, help="Let a model file's links hit each other."),
    click.option("--decompose", is_flag=True, help="Collide a model file's concave meshes as drawn, not as hulls."),
    click.option("--xacro-arg", "xacro_args", multiple=True, metavar="NAME:=VALUE", help="Set an argument of a xacro."),
)


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the options for reading a model file. Its function gets them as `RobotOptions` names them."""
    for option in reversed(_MODEL_OPTIONS):
        command = option(command)
    return command


def robot_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the argument ROBOT and the options that go with it. Its function gets them as `robot`."""

    @functools.wraps(command)
    def collect(**arguments: Any) -> Any:
        chosen = {field.name: arguments.pop(field.name) for field in fields(RobotOptions) if field.name in arguments}
        return command(robot=RobotOptions(**chosen), **arguments)

    decorated = model_options(collect)
    for option in reversed(_ROBOT_OPTIONS.values()):
        decorated = option(decorated)
    return click.argument("name", metavar="ROBOT")(decorated)


class LazyGroup(click.Group):
    """A group that imports only the subcommand that is run.

    Args:
        subcommands: Each name's summary, and where its click command is, as `"package.module:name"`.
    """

    def __init__(self, summary: str, subcommands: Mapping[str, tuple[str, str]]) -> None:
        super().__init__(help=summary)
        self._subcommands = subcommands

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self._subcommands)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self._subcommands:
            raise click.UsageError(f"No command {cmd_name!r}; use one of {list(self._subcommands)}.", ctx)
        _, target = self._subcommands[cmd_name]
        command: click.Command = pkgutil.resolve_name(target)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (summary, _) in self._subcommands.items()])


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Ctrl-C and `kill` wait for the end of this block. A pool that is interrupted as it takes a job may hang."""
    caught: list[int] = []
    interrupts = [number for number in signal.Signals if signal.getsignal(number) is signal.default_int_handler]
    with _handling(interrupts, lambda number, _: caught.append(number)):
        yield
    if caught:
        raise KeyboardInterrupt


@contextmanager
def starting_workers() -> Iterator[None]:
    """Processes that start in this block ignore Ctrl-C from their first import on. It is the command's to answer.

    So does this process until the block ends, so keep it short.
    """
    with uninterrupted(), _handling([signal.SIGINT], signal.SIG_IGN):
        yield


@contextmanager
def _handling(numbers: list[signal.Signals], handler: Callable[[int, Any], None] | int) -> Iterator[None]:
    """Only the main thread gets signals, so another has nothing to do."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                restore.callback(signal.signal, number, signal.signal(number, handler))
        yield


def command_entry(name: str, summary: str, target: str) -> CommandEntry:
    """The entry of the click command or group at `"package.module:name"`, for the `simrobot_commands` hook."""
    return CommandEntry(name, summary, lambda argv: run(pkgutil.resolve_name(target), f"simrobot {name}", argv))


def run(command: click.Command, name: str, argv: list[str]) -> int:
    """Run a click command, and return the exit status: what its function returns, or 2 after wrong usage."""
    try:
        with command.make_context(name, argv, help_option_names=["-h", "--help"], show_default=True) as context:
            return command.invoke(context) or 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.Abort:
        raise KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
        return error.exit_code
