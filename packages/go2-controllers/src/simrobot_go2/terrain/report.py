"""A terrain benchmark's result with its controls, as a JSON document (format version 1) and as a table."""

from __future__ import annotations

from collections import Counter
from statistics import fmean

from simrobot.protocol.wire import Message
from simrobot_go2.results import Rate, Scored, always_faulty, fault_lines, solver_line
from simrobot_go2.terrain.judge import Outcome
from simrobot_go2.terrain.trials import Ground, title


class Row(Message):
    """One ground at one level. It has no `rate` and no outcomes if it was skipped, after a total failure below it."""

    ground: Ground
    level: float
    rate: Rate | None
    outcomes: list[Outcome]


class Controls(Message):
    """`level`: the controller on level ground. `statue`: the statue in the first trials of each row that ran."""

    level: list[Outcome]
    level_passed: bool
    statue: list[Outcome]
    residual: float
    solver_converged: bool


class Report(Scored):
    rows: list[Row]
    controls: Controls

    @property
    def outcomes(self) -> list[Outcome]:
        return [outcome for row in self.rows for outcome in row.outcomes]

    @property
    def is_evidence(self) -> bool:
        """Whether the table measures what it says."""
        return self.controls.level_passed and self.controls.solver_converged and not always_faulty(self.outcomes)


def format_report(report: Report) -> str:
    heading = f"{'':<30}{'passed':>8}{'':>6}{'95% interval':>15}{'to the top':>12}{'mean time':>11}  failures"
    lines = [f"{report.controller}: terrain, {report.circumstances()}", "", heading, *map(_row, report.rows), ""]
    lines += fault_lines(report.outcomes)
    return "\n".join([*lines, *control_lines(report.controls), solver_line(report.controls.residual)])


def _row(row: Row) -> str:
    name = f"{title(row.ground, row.level):<30}"
    if row.rate is None:
        return f"{name}  not tried, as it failed every easier trial"
    tops = [outcome.reached_top for outcome in row.outcomes if outcome.reached_top is not None]
    times = [outcome.seconds for outcome in row.outcomes if outcome.seconds is not None]
    failures = Counter(outcome.failure for outcome in row.outcomes if outcome.failure)
    top = f"{sum(tops)}/{row.rate.total}" if tops else "-"
    time = f"{fmean(times):.1f} s" if times else "-"
    kinds = ", ".join(f"{count} {failure}" for failure, count in failures.most_common())
    rate = f"{row.rate.count:>8}{row.rate.share:>6.0%}{row.rate.interval:>15}"
    return f"{name}{rate}{top:>12}{time:>11}  {kinds}".rstrip()


def control_lines(controls: Controls) -> list[str]:
    failures = "; ".join(dict.fromkeys(outcome.reason for outcome in controls.level if outcome.reason))
    level = f"FAILED ({failures}), so the table does not measure terrain" if failures else "passed"
    return [
        f"Control, level ground: {level}.",
        f"Control, statue on terrain: {sum(outcome.passed for outcome in controls.statue)} of {len(controls.statue)}.",
    ]
