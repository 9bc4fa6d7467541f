"""What the robot touches with: the arm's hulls, primitives for the chassis, and the omni wheels."""

from itertools import product
from typing import Any

import mujoco
import numpy as np

from simrobot_lekiwi.generated import UNIT, Collisions, Link, Links, hull_name
from simrobot_lekiwi.parameters import Contact, Wheel

COLLISION_GROUP = 3

_Geom = mujoco.mjtGeom
# Each primitive bounds the chassis parts of these kinds. The drum also holds the motors and the battery.
_CHASSIS = {
    "chassis_drum": (_Geom.mjGEOM_CYLINDER, {"plate"}),
    "chassis_computer": (_Geom.mjGEOM_BOX, {"computer", "computer_lid"}),
    "chassis_camera": (_Geom.mjGEOM_BOX, {"camera", "camera_mount"}),
}


def add_arm(spec: mujoco.MjSpec, links: Links, collisions: Collisions, contact: Contact) -> None:
    shapes = {file: shape for shape in collisions.shapes for file in shape.files}
    for shape in collisions.shapes:
        for index, hull in enumerate(shape.hulls):
            _add_hull(spec, f"{shape.name}_{index}", hull)
    for part in links.parts:
        if part.in_arm:
            body, shape = spec.body(part.link), shapes[part.file]
            friction = contact.finger_friction if part.kind == "finger" else contact.friction
            for index in range(len(shape.hulls)):
                mesh = f"{shape.name}_{index}"
                geom = _add(
                    body, hull_name(part, index), _Geom.mjGEOM_MESH, meshname=mesh, pos=part.pos, quat=part.quat
                )
                geom.friction[0] = friction
    for piece in collisions.pieces:
        _add_hull(spec, piece.name, piece.vertices)
        _add(spec.body(piece.link), piece.name, _Geom.mjGEOM_MESH, meshname=piece.name, contype=0, conaffinity=0)
    # A joint has one way to move, so friction would add nothing to these contacts but work for the solver.
    default = spec.default.geom
    for joint in collisions.joints:
        for first, second in joint.pairs:
            spec.add_pair(geomname1=first, geomname2=second, condim=1, solref=default.solref, solimp=default.solimp)


def add_chassis(spec: mujoco.MjSpec, links: Links, contact: Contact) -> None:
    for name, (kind, covered) in _CHASSIS.items():
        points = []
        for part in links.parts:
            if part.kind in covered and not part.in_arm:
                rotation = np.zeros(9)
                mujoco.mju_quat2Mat(rotation, np.array(part.quat))
                corners = np.array(list(product(*zip(part.low, part.high, strict=True))))
                points += list(corners @ rotation.reshape(3, 3).T + part.pos)
        low, high = np.min(points, axis=0), np.max(points, axis=0)
        x, y, z = (high - low) / 2
        size = [max(x, y), z, 0] if kind == _Geom.mjGEOM_CYLINDER else [x, y, z]
        _add(spec.body("base"), name, kind, size=size, pos=(low + high) / 2).friction[0] = contact.friction


def add_wheel(spec: mujoco.MjSpec, link: Link, wheel: Wheel) -> None:
    """An omni wheel grips the floor across its axle and rolls freely along it.

    MuJoCo lines up the first friction direction of a capsule on a plane with the capsule's axis, so the tyre is a very
    short capsule along the axle. It bulges sideways, so it touches only the floor, and a disc meets everything else.
    """
    body, axle = spec.body(link.name), np.zeros(4)
    mujoco.mju_quatZ2Vec(axle, np.array(link.axis))
    tyre = _add(body, f"{link.name}_tyre", _Geom.mjGEOM_CAPSULE, size=[wheel.radius, 0.001, 0], quat=axle)
    tyre.contype = tyre.conaffinity = 0
    pair = spec.add_pair(name=tyre.name, geomname1="floor", geomname2=tyre.name, solref=[0.01, 1])
    pair.friction[:2] = wheel.roller_friction, wheel.traction
    # A sliding contact pushes its bodies apart a little. A hard tyre would leave the floor and chatter; this one gives.
    pair.solimp[:2] = 0.5
    # Smaller than the tyre, to stay clear of the floor.
    size = [wheel.radius - 0.002, wheel.width / 2, 0]
    _add(body, f"{link.name}_disc", _Geom.mjGEOM_CYLINDER, size=size, quat=axle).friction[0] = wheel.roller_friction


def _add_hull(spec: mujoco.MjSpec, name: str, vertices: list[int]) -> None:
    spec.add_mesh(name=name, uservert=[UNIT * value for value in vertices])


def _add(body: mujoco.MjsBody, name: str, kind: mujoco.mjtGeom, **attributes: Any) -> mujoco.MjsGeom:
    return body.add_geom(name=name, type=kind, group=COLLISION_GROUP, **attributes)
