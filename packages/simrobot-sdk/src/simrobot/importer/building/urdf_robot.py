"""The steps from a URDF, as MuJoCo parses it, to a robot."""

from __future__ import annotations

from collections.abc import Mapping

import mujoco
import numpy as np

from simrobot.importer import pose
from simrobot.importer.building import contacts, mass, roles, shapes, staging, visuals, wheels
from simrobot.importer.building.linkage import MANY_TURNS, Linkage
from simrobot.importer.building.servos import add_servos
from simrobot.importer.building.upright import stand_up
from simrobot.importer.formats.bundle import Bundle
from simrobot.importer.formats.urdf_facts import StatedJoint
from simrobot.importer.options import ImportOptions
from simrobot.profile import Profile

_LARGEST_PART = 20.0  # m


def build(
    spec: mujoco.MjSpec,
    bundle: Bundle,
    stated: Mapping[str, StatedJoint],
    friction: Mapping[str, float],
    options: ImportOptions,
    stored: Profile | None,
) -> None:
    """Give `spec` servos, a floor and a start pose.

    Args:
        spec: The URDF, parsed.
        bundle: Its files. Warnings are added to it.
        stated: What the URDF says of its joints.
        friction: What it says of its links.
        options: The user's choices.
        stored: The profile that the model is opened for, if any.
    """
    warnings = bundle.warnings
    visuals.show_visuals(spec, bundle.textures)
    mass.keep_stated_mass(spec)
    _pin_joints(spec, stated)
    staging.add_floor(spec)
    linkage = _at_start(spec, stated)
    if stand_up(spec, linkage.model, bundle.parts, warnings):
        linkage = _at_start(spec, stated)
    warnings += _unit_warnings(linkage)
    joint_roles = roles.assign(linkage, stated, [] if stored else warnings)
    warnings += _undriven_warnings(linkage, stated)
    if stored:
        joint_roles |= {name: role for name, role in roles.asked_by(stored).items() if name in stated}
    freed = _should_free_base(linkage, options.floating)
    if freed and not shapes.colliding(linkage.model)[linkage.model.geom_bodyid > 0].any():
        warnings.append("The URDF has no <collision>, so the robot will fall through the floor. Add some.")
    drives = bool(linkage.ground_wheels) and (freed or shapes.FREE in linkage.model.jnt_type)
    driven = wheels.driven_wheels(linkage, joint_roles)
    wheels.set_friction(spec, friction, driven, linkage)
    if drives:
        wheels.free_casters(spec, linkage, joint_roles)
        warnings += wheels.add_missing_rollers(spec, linkage, driven, friction)
        spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC  # or a skidding wheel's grip would depend on its heading
    if freed:
        spec.worldbody.first_body().add_freejoint()
    if freed or drives:
        linkage = _at_start(spec, stated)
    if options.decompose:
        round_already = {geom for wheel in linkage.ground_wheels for geom in linkage.geoms(wheel.joint)}
        contacts.decompose_hollow_meshes(spec, linkage.model, keep=round_already)
        linkage = _at_start(spec, stated)
    warnings += mass.made_up_mass(spec, linkage.model)
    _settle_contacts(spec, linkage)
    staging.stand(spec, linkage, freed=freed)
    add_servos(spec, linkage.model, stated, joint_roles)


def _pin_joints(spec: mujoco.MjSpec, stated: Mapping[str, StatedJoint]) -> None:
    for name, joint in stated.items():
        if joint.pinned_at is not None:
            pin = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, objtype=mujoco.mjtObj.mjOBJ_JOINT, name1=name)
            pin.data[:2] = [joint.pinned_at, 0]


def _at_start(spec: mujoco.MjSpec, stated: Mapping[str, StatedJoint]) -> Linkage:
    """Compile, and put each joint at zero, or at its limit nearest to zero."""
    model = spec.compile()
    data = mujoco.MjData(model)
    for joint in pose.joints(model):
        soft_limits = stated[joint.name].soft_limits if joint.name in stated else None
        low, high = soft_limits or (joint.min, joint.max)
        data.qpos[joint.address] = min(max(0.0, low), high)
    pose.follow(model, data.qpos)
    mujoco.mj_kinematics(model, data)
    return Linkage(model, data)


def _should_free_base(linkage: Linkage, floating: bool | None) -> bool:
    """Left to itself, a base is free if it has wheels to stand on, and the file has not tied it to the world."""
    model = linkage.model
    if shapes.FREE in model.jnt_type or model.nbody == 1:
        return False
    if floating is not None:
        return floating
    # A link named `world` is no body, and one that only anchors joints to the ground has no shape.
    has_chassis = (model.body_weldid[model.geom_bodyid[model.geom_bodyid > 0]] == 0).any()
    return bool(linkage.ground_wheels and has_chassis)


def _settle_contacts(spec: mujoco.MjSpec, linkage: Linkage) -> None:
    rollers = {geom for joint in linkage.joints for roller in linkage.rollers(joint) for geom in linkage.geoms(roller)}
    if rollers:
        contacts.free_rollers(spec, rollers)
    contacts.free_first_links(spec, linkage.model)
    contacts.exclude_overlaps(spec, linkage.model, linkage.data)


def _undriven_warnings(linkage: Linkage, stated: Mapping[str, StatedJoint]) -> list[str]:
    model = linkage.model
    joints = map(model.joint, np.flatnonzero(model.jnt_type != shapes.FREE))
    if names := [joint.name for joint in joints if joint.name not in stated]:
        return [f"The spherical or planar joints {names[:10]} get no servo, and move freely. Write MJCF to drive them."]
    return []


def _unit_warnings(linkage: Linkage) -> list[str]:
    """CAD tools export millimetres and people write degrees. Either makes a valid model, only not the one meant."""
    model = linkage.model
    warnings = []
    if (size := 2 * model.geom_rbound.max()) > _LARGEST_PART:
        link = model.body(model.geom_bodyid[model.geom_rbound.argmax()]).name
        warnings.append(
            f"The link {link!r} is {size:.0f} m across. If its mesh is in millimetres, "
            'give it scale="0.001 0.001 0.001".'
        )
    on_wheels = {model.joint(wheel.joint).name for wheel in linkage.ground_wheels}
    wide = [
        joint.name
        for joint in pose.joints(model)
        if joint.unit == "rad" and joint.max - joint.min > MANY_TURNS and joint.name not in on_wheels
    ]
    if wide:
        warnings.append(f"The limits of {wide[:10]} span many turns. If they are in degrees, write them in radians.")
    return warnings
