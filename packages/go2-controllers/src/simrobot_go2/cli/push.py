"""`simrobot go2 push`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simrobot.files import write_new, write_output
from simrobot_go2.cli import options

if TYPE_CHECKING:
    from simrobot_go2.simulation import Setup

_OPTIONAL_COUNT: dict[str, Any] = {"is_flag": False, "flag_value": 96, "metavar": "[N]"}


@click.command(cls=options.ListCommand)
@options.setup_options
@options.seed_option
@click.option(
    "--impulses", type=options.Number(0, 1000), multiple=True, metavar="NS...", help="In N·s.  [default: 10 20 30]"
)
@click.option(
    "--random",
    type=click.IntRange(1, 10_000),
    help="N trials of each impulse (96), at random angles and instants.",
    **_OPTIONAL_COUNT,
)
@click.option(
    "--sweep",
    type=click.IntRange(16, 10_000),
    help="Find the impulse that is recovered half the time, in N random trials (96).",
    **_OPTIONAL_COUNT,
)
@options.json_option
@options.plot_option("a polar plot")
@options.worker_options
def push(
    setup: Setup, json_file: Path | None, plot: Path | None, workers: int | None, scheduler: str | None, **choices: Any
) -> int:
    """Push a Go2 controller and count its recoveries: 72 standard trials, unless told otherwise.

    The exit status is 1 if a control fails, because the table then does not measure recovery.
    """
    if choices["sweep"] and (choices["impulses"] or choices["random"]):
        raise click.UsageError("--sweep chooses its own trials; leave out --impulses and --random.")
    options.check_outputs(json_file, plot)
    from simrobot_go2.candidate import Candidate
    from simrobot_go2.push.report import format_report
    from simrobot_go2.push.runner import run_benchmark
    from simrobot_go2.workers import Workers

    candidate = Candidate.read(setup)
    with Workers(workers, scheduler) as pool:
        report = run_benchmark(candidate, pool, **choices)
    options.show(format_report(report), json_file)
    if json_file:
        write_output(json_file, report.model_dump_json(indent=1).encode())
    if plot:
        from simrobot_go2.push.plot import draw

        write_new(plot, draw(report, plot.suffix.lower()))
    return 0 if report.is_evidence else 1
