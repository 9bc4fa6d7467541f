"""The built-in objects, at sizes that suit a small arm. Each stands on z = 0, and sizes are in m."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from simrobot.mujoco.meshes import Surface
from simrobot.mujoco.tasks.shapes import Mechanism, Piece, Shape, box, cylinder, ring, sphere

WALL = 0.004
_SECTORS = 12  # convex pieces round a vessel
_SMOOTH = 36  # facets round a vessel as it is drawn


def block(length: float, width: float, height: float, color: str | None = None) -> Shape:
    return Shape([box((length, width, height), (0, 0, height / 2))], color=color)


def can(diameter: float, height: float, color: str | None = None) -> Shape:
    return Shape([cylinder(diameter, 0, height)], color=color)


def ball(diameter: float, color: str | None = None) -> Shape:
    return Shape([sphere(diameter, (0, 0, diameter / 2))], color=color)


def _open_box(length: float, width: float, height: float, floor: float = 0) -> list[Piece]:
    """A bottom and four walls, round a space of this length and width."""
    middle = floor + height / 2
    pieces = [box((length, width, WALL), (0, 0, floor + WALL / 2))]
    for side in (-1, 1):
        pieces.append(box((WALL, width + 2 * WALL, height), (side * (length + WALL) / 2, 0, middle)))
        pieces.append(box((length, WALL, height), (0, side * (width + WALL) / 2, middle)))
    return pieces


def _vessel(outline: Sequence[tuple[float, float]], color: str) -> Shape:
    """A flat bottom and a wall, whose outside passes through these (radius, height) points from the foot up."""
    inside = [(radius - WALL, max(z, WALL)) for radius, z in outline]
    pieces = [cylinder(2 * outline[0][0], 0, WALL)]
    for band in pairwise(zip(outline, inside, strict=True)):
        rings = np.array([ring(radius, z, _SECTORS) for level in band for radius, z in level])
        pieces += [Piece(rings[:, [sector - 1, sector]].reshape(-1, 3)) for sector in range(_SECTORS)]
    return Shape(pieces, [_turned([(0, 0), *outline, *reversed(inside), (0, WALL)])], color)


def _turned(outline: Sequence[tuple[float, float]]) -> Surface:
    """The surface that (radius, height) points sweep about Z. Bands share no vertices, so edges stay sharp."""
    vertices = np.vstack([ring(radius, z, _SMOOTH) for band in pairwise(outline) for radius, z in band])
    here = np.arange(_SMOOTH)
    beside = np.roll(here, -1)
    band = np.vstack(
        [np.column_stack([here, beside, beside + _SMOOTH]), np.column_stack([here, beside + _SMOOTH, here + _SMOOTH])]
    )
    faces = np.vstack([band + 2 * _SMOOTH * index for index in range(len(outline) - 1)])
    sides = vertices[faces[:, 1:]] - vertices[faces[:, :1]]
    return Surface(vertices, faces[np.cross(sides[:, 0], sides[:, 1]).any(axis=1)])


def _mug() -> Shape:
    cup = _vessel([(0.026, 0), (0.026, 0.055)], "white")
    handle = [box((0.02, 0.008, 0.005), (0.034, 0, z)) for z in (0.014, 0.044)]
    handle.append(box((0.005, 0.008, 0.035), (0.0445, 0, 0.029)))
    return Shape([*cup.pieces, *handle], [*cup.surfaces, *(piece.surface() for piece in handle)], cup.color)


def _bottle() -> Shape:
    shoulder = Piece(np.vstack([ring(0.018, 0.06, 24), ring(0.008, 0.075, 24)]))
    return Shape([cylinder(0.036, 0, 0.06), shoulder, cylinder(0.016, 0.075, 0.092)], color="green")


def _pen() -> Shape:
    """Six-sided, and lying along X."""
    section = ring(0.006, 0, 6)[:, [2, 0, 1]]
    barrel = np.vstack([np.add(section, (-0.06, 0, 0)), np.add(section, (0.045, 0, 0)), (0.06, 0, 0)])
    return Shape([Piece(barrel - (0, 0, barrel[:, 2].min()))], color="blue")


def _wedge() -> Shape:
    side = [(-0.025, 0), (0.025, 0), (-0.025, 0.03)]
    return Shape([Piece(np.array([(x, y, z) for x, z in side for y in (-0.015, 0.015)]))], color="purple")


def _beacon() -> Shape:
    """A disc to park on. From a camera near the floor a distant disc is only a line, so a ball floats over it."""
    return Shape([cylinder(0.4, 0, 0.002), sphere(0.1, (0, 0, 0.42))], color="green")


def _drawer() -> Shape:
    """It opens towards -X, which faces a robot at the origin."""
    length, width, height = 0.1, 0.11, 0.055
    cabinet = [box((length, width, WALL), (0, 0, z)) for z in (WALL / 2, height - WALL / 2)]
    cabinet += [box((length, WALL, height), (0, side * (width + WALL) / 2, height / 2)) for side in (-1, 1)]
    cabinet.append(box((WALL, width + 2 * WALL, height), ((length + WALL) / 2, 0, height / 2)))
    tray = _open_box(length - 2 * WALL, width - 3 * WALL, height - 3 * WALL, floor=1.5 * WALL)
    handle = box((0.045, 0.012, 0.016), (-length / 2 - 0.0225, 0, 0.038))
    mechanism = Mechanism(Shape([*tray, handle], color="white"), "slide", (-1, 0, 0), np.zeros(3), travel=0.07)
    return Shape(cabinet, color="brown", mechanism=mechanism)


def _lidded_box() -> Shape:
    """The lid is hinged at the edge towards +X, and stays where it is left."""
    inner, height = 0.07, 0.035
    outer = inner + 2 * WALL
    lid = box((outer, outer, WALL), (0, 0, height + WALL / 2))
    stalk = box((0.025, 0.006, WALL), (-outer / 2 - 0.0125, 0, height + WALL / 2))
    knob = sphere(0.02, (-outer / 2 - 0.028, 0, height + WALL / 2))
    hinge = np.array([outer / 2, 0, height])
    mechanism = Mechanism(Shape([lid, stalk, knob], color="white"), "hinge", (0, 1, 0), hinge, travel=math.radians(95))
    return Shape(_open_box(inner, inner, height), color="brown", mechanism=mechanism)


CATALOG: dict[str, Callable[[], Shape]] = {
    "block": lambda: block(0.03, 0.03, 0.03, "red"),
    "small-block": lambda: block(0.02, 0.02, 0.02, "yellow"),
    "brick": lambda: block(0.05, 0.025, 0.02, "orange"),
    "bar": lambda: block(0.16, 0.02, 0.025, "orange"),
    "wedge": _wedge,
    "ball": lambda: ball(0.035, "orange"),
    "puck": lambda: can(0.11, 0.02, "black"),
    "can": lambda: can(0.035, 0.06, "red"),
    "bottle": _bottle,
    "pen": _pen,
    "cup": lambda: _vessel([(0.019, 0), (0.025, 0.05)], "yellow"),
    "tall-cup": lambda: _vessel([(0.028, 0), (0.036, 0.08)], "pink"),
    "mug": _mug,
    "bowl": lambda: _vessel([(0.036, 0), (0.052, 0.014), (0.06, 0.035)], "white"),
    "plate": lambda: _vessel([(0.05, 0), (0.07, 0.012)], "white"),
    "bin": lambda: Shape(_open_box(0.14, 0.14, 0.04), color="blue"),
    "tray": lambda: Shape(_open_box(0.18, 0.12, 0.015), color="brown"),
    "drawer": _drawer,
    "box-with-lid": _lidded_box,
    "pad": lambda: can(0.06, 0.001, "green"),
    "beacon": _beacon,
}
