"""The scenes for arms and wheeled robots: a table, and a furnished room."""

from __future__ import annotations

import math

import mujoco
import numpy as np

from simrobot.mujoco.scenes import textures
from simrobot.mujoco.scenes.parts import Parts, Span
from simrobot.scene import Scene

WALL_HEIGHT = 2.4  # m
_BOOK_COLORS = [(0.62, 0.25, 0.22), (0.22, 0.36, 0.52), (0.85, 0.72, 0.42), (0.3, 0.47, 0.38), (0.88, 0.86, 0.8)]


class Tabletop(Scene):
    """A table in a small room. Its top is at z = 0, and the robot stands near one long edge."""

    def build(self, spec: mujoco.MjSpec) -> None:
        floor = -0.75
        parts = Parts(spec)
        parts.add_room_light()
        slabs = parts.add_surface("floor", (0.6, 0.6, 0.62), textures.slabs, tile=1.6)
        table = parts.add_surface("table", (0.85, 0.72, 0.56), textures.wood, tile=0.6)
        parts.add_table(table, (-0.12, 0.68), (-0.6, 0.6), (floor, 0), name="table")
        walls = _Walls(parts, floor)
        walls.add((-0.7, -0.6), (-1.6, 1.6))
        walls.add((-0.6, 2.5), (1.5, 1.6))
        walls.add((2.5, 2.6), (-1.6, 1.6))
        walls.add((-0.6, 2.5), (-1.6, -1.5))
        _add_shelves(parts, x=(0.2, 1.2), y=(1.2, 1.5), floor=floor)
        parts.add_floor(slabs, floor)  # Last, so that no time goes on drawing what the table hides.


class Room(Scene):
    """A living room of 5 m by 4 m. Straight ahead of the robot lie a rug, and then a ramp up to a platform."""

    RUG_THICKNESS = 0.006  # m
    RAMP_DEGREES = 7

    def build(self, spec: mujoco.MjSpec) -> None:
        parts = Parts(spec)
        parts.add_room_light()
        parts.add_floor(parts.add_surface("floor", (0.76, 0.62, 0.47), textures.planks, tile=1.2))
        _add_walls_with_a_doorway(parts)
        _add_window_and_picture(parts)

        rug = parts.add_surface("rug", (0.42, 0.56, 0.66), textures.rug)
        parts.add_box(rug, (0.45, 1.65), (-0.6, 0.6), (-0.02, self.RUG_THICKNESS), name="rug")
        deck = parts.add_surface("deck", (0.55, 0.43, 0.33), textures.wood, tile=0.8)
        foot, top = 1.9, 2.7
        height = (top - foot) * math.tan(math.radians(self.RAMP_DEGREES))
        parts.add_ramp(deck, foot, top, (-0.5, 0.5), height, name="ramp")
        parts.add_box(deck, (top, 3.5), (-2, 2), (0, height), name="platform")

        table = parts.add_surface("table", (0.86, 0.76, 0.6), textures.wood, tile=0.6)
        parts.add_table(table, (0.7, 1.4), (0.8, 1.15), (0, 0.14), name="table", thickness=0.02)
        _add_sofa(parts, x=(0.2, 1.9), y=(1.4, 2))
        _add_shelves(parts, x=(1.2, 2.4), y=(-2, -1.68), floor=0)
        _add_lamps(parts, [(2.25, 1.7), (-1.2, 1.7)])
        _add_plant(parts, 3.15, -1.2, height)


class _Walls:
    """Plastered walls with skirting boards."""

    def __init__(self, parts: Parts, floor: float) -> None:
        self._parts = parts
        self._floor = floor
        self._plaster = parts.add_surface("wall", (0.92, 0.89, 0.82), textures.plaster, tile=1.2)
        self._skirting = parts.add_surface("skirting", (1, 1, 1))

    def add(self, x: Span, y: Span, above: float = 0) -> None:
        """`above` leaves an opening of that height under the wall."""
        floor = self._floor
        length, thickness = sorted((x[1] - x[0], y[1] - y[0]), reverse=True)
        centre = (sum(x) / 2, sum(y) / 2, floor + (above + WALL_HEIGHT) / 2)
        # MuJoCo lays a texture on a box's top, so the wall is a slab that has been stood up.
        angles = (math.pi / 2, 0, 0 if length == x[1] - x[0] else math.pi / 2)
        self._parts.add_turned_box(self._plaster, centre, (length, WALL_HEIGHT - above, thickness), angles)
        if not above:
            self._parts.add_box(self._skirting, _widen(x, 0.005), _widen(y, 0.005), (floor, floor + 0.08), solid=False)


def _widen(span: Span, margin: float) -> Span:
    return span[0] - margin, span[1] + margin


