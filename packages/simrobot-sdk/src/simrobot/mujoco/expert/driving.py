"""Drives a base round furniture and objects. A point on the ground is a complex number, x + iy."""

from __future__ import annotations

import cmath
import math
from collections.abc import Iterable

import mujoco
import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from simrobot.mujoco.arms import corners, geoms_under
from simrobot.mujoco.expert.hand import Motion, Senses, Setback
from simrobot.mujoco.expert.space import Space
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks.shapes import ring
from simrobot.mujoco.tasks.things import Thing
from simrobot.timing import CONTROL_RATE

CHANNELS = ("x.vel", "y.vel", "theta.vel")
_TOP_SPEED = 0.24  # m/s
_TOP_TURN = 0.9  # rad/s
_GAIN = 2.5  # 1/s
_EASING = 0.25  # of a change of velocity, each step
_BERTH = 0.09  # m that it likes to keep from things
_KERB = 0.02  # m: it drives over what is lower
_HEADROOM = 0.5  # m: and under what is higher
_CELL = 0.05  # m
_DETOUR = 2.5  # m: how far from the straight line a way is sought
_LOOK_AHEAD = 4  # cells
_DIRECTIONS = ring(1, 0, 16)[:, :2]


class Driver:
    def __init__(self, space: Space, senses: Senses) -> None:
        self.velocity = np.zeros(3)
        self._senses = senses
        model, data = space.model, space.data
        setting = senses.now.setting
        mujoco.mj_kinematics(model, data)
        base = model.body(setting.profile.base).id
        # With no task that uses an arm, it stays folded, and counts as part of the body.
        body = geoms_under(model, base) & ~np.any([arm.geoms for arm in setting.arms], axis=0)
        outline = np.vstack([corners(model, data, geom) for geom in np.flatnonzero(body).tolist()]) - data.xpos[base]
        self.radius = float((outline[:, :2] @ _DIRECTIONS.T).max())
        self._scenery = [
            corners(model, data, geom) for geom in setting.ground.geoms.tolist() if model.geom_rbound[geom]
        ]
        self._extents = np.empty((0, len(_DIRECTIONS)))

    def channels(self) -> dict[str, float]:
        return dict(zip(CHANNELS, self.velocity.tolist(), strict=True))

    def where(self) -> tuple[complex, float]:
        """The base's position, and its heading in rad."""
        x, y, w, qx, qy, qz = self._senses.now.measured("base.x", "base.y", "base.qw", "base.qx", "base.qy", "base.qz")
        return complex(x, y), math.atan2(2 * (w * qz + qx * qy), 1 - 2 * (qy**2 + qz**2))

    def look(self, carried: Iterable[Thing]) -> None:
        """Note the outline of everything that is in the base's way."""
        now = self._senses.now
        here, _ = self.where()
        ground = now.setting.ground.height(here.real, here.imag) or 0.0
        level = min(ground, now.measured("base.z")[0])  # Under a table, the ground is not the table.
        things = [thing for thing in now.setting.things.values() if not thing.entry.marker and thing not in carried]
        outlines = [points for points in self._scenery if points[:, 2].max() > level + _KERB]
        outlines += map(now.points, things)
        low = [points[:, :2] for points in outlines if points[:, 2].min() < level + _HEADROOM]
        self._extents = np.array([(points @ _DIRECTIONS.T).max(axis=0) for points in low]).reshape(-1, len(_DIRECTIONS))

    def clearance(self, spots: ArrayLike) -> Points:
        """The gap in m from the base at each spot to the nearest thing."""
        along = np.column_stack([np.real(spots), np.imag(spots)]) @ _DIRECTIONS.T
        gaps = np.full(len(along), np.inf)
        for extent in self._extents:
            gaps = np.minimum(gaps, (along - extent).max(axis=1))
        return np.asarray(gaps - self.radius)

    def stance(self, target: complex, distances: ArrayLike) -> complex:
        """The nearest free spot at one of these distances from a target. The first distance is the best."""
        here, _ = self.where()
        bearings = cmath.phase(here - target) + np.linspace(0, 2 * math.pi, 36, endpoint=False)
        radii = np.asarray(distances)
        spots = (target + np.outer(radii, np.exp(1j * bearings))).ravel()
        gaps = self.clearance(spots)
        costs = np.abs(spots - here) + 8 * np.repeat(radii - radii[0], len(bearings)) + 6 * np.maximum(0.05 - gaps, 0)
        if gaps.max() < 0.01:
            raise Setback("there is no room for the base beside it")
        return complex(spots[np.where(gaps < 0.01, np.inf, costs).argmin()])

    def drive(self, spot: complex, facing: complex | None, tolerance: float) -> Motion:
        """Come to rest within `tolerance` m of a spot, turned towards a point if one is given."""
        path = self._find_way(self.where()[0], spot)
        length = np.abs(np.diff(path)).sum()
        for _ in range(round(CONTROL_RATE * (6 + 2 * length / _TOP_SPEED))):
            here, heading = self.where()
            path = path[np.abs(path[: 3 * _LOOK_AHEAD] - here).argmin() :]
            way = path[min(_LOOK_AHEAD, len(path) - 1)] - here
            left = abs(spot - here)
            # It faces the way that it goes, which keeps that in the front camera, until the end is near.
            if facing is not None and left < 0.35:
                turn = math.remainder(cmath.phase(facing - here) - heading, math.tau)
            else:
                turn = math.remainder(cmath.phase(way) - heading, math.tau) * min(left / 0.3, 1) ** 2
            if left < tolerance and abs(turn) < 0.05:
                yield from self._stop()
                return
            velocity = cmath.rect(min(_TOP_SPEED, _GAIN * max(left, abs(way))), cmath.phase(way) - heading)
            wanted = velocity.real, velocity.imag, np.clip(_GAIN * turn, -_TOP_TURN, _TOP_TURN)
            self.velocity += _EASING * (wanted - self.velocity)
            yield
        raise Setback("the base did not arrive")

    def _stop(self) -> Motion:
        for _ in range(4):
            self.velocity /= 2
            yield
        self.velocity[:] = 0

    def _find_way(self, start: complex, end: complex) -> NDArray[np.complex128]:
        """Points about a cell apart."""
        line = np.linspace(start, end, int(abs(end - start) / _CELL) + 2)
        gaps = self.clearance(line)
        if gaps.min() >= min(_BERTH, gaps[0], gaps[-1]) - 0.005:
            return line
        margin = min(_DETOUR, 0.5 + abs(end - start))
        xs = np.arange(min(start.real, end.real) - margin, max(start.real, end.real) + margin, _CELL)
        ys = np.arange(min(start.imag, end.imag) - margin, max(start.imag, end.imag) + margin, _CELL)
        cells = np.add.outer(xs, 1j * ys).ravel()
        gaps = self.clearance(cells)
        costs = 1 + 60 * np.maximum(_BERTH - gaps, 0) + 1000 * (gaps < 0)
        numbers = np.arange(len(cells)).reshape(len(xs), len(ys))
        inner = numbers[1:-1, 1:-1].ravel()
        here = np.tile(inner, 4)
        there = here + np.repeat([1, len(ys) - 1, len(ys), len(ys) + 1], len(inner))
        weights = np.abs(cells[here] - cells[there]) * (costs[here] + costs[there])
        graph = coo_array((weights, (here, there)), shape=(len(cells), len(cells)))
        first, last = (int(np.abs(cells - point).argmin()) for point in (start, end))
        _, towards_end = dijkstra(graph, directed=False, indices=last, return_predecessors=True)
        way = [first]
        while way[-1] != last:
            way.append(towards_end[way[-1]])
        return np.append(cells[way[:-1]], end)
