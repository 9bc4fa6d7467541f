"""Finds what keeps a model from working as its author meant, without running it. Each finding gives its remedy."""

from __future__ import annotations

from collections.abc import Iterator

import mujoco
import numpy as np

from simrobot.importer import pose
from simrobot.importer.building import shapes
from simrobot.importer.building.linkage import Linkage
from simrobot.importer.channels.actions import scalar_joint, takes_position
from simrobot.importer.channels.observations import EFFORT

_DENSEST = 12_000  # kg/m³: more than lead, in a box around the robot's parts
_FREE_TRAVEL = 0.25  # of a joint's range. With less, it is jammed.
_FREE_TURN = 0.5  # rad, which is enough however wide the range
_NEAR = 3  # joints between two links. With more, the others can move them out of each other's way.
_STOPS = 12  # positions tried on each side of a joint's start
_SWEPT_JOINTS = 100  # A sweep costs as much as the whole model, so all of them would grow with its square.
_DEEP = 0.002  # m of overlap, which is more than touching
_HOLLOW = 0.1
_DECOMPOSE = 'To collide as drawn, use --decompose, or "decompose": true in a profile\'s model.'


def warnings(linkage: Linkage) -> list[str]:
    """All the findings, for a model in its start pose."""
    return [*overloaded(linkage), *too_heavy(linkage), *jammed(linkage), *(list(sunk(linkage)) or hollow_jaws(linkage))]


def position_servos(model: mujoco.MjModel) -> dict[int, float]:
    """The joints that a position servo drives, each with the most effort that it can get, in N·m or N."""
    found = {}
    for actuator in range(model.nactuator):
        joint = scalar_joint(model, actuator)
        if joint is None or not takes_position(model, actuator):
            continue
        gear = abs(model.actuator_gear[model.actuator_outadr[actuator], 0])
        own = np.abs(model.actuator_forcerange[actuator]).max() * gear
        shared = np.abs(model.jnt_actfrcrange[joint]).max()
        found[joint] = min(
            own if model.actuator_forcelimited[actuator] else np.inf,
            shared if model.jnt_actfrclimited[joint] else np.inf,
        )
    return found


def overloaded(linkage: Linkage) -> Iterator[str]:
    """Servos that cannot hold up the links beyond them."""
    model, data = linkage.model, linkage.data
    if model.ntendon or (model.eq_type != int(mujoco.mjtEq.mjEQ_JOINT)).any():
        return  # A tendon or a closed loop shares the load out.
    loads = np.abs(data.qfrc_bias - data.qfrc_passive) - model.dof_frictionloss
    for joint, effort in position_servos(model).items():
        if (load := loads[model.jnt_dofadr[joint]]) > effort:
            unit = EFFORT[pose.UNITS[int(model.jnt_type[joint])]]
            yield (
                f"The joint {model.joint(joint).name!r} cannot hold its load: it needs {load:.3g} {unit}, and its "
                f"effort is {effort:.3g}. Raise its effort, or correct the masses beyond it."
            )


def too_heavy(linkage: Linkage) -> Iterator[str]:
    model = linkage.model
    moving = model.body_weldid > 0
    sides = 2 * model.geom_aabb[moving[model.geom_bodyid], 3:]
    boxes = np.maximum(sides, 0.1 * sides.max(axis=1, keepdims=True)).prod(axis=1)  # A sheet may stand for a slab.
    mass = model.body_mass[moving & (model.body_geomnum > 0)].sum()
    if boxes.sum() > 0 and mass > _DENSEST * boxes.sum():
        yield (
            f"The moving links weigh {mass:.3g} kg and take up {1000 * boxes.sum():.3g} litres at most, which is "
            "denser than lead. Give masses in kg and meshes in m."
        )