def _add_walls_with_a_doorway(parts: Parts) -> None:
    walls = _Walls(parts, floor=0)
    right = (-2.1, -2)
    doorway = (-0.3, 0.6)
    walls.add((3.5, 3.6), (-3.4, 2.1))
    walls.add((-1.6, -1.5), (-3.4, 2.1))
    walls.add((-1.5, 3.5), (2, 2.1))
    walls.add((-1.5, doorway[0]), right)
    walls.add(doorway, right, above=2)
    walls.add((doorway[1], 3.5), right)
    walls.add((-1.5, 3.5), (-3.4, -3.3))  # the far side of the hall
    frame = parts.add_surface("door frame", (0.5, 0.38, 0.28))
    for jamb in doorway:
        parts.add_box(frame, _widen((jamb, jamb), 0.03), _widen(right, 0.015), (0, 2))
    parts.add_box(frame, _widen(doorway, 0.03), _widen(right, 0.015), (2, 2.06), solid=False)


def _add_window_and_picture(parts: Parts) -> None:
    frame = parts.add_surface("frame", (0.25, 0.22, 0.2))
    glass = parts.add_surface("window", (0.6, 0.78, 0.95), glow=0.15)
    parts.add_box(frame, (3.48, 3.5), (-0.85, 0.85), (0.55, 1.95), solid=False)
    for pane in ((-0.8, -0.025), (0.025, 0.8)):
        parts.add_box(glass, (3.47, 3.48), pane, (0.6, 1.9), solid=False)
    parts.add_box(frame, (0.55, 1.55), (1.98, 2), (1.05, 1.7), solid=False)
    for index, color in enumerate(_BOOK_COLORS[:3]):
        left = 0.6 + 0.3 * index
        paint = parts.add_surface(f"paint {index}", color)
        parts.add_box(paint, (left, left + 0.3), (1.97, 1.98), (1.1, 1.65), solid=False)


def _add_sofa(parts: Parts, x: Span, y: Span) -> None:
    """Its back is towards +Y."""
    cloth = parts.add_surface("sofa", (0.33, 0.42, 0.4))
    cushion = parts.add_surface("cushion", (0.42, 0.53, 0.5))
    arm = 0.15
    left, right = _widen(x, -arm)
    back = y[1] - arm
    parts.add_box(cloth, (left, right), (y[0] + 0.02, back), (0, 0.27), name="sofa")
    parts.add_box(cloth, (left, right), (back, y[1]), (0, 0.75))
    for side in ((x[0], left), (right, x[1])):
        parts.add_box(cloth, side, y, (0, 0.55))
    middle = (left + right) / 2
    for seat in ((left, middle), (middle, right)):
        parts.add_box(cushion, _widen(seat, -0.008), (y[0], back), (0.27, 0.39))


def _add_shelves(parts: Parts, x: Span, y: Span, floor: float) -> None:
    """Along X, with books on each board."""
    wood = parts.add_surface("shelves", (0.5, 0.38, 0.28))
    covers = [parts.add_surface(f"book {index}", color) for index, color in enumerate(_BOOK_COLORS)]
    board = 0.025
    levels = floor + np.linspace(0.08, 1.4, 5)
    inside = _widen(x, -board)
    for side in ((x[0], inside[0]), (inside[1], x[1])):
        parts.add_box(wood, side, y, (floor, levels[-1]))
    for level in levels:
        parts.add_box(wood, inside, y, (level - board, level))
    rng = np.random.default_rng(0)
    for level in levels[:-1]:
        left = rng.uniform(inside[0], inside[1] - 0.5)
        for cover in rng.permutation(covers):
            right = left + rng.uniform(0.04, 0.1)
            parts.add_box(cover, (left, right), _widen(y, -0.05), (level, level + rng.uniform(0.17, 0.26)), solid=False)
            left = right


def _add_lamps(parts: Parts, places: list[tuple[float, float]]) -> None:
    metal = parts.add_surface("lamp", (0.2, 0.2, 0.22))
    shade = parts.add_surface("shade", (1, 0.92, 0.72), glow=0.5)
    for x, y in places:
        parts.add_post(metal, x, y, (0, 0.03), 0.28)
        parts.add_post(metal, x, y, (0.03, 1.25), 0.025)
        parts.add_post(shade, x, y, (1.25, 1.52), 0.32, solid=False)


def _add_plant(parts: Parts, x: float, y: float, floor: float) -> None:
    parts.add_post(parts.add_surface("pot", (0.72, 0.42, 0.3)), x, y, (floor, floor + 0.28), 0.28)
    parts.add_foliage(parts.add_surface("leaves", (0.25, 0.48, 0.25)), (x, y, floor + 0.62), width=0.45, height=0.8)
