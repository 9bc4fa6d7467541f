"""Stands a URDF's Y-up meshes upright, where the rest of the file shows that they lie on their sides.

ROS's tools ignore a mesh's up axis, and so many files that say Y_UP are right as they are. Other tools apply it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePosixPath

import mujoco
import numpy as np

from simrobot.importer.building import shapes
from simrobot.importer.formats.meshes import Y_UP_TO_Z_UP, Part
from simrobot.mujoco.meshes import Points

_REFERENCE = [0.5**0.5, -(0.5**0.5), 0, 0]  # MuJoCo turns a mesh by the inverse of its `refquat`, and then scales it.
_TELLING = 0.1  # of a link's size: a smaller difference between the two readings is no evidence


def stand_up(spec: mujoco.MjSpec, model: mujoco.MjModel, parts: Mapping[str, Part], warnings: list[str]) -> bool:
    """Return whether any mesh was turned. The meshes of one format are turned together or not at all."""
    by_format: dict[str, list[mujoco.MjsMesh]] = defaultdict(list)
    for mesh in spec.meshes:
        part = parts.get(PurePosixPath(mesh.file).name)
        if part and part.y_up:
            by_format[part.y_up].append(mesh)
    if not by_format:
        return False
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    y_up = [mesh.id for meshes in by_format.values() for mesh in meshes]
    doubtful = shapes.is_a(model, shapes.Geom.mjGEOM_MESH) & np.isin(model.geom_dataid, y_up)
    certain = np.flatnonzero(~doubtful)
    turned = False
    for kind, meshes in by_format.items():
        links: dict[int, list[int]] = defaultdict(list)
        for geom in np.flatnonzero(doubtful & np.isin(model.geom_dataid, [mesh.id for mesh in meshes])).tolist():
            links[int(model.geom_bodyid[geom])].append(geom)
        votes = {
            body: _vote(model, data, geoms, certain[model.geom_bodyid[certain] == body].tolist())
            for body, geoms in links.items()
        }
        score = sum(vote or 0 for vote in votes.values())
        undecided = [model.body(body).name for body, vote in votes.items() if vote is not None]
        if score > 0:
            for mesh in meshes:
                mesh.refquat = _REFERENCE
            turned = True
        elif score == 0 and undecided:
            warnings.append(
                f"The {kind} meshes of {undecided[:5]} say that Y is up, and their up axis was ignored, as ROS's tools "
                'do. If they lie on their sides, give their <origin> rpy="1.5708 0 0".'
            )
    return turned


def _vote(model: mujoco.MjModel, data: mujoco.MjData, geoms: list[int], others: list[int]) -> int | None:
    """1 if a link's meshes fit it better when turned, -1 if worse, 0 if nothing tells, and None if they look alike.

    The evidence is its other shapes, or without any, its centre of mass and the joints that it carries.
    """
    as_written = np.max([_bounds(model, data, geom, np.eye(3)) for geom in geoms], axis=0)
    turned = np.max([_bounds(model, data, geom, Y_UP_TO_Z_UP) for geom in geoms], axis=0)
    margin = _TELLING * (as_written[:3] + as_written[3:]).max()
    if np.abs(as_written - turned).max() < margin:
        return None
    body = model.geom_bodyid[geoms[0]]
    if others:
        expected = shapes.extent(model, data, others, shapes.AXES)
        gain = np.abs(as_written - expected).sum() - np.abs(turned - expected).sum()
    else:
        children = np.flatnonzero(model.body_parentid == body)
        inside = (np.vstack([data.xipos[body], data.xpos[children]]) @ shapes.AXES.T).max(axis=0)
        gain = (inside - as_written).clip(0).sum() - (inside - turned).clip(0).sum()
    return int(np.sign(gain)) if abs(gain) > margin else 0


def _bounds(model: mujoco.MjModel, data: mujoco.MjData, geom: int, turn: Points) -> Points:
    """The geom's extent along `shapes.AXES`, if its file's vertices were turned first."""
    mesh = model.geom_dataid[geom]
    scale = model.mesh_scale[mesh]
    points = (shapes.surface(model, mesh).vertices / scale) @ turn.T * scale
    pos, quat = shapes.mesh_frame(model, geom)
    to_body = np.zeros(9)
    mujoco.mju_quat2Mat(to_body, quat)
    body = model.geom_bodyid[geom]
    in_world = (points @ to_body.reshape(3, 3).T + pos) @ data.xmat[body].reshape(3, 3).T + data.xpos[body]
    return np.concatenate([in_world.max(axis=0), -in_world.min(axis=0)])
