"""Convex hulls as arrays of vertices, shape (n, 3), in m."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from simrobot_lekiwi.arm.generated import UNIT
from simrobot_lekiwi.generator.urdf import Array

MIN_THICKNESS = 2e-5  # m: a flatter hull has no inside once its vertices are rounded


def is_solid(points: Array) -> bool:
    if len(points) < 4 or not np.isfinite(points).all():
        return False
    centred = points - points.mean(axis=0)
    return bool(np.ptp(centred @ np.linalg.svd(centred, full_matrices=False)[2][-1]) > MIN_THICKNESS)


def corners(points: Array) -> Array:
    """The hull's vertices, rounded as they are stored."""
    rounded = np.unique((points / UNIT).round(), axis=0) * UNIT
    vertices: Array = rounded[ConvexHull(rounded).vertices]
    return vertices


def to_stored(points: Array) -> list[int]:
    return [round(value / UNIT) for value in points.ravel().tolist()]


class Union:
    """The solid that some hulls make together."""

    def __init__(self, hulls: Sequence[Array]) -> None:
        self._planes = [ConvexHull(hull).equations for hull in hulls]
        self._low = np.reshape([hull.min(axis=0) for hull in hulls], (-1, 3))
        self._high = np.reshape([hull.max(axis=0) for hull in hulls], (-1, 3))

    def outside(self, points: Array, reach: float = np.inf) -> Array:
        """How far each point is beyond the faces of the nearest hull: negative inside, maybe infinite past `reach`."""
        near = (self._low - reach <= points.max(axis=0)) & (self._high + reach >= points.min(axis=0))
        distances = np.full(len(points), np.inf)
        for index in np.flatnonzero(near.all(axis=1)):
            planes = self._planes[index]
            distances = np.minimum(distances, (planes[:, :3] @ points.T + planes[:, 3:]).max(axis=0))
        return distances


def simplify(points: Array, tolerance: float) -> Array:
    """Keep few vertices: start from a tetrahedron, and add the farthest one until all are within `tolerance`."""
    points = corners(points)
    kept = [int(cdist(points[:1], points).argmax())]
    rest = points - points[kept[0]]
    for _ in range(3):
        kept.append(int(np.linalg.norm(rest, axis=1).argmax()))
        edge = rest[kept[-1]]
        rest = rest - np.outer(rest @ edge, edge) / (edge @ edge)
    while (excess := Union([points[kept]]).outside(points)).max() > tolerance:
        kept.append(int(excess.argmax()))
    return corners(points[kept])


def cut(hull: Array, normal: Array, offset: float) -> tuple[Array | None, Array | None]:
    """The parts below and above the plane `normal` · x = `offset`; None for one that has no volume."""
    height = hull @ normal - offset
    triangles = ConvexHull(hull).simplices
    a, b = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
    crosses = height[a] * height[b] < 0
    a, b = a[crosses], b[crosses]
    rim = hull[a] + (hull[b] - hull[a]) * (height[a] / (height[a] - height[b]))[:, None]
    below, above = np.vstack([hull[height <= 0], rim]), np.vstack([hull[height >= 0], rim])
    return corners(below) if is_solid(below) else None, corners(above) if is_solid(above) else None
