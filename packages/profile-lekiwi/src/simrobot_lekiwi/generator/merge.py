"""Fewer hulls for the same outside. Every step of the simulation pays for each hull, touched or not.

CoACD spends many hulls on screw holes and hairline steps, which nothing can enter.
"""

import heapq
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from simrobot_lekiwi.generator.hulls import Union, corners
from simrobot_lekiwi.generator.urdf import Array

# Where a triangle is probed, as weights of its corners.
_PROBES = np.array([(a, b, 6 - a - b) for a in range(6) for b in range(7 - a) if b < 6 and a + b > 0]) / 6


def merge(hulls: Sequence[Array], tolerance: float) -> list[Array]:
    """Join neighbours, the best fit first, while the result stays within `tolerance` of the given hulls."""
    original = Union(hulls)
    alive: dict[int, Array] = {}
    offers: list[tuple[float, int, int]] = []

    def admit(index: int, hull: Array) -> None:
        low, high = hull.min(axis=0) - tolerance, hull.max(axis=0) + tolerance
        for other, neighbour in alive.items():
            if (neighbour.max(axis=0) >= low).all() and (neighbour.min(axis=0) <= high).all():
                both = np.vstack([hull, neighbour])
                probes = (_PROBES @ both[ConvexHull(both).simplices]).reshape(-1, 3)
                if (bulge := original.outside(probes, tolerance).max()) <= tolerance:
                    heapq.heappush(offers, (round(bulge, 7), other, index))
        alive[index] = hull

    for index, hull in enumerate(hulls):
        admit(index, hull)
    while offers:
        _, first, second = heapq.heappop(offers)
        if first in alive and second in alive:
            admit(max(alive) + 1, corners(np.vstack([alive.pop(first), alive.pop(second)])))
    return list(alive.values())
