"""How high the ground is at a point of a compiled model."""

from __future__ import annotations

import math

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector

HEADROOM = 1.2  # m: what leaves this much room under it is a ceiling, and what leaves less is stood on
_FAR = 1e3  # m: where the rays start
_MARGIN = 1e-4  # m round a geom's bounds, for rounding
_UP = np.array([0.0, 0.0, 1.0])
_DOWN = -_UP
_PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)
_MESH = int(mujoco.mjtGeom.mjGEOM_MESH)
_HEIGHT_FIELD = int(mujoco.mjtGeom.mjGEOM_HFIELD)


class Ground:
    """The solid geoms that never move, without the base of a fixed robot. Make one for many questions."""

    def __init__(self, model: mujoco.MjModel) -> None:
        self._model = model
        self._data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, self._data)
        moving_trees = model.body_rootid[(model.body_jntnum > 0) | (model.body_mocapid >= 0)]
        still = ~np.isin(model.body_rootid[model.geom_bodyid], moving_trees)
        solid = (model.geom_contype | model.geom_conaffinity) != 0
        self.geoms = np.flatnonzero(still & solid)
        is_plane = model.geom_type[self.geoms] == _PLANE
        self._planes = [plane for geom in self.geoms[is_plane] if (plane := self._plane(geom))]
        self._solids = self.geoms[~is_plane]
        self._low, self._high = self._bounds(self._solids)

    def height(self, x: float, y: float) -> float | None:
        """The z in m of the surface that a robot at (x, y) would stand on, or None over a void.

        That is the top of whatever is stacked on the storey at z = 0, so neither a roof nor a cellar counts.
        """
        spans = [(-math.inf, z + x * along_x + y * along_y) for z, along_x, along_y in self._planes]
        spans += [span for geom in self._near(x, y) if (span := self._span(geom, x, y))]
        if not spans:
            return None
        spans.sort()
        _, ground = spans[0]
        for bottom, top in spans:
            if bottom < max(ground, 0) + HEADROOM:
                ground = max(ground, top)
        return round(float(ground), 9)

    def _plane(self, geom: int) -> tuple[float, float, float] | None:
        """Its z over the origin, and its slopes along X and Y. None for a wall or a ceiling."""
        normal = self._data.geom_xmat[geom, 2::3]
        if normal[2] < 0.5:
            return None
        along_x, along_y = (-normal[:2] / normal[2]).tolist()
        return float(normal @ self._data.geom_xpos[geom] / normal[2]), along_x, along_y

    def _bounds(self, geoms: NDArray[np.intp]) -> tuple[Vector, Vector]:
        """The least and the greatest x and y of each geom, each of shape (2, geoms)."""
        to_level = self._data.geom_xmat[geoms].reshape(-1, 3, 3)[:, :2]
        boxes = self._model.geom_aabb[geoms]
        centres = self._data.geom_xpos[geoms, :2] + np.vecdot(to_level, boxes[:, None, :3])
        reaches = np.vecdot(np.abs(to_level), boxes[:, None, 3:]) + _MARGIN
        return (centres - reaches).T.copy(), (centres + reaches).T.copy()

    def _near(self, x: float, y: float) -> list[int]:
        """The geoms whose bounds hold this point."""
        if not self._solids.size:
            return []
        point = np.array([[x], [y]])
        within = (self._low <= point) & (point <= self._high)
        near: list[int] = self._solids[within[0] & within[1]].tolist()
        return near

    def _span(self, geom: int, x: float, y: float) -> tuple[float, float] | None:
        """From where to where a vertical line lies inside a geom."""
        from_above = self._ray(geom, np.array([x, y, _FAR]), _DOWN)
        if from_above < 0:
            return None
        return self._ray(geom, np.array([x, y, -_FAR]), _UP) - _FAR, _FAR - from_above

    def _ray(self, geom: int, start: Vector, direction: Vector) -> float:
        """The distance to a geom, or -1. `mj_ray` would pass through a collision shape that is invisible."""
        model, data = self._model, self._data
        kind = model.geom_type.item(geom)
        if kind == _MESH:
            return float(mujoco.mj_rayMesh(model, data, geom, start, direction))
        if kind == _HEIGHT_FIELD:
            return float(mujoco.mj_rayHfield(model, data, geom, start, direction))
        pose = data.geom_xpos[geom], data.geom_xmat[geom]
        return float(mujoco.mju_rayGeom(*pose, model.geom_size[geom], start, direction, kind))
