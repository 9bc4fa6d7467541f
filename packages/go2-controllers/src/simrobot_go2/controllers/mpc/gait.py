"""The gait clock, and the path of a swinging foot."""

from __future__ import annotations

import math

from simrobot_go2.controllers.mpc.tuning import Tuning

PAIRS = ((0, 3), (1, 2))
"""The diagonal pairs of legs. One swings while the other stands."""
_TOUCHING = 15.0  # N
_DESCENDING = 0.7  # share of the swing after which a touch is a touchdown


class Gait:
    """A trot whose steps may each take a different time, and which starts and stops between steps.

    Attributes:
        pair: The index in `PAIRS` of the pair whose step it is, or None while standing.
        progress: Through the step, from 0 to 1.
        swinging: The legs of that pair which have not touched down yet.
    """

    def __init__(self, step_time: float) -> None:
        self.step_time = step_time
        self.pair: int | None = None
        self.progress = 0.0
        self.swinging: tuple[int, ...] = ()

    @property
    def standing(self) -> list[int]:
        return [leg for leg in range(4) if leg not in self.swinging]

    @property
    def remaining(self) -> float:
        """Seconds to the end of this step."""
        return (1 - self.progress) * self.step_time

    def start(self, pair: int | None) -> None:
        self.pair, self.progress = pair, 0.0
        self.swinging = () if pair is None else PAIRS[pair]

    def advance(self, seconds: float, foot_forces: list[float], *, stepping: bool) -> bool:
        """Move the clock on, and say whether the set of standing feet has changed."""
        if self.pair is None:
            if stepping:
                self.start(0)
            return stepping
        self.progress += seconds / self.step_time
        if self.progress >= 1 - 1e-9:
            self.start(1 - self.pair if stepping else None)
            return True
        before = self.swinging
        if self.progress > _DESCENDING:
            self.swinging = tuple(leg for leg in before if foot_forces[leg] < _TOUCHING)
        return self.swinging != before


def swing_point(
    start: tuple[complex, float], end: tuple[complex, float], progress: float, tuning: Tuning
) -> tuple[complex, float]:
    """Where the foot is on its way between two (ground point, height) pairs. It leaves and lands at rest."""
    progress = min(progress, 1.0)
    eased = progress * progress * (3 - 2 * progress)
    arch = tuning.lift * math.sin(math.pi * progress) ** 2
    return start[0] + eased * (end[0] - start[0]), start[1] + eased * (end[1] - start[1]) + arch
