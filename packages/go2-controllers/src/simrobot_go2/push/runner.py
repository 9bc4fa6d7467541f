"""Runs push trials: chosen ones, or a whole benchmark with its controls."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from simrobot_go2.candidate import Candidate
from simrobot_go2.push.judge import Outcome, run_trial
from simrobot_go2.push.report import Protocol, Report, gather_controls
from simrobot_go2.push.statistics import median_impulse
from simrobot_go2.push.sweep import sweep as run_sweep
from simrobot_go2.push.trials import IMPULSES, Trial, control_trials, random_trials, standard_trials
from simrobot_go2.simulation import Setup
from simrobot_go2.workers import Workers


def run_trials(
    setup: Setup,
    trials: Sequence[Trial],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> list[Outcome]:
    """Run on `workers` processes (None: every core; 1: this process), or on the Dask cluster at `scheduler`.

    The outcomes come in the trials' order, and are the same wherever they ran.

    Raises:
        SimRobotError: The controller is unknown, its policy is refused, or the workers failed.
    """
    candidate = Candidate.read(setup)
    with Workers(workers, scheduler, progress=progress) as pool:
        return candidate.run(pool, run_trial, trials)


def run_benchmark(
    candidate: Candidate,
    workers: Workers,
    *,
    impulses: Sequence[float] = (),
    random: int | None = None,
    sweep: int | None = None,
    seed: int = 0,
) -> Report:
    """Run the standard trials, or `random` trials of each impulse (N·s), or a `sweep` of that many trials."""
    run = partial(candidate.run, workers, run_trial, label="pushes")
    impulses = sorted(set(impulses or IMPULSES))
    if sweep:
        outcomes = run_sweep(run, sweep, seed)
    else:
        outcomes = run(random_trials(impulses, random, seed) if random else standard_trials(impulses, seed))
    return add_controls(candidate, workers, outcomes, "sweep" if sweep else "random" if random else "standard", seed)


def add_controls(
    candidate: Candidate,
    workers: Workers,
    outcomes: list[Outcome],
    protocol: Protocol,
    seed: int,
    statue_trials: Sequence[Trial] = (),
) -> Report:
    """Run the controls of these outcomes, and make their report. The statue repeats every trial, or those given."""
    trials = [outcome.trial for outcome in outcomes]
    unpushed = candidate.run(workers, run_trial, control_trials(trials), "with no push")
    by_statue = candidate.statue().run(workers, run_trial, statue_trials or trials, "pushes")
    return Report(
        **Report.fields_of(candidate, seed),
        protocol=protocol,
        passed=sum(outcome.passed for outcome in outcomes),
        total=len(outcomes),
        median=median_impulse(outcomes) if protocol == "sweep" else None,
        controls=gather_controls(outcomes, unpushed, by_statue),
        outcomes=outcomes,
    )
