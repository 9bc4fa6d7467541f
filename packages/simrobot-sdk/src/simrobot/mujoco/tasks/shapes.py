"""An object's shape as convex pieces, and what follows from it: where it holds things, and where it can be held."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Literal, NamedTuple

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import ConvexHull

from simrobot.mujoco.meshes import Points, Surface

_CELLS = 32  # along each side of a cavity's grid
_SAMPLES = 1500
_SHALLOWEST = 0.003  # m: a dent that is shallower holds nothing


class Pose(NamedTuple):
    """A position in m, and a rotation matrix whose columns are the frame's axes."""

    position: Points
    rotation: Points

    def apply(self, points: Points) -> Points:
        """From this frame into its parent's."""
        return points @ self.rotation.T + self.position

    def undo(self, points: Points) -> Points:
        return (points - self.position) @ self.rotation

    def then(self, child: Pose) -> Pose:
        """The pose in this frame's parent of a frame that is given in this one."""
        return Pose(self.apply(child.position), self.rotation @ child.rotation)

    def inverse(self) -> Pose:
        return Pose(-self.position @ self.rotation, self.rotation.T)


ORIGIN = Pose(np.zeros(3), np.eye(3))


def rotation_of(quat: Sequence[float]) -> Points:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, np.array(quat))
    return matrix.reshape(3, 3)


def rotation_by(angles: Sequence[float]) -> Points:
    """By a roll, a pitch and a yaw in rad, about the fixed axes X, Y and Z. SciPy takes several times as long."""
    quat = np.empty(4)
    mujoco.mju_euler2Quat(quat, np.array(angles, dtype=np.float64), "XYZ")
    return rotation_of(quat.tolist())


@dataclass(frozen=True, eq=False)
class Piece:
    """The convex hull of some points. For a primitive, MuJoCo gets the exact shape that the points outline."""

    points: Points
    kind: Literal["mesh", "box", "cylinder", "sphere"] = "mesh"

    @cached_property
    def hull(self) -> ConvexHull:
        return ConvexHull(self.points)

    @cached_property
    def planes(self) -> Points:
        """Rows of (normal, offset), with normal · x + offset <= 0 inside."""
        return np.unique(self.hull.equations.round(9), axis=0)

    @property
    def centre(self) -> Points:
        return np.asarray((self.points.min(axis=0) + self.points.max(axis=0)) / 2)

    def surface(self) -> Surface:
        faces = self.hull.simplices
        sides = self.points[faces[:, 1:]] - self.points[faces[:, :1]]
        inward = np.vecdot(np.cross(sides[:, 0], sides[:, 1]), self.hull.equations[:, :3]) < 0
        return Surface(self.points, np.where(inward[:, None], faces[:, ::-1], faces))


def box(size: Sequence[float], centre: Sequence[float]) -> Piece:
    return Piece(np.array(list(product([-0.5, 0.5], repeat=3))) * size + centre, "box")


def cylinder(diameter: float, bottom: float, top: float) -> Piece:
    return Piece(np.vstack([ring(diameter / 2, z, 24) for z in (bottom, top)]), "cylinder")


def sphere(diameter: float, centre: Sequence[float]) -> Piece:
    latitudes = np.linspace(-math.pi / 2, math.pi / 2, 13)
    unit = np.vstack([ring(math.cos(latitude), math.sin(latitude), 24) for latitude in latitudes])
    return Piece(unit * diameter / 2 + centre, "sphere")


def ring(radius: float, z: float, count: int) -> Points:
    angles = np.linspace(0, 2 * math.pi, count, endpoint=False)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(count, z)])


class Samples(NamedTuple):
    """Points on a shape's outside, with their outward normals, and the index of the piece that each lies on."""

    points: Points
    normals: Points
    pieces: NDArray[np.intp]


class Cavity(NamedTuple):
    """Where an upright shape would hold water: points of a grid on its bottom, and the height of its rim."""

    cells: Points
    spacing: float
    rim: float


@dataclass(frozen=True, eq=False)
class Mechanism:
    """A part that opens, by `travel` m along an axis, or rad about it. Its last piece is its handle."""

    part: Shape
    kind: Literal["slide", "hinge"]
    axis: tuple[float, float, float]
    anchor: Points
    travel: float


