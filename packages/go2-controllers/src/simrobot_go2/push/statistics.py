"""Estimates from passes and failures."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from simrobot.adapter import Vector
from simrobot.protocol.wire import Message
from simrobot_go2.push.judge import Outcome

_Z = 1.959964  # two-sided 95%
_MEDIANS = np.geomspace(1, 1000, 1400)  # N·s
_SLOPES = np.geomspace(1, 200, 50)  # log odds for each e-fold of impulse


class Median(Message):
    """The impulse recovered half the time and its 95% interval, in N·s. None: the trials do not bound it."""

    estimate: float | None
    low: float | None
    high: float | None


def median_impulse(outcomes: Sequence[Outcome]) -> Median:
    """Fit a logistic curve to the log of the impulse.

    The interval is that of the profile likelihood, which holds even when passes and failures do not overlap.
    """
    log_impulse, sign = _columns(outcomes)
    margin = sign * (np.log(_MEDIANS)[:, None] - log_impulse)
    profile = np.max([log_expit(slope * margin).sum(axis=1) for slope in _SLOPES], axis=0)
    inside = np.flatnonzero(profile >= profile.max() - _Z**2 / 2)
    low, high = (round(float(_MEDIANS[i]), 1) if 0 < i < len(_MEDIANS) - 1 else None for i in inside[[0, -1]])
    estimate = round(float(_MEDIANS[profile.argmax()]), 1) if low and high else None
    return Median(estimate=estimate, low=low, high=high)


def envelope(outcomes: Sequence[Outcome], angles: Vector) -> Vector:
    """The impulse recovered half the time towards each of `angles` (rad), as two harmonics of the direction."""
    log_impulse, sign = _columns(outcomes)
    seen = _harmonics(np.radians([outcome.trial.angle for outcome in outcomes]))

    def cost(fit: Vector) -> float:
        # Weak priors keep the shape round and the slope finite where the trials say little.
        prior = 8 * fit[2:] @ fit[2:] + (fit[0] - 2) ** 2 / 2
        return float(prior - log_expit(sign * np.exp(fit[0]) * (seen @ fit[1:] - log_impulse)).sum())

    return np.asarray(np.exp(_harmonics(angles) @ minimize(cost, [2, log_impulse.mean(), 0, 0, 0, 0]).x[1:]))


def _columns(outcomes: Sequence[Outcome]) -> tuple[Vector, Vector]:
    return np.log([o.trial.impulse for o in outcomes]), np.array([1.0 if o.passed else -1.0 for o in outcomes])


def _harmonics(angles: Vector) -> Vector:
    return np.column_stack([angles**0, np.cos(angles), np.sin(angles), np.cos(2 * angles), np.sin(2 * angles)])
