"""A light outer surface of a part's hulls, for pictures."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import ConvexHull

from simrobot_lekiwi.generator.hulls import Union, simplify
from simrobot_lekiwi.generator.urdf import Array

# Where a triangle is probed, as weights of its corners: the centre, near each corner, and near the middle of each edge.
_PROBES = np.vstack([np.full(3, 1 / 3), 0.05 + 0.85 * np.eye(3), 0.475 - 0.425 * np.eye(3)])


def outer_surface(hulls: Sequence[Array], tolerance: float) -> tuple[Array, NDArray[np.intp]]:
    """Vertices and outward triangles of the hulls, coarsened to `tolerance`, less the triangles that others bury."""
    coarse = [simplify(hull, tolerance) for hull in hulls]
    solid, visible = Union(coarse), []
    for hull in coarse:
        convex = ConvexHull(hull)
        triangles, normals = hull[convex.simplices], convex.equations[:, :3]
        winding = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
        inward = (winding * normals).sum(axis=1) < 0
        triangles[inward] = triangles[inward, ::-1]
        probes = _PROBES @ triangles + tolerance / 2 * normals[:, None]
        depth = solid.outside(probes.reshape(-1, 3), 0)
        visible.append(triangles[(depth.reshape(len(triangles), -1) > 0).any(axis=1)])
    vertices, faces = np.unique(np.concatenate(visible).reshape(-1, 3), axis=0, return_inverse=True)
    return vertices, faces.reshape(-1, 3)
