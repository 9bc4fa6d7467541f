"""Scores a policy file on the benchmarks' plants. Training reward plays no part in which checkpoint is kept."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Mapping
from functools import partial
from itertools import cycle
from operator import call
from pathlib import Path

import numpy as np

from simrobot_go2.conditions import Conditions
from simrobot_go2.push import judge as push_judge
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup
from simrobot_go2.terrain import judge as terrain_judge
from simrobot_go2.terrain.trials import ON_ITS_BACK, Ground, draw_trials
from simrobot_go2.walking import Twist, measure_walk
from simrobot_go2.workers import Workers

SEED = 1000  # reported figures use seed 0

_CONDITIONS = (Conditions(noise=True, delay=0.01), Conditions(plant="unitree", noise=True, delay=0.01))
_IMPULSES = (60, 90, 120)  # N·s
_GROUNDS: Mapping[str, tuple[Ground, float]] = {
    "stairs_20": ("stairs", 0.2),
    "stairs_25": ("stairs", 0.25),
    "slope_25": ("slope", 25),
    "rubble_10": ("rubble", 0.1),
    "get_up": ("getup", ON_ITS_BACK),
}
_WALKS = ((0.5, 0, 0), (1.0, 0, 0), (1.5, 0, 0), (2.5, 0, 0), (-0.5, 0, 0), (0, 0.4, 0), (0, 0, 1.5))
_FREE_ERROR = 0.03  # tracking better than this earns nothing more
_ERROR_WEIGHT = 5  # or luck in a few hard pushes would outweigh walking 6% too slowly


def score(policy: bytes, trials: int) -> dict[str, float]:
    """The share passed of `trials` of each kind, the mean error in tracking, and the `score` made of both.

    The trials alternate between the two plants. All but the score are named `plant/...`.
    """
    with tempfile.TemporaryDirectory() as scratch, Workers(progress=False) as workers:
        path = Path(scratch, "policy.onnx")
        path.write_bytes(policy)
        fitted, unitree = (Setup("rl", path, conditions) for conditions in _CONDITIONS)
        # In pairs, since every other push is of a walking robot.
        setups = cycle((fitted, unitree, unitree, fitted))
        shares = {}
        for impulse in _IMPULSES:
            pushes = [partial(push_judge.run_trial, next(setups), t) for t in random_trials([impulse], trials, SEED)]
            shares[f"push_{impulse}"] = np.mean([outcome.passed for outcome in workers.map(call, pushes)])
        for name, ground in _GROUNDS.items():
            tries = [partial(terrain_judge.run_trial, next(setups), t) for t in draw_trials(*ground, trials, SEED)]
            shares[name] = np.mean([outcome.passed for outcome in workers.map(call, tries)])
        errors = np.array(workers.map(call, [partial(_tracking_error, next(setups), twist) for twist in _WALKS]))
    total = np.mean(list(shares.values())) - _ERROR_WEIGHT * (errors - _FREE_ERROR).clip(0).mean()
    figures = shares | {"tracking_error": errors.mean()}
    return {"score": float(total), **{f"plant/{name}": float(value) for name, value in figures.items()}}


def describe(row: Mapping[str, float]) -> str:
    """What `score` found, in words."""
    pushes = ", ".join(f"{row[f'plant/push_{impulse}']:.0%}" for impulse in _IMPULSES)
    return (
        f"score {row['score']:.3f}; recovers {pushes} at 60, 90, 120 N·s; crosses {row['plant/stairs_20']:.0%} of "
        f"20 cm stairs and {row['plant/stairs_25']:.0%} of 25; gets up {row['plant/get_up']:.0%}; "
        f"tracks within {row['plant/tracking_error']:.1%}"
    )


def _tracking_error(setup: Setup, twist: Twist) -> float:
    error = measure_walk(setup, twist, settle=2.0, duration=2.0, seed=SEED).error
    return 1.0 if math.isnan(error) else min(error, 1.0)
