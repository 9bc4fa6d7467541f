"""Options that the subcommands of `simrobot go2` share."""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from simrobot.commands import FILE
from simrobot.errors import SimRobotError
from simrobot.files import STDOUT, check_new

Command = Callable[..., Any]

_PLOT_FORMATS = (".png", ".svg", ".pdf")


class Number(click.FloatRange):
    """A number within a range. Click's own range lets NaN through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = float(super().convert(value, param, ctx))
        if math.isnan(number):
            self.fail("it is not a number.", param, ctx)
        return number


class ListCommand(click.Command):
    """A command whose repeatable number options also take a list: `--impulses 10 20` is `--impulses 10` twice."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        lists = [param for param in self.params if param.multiple and isinstance(param.type, Number)]
        flags = {flag for param in lists for flag in param.opts}
        spread: list[str] = []
        flag = None
        for word in args:
            if word.startswith("--"):
                flag = word if word in flags else None
            elif flag and spread[-1] != flag:
                spread.append(flag)
            spread.append(word)
        return super().parse_args(ctx, spread)


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(lambda so_far, option: option(so_far), reversed(options), command)


seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), default=0, metavar="N", help="For all that is random."
)
json_option = click.option("--json", "json_file", type=FILE, help="Write every trial to a new file; - prints it.")
trials_option = click.option(
    "--trials", type=click.IntRange(1, 10_000), default=20, metavar="N", help="For each ground at each level."
)
_worker_options = _together(
    click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Processes.  [default: every core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster instead."),
)
plant_option = click.option(
    "--plant",
    type=click.Choice(["fitted", "unitree"]),
    default="fitted",
    help="The motors: fitted to a real robot's log, or as in Unitree's own model.",
)
_condition_options = _together(
    plant_option,
    click.option("--payload", type=Number(0, 30), default=0.0, metavar="KG", help="A load on the back."),
    click.option("--friction", type=Number(0.01, 5), metavar="MU", help="Of the feet.  [default: 0.8]"),
    click.option("--soft-feet", is_flag=True, help="Menagerie's own soft contacts."),
    click.option("--delay", type=Number(0, 0.5), default=0.0, metavar="SECONDS", help="Of the observation."),
    click.option("--noise", is_flag=True, help="Gaussian sensor noise."),
)
_controller_options = _together(
    click.option("--controller", required=True, metavar="NAME", help="Any that `simrobot plugins` lists for go2."),
    click.option("--policy", type=Path, metavar="FILE", help="A policy file or description, for the controller."),
)


def plot_option(subject: str) -> Callable[[Command], Command]:
    """`--plot FILE`, which is refused at once if it could not be drawn."""

    def check(context: click.Context, parameter: click.Parameter, plot: Path | None) -> Path | None:
        if plot and plot.suffix.lower() not in _PLOT_FORMATS:
            raise click.UsageError(f"--plot needs a name that ends in one of {', '.join(_PLOT_FORMATS)}.", context)
        if plot and not find_spec("matplotlib"):
            raise SimRobotError("--plot needs matplotlib; install this package's extra [plot].")
        return plot

    return click.option("--plot", type=FILE, callback=check, help=f"Draw {subject}: {', '.join(_PLOT_FORMATS)}.")


def condition_options(command: Command) -> Command:
    """Give a command the options that make a run harder. Its function gets them as `conditions`."""

    @functools.wraps(command)
    def collect(**arguments: Any) -> Any:
        from simrobot_go2.conditions import Conditions

        chosen = {name: arguments.pop(name) for name in Conditions.model_fields if name in arguments}
        return command(conditions=Conditions(**chosen), **arguments)

    return _condition_options(collect)


def setup_options(command: Command) -> Command:
    """Give a command `--controller`, `--policy` and the conditions. Its function gets them as `setup`."""

    @functools.wraps(command)
    def collect(controller: str, policy: Path | None, conditions: Any, **arguments: Any) -> Any:
        from simrobot_go2.simulation import Setup

        return command(setup=Setup(controller, policy and policy.absolute(), conditions), **arguments)

    return _controller_options(condition_options(collect))


def worker_options(command: Command) -> Command:
    """Give a command `--workers` and `--scheduler`, of which the user may choose one."""

    @functools.wraps(command)
    def check(**arguments: Any) -> Any:
        if arguments["workers"] and arguments["scheduler"]:
            raise click.UsageError("Give --workers or --scheduler, not both.")
        return command(**arguments)

    return _worker_options(check)


def check_outputs(*outputs: Path | None) -> None:
    """Refuse, before any long work, files that are taken, cannot be written, or are named twice."""
    paths = [path for path in outputs if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise SimRobotError(f"The outputs {', '.join(map(str, paths))} need different files.")
    for path in paths:
        check_new(path)


def show(text: str, *outputs: Path | None) -> None:
    """Print a table for people: to the standard error if one of the `outputs` takes the standard output."""
    print(text, file=sys.stderr if STDOUT in outputs else sys.stdout, flush=True)
