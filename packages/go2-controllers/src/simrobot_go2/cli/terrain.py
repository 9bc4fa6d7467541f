"""`simrobot go2 terrain`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simrobot.files import write_output
from simrobot_go2.cli import options

if TYPE_CHECKING:
    from simrobot_go2.simulation import Setup
    from simrobot_go2.terrain.trials import Ground

_HEIGHT = options.Number(0.005, 0.5)


@click.command(cls=options.ListCommand)
@options.setup_options
@options.seed_option
@click.option("--stairs", type=_HEIGHT, multiple=True, metavar="METRES...", help="Up and down stairs of these rises.")
@click.option("--descent", type=_HEIGHT, multiple=True, metavar="METRES...", help="Only down stairs of these rises.")
@click.option("--slope", type=options.Number(1, 45), multiple=True, metavar="DEGREES...", help="Up and down ramps.")
@click.option("--rubble", type=_HEIGHT, multiple=True, metavar="METRES...", help="Over blocks up to these heights.")
@click.option("--getup", is_flag=True, help="Get up from its side and from its back.")
@options.trials_option
@options.json_option
@options.worker_options
def terrain(
    setup: Setup,
    seed: int,
    stairs: Sequence[float],
    descent: Sequence[float],
    slope: Sequence[float],
    rubble: Sequence[float],
    getup: bool,
    trials: int,
    json_file: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> int:
    """Walk a Go2 controller over stairs, slopes and rubble, and have it get up: all of these, or those that you name.

    The exit status is 1 if a control fails, because the table then does not measure terrain.
    """
    options.check_outputs(json_file)
    from simrobot_go2.candidate import Candidate
    from simrobot_go2.terrain.report import format_report
    from simrobot_go2.terrain.runner import run_benchmark
    from simrobot_go2.terrain.trials import LEVELS
    from simrobot_go2.workers import Workers

    levels: dict[Ground, Sequence[float]] = {"stairs": stairs, "descent": descent, "slope": slope, "rubble": rubble}
    levels["getup"] = LEVELS["getup"] if getup else ()
    candidate = Candidate.read(setup)
    with Workers(workers, scheduler) as pool:
        report = run_benchmark(
            candidate, pool, levels=levels if any(levels.values()) else None, trials=trials, seed=seed
        )
    options.show(format_report(report), json_file)
    if json_file:
        write_output(json_file, report.model_dump_json(indent=1).encode())
    return 0 if report.is_evidence else 1
