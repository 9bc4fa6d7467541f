"""Which pushes are tried, and when. A trial is plain data, and depends only on its own seed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simrobot.protocol.wire import Message
from simrobot_go2.plant import TIMESTEP
from simrobot_go2.simulation import to_steps

Gait = Literal["trot", "walk"]
GAITS: tuple[Gait, ...] = ("trot", "walk")
IMPULSES = (10.0, 20.0, 30.0)  # N·s
WALKING_SPEED = 0.5  # m/s
_WINDOW = 1.0  # s within which the push starts


class Trial(Message):
    """Stand, trot in place from `trot_from`, walk from `walk_from` if the gait is `walk`, and stop at `end`.

    The push of `impulse` N·s starts at `instant`, towards `angle` in degrees from world X. Times are in s.
    `seed` is for the sensor noise. `command` is the forward speed in m/s that a walk asks for; whatever it is, the
    robot must end at `WALKING_SPEED`.
    """

    gait: Gait
    impulse: float
    angle: float
    instant: float
    trot_from: float
    walk_from: float
    end: float
    seed: int
    command: float = WALKING_SPEED


@dataclass(frozen=True)
class _Timeline:
    trot_from: float
    walk_from: float
    window_from: float
    end: float


_STANDARD = {"trot": _Timeline(4.0, 8.0, 5.5, 11.0), "walk": _Timeline(4.0, 8.0, 10.0, 14.0)}
# The standard walk's time to recover, without the long wait before the push.
_SHORT = _Timeline(0.2, 0.4, 1.5, 5.5)


def standard_trials(impulses: Sequence[float] = IMPULSES, seed: int = 0) -> list[Trial]:
    """For each impulse, 8 directions, twice while trotting in place and once while walking."""
    return [
        _draw(gait, impulse, float(angle), _STANDARD[gait], [seed, 0, angle, repeat])
        for impulse in impulses
        for repeat, gait in enumerate((*GAITS[:1], *GAITS))
        for angle in range(0, 360, 45)
    ]


def random_trials(impulses: Sequence[float], count: int, seed: int = 0, first: int = 0) -> list[Trial]:
    """For each impulse, `count` pushes at random angles and instants, numbered from `first`; every other one walks."""
    numbers = range(first, first + count)
    return [_draw(GAITS[n % 2], impulse, None, _SHORT, [seed, 1, n]) for impulse in impulses for n in numbers]


def control_trials(trials: Sequence[Trial]) -> list[Trial]:
    """The first of these trials in each gait, with no push."""
    first = {trial.gait: trial for trial in reversed(trials)}
    return [first[gait].model_copy(update={"impulse": 0.0}) for gait in GAITS if gait in first]


def _draw(gait: Gait, impulse: float, angle: float | None, timeline: _Timeline, key: list[int]) -> Trial:
    rng = np.random.default_rng([*key, round(1000 * impulse)])
    return Trial(
        gait=gait,
        impulse=float(impulse),
        angle=round(rng.uniform(0, 360), 2) if angle is None else angle,
        instant=round(timeline.window_from + TIMESTEP * int(rng.integers(to_steps(_WINDOW))), 3),
        trot_from=timeline.trot_from,
        walk_from=timeline.walk_from,
        end=timeline.end,
        seed=int(rng.integers(2**32)),
    )
