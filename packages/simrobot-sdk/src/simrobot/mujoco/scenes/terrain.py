"""The open floor, and the grounds for legged robots. Each obstacle lies across the way along +X."""

from __future__ import annotations

import math
from abc import abstractmethod
from dataclasses import dataclass
from itertools import product

import mujoco
import numpy as np

from simrobot.mujoco.scenes import textures
from simrobot.mujoco.scenes.parts import Parts, Span
from simrobot.scene import Scene

_BLOCK = 0.3  # m: from one block of rubble to the next


class Floor(Scene):
    """An endless chequered floor under a sky, so that motion shows in every picture."""

    def build(self, spec: mujoco.MjSpec) -> None:
        parts = Parts(spec)
        parts.add_daylight()
        parts.add_floor(parts.add_surface("floor", (0.62, 0.66, 0.7), textures.chequers, tile=0.4))

    def ground_height(self, x: float, y: float) -> float:
        return 0.0


@dataclass(frozen=True, kw_only=True)
class Obstacle(Scene):
    """Something to cross, in a paved yard between lawns.

    Attributes:
        start: Where it begins along X, in m.
        width: Its extent along Y, in m, centred on the X axis.
    """

    start: float = 1.0
    width: float = 3.0

    @property
    @abstractmethod
    def end(self) -> float:
        """Where the level floor begins again along X, in m."""

    @abstractmethod
    def add_to(self, parts: Parts) -> None:
        """Add the obstacle alone."""

    def build(self, spec: mujoco.MjSpec) -> None:
        parts = Parts(spec)
        _add_yard(parts, self.end, self.width)
        self.add_to(parts)

    @property
    def _across(self) -> Span:
        return -self.width / 2, self.width / 2


@dataclass(frozen=True, kw_only=True)
class Stairs(Obstacle):
    """Steps up to a landing, and as many down again.

    Attributes:
        rise: The height of a step, in m.
        tread: The depth of a step, in m.
        steps: How many rises lead up to the landing.
        landing: Its length, in m.
    """

    rise: float = 0.15
    tread: float = 0.3
    steps: int = 5
    landing: float = 1.2

    @property
    def end(self) -> float:
        return self.start + 2 * (self.steps - 1) * self.tread + self.landing

    def add_to(self, parts: Parts) -> None:
        concrete = parts.add_surface("steps", (0.72, 0.7, 0.66))
        paint = parts.add_surface("nosing", (0.9, 0.72, 0.2))
        for step in range(self.steps):
            near = self.start + step * self.tread
            far = self.end - step * self.tread
            top = (step + 1) * self.rise
            parts.add_box(concrete, (near, far), self._across, (top - self.rise, top))
            # With no shadows, one tread would melt into the next.
            for edge in ((near, near + 0.04), (far - 0.04, far)):
                parts.add_box(paint, edge, self._across, (top, top + 0.002), solid=False)


@dataclass(frozen=True, kw_only=True)
class Slope(Obstacle):
    """A ramp up to a landing, and one down again.

    Attributes:
        degrees: How steep the ramps are.
        run: The level length of each ramp, in m.
        landing: Its length, in m.
    """

    degrees: float = 12
    run: float = 2.0
    landing: float = 1.2

    @property
    def end(self) -> float:
        return self.start + 2 * self.run + self.landing

    def add_to(self, parts: Parts) -> None:
        ramp = parts.add_surface("ramp", (0.66, 0.52, 0.38), textures.planks, tile=2)
        height = self.run * math.tan(math.radians(self.degrees))
        near = self.start + self.run
        far = self.end - self.run
        parts.add_ramp(ramp, self.start, near, self._across, height)
        parts.add_box(ramp, (near, far), self._across, (0, height))
        parts.add_ramp(ramp, self.end, far, self._across, height)


@dataclass(frozen=True, kw_only=True)
class Rubble(Obstacle):
    """A field of fixed, tilted blocks.

    Attributes:
        height: No block stands higher than this, in m.
        length: Of the field along X, in m.
        seed: Of the blocks' sizes and poses.
    """

    height: float = 0.08
    length: float = 3.0
    seed: int = 0

    @property
    def end(self) -> float:
        return self.start + self.length

    def add_to(self, parts: Parts) -> None:
        tones = [(0.6, 0.58, 0.55), (0.48, 0.46, 0.44), (0.66, 0.47, 0.38), (0.72, 0.69, 0.62)]
        stones = [parts.add_surface(f"stone {index}", tone) for index, tone in enumerate(tones)]
        rng = np.random.default_rng(self.seed)
        rows = np.arange(self.start + _BLOCK / 2, self.end, _BLOCK)
        columns = np.arange((_BLOCK - self.width) / 2, self.width / 2, _BLOCK)
        for place in product(rows, columns):
            x, y = place + rng.uniform(-0.05, 0.05, 2)
            length, width = rng.uniform(0.6, 1.1, 2) * _BLOCK
            roll, pitch = rng.uniform(-1, 1, 2) * min(self.height, 0.15)
            corner_over_middle = (abs(roll) * width + abs(pitch) * length) / 2
            top = rng.uniform(0.3, 1) * self.height - corner_over_middle
            thickness = self.height + 0.05  # Its underside is always buried.
            angles = (roll, pitch, rng.uniform(0, math.pi))
            parts.add_turned_box(rng.choice(stones), (x, y, top - thickness / 2), (length, width, thickness), angles)


class Course(Scene):
    """Rubble, then stairs, then a slope, with level ground between them."""

    def __init__(self) -> None:
        gap = 1.5  # m
        rubble = Rubble(length=2.1)
        stairs = Stairs(start=rubble.end + gap)
        self.obstacles = (rubble, stairs, Slope(start=stairs.end + gap))

    def build(self, spec: mujoco.MjSpec) -> None:
        parts = Parts(spec)
        last = self.obstacles[-1]
        _add_yard(parts, last.end, last.width)
        for obstacle in self.obstacles:
            obstacle.add_to(parts)


def _add_yard(parts: Parts, end: float, width: float) -> None:
    """Paving, with a lawn and a row of trees on each side. The trees stand well clear of the way."""
    parts.add_daylight()
    parts.add_floor(parts.add_surface("floor", (0.68, 0.67, 0.65), textures.slabs, tile=2))
    lawn = parts.add_surface("lawn", (0.42, 0.6, 0.3), textures.grass, tile=2)
    bark = parts.add_surface("bark", (0.4, 0.3, 0.22))
    leaves = parts.add_surface("leaves", (0.28, 0.5, 0.26))
    verge = width / 2 + 1.5
    rng = np.random.default_rng(0)
    for side in (-1, 1):
        parts.add_box(lawn, (-30, end + 30), (side * verge, side * 30), (-0.1, 0.004), solid=False)
        for x in np.arange(-2, end + 6, 4):
            y = side * (verge + rng.uniform(1.5, 2.5))
            height = rng.uniform(1.4, 2)
            parts.add_post(bark, x, y, (0, height), 0.2)
            parts.add_foliage(leaves, (x, y, height + 0.8), width=rng.uniform(1.5, 2), height=2.2)
