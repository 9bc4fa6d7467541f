"""The command line of `simrobot serve`."""

from __future__ import annotations

from typing import Literal

import click

from simrobot.commands import SEED, randomize_option, robot_options
from simrobot.errors import InvalidMessageError
from simrobot.robots import RobotOptions


class _Launchable(click.Command):
    """Hands a wrong option to the program that called `simrobot.launch`, which raises it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        launched = any(argument.startswith("--parent=") for argument in args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            if not launched:
                raise
            from simrobot.protocol.discovery import tell_parent

            tell_parent(InvalidMessageError(f"Cannot launch. {error.format_message()}"))
            ctx.exit(error.exit_code)


@click.command(cls=_Launchable)
@robot_options
@randomize_option
@click.option("--seed", type=SEED, help="The seed of the first start state.")
@click.option("--lockstep", is_flag=True, help="Move time only when a client steps it.")
@click.option("--backend", type=click.Choice(["native", "browser"]), default="native", help="Where the physics runs.")
@click.option("--port", type=click.IntRange(0, 2**16 - 1), default=0, help="The port; 0 takes any free one.")
@click.option("--browser/--no-browser", default=True, help="Open the page.")
@click.option("--parent", type=int, hidden=True, help="The process that called simrobot.launch.")
def serve(
    robot: RobotOptions,
    seed: int | None,
    lockstep: bool,
    backend: Literal["native", "browser"],
    port: int,
    browser: bool,
    parent: int | None,
) -> None:
    """Run a robot and open its page.

    ROBOT is a name from `simrobot plugins`, or an MJCF, URDF or profile file.
    """
    from simrobot_bridge.cli.process import run

    run(robot, backend=backend, lockstep=lockstep, seed=seed, port=port, open_page=browser, parent=parent)
