"""What a bare model lacks: a floor and a light, a start pose, and an end to contacts within itself."""

from __future__ import annotations

import logging

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.importer import pose, tree

log = logging.getLogger(__name__)

_FLOOR = "simrobot floor"
_FREE = int(mujoco.mjtJoint.mjJNT_FREE)
_CLEARANCE = 0.01  # m, under the moving links of a fixed robot
_LARGEST_PART = 20.0  # m
_WIDEST_TURN = 40.0  # rad


def prepare_urdf(spec: mujoco.MjSpec, floating: bool) -> None:
    """The changes that must come before the first compilation."""
    colliding = {geom.meshname for geom in tree.geoms(spec) if geom.contype}
    for mesh in spec.meshes:
        if mesh.name not in colliding:
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # or MuJoCo would refuse a flat one
    for body in tree.bodies(spec):
        if any(not geom.contype for geom in body.geoms):
            for geom in body.geoms:
                geom.group = 3 if geom.contype else 2
    if floating and not any(int(joint.type) == _FREE for joint in tree.joints(spec)):
        spec.worldbody.first_body().add_freejoint()
        if not colliding:
            log.warning("The URDF has no <collision>, so the robot will fall through the floor. Add some.")
    _add_floor(spec)


def stage_urdf(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Start within the joint limits and on the floor, with no link pushing on another. `model` is `spec`, compiled."""
    data = mujoco.MjData(model)
    for joint in pose.joints(model):
        data.qpos[joint.address] = min(max(0.0, joint.min), joint.max)
    pose.follow(model, data.qpos)
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    _warn_of_units(model)
    if _FREE not in model.jnt_type:
        _free_first_links(spec, model)
    for first, second in _overlapping(model, data):
        spec.add_exclude(bodyname1=model.body(first).name, bodyname2=model.body(second).name)
    if (free := np.flatnonzero(model.jnt_type == _FREE)).size:
        data.qpos[model.jnt_qposadr[free[0]] + 2] -= _lowest(model, data)
    else:
        spec.geom(_FLOOR).pos[2] = _floor_under_fixed(model, data)
    spec.add_key(name="home", qpos=data.qpos)


def catch_fall(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Give an MJCF model a floor if it has a free body and nothing for it to land on."""
    fixed = model.body_weldid[model.geom_bodyid] == 0
    solid = (model.geom_contype | model.geom_conaffinity).astype(bool)
    solid[[*model.pair_geom1, *model.pair_geom2]] = True
    if _FREE in model.jnt_type and model.opt.gravity[2] < 0 and not (fixed & solid).any():
        _add_floor(spec)
        model = spec.compile()
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        spec.geom(_FLOOR).pos[2] = min(0.0, _lowest(model, data))


def _add_floor(spec: mujoco.MjSpec) -> None:
    spec.add_texture(
        name=_FLOOR,
        type=mujoco.mjtTexture.mjTEXTURE_2D,
        builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.62, 0.65, 0.68],
        rgb2=[0.52, 0.55, 0.58],
        width=64,
        height=64,
    )
    material = spec.add_material(name=_FLOOR, texuniform=True, texrepeat=[4, 4])
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = _FLOOR
    world = spec.worldbody
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    world.add_geom(name=_FLOOR, type=plane, size=[0, 0, 0.1], material=_FLOOR, contype=1, conaffinity=-1, group=0)
    world.add_light(pos=[0, 0, 3], dir=[0.2, 0.3, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)


def _warn_of_units(model: mujoco.MjModel) -> None:
    """CAD tools export millimetres and people write degrees. Either makes a valid model, only not the one meant."""
    if (size := 2 * model.geom_rbound.max()) > _LARGEST_PART:
        link = model.body(model.geom_bodyid[model.geom_rbound.argmax()]).name
        log.warning(
            'The link %r is %.0f m across. If its mesh is in millimetres, give it scale="0.001 0.001 0.001".',
            link,
            size,
        )
    if wide := [j.name for j in pose.joints(model) if j.unit == "rad" and j.max - j.min > _WIDEST_TURN]:
        log.warning("The limits of %s span many turns. If they are in degrees, write them in radians.", wide[:10])


def _free_first_links(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """MuJoCo lets no link collide with its parent, unless the parent is fixed. Bit masks end that exception.

    A list of excluded pairs would grow with the square of the number of limbs.
    """
    weld = model.body_weldid
    for geom in tree.geoms(spec):
        if geom.contype and geom.name != _FLOOR:
            root = weld[model.geom_bodyid[geom.id]]
            if root == 0:
                geom.conaffinity = 0
            elif weld[model.body_parentid[root]] == 0:
                geom.contype, geom.conaffinity = 0b11, 0b10


def _overlapping(model: mujoco.MjModel, data: mujoco.MjData) -> list[tuple[int, int]]:
    """Pairs of bodies that touch at the start."""
    floor = model.geom(_FLOOR).id
    pairs = {tuple(sorted(model.geom_bodyid[geoms].tolist())) for geoms in data.contact.geom if floor not in geoms}
    return sorted(pairs)


def reach(model: mujoco.MjModel) -> float:
    """In m: no part of the robot gets much farther than this from the origin by turning its joints."""
    chain = np.linalg.norm(model.body_pos, axis=1)
    for body in range(1, model.nbody):
        chain[body] += chain[model.body_parentid[body]]
    shapes = chain[model.geom_bodyid] + np.linalg.norm(model.geom_pos, axis=1) + model.geom_rbound
    return float(max(shapes.max(), (chain + np.linalg.norm(model.body_ipos, axis=1)).max()))


def _floor_under_fixed(model: mujoco.MjModel, data: mujoco.MjData) -> float:
    """An arm stands on its floor. A robot whose limbs hang below its base gets room to swing them."""
    moves = model.body_weldid[model.geom_bodyid] > 0
    base, limbs = min(0.0, _lowest(model, data, ~moves)), _lowest(model, data, moves)
    return -reach(model) if limbs < base - 0.1 * reach(model) else min(base, limbs - _CLEARANCE)


def _lowest(model: mujoco.MjModel, data: mujoco.MjData, among: NDArray[np.bool_] | None = None) -> float:
    """The height of the lowest point of the robot, or of the geoms `among`."""
    floor = model.geom(_FLOOR).id

    def height(geom: int) -> float:
        if model.geom_type[geom] != int(mujoco.mjtGeom.mjGEOM_MESH):
            return float(mujoco.mj_geomDistance(model, data, floor, geom, 1e6, None))
        start, count = model.mesh_vertadr[model.geom_dataid[geom]], model.mesh_vertnum[model.geom_dataid[geom]]
        return float(
            (model.mesh_vert[start : start + count] @ data.geom_xmat[geom, 6:]).min() + data.geom_xpos[geom, 2]
        )

    geoms = range(model.ngeom) if among is None else np.flatnonzero(among).tolist()
    return min((height(geom) for geom in geoms if geom != floor), default=0.0 if among is None else np.inf)
