"""The LeKiwi's base: a free body with three omni wheels, drawn from simple solids."""

from itertools import product

import mujoco
import numpy as np

from simrobot_lekiwi import solids
from simrobot_lekiwi.arm import visuals
from simrobot_lekiwi.arm.generated import Collisions, Link, Links
from simrobot_lekiwi.arm.model import COLLISION_GROUP, add_link, add_solid
from simrobot_lekiwi.arm.servo import KINDS, add_speed_servo
from simrobot_lekiwi.parameters import Parameters, Wheel

_Geom = mujoco.mjtGeom
_Sensor = mujoco.mjtSensor
# Each primitive bounds the chassis parts of these kinds. The drum also holds the motors and the battery.
_PRIMITIVES = {
    "chassis_drum": (_Geom.mjGEOM_CYLINDER, {"plate"}),
    "chassis_computer": (_Geom.mjGEOM_BOX, {"computer", "computer_lid"}),
    "chassis_camera": (_Geom.mjGEOM_BOX, {"camera", "camera_mount"}),
}
_SENSORS = {
    "base_pos": _Sensor.mjSENS_FRAMEPOS,
    "base_quat": _Sensor.mjSENS_FRAMEQUAT,
    "base_linvel": _Sensor.mjSENS_FRAMELINVEL,
    "base_angvel": _Sensor.mjSENS_GYRO,
}
# How many sides these kinds of part are drawn with. Every other part without hulls is a box.
_SIDES = {"plate": 32, "standoff": 6, "hub": 12}

_TYRE_MASS = 0.1  # kg, out of the wheel's
_TYRE_COUPLING = 100.0  # N·m·s/rad: under the most torque that the ground takes, a tyre trails its wheel by 0.005 rad/s


def add_base(spec: mujoco.MjSpec, links: Links, parameters: Parameters) -> None:
    body = add_link(spec.worldbody, links.base)
    body.pos[2] = parameters.wheel.radius
    body.add_freejoint(name="base")
    body.add_site(name="base", group=COLLISION_GROUP)
    for name, sensor in _SENSORS.items():
        spec.add_sensor(name=name, type=sensor, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="base")
    for name, (kind, covered) in _PRIMITIVES.items():
        low, high = _bounds(links, covered)
        x, y, z = (high - low) / 2
        size = [max(x, y), z, 0] if kind == _Geom.mjGEOM_CYLINDER else [x, y, z]
        geom = add_solid(body, name, kind, size=size, pos=(low + high) / 2)
        geom.friction[0] = parameters.contact.friction


def add_wheels(spec: mujoco.MjSpec, links: Links, wheel: Wheel) -> None:
    for link in links.wheels:
        body = add_link(spec.body("base"), link)
        joint = body.add_joint(name=link.joint, axis=link.axis)
        add_speed_servo(spec, joint, KINDS["12V"], wheel.speed_gain, wheel.lag)
    # Afterwards, so that the first nine controls are the servos'.
    for link in links.wheels:
        _add_tyre(spec, link, wheel)


def draw_chassis(spec: mujoco.MjSpec, links: Links, collisions: Collisions, wheel: Wheel) -> None:
    with_hulls = {file for shape in collisions.shapes for file in shape.files}
    for part in links.parts:
        if part.file not in with_hulls:
            visuals.add_mesh(spec, part.name, solids.prism(part.low, part.high, _SIDES.get(part.kind, 4)))
            visuals.draw_part(spec, part, part.name)
    spokes, rollers = solids.omni_wheel(wheel.radius, wheel.width)
    for name, solid, material in [("spokes", spokes, "metal"), ("rollers", rollers, "rubber")]:
        visuals.add_mesh(spec, name, solid)
        for link in links.wheels:
            geom = visuals.draw(spec.body(link.name), f"{link.name}_{name}", name, material)
            mujoco.mju_quatZ2Vec(geom.quat, np.array(link.axis))


def _add_tyre(spec: mujoco.MjSpec, link: Link, wheel: Wheel) -> None:
    """An omni wheel grips the ground across its axle, and rolls freely along it.

    So does this tyre, on any kind of geom: it is a sphere on a ball joint, which stiff dampers turn with the wheel
    and keep from swivelling. It is free only about the line of travel, as a roller is.
    """
    name = f"{link.name}_tyre"
    hub = spec.body(link.name)
    hub.mass -= _TYRE_MASS
    body = hub.add_body(name=name)
    joint = body.add_joint(name=name, type=mujoco.mjtJoint.mjJNT_BALL)
    joint.damping[0] = wheel.roller_damping
    geom = add_solid(body, name, _Geom.mjGEOM_SPHERE, size=[wheel.radius, 0, 0], mass=_TYRE_MASS)
    geom.friction[0] = wheel.traction**2
    geom.solimp[:2] = 0.01  # Rubber gives. On a rigid tyre, the solver takes three times as many iterations.
    spec.add_exclude(bodyname1="base", bodyname2=name)  # The sphere is wider than the wheel, and reaches the plates.
    body.add_site(name=name, group=COLLISION_GROUP)
    axle = _add_damper(spec, f"{name}_axle", name, mujoco.mjtTrn.mjTRN_JOINTINPARENT)
    axle.gear[:3] = link.axis
    # On an edge, the contact is outside the wheel's plane. A tyre that could swivel would spin on that point.
    swivel = _add_damper(spec, f"{name}_swivel", name, mujoco.mjtTrn.mjTRN_SITE)
    swivel.refsite = "base"
    swivel.gear = [0, 0, 0, 0, 0, 1]


def _add_damper(spec: mujoco.MjSpec, name: str, target: str, transmission: mujoco.mjtTrn) -> mujoco.MjsActuator:
    """An actuator that takes no command. Unlike a joint's damping, it can act about one axis of another body."""
    damper = spec.add_actuator(name=name, target=target, trntype=transmission, biastype=mujoco.mjtBias.mjBIAS_AFFINE)
    damper.gainprm[0] = 0
    damper.biasprm[2] = -_TYRE_COUPLING
    return damper


def _bounds(links: Links, kinds: set[str]) -> tuple[np.ndarray, np.ndarray]:
    """The corners of the box around the chassis parts of these kinds, in the base's frame."""
    points = []
    for part in links.parts:
        if part.kind in kinds and not part.in_arm:
            rotation = np.zeros(9)
            mujoco.mju_quat2Mat(rotation, np.array(part.quat))
            corners = np.array(list(product(*zip(part.low, part.high, strict=True))))
            points += list(corners @ rotation.reshape(3, 3).T + part.pos)
    return np.min(points, axis=0), np.max(points, axis=0)
