"""A benchmark's result with its controls, as a JSON document (format version 1) and as a table."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from simrobot.protocol.wire import Message
from simrobot_go2.push.judge import Outcome
from simrobot_go2.push.statistics import Median
from simrobot_go2.push.trials import GAITS
from simrobot_go2.results import MAX_RESIDUAL, Rate, Scored, always_faulty, fault_lines, solver_line

Protocol = Literal["standard", "random", "sweep"]


class Controls(Message):
    """What rules out a false result.

    Attributes:
        no_push: The controller, unpushed.
        statue: The statue in the same trials, or on a scorecard in the first few of each impulse.
        residual: The largest of all trials.
    """

    no_push: list[Outcome]
    no_push_passed: bool
    statue: list[Outcome]
    residual: float
    solver_converged: bool


class Report(Scored):
    protocol: Protocol
    passed: int
    total: int
    median: Median | None
    controls: Controls
    outcomes: list[Outcome]

    @property
    def is_evidence(self) -> bool:
        """Whether the table measures what it says."""
        return self.controls.no_push_passed and self.controls.solver_converged and not always_faulty(self.outcomes)


def gather_controls(outcomes: list[Outcome], no_push: list[Outcome], statue: list[Outcome]) -> Controls:
    residual = max(outcome.residual for outcome in outcomes + no_push + statue)
    return Controls(
        no_push=no_push,
        no_push_passed=all(outcome.passed for outcome in no_push),
        statue=statue,
        residual=residual,
        solver_converged=residual <= MAX_RESIDUAL,
    )


def format_report(report: Report) -> str:
    lines = [f"{report.controller}: {report.protocol} trials, {report.circumstances()}", ""]
    lines.append(f"{'gait':<6}{'N·s':>6}{'recovered':>12}{'':>6}{'95% interval':>15}{'mean time':>12}{'statue':>10}")
    pairs = list(zip(report.outcomes, report.controls.statue, strict=True))
    impulses = [None] if report.protocol == "sweep" else sorted({o.trial.impulse for o in report.outcomes})
    cells = [(gait, impulse) for gait in (*GAITS, None) for impulse in impulses]
    for gait, impulse in cells + [(None, None)] * (len(impulses) > 1):
        cell = [p for p in pairs if gait in (None, p[0].trial.gait) and impulse in (None, p[0].trial.impulse)]
        if cell:
            lines.append(_row(gait or "both", "all" if impulse is None else f"{impulse:g}", cell))
    lines.append("")
    if unsteady := sum(outcome.passed and outcome.recovery_time is None for outcome in report.outcomes):
        lines.append(f"The mean times leave out {unsteady} of the passed trials, which never held steady for 0.2 s.")
    if report.median:
        lines.append(_median_line(report.median))
    lines += _handover_lines(report.outcomes)
    lines += fault_lines(report.outcomes, ("controller", "tumbled"))
    return "\n".join([*lines, *control_lines(report.controls), solver_line(report.controls.residual)])


def _row(gait: str, impulse: str, cell: Sequence[tuple[Outcome, Outcome]]) -> str:
    rate = Rate.of([outcome for outcome, _ in cell])
    statue = Rate.of([outcome for _, outcome in cell])
    times = [outcome.recovery_time for outcome, _ in cell if outcome.recovery_time is not None]
    time = f"{fmean(times):.2f} s" if times else "-"
    return f"{gait:<6}{impulse:>6}{rate.count:>12}{rate.share:>6.0%}{rate.interval:>15}{time:>12}{statue.count:>10}"


def _median_line(median: Median) -> str:
    if median.estimate is None:
        return "Recovered half the time: these trials do not find such an impulse."
    return f"Recovered half the time: {median.estimate:g} N·s (95% interval {median.low:g} to {median.high:g})."


def _handover_lines(outcomes: Sequence[Outcome]) -> list[str]:
    rescued = [outcome for outcome in outcomes if outcome.handovers and outcome.passed]
    if not rescued:
        return []
    # With no recovery time, counting from the end of the push can only overstate the wait.
    back = [o.handed_back - (o.recovery_time or 0) for o in rescued if o.handed_back is not None]
    latest = f", at most {max(back):.2f} s after the recovery" if back else ""
    return [f"RL took over in {len(rescued)} passed trials, and handed back in {len(back)}{latest}."]


def control_lines(controls: Controls) -> list[str]:
    failures = "; ".join(f"{o.trial.gait}: {o.reason}" for o in controls.no_push if not o.passed)
    handovers = sum(outcome.handovers for outcome in controls.no_push)
    no_push = f"FAILED ({failures}), so the table does not measure push recovery" if failures else "passed"
    return [
        f"Control, no push: {no_push}" + (f", with {handovers} handovers to RL." if handovers else "."),
        f"Control, statue when pushed: {sum(outcome.passed for outcome in controls.statue)} of {len(controls.statue)}.",
    ]
