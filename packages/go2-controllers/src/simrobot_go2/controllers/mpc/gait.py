"""The gait's clock, and the path of a swinging foot."""

from __future__ import annotations

import math

from simrobot_go2.controllers.mpc.tuning import Tuning

PAIRS = ((0, 3), (1, 2))
"""The diagonal pairs of legs. One swings while the other stands."""


class Gait:
    """A trot whose steps may each take a different time, and which starts and stops between steps.

    A foot that meets the ground early stands at once. A step waits a little for a foot that has not met it yet.

    Attributes:
        pair: The index in `PAIRS` of the pair whose step it is, or None while standing.
        progress: Through the step, from 0 to 1, and beyond while it waits.
        swinging: The legs of that pair which have not touched down yet.
    """

    def __init__(self, tuning: Tuning) -> None:
        self._tuning = tuning
        self.step_time = tuning.step_time
        self.start(None)

    @property
    def remaining(self) -> float:
        """Seconds to the end of this step."""
        return max(1 - self.progress, 0) * self.step_time

    def start(self, pair: int | None) -> None:
        self.pair = pair
        self.progress = 0.0
        self._set_swinging(() if pair is None else PAIRS[pair])

    def advance(self, seconds: float, foot_forces: list[float], *, stepping: bool) -> bool:
        """Move the clock on, and say whether the set of standing feet has changed."""
        before = self.swinging
        if self.pair is None:
            if stepping:
                self.start(0)
            return stepping
        tuning = self._tuning
        self.progress += seconds / self.step_time
        if self.progress > tuning.descending:
            self._set_swinging(tuple(leg for leg in before if foot_forces[leg] < tuning.touching))
        if self.progress >= (1 + tuning.patience if self.swinging else 1):
            self.start(1 - self.pair if stepping else None)
        return self.swinging != before

    def _set_swinging(self, legs: tuple[int, ...]) -> None:
        self.swinging = legs
        self.standing = [leg for leg in range(4) if leg not in legs]


def swing_shape(progress: float, tuning: Tuning) -> tuple[float, float]:
    """A swinging foot's share of the way to its foothold, and its height in m over the straight line there.

    It leaves and arrives at rest. After that it goes on down, to find ground that is lower than was thought.
    """
    if progress >= 1:
        return 1.0, -tuning.probe * (progress - 1)
    progress = max(progress, 0.0)
    share = progress * progress * (3 - 2 * progress)
    return share, tuning.lift * math.sin(math.pi * progress) ** tuning.arch