@dataclass(frozen=True, eq=False)
class Shape:
    """With `surfaces`, those are drawn and the pieces only collide. `color` is for an object that states none."""

    pieces: Sequence[Piece]
    surfaces: Sequence[Surface] = ()
    color: str | None = None
    mechanism: Mechanism | None = None
    points: Points = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "points", np.vstack([piece.points for piece in self.pieces]))

    def moved(self, scale: float, shift: Points) -> Shape:
        """Scaled about the origin, and then shifted."""
        mechanism = self.mechanism and replace(
            self.mechanism,
            part=self.mechanism.part.moved(scale, shift),
            anchor=self.mechanism.anchor * scale + shift,
            travel=self.mechanism.travel * (scale if self.mechanism.kind == "slide" else 1),
        )
        pieces = [replace(piece, points=piece.points * scale + shift) for piece in self.pieces]
        surfaces = [replace(surface, vertices=surface.vertices * scale + shift) for surface in self.surfaces]
        return Shape(pieces, surfaces, self.color, mechanism)

    @cached_property
    def size(self) -> Points:
        return np.ptp(self.points, axis=0)

    @cached_property
    def radius(self) -> float:
        """No point is farther than this from the shape's origin."""
        return float(np.linalg.norm(self.points, axis=1).max())

    @cached_property
    def centre_of_mass(self) -> Points:
        centres = [piece.points[piece.hull.vertices].mean(axis=0) for piece in self.pieces]
        return np.asarray(np.average(centres, axis=0, weights=[piece.hull.volume for piece in self.pieces]))

    @cached_property
    def samples(self) -> Samples:
        rng = np.random.default_rng(0)
        triangles = np.vstack([piece.points[piece.hull.simplices] for piece in self.pieces])
        normals = np.vstack([piece.hull.equations[:, :3] for piece in self.pieces])
        owners = np.repeat(np.arange(len(self.pieces)), [len(piece.hull.simplices) for piece in self.pieces])
        areas = np.linalg.norm(np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0]), axis=1)
        chosen = rng.choice(len(triangles), _SAMPLES, p=areas / areas.sum())
        points = np.einsum("nc,ncx->nx", rng.dirichlet(np.ones(3), _SAMPLES), triangles[chosen])
        just_outside = points + 0.0005 * normals[chosen]
        buried = np.zeros(_SAMPLES, dtype=bool)
        for piece in self.pieces:
            buried |= (just_outside @ piece.planes[:, :3].T + piece.planes[:, 3] < 0).all(axis=1)
        return Samples(points[~buried], normals[chosen[~buried]], owners[chosen[~buried]])

    def distance_to(self, point: Points) -> float:
        """From a point in its frame to the nearest sample of its surface, in m."""
        offsets = self._sample_rows - point[:, None]
        offsets *= offsets
        return math.sqrt(offsets.sum(axis=0).min())

    @cached_property
    def _sample_rows(self) -> Points:
        """Of shape (3, samples), which NumPy goes through several times as fast as its transpose."""
        return self.samples.points.T.copy()

    def tops(self, pose: Pose, xy: Points, margin: float = 0) -> Points:
        """The height of the shape's top over each point (x, y), or -inf beside it. `margin` in m widens the shape."""
        tops = np.full(len(xy), -np.inf)
        for piece in self.pieces:
            normals = piece.planes[:, :3] @ pose.rotation.T
            offsets = piece.planes[:, 3] - normals @ pose.position - margin * np.hypot(normals[:, 0], normals[:, 1])
            # Each plane bounds z from above or from below. An upright one is taken as a very steep roof.
            slopes = np.where(np.abs(normals[:, 2]) < 1e-9, 1e-9, normals[:, 2])
            bounds = -(xy @ normals[:, :2].T + offsets) / slopes
            top = bounds[:, slopes > 0].min(axis=1)
            bottom = bounds[:, slopes < 0].max(axis=1)
            tops = np.maximum(tops, np.where(top >= bottom, top, -np.inf))
        return tops

    @cached_property
    def cavity(self) -> Cavity | None:
        spacing = float(self.size[:2].max() / _CELLS)
        low = self.points.min(axis=0)[:2]
        steps = np.arange(-2, _CELLS + 3) * spacing
        grid = low + np.array(list(product(steps, steps)))
        # The margin keeps a thin wall from slipping between two cells.
        bottom = self.tops(ORIGIN, grid, margin=0.6 * spacing).reshape(len(steps), -1)
        # Flood everything, and let the water run off wherever the shape is not under it.
        level = np.where(np.isfinite(bottom), np.inf, -np.inf)
        neighbours = ndimage.generate_binary_structure(2, 1)
        while ((lower := np.maximum(bottom, ndimage.minimum_filter(level, footprint=neighbours))) != level).any():
            level = lower
        wet = level > bottom + _SHALLOWEST
        if not wet.any():
            return None
        pools, _ = ndimage.label(wet)
        largest = pools == np.bincount(pools[wet]).argmax()
        cells = grid[largest.ravel()]
        cells = np.column_stack([cells, self.tops(ORIGIN, cells)])
        return Cavity(cells[np.isfinite(cells[:, 2])], spacing, float(level[largest].max()))
