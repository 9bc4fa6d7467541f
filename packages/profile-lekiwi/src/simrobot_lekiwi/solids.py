"""Low-polygon solids as arrays of outward triangles, shape (n, 3, 3), in m.

MuJoCo's own boxes and cylinders are drawn with hundreds of triangles each, which software rendering pays for.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Triangles = NDArray[np.float64]


def lathe(outline: Sequence[tuple[float, float]], sides: int) -> Triangles:
    """A closed solid around Z through the (radius, z) points, which go upwards. A flat side faces +X."""
    angles = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    ends = [(0, outline[0][1]), *outline, (0, outline[-1][1])]
    rings = np.array([np.column_stack([r * np.cos(angles), r * np.sin(angles), np.full(sides, z)]) for r, z in ends])
    ahead = np.roll(rings, -1, axis=1)
    lower = np.stack([rings[1:-1], ahead[1:-1], ahead[2:]], axis=2)
    upper = np.stack([rings[:-2], ahead[1:-1], rings[1:-1]], axis=2)
    return np.concatenate([lower, upper]).reshape(-1, 3, 3)


def prism(low: Sequence[float], high: Sequence[float], sides: int) -> Triangles:
    """A prism along Z that fills the box between two corners. With four sides it is that box."""
    unit = lathe([(1, 0), (1, 1)], sides)
    start, size = unit.min(axis=(0, 1)), np.ptp(unit, axis=(0, 1))
    return np.asarray(low + (unit - start) / size * np.subtract(high, low))


def omni_wheel(radius: float, width: float, rollers: int = 8) -> tuple[Triangles, Triangles]:
    """The hub, and two staggered rows of `rollers` barrels, around Z."""
    thick = width / 4
    centre = radius - thick
    half = 0.85 * centre * np.tan(np.pi / rollers)
    # A barrel narrows so that its ends stay within the wheel's circle. Its axis is turned from Z to Y.
    tip = np.sqrt(radius**2 - half**2) - centre
    barrel = lathe([(tip, -half), (thick, 0), (tip, half)], 6)[..., [1, 2, 0]]
    placed = []
    for index in range(2 * rollers):
        c, s = np.cos(index * np.pi / rollers), np.sin(index * np.pi / rollers)
        placed.append((barrel + np.array([centre, 0, thick * (-1) ** index])) @ [[c, s, 0], [-s, c, 0], [0, 0, 1]])
    rim, side = centre - thick / 3, 0.7 * width / 2
    hub = lathe([(radius / 4, -width / 2), (rim, -side), (rim, side), (radius / 4, width / 2)], 2 * rollers)
    return hub, np.concatenate(placed)
