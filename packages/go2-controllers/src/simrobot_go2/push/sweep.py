"""Looks for the impulse that is recovered half the time."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from simrobot_go2.push.judge import Outcome
from simrobot_go2.push.statistics import median_impulse
from simrobot_go2.push.trials import Trial, random_trials

RANGE = (4.0, 400.0)  # N·s
_ROUNDS = 4
_SPREAD = 1.5  # later rounds try from the estimate divided by this to the estimate times this


def sweep(run: Callable[[Sequence[Trial]], list[Outcome]], count: int, seed: int = 0) -> list[Outcome]:
    """Run `count` random trials in rounds: the first across `RANGE`, each later one around the estimate so far."""
    outcomes: list[Outcome] = []
    low, high = RANGE
    for numbers in np.array_split(np.arange(count), min(_ROUNDS, count)):
        # Trials alternate between the gaits, so each impulse goes to two.
        impulses = np.geomspace(low, high, math.ceil(len(numbers) / 2)).round(1).repeat(2).tolist()
        pairs = zip(impulses, numbers.tolist(), strict=False)
        outcomes += run([trial for impulse, n in pairs for trial in random_trials([impulse], 1, seed, first=n)])
        if estimate := median_impulse(outcomes).estimate:
            low, high = estimate / _SPREAD, estimate * _SPREAD
    return outcomes
