"""Runs a whole terrain benchmark: the trials and their controls."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from simrobot_go2.candidate import Candidate
from simrobot_go2.results import MAX_RESIDUAL, Rate
from simrobot_go2.terrain.judge import Outcome, run_trial
from simrobot_go2.terrain.report import Controls, Report, Row
from simrobot_go2.terrain.trials import LEVELS, TRIALS, Ground, draw_trials, title
from simrobot_go2.workers import Workers

_CONTROL_TRIALS = 2


def run_benchmark(
    candidate: Candidate,
    workers: Workers,
    *,
    levels: Mapping[Ground, Sequence[float]] | None = None,
    trials: int = TRIALS,
    seed: int = 0,
) -> Report:
    """Run `trials` variations of each ground at each level.

    Args:
        candidate: What to score.
        workers: Where to run.
        levels: Each of these is run. Left out, they are `LEVELS`, of which those above a total failure are skipped.
        trials: For each row.
        seed: For all that is random.
    """

    def run(ground: Ground, level: float, count: int) -> list[Outcome]:
        return candidate.run(workers, run_trial, draw_trials(ground, level, count, seed), title(ground, level).lower())

    rows = []
    for ground, its_levels in (levels or LEVELS).items():
        may_skip = not levels and ground != "getup"  # Its back need not be harder than its side.
        skipping = False
        for level in sorted(set(its_levels)):
            outcomes = [] if skipping else run(ground, level, trials)
            rows.append(
                Row(ground=ground, level=level, rate=Rate.of(outcomes) if outcomes else None, outcomes=outcomes)
            )
            skipping = may_skip and not any(outcome.passed for outcome in outcomes)

    on_level = run("level", 0, _CONTROL_TRIALS)
    repeated = [outcome.trial for row in rows for outcome in row.outcomes[:_CONTROL_TRIALS]]
    by_statue = candidate.statue().run(workers, run_trial, repeated, "terrain")
    scored = [outcome for row in rows for outcome in row.outcomes]
    residual = max(outcome.residual for outcome in scored + on_level + by_statue)
    controls = Controls(
        level=on_level,
        level_passed=all(outcome.passed for outcome in on_level),
        statue=by_statue,
        residual=residual,
        solver_converged=residual <= MAX_RESIDUAL,
    )
    return Report(**Report.fields_of(candidate, seed), rows=rows, controls=controls)
