"""`simrobot go2 compare`."""

from __future__ import annotations

import math
from pathlib import Path

import click

from simrobot.commands import FILE
from simrobot.files import write_new, write_output
from simrobot_go2.cli import options

_SECONDS = options.Number(min=0)


@click.command()
@click.argument("log_file", metavar="LOG.npz", type=FILE)
@click.option("--kp", type=options.Number(0, 1000), required=True, help="The real robot's, in N·m/rad.")
@click.option("--kd", type=options.Number(0, 100), required=True, help="The real robot's, in N·m·s/rad.")
@options.plant_option
@click.option("--start", type=_SECONDS, default=0.0, metavar="SECONDS", help="Judge the log from this time on.")
@click.option("--end", type=_SECONDS, metavar="SECONDS", help="Judge it up to this time.")
@options.plot_option("every joint")
@click.option("--json", "json_file", type=FILE, help="Write the figures to a new file; - prints them.")
def compare(
    log_file: Path,
    kp: float,
    kd: float,
    plant: str,
    start: float,
    end: float | None,
    plot: Path | None,
    json_file: Path | None,
) -> None:
    """Replay the log of a real Go2, held level in the air, and say how far the plant is from it.

    The log has the arrays `time` (s), `target` and `measured` (rad; the legs FL, FR, RL, RR; hip, thigh, calf).
    """
    options.check_outputs(json_file, plot)
    from simrobot_go2 import compare as replays

    log = replays.Log.load(log_file)
    comparison, simulated = replays.compare(log, plant, kp, kd, start, math.inf if end is None else end)
    options.show(replays.format_comparison(comparison), json_file)
    if json_file:
        write_output(json_file, comparison.model_dump_json(indent=1).encode())
    if plot:
        write_new(plot, replays.draw(log, simulated, comparison, plot.suffix.lower()[1:]))
