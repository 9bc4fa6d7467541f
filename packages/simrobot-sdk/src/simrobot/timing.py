"""How many physics steps make one control step. Every front end uses this rule, so all give the same numbers.

A model keeps its own time step, which seldom divides 1/30 s. So control step n ends at the physics step nearest to
(n + 1)/30 s: with 2 ms, the steps take 17, 16, 17, 17, 16, 17 substeps, and the time never drifts.
schemas/clock-scenarios.json holds the cases that the page's runtime must pass as well.
"""

from __future__ import annotations

import math

CONTROL_RATE = 30  # Hz: LeRobot's, the tasks' and manual control's


def usable_timestep(timestep: float) -> float:
    """The model's own time step in s, unless it is longer than one control step."""
    return min(timestep, 1 / CONTROL_RATE)


def substeps_of(step: int, timestep: float, rate: float = CONTROL_RATE) -> int:
    """The number of physics steps in a control step, at least one.

    Args:
        step: Which control step, counted from 0 at the reset.
        timestep: The length of a physics step in s.
        rate: Control steps a second.
    """
    per_step = 1 / (rate * timestep)
    return max(1, _nearest((step + 1) * per_step) - _nearest(step * per_step))


def substeps_at(sim_time: float, timestep: float, rate: float = CONTROL_RATE) -> int:
    """Like `substeps_of`, for the control step that starts at this simulated time in s."""
    return substeps_of(_nearest(sim_time * rate), timestep, rate)


def _nearest(value: float) -> int:
    # Python's round() takes halves to the even side, and JavaScript's does not.
    return math.floor(value + 0.5)
