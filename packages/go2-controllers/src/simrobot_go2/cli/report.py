"""`simrobot go2 report`."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simrobot.commands import FILE
from simrobot.files import STDOUT, write_output
from simrobot_go2.cli import options

if TYPE_CHECKING:
    from simrobot_go2.conditions import Conditions

_NAME = Path("go2-report.json")


@click.command()
@click.option(
    "--controller",
    "controllers",
    multiple=True,
    metavar="NAME",
    help="Any that `simrobot plugins` lists for go2; may be repeated.  [default with --policy: rl]",
)
@click.option(
    "--policy",
    "policies",
    type=Path,
    multiple=True,
    metavar="FILE",
    help="A policy file or description, for each controller to run; may be repeated.",
)
@click.option(
    "--beside", type=FILE, multiple=True, help="Add the columns of an earlier report's JSON; may be repeated."
)
@options.condition_options
@options.seed_option
@options.trials_option
@click.option("--pushes", type=click.IntRange(2, 10_000), default=48, metavar="N", help="For each impulse.")
@click.option("--json", "json_file", type=FILE, help=f"Every trial; - prints it.  [default: {_NAME}]")
@click.option("--html", type=FILE, help="The page.  [default: as the JSON file, with .html]")
@options.worker_options
def report(
    controllers: Sequence[str],
    policies: Sequence[Path],
    beside: Sequence[Path],
    conditions: Conditions,
    json_file: Path | None,
    html: Path | None,
    workers: int | None,
    scheduler: str | None,
    **counts: int,
) -> int:
    """Score Go2 controllers on pushes, terrain, speed and effort, and say whether they are blind.

    It prints a table, and writes JSON and one HTML page with the controllers side by side. The exit status is 1 if a
    control of one that it scores fails.
    """
    if not (controllers or policies or beside):
        raise click.UsageError("Give --controller NAME, --policy FILE, or both.")
    named = next((path for path in (json_file, html) if path and path != STDOUT), _NAME)
    json_file = json_file or named.with_suffix(".json")
    html = html or named.with_suffix(".html")
    options.check_outputs(json_file, html)
    from simrobot_go2.candidate import Candidate
    from simrobot_go2.scorecard import page, table
    from simrobot_go2.scorecard.card import Scorecards
    from simrobot_go2.scorecard.runner import score
    from simrobot_go2.simulation import Setup
    from simrobot_go2.workers import Workers

    earlier = [card for path in beside for card in Scorecards.load(path).cards]
    setups = [Setup(name, path.absolute(), conditions) for name in controllers or ["rl"] for path in policies]
    setups = setups or [Setup(name, None, conditions) for name in controllers]
    candidates = [Candidate.read(setup) for setup in setups]
    with Workers(workers, scheduler) as pool:
        scored = [score(candidate, pool, **counts) for candidate in candidates]

    cards = scored + earlier
    options.show(table.format_table(cards), json_file, html)
    write_output(json_file, Scorecards(cards=cards).model_dump_json(indent=1).encode())
    write_output(html, page.render(cards).encode())
    options.show(f"\nWrote {' and '.join(str(path) for path in (json_file, html) if path != STDOUT)}.", json_file, html)
    return 0 if all(card.is_evidence for card in scored) else 1
