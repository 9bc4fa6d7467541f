"""How high the ground is at a point of a compiled model."""

from __future__ import annotations

import math

import mujoco
import numpy as np

HEADROOM = 1.2  # m: what leaves this much room under it is a ceiling, and what leaves less is stood on
_FAR = 1e3  # m: where the rays start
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
        self._centres = self._data.geom_xpos[self.geoms, :2]
        self._radii = np.where(model.geom_type == _PLANE, np.inf, model.geom_rbound)[self.geoms]

    def height(self, x: float, y: float) -> float | None:
        """The z in m of the surface that a robot at (x, y) would stand on, or None over a void.

        That is the top of whatever is stacked on the storey at z = 0, so neither a roof nor a cellar counts.
        """
        near = self.geoms[np.hypot(*(self._centres - (x, y)).T) <= self._radii]
        spans = sorted(span for geom in near.tolist() if (span := self._span(geom, x, y)))
        if not spans:
            return None
        _, ground = spans[0]
        for bottom, top in spans:
            if bottom < max(ground, 0) + HEADROOM:
                ground = max(ground, top)
        return round(ground, 9)

    def _span(self, geom: int, x: float, y: float) -> tuple[float, float] | None:
        """From where to where a vertical line lies inside a geom."""
        if self._model.geom_type[geom] == _PLANE:
            normal = self._data.geom_xmat[geom, 2::3]
            if normal[2] < 0.5:  # a wall or a ceiling
                return None
            return -math.inf, float(normal @ (self._data.geom_xpos[geom] - (x, y, 0)) / normal[2])
        from_above = self._ray(geom, (x, y, _FAR), (0, 0, -1))
        if from_above < 0:
            return None
        return self._ray(geom, (x, y, -_FAR), (0, 0, 1)) - _FAR, _FAR - from_above

    def _ray(self, geom: int, start: tuple[float, float, float], direction: tuple[float, float, float]) -> float:
        """The distance to a geom, or -1. `mj_ray` would pass through a collision shape that is invisible."""
        model, data = self._model, self._data
        kind = model.geom_type[geom]
        if kind == _MESH:
            return float(mujoco.mj_rayMesh(model, data, geom, start, direction))
        if kind == _HEIGHT_FIELD:
            return float(mujoco.mj_rayHfield(model, data, geom, start, direction))
        pose = data.geom_xpos[geom], data.geom_xmat[geom]
        return float(mujoco.mju_rayGeom(*pose, model.geom_size[geom], start, direction, kind))
