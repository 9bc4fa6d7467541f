"""Which grounds are tried. A trial is plain data, and depends only on its own seed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np

from simrobot.protocol.wire import Message

Ground = Literal["stairs", "descent", "slope", "rubble", "getup", "level"]
"""`stairs` and `slope` go up and down again, and `descent` only down the stairs. `level` is the control."""

ON_ITS_SIDE = 90.0
ON_ITS_BACK = 180.0
LEVELS: Mapping[Ground, Sequence[float]] = {
    "stairs": (0.05, 0.10, 0.15, 0.20, 0.25),  # m of rise
    "descent": (0.15, 0.20, 0.25),  # m of rise
    "slope": (12.0, 20.0, 25.0, 30.0),  # degrees
    "rubble": (0.05, 0.10, 0.15),  # m of height
    "getup": (ON_ITS_SIDE, ON_ITS_BACK),  # degrees of roll
}
TRIALS = 20


class Trial(Message):
    """One attempt at a ground.

    Attributes:
        level: How hard the ground is, in the unit that `LEVELS` gives it.
        approach: The distance from the robot to the first edge, in m.
        offset: How far to the left of the centre line it starts, in m.
        heading: How far to the left it faces at the start, in degrees.
        tread: The depth of a step, in m.
        seed: For the rubble, the pose in which a fallen robot lies, and the sensor noise.
    """

    ground: Ground
    level: float
    approach: float
    offset: float
    heading: float
    tread: float
    seed: int


def draw_trials(ground: Ground, level: float, count: int = TRIALS, seed: int = 0) -> list[Trial]:
    """`count` variations of one ground. A larger count keeps the trials of a smaller one."""
    trials = []
    for number in range(count):
        rng = np.random.default_rng([seed, *ground.encode(), round(1000 * level), number])
        trial = Trial(
            ground=ground,
            level=float(level),
            approach=round(rng.uniform(0.8, 1.2), 3),
            offset=round(rng.uniform(-0.2, 0.2), 3),
            heading=round(rng.uniform(-8, 8), 1),
            tread=round(rng.uniform(0.28, 0.32), 3),
            seed=int(rng.integers(2**32)),
        )
        trials.append(trial)
    return trials


def title(ground: Ground, level: float) -> str:
    """A row's name in a table."""
    titles = {
        "stairs": f"Stairs of {100 * level:g} cm, up and down",
        "descent": f"Stairs of {100 * level:g} cm, down only",
        "slope": f"Slope of {level:g}°, up and down",
        "rubble": f"Rubble of {100 * level:g} cm",
        "getup": f"Getting up from its {'side' if level == ON_ITS_SIDE else 'back'}",
        "level": "Level ground",
    }
    return titles[ground]
