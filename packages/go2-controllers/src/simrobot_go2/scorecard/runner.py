"""Runs every benchmark on one controller."""

from __future__ import annotations

from functools import partial

from simrobot_go2.candidate import Candidate
from simrobot_go2.push import judge as push_judge
from simrobot_go2.push import runner as push
from simrobot_go2.push.report import Report
from simrobot_go2.push.trials import WALKING_SPEED, random_trials
from simrobot_go2.results import Rate
from simrobot_go2.scorecard.blindness import check_blindness
from simrobot_go2.scorecard.card import TRACKED_UP_TO, Card, PushRow
from simrobot_go2.scorecard.speeds import FORWARD, OTHERS, command_for, run_command
from simrobot_go2.terrain import runner as terrain
from simrobot_go2.terrain.trials import TRIALS
from simrobot_go2.workers import Workers

IMPULSES = (30.0, 60.0, 90.0, 120.0)  # N·s
PUSHES = 48
_STATUE_PUSHES = 8  # of each impulse


def score(candidate: Candidate, workers: Workers, *, trials: int = TRIALS, pushes: int = PUSHES, seed: int = 0) -> Card:
    """Make a controller's scorecard.

    Args:
        candidate: What to score.
        workers: Where to run.
        trials: For each ground at each level.
        pushes: For each impulse.
        seed: For all that is random.
    """
    runs = candidate.run(workers, partial(run_command, seed=seed), [*FORWARD, *OTHERS.values()], "speeds")
    forward = runs[: len(FORWARD)]
    errors = [run.error for run in forward if run.command[0] <= TRACKED_UP_TO]
    [blindness] = candidate.run(workers, check_blindness, [seed], "blindness")
    # Many policies fall short of a slow command, and would fail a walking trial for that with no push at all.
    push_rows, push_report = _score_pushes(candidate, workers, command_for(WALKING_SPEED, forward), pushes, seed)
    return Card(
        **Card.fields_of(candidate, seed),
        blindness=blindness,
        push_rows=push_rows,
        pushes=push_report,
        terrain=terrain.run_benchmark(candidate, workers, trials=trials, seed=seed),
        runs=runs,
        top_speed=max((run.velocity[0] for run in forward if run.velocity), default=None),
        speed_error=None if None in errors else max(error or 0.0 for error in errors),
    )


def _score_pushes(
    candidate: Candidate, workers: Workers, command: float, count: int, seed: int
) -> tuple[list[PushRow], Report]:
    rows = []
    pushed: list[push_judge.Outcome] = []
    repeated = []
    skipping = False
    for impulse in IMPULSES:
        drawn = [] if skipping else random_trials([impulse], count, seed)
        trials = [trial.model_copy(update={"command": command}) for trial in drawn]
        outcomes = candidate.run(workers, push_judge.run_trial, trials, f"pushes of {impulse:g} N·s")
        off_command = sum(outcome.failure == "off-command" for outcome in outcomes)
        rows.append(PushRow(impulse=impulse, rate=Rate.of(outcomes) if outcomes else None, off_command=off_command))
        pushed += outcomes
        repeated += trials[:_STATUE_PUSHES]
        skipping = not any(outcome.passed for outcome in outcomes)
    return rows, push.add_controls(candidate, workers, pushed, "random", seed, statue_trials=repeated)
