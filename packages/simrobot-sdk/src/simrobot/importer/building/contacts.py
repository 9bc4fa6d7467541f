"""What collides with what, within a robot."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import mujoco
import numpy as np

from simrobot.importer.building import shapes, tree
from simrobot.mujoco.meshes import add_hull, decompose, simplify

# Two geoms collide if the `contype` of either shares a bit with the `conaffinity` of the other. A scene has bit 0.
_SCENE = 0b01
_ROBOT = 0b10
_SLIGHTLY_HOLLOW = 0.02
_DECOMPOSED_TRIANGLES = 5000  # CoACD's time grows with them, and its pieces are far coarser.
# A shallow search, and no merging of pieces: CoACD's defaults take minutes for each link of an arm.
_COACD: dict[str, Any] = {
    "threshold": 0.08,
    "mcts_iterations": 20,
    "mcts_nodes": 6,
    "mcts_max_depth": 2,
    "resolution": 1000,
    "merge": False,
    "decimate": True,
    "max_ch_vertex": 64,
}
_CONTACT_SETTINGS = [
    "contype",
    "conaffinity",
    "condim",
    "priority",
    "friction",
    "solref",
    "solimp",
    "margin",
    "gap",
]


def free_first_links(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """MuJoCo lets no link collide with its parent, unless the parent is fixed. Bit masks end that exception.

    A list of excluded pairs would grow with the square of the number of limbs.
    """
    weld = model.body_weldid
    for geom in _solid_geoms(spec):
        root = weld[model.geom_bodyid[geom.id]]
        if root == 0:
            geom.contype = _SCENE
            geom.conaffinity = 0
        elif weld[model.body_parentid[root]] == 0 and model.body_dofnum[root] < 6:
            geom.contype = _SCENE | _ROBOT
            geom.conaffinity = _ROBOT


def free_rollers(spec: mujoco.MjSpec, rollers: Collection[int]) -> None:
    """Let these geoms touch the scene, and not the robot, whose wheel arches are seldom modelled."""
    for geom in _solid_geoms(spec):
        geom.contype = _SCENE if geom.id in rollers else _SCENE | _ROBOT
        geom.conaffinity = 0 if geom.id in rollers else _ROBOT


def exclude_overlaps(spec: mujoco.MjSpec, model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """Links that touch in the pose of `data` never collide. A loose object does, with whatever it rests on."""
    mujoco.mj_collision(model, data)
    geoms = data.contact.geom
    bodies = model.geom_bodyid[geoms[~shapes.is_a(model, shapes.Geom.mjGEOM_PLANE)[geoms].any(axis=1)]]
    roots = model.body_rootid[bodies]
    loose = (model.body_dofnum[roots] == 6).any(axis=1) & (roots[:, 0] != roots[:, 1])
    for first, second in np.unique(np.sort(bodies[~loose]), axis=0):
        spec.add_exclude(bodyname1=model.body(first).name, bodyname2=model.body(second).name)


def end_self_collision(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Let the robot's links pass through each other. They still meet the ground and loose objects."""
    jointed = np.unique(model.body_rootid[model.jnt_bodyid[model.jnt_type != shapes.FREE]])
    of_robot = np.isin(model.body_rootid[model.geom_bodyid], jointed)
    for geom in tree.geoms(spec):
        if of_robot[geom.id]:
            geom.contype |= geom.conaffinity
            geom.conaffinity = 0
        elif geom.type == mujoco.mjtGeom.mjGEOM_PLANE:
            geom.conaffinity |= geom.contype
    for pair in spec.pairs:
        if of_robot[model.geom(pair.geomname1).id] and of_robot[model.geom(pair.geomname2).id]:
            spec.delete(pair)


def decompose_hollow_meshes(spec: mujoco.MjSpec, model: mujoco.MjModel, keep: Collection[int]) -> None:
    """Collide each concave mesh as convex pieces, but for the geoms in `keep`. Its mass and its picture stay."""
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    pieces: dict[str, list[str]] = {}
    meshes = [(geom, geom.id) for geom in _solid_geoms(spec) if geom.type == mujoco.mjtGeom.mjGEOM_MESH]
    hollow = [(geom, index) for geom, index in meshes if shapes.hollowness(model, data, index) > _SLIGHTLY_HOLLOW]
    hollow = [(geom, index) for geom, index in hollow if index not in keep]
    count = len({geom.meshname for geom, _ in hollow})
    for geom, index in hollow:
        if geom.meshname not in pieces:
            surface = simplify(shapes.surface(model, model.geom_dataid[index]), _DECOMPOSED_TRIANGLES)
            found = decompose(surface, f"mesh {len(pieces) + 1} of {count}", **_COACD)
            pieces[geom.meshname] = [f"{geom.meshname} (piece {number})" for number in range(len(found))]
            for name, points in zip(pieces[geom.meshname], found, strict=True):
                add_hull(spec, name, points)
        pos, quat = shapes.mesh_frame(model, index)
        for name in pieces[geom.meshname]:
            piece = geom.parent.add_geom(spec.default, type=geom.type, meshname=name, pos=pos, quat=quat, mass=0)
            piece.group = 3
            for setting in _CONTACT_SETTINGS:
                setattr(piece, setting, getattr(geom, setting))
        geom.contype = geom.conaffinity = 0


def _solid_geoms(spec: mujoco.MjSpec) -> list[mujoco.MjsGeom]:
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    return [geom for geom in tree.geoms(spec) if (geom.contype or geom.conaffinity) and geom.type != plane]
