"""A whole benchmark: the trials and their controls."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from functools import partial

import mujoco

from simrobot_go2.push.report import Report, gather_controls
from simrobot_go2.push.runner import run_trials
from simrobot_go2.push.statistics import median_impulse
from simrobot_go2.push.sweep import sweep as run_sweep
from simrobot_go2.push.trials import IMPULSES, control_trials, random_trials, standard_trials
from simrobot_go2.simulation import Setup


def run_benchmark(
    setup: Setup,
    *,
    impulses: Sequence[float] | None = None,
    random: int | None = None,
    sweep: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Run the standard trials, or `random` trials of each impulse, or a `sweep` of that many trials."""
    run = partial(run_trials, workers=workers, scheduler=scheduler)
    impulses = sorted(set(impulses or IMPULSES))
    if sweep:
        outcomes = run_sweep(partial(run, setup), sweep, seed)
    else:
        outcomes = run(setup, random_trials(impulses, random, seed) if random else standard_trials(impulses, seed))
    trials, statue = [outcome.trial for outcome in outcomes], Setup("statue", conditions=setup.conditions)
    digest = hashlib.sha256(setup.policy.read_bytes()).hexdigest() if setup.policy and setup.policy.is_file() else None
    return Report(
        controller=setup.controller,
        policy=setup.policy.name if setup.policy else None,
        policy_sha256=digest,
        protocol="sweep" if sweep else "random" if random else "standard",
        seed=seed,
        conditions=setup.conditions,
        mujoco_version=mujoco.__version__,
        passed=sum(outcome.passed for outcome in outcomes),
        total=len(outcomes),
        median=median_impulse(outcomes) if sweep else None,
        controls=gather_controls(
            outcomes, run(setup, control_trials(trials)), outcomes if setup == statue else run(statue, trials)
        ),
        outcomes=outcomes,
    )