def jammed(linkage: Linkage) -> Iterator[str]:
    """Servos that the robot's own links stop within a small part of their range."""
    model = linkage.model
    data = mujoco.MjData(model)
    data.qpos = linkage.data.qpos
    at_start = set(_self_contacts(model, data))
    for joint in list(position_servos(model))[:_SWEPT_JOINTS]:
        start = linkage.data.qpos[model.jnt_qposadr[joint]]
        low, high = (start - np.pi, start + np.pi) if linkage.is_endless(joint) else model.jnt_range[joint]
        enough = _FREE_TRAVEL * (high - low)
        if model.jnt_type[joint] == shapes.HINGE:
            enough = min(enough, _FREE_TURN)
        travel = 0.0
        blockers = []
        for end in (low, high):
            data.qpos = linkage.data.qpos
            gone, pair = _sweep(model, data, joint, np.clip(end - start, -enough, enough), at_start)
            travel += gone
            blockers += [pair] if pair else []
            if travel >= enough:
                break
        if blockers and travel < enough:
            first, second = (model.body(body).name for body in blockers[0])
            yield (
                f"The joint {model.joint(joint).name!r} moves through only {travel / (high - low):.0%} of its range "
                f"before the links {first!r} and {second!r} collide. ROS's tools do not collide a robot with itself: "
                'use --no-self-collision, or "selfCollision": false in a profile\'s model.'
            )


def _sweep(
    model: mujoco.MjModel, data: mujoco.MjData, joint: int, way: float, ignored: set[tuple[int, int]]
) -> tuple[float, tuple[int, int] | None]:
    """Move one joint by `way`. Return how far it got, and the two bodies that stopped it, if any did."""
    for stop in range(_STOPS if way else 0):
        data.qpos[model.jnt_qposadr[joint]] += way / _STOPS
        pose.follow(model, data.qpos)
        for pair in _self_contacts(model, data):
            if pair not in ignored and _joints_between(model, *pair) <= _NEAR:
                return abs(way) * stop / _STOPS, pair
    return abs(way), None


def _joints_between(model: mujoco.MjModel, first: int, second: int) -> int:
    count = 0
    while first != second:
        first, second = sorted((first, second))  # A body's id is higher than its parent's.
        count += model.body_jntnum[second]
        second = model.body_parentid[second]
    return count


def _self_contacts(model: mujoco.MjModel, data: mujoco.MjData) -> list[tuple[int, int]]:
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    pairs = np.sort(model.geom_bodyid[data.contact.geom[data.contact.dist < -_DEEP]])
    roots = model.body_rootid[pairs]
    return [(first, second) for first, second in pairs[roots[:, 0] == roots[:, 1]].tolist()]


def sunk(linkage: Linkage) -> Iterator[str]:
    """Things that start inside the hull of a concave mesh."""
    model, data = linkage.model, linkage.data
    is_mesh = shapes.is_a(model, shapes.Geom.mjGEOM_MESH)
    is_plane = shapes.is_a(model, shapes.Geom.mjGEOM_PLANE)
    for pair in np.unique(data.contact.geom[data.contact.dist < -_DEEP], axis=0).tolist():
        for geom, other in (pair, pair[::-1]):
            if is_mesh[geom] and not is_plane[other] and shapes.hollowness(model, data, geom) > _HOLLOW:
                yield (
                    f"{model.body(model.geom_bodyid[other]).name!r} starts inside the convex hull of "
                    f"{_describe(model, geom)}, and MuJoCo collides a mesh as its hull. {_DECOMPOSE}"
                )
                return


def hollow_jaws(linkage: Linkage) -> list[str]:
    """Concave meshes on the last two links of a limb, if they are as small as a hand."""
    model, data = linkage.model, linkage.data
    solid_mesh = shapes.is_a(model, shapes.Geom.mjGEOM_MESH) & shapes.colliding(model)
    tips = [joint for joint in linkage.joints if not linkage.children[joint] and not linkage.is_endless(joint)]
    short = shapes.reach(model) / 6
    geoms: set[int] = set()
    for tip in tips:
        palm = linkage.parent[tip]
        hand = linkage.geoms(tip) + ([] if palm is None else linkage.geoms(palm))
        if hand and model.geom_rbound[hand].max() < short:
            geoms.update(hand)
    hollow = [geom for geom in sorted(geoms) if solid_mesh[geom] and shapes.hollowness(model, data, geom) > _HOLLOW]
    if not hollow:
        return []
    links = list(dict.fromkeys(model.body(model.geom_bodyid[geom]).name for geom in hollow))
    return [
        f"The links {links[:6]} are concave, and MuJoCo collides a mesh as its convex hull, which fills their "
        f"hollows and may spoil a grasp. {_DECOMPOSE}"
    ]


def _describe(model: mujoco.MjModel, geom: int) -> str:
    body = model.geom_bodyid[geom]
    return f"the link {model.body(body).name!r}" if body else f"the mesh {model.mesh(model.geom_dataid[geom]).name!r}"
