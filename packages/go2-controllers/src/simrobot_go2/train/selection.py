"""Scores a policy file on the benchmark's plant. Training reward plays no part in which checkpoint is kept."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np

from simrobot_go2.conditions import Conditions
from simrobot_go2.push.runner import run_trials
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup
from simrobot_go2.walking import measure_walk

SEED = 1000  # reported figures use seed 0

_PUSHES = {
    "push_60": (60, Conditions()),
    "push_90": (90, Conditions()),
    "push_120": (120, Conditions()),
    "soft_feet": (60, Conditions(soft_feet=True)),
    "friction": (60, Conditions(friction=0.5)),
    "payload": (60, Conditions(payload=3)),
    "noise_delay": (60, Conditions(noise=True, delay=0.02)),
}
_WALKS = ((0.5, 0, 0), (1.0, 0, 0), (1.5, 0, 0), (-0.5, 0, 0), (0, 0.4, 0), (0, 0, 1.5))
_FREE_ERROR = 0.03  # tracking better than this earns nothing more
RECOVERIES = tuple(_PUSHES)


def score(policy: Path, trials: int) -> dict[str, float]:
    """The share recovered of `trials` pushes of each kind, the mean `tracking_error`, and the `score` made of both."""
    figures = {}
    for name, (impulse, conditions) in _PUSHES.items():
        outcomes = run_trials(Setup("rl", policy, conditions), random_trials([impulse], trials, SEED), progress=False)
        figures[name] = sum(outcome.passed for outcome in outcomes) / trials
    walks = [measure_walk(Setup("rl", policy), twist, settle=1.5, duration=2.0) for twist in _WALKS]
    errors = np.array([1.0 if math.isnan(walk.error) else min(walk.error, 1.0) for walk in walks])
    total = np.mean(list(figures.values())) - (errors - _FREE_ERROR).clip(0).mean()
    return figures | {"tracking_error": float(errors.mean()), "score": float(total)}
