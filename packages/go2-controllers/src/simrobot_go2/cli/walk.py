"""`simrobot go2 walk`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from simrobot_go2.cli import options

if TYPE_CHECKING:
    from simrobot_go2.simulation import Setup
    from simrobot_go2.walking import Twist

COMMANDS = ((0.5, 0.0, 0.0), (1.0, 0.0, 0.0), (1.5, 0.0, 0.0), (-0.5, 0.0, 0.0), (0.0, 0.4, 0.0), (0.0, 0.0, 1.5))


@click.command()
@options.setup_options
@options.seed_option
@click.option(
    "--command",
    "commands",
    type=float,
    nargs=3,
    multiple=True,
    metavar="X Y THETA",
    help="In m/s, m/s and rad/s; may be repeated.  [default: six commands and a standstill]",
)
def walk(setup: Setup, seed: int, commands: Sequence[Twist]) -> None:
    """Measure a controller's tracking, foot slip and cost of transport."""
    from simrobot.channels import check_action
    from simrobot.profile import Profile
    from simrobot_go2.candidate import Candidate
    from simrobot_go2.plant import PROFILE
    from simrobot_go2.walking import measure_walk

    channels = Profile.load(PROFILE).commands[:3]
    for command in commands:
        check_action(channels, {channel.id: value for channel, value in zip(channels, command, strict=True)})
    candidate = Candidate.read(setup)
    print(f"{'command':<18}{'measured':<24}{'error':>7}{'slip m/s':>10}{'CoT':>7}{'tilt °':>8}{'handovers':>11}")
    for command in commands or [(0.0, 0.0, 0.0), *COMMANDS]:
        with candidate.private_setup() as private:
            walk = measure_walk(private, command, seed=seed)
        asked = "".join(f"{part:<6g}" for part in command)
        measured = "fell" if walk.fell else "".join(f"{part:<z8.3f}" for part in walk.velocity)
        cells = (
            (walk.error, 7, ".1%"),
            (walk.slip, 10, ".3f"),
            (walk.cost_of_transport, 7, ".2f"),
            (walk.tilt, 8, ".2f"),
        )
        figures = "".join(
            ("-" if math.isnan(value) else format(value, form)).rjust(room) for value, room, form in cells
        )
        print(f"{asked}{measured:<24}{figures}{walk.handovers:>11}", flush=True)
