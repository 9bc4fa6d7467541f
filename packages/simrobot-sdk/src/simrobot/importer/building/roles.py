"""Decides how each joint of a URDF is driven."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto

import numpy as np

from simrobot.importer.building import shapes
from simrobot.importer.building.linkage import Linkage, Wheel
from simrobot.importer.formats.urdf_facts import StatedJoint
from simrobot.profile import Profile

_ROTOR_DEPTH = 4  # joints from the base, its own counted. Any deeper, what spins off the ground is a wrist.


class Role(Enum):
    POSITION = auto()
    VELOCITY = auto()
    PASSIVE = auto()
    FOLLOWER = auto()
    """An equality constraint moves it or holds it."""


def assign(linkage: Linkage, stated: Mapping[str, StatedJoint], warnings: list[str]) -> dict[str, Role]:
    """Each joint's role, by its name."""
    model = linkage.model
    uses_ros = any(joint.interface for joint in stated.values())
    states_effort = any(joint.effort for joint in stated.values())
    on_ground = {wheel.joint for wheel in linkage.ground_wheels}
    rollers = {roller for joint in linkage.joints for roller in linkage.rollers(joint)}
    casters = _casters(linkage, stated)
    roles = {}
    unpowered = []
    for name, joint in stated.items():
        index = model.joint(name).id
        is_rotor = joint.kind == "continuous" and linkage.depth(index) <= _ROTOR_DEPTH and linkage.spins(index)
        spins = index in on_ground or is_rotor
        if joint.mimics or joint.pinned_at is not None:
            roles[name] = Role.FOLLOWER
        elif "position" in joint.interface:
            roles[name] = Role.POSITION
        elif joint.interface:
            roles[name] = Role.VELOCITY if spins or "velocity" in joint.interface else Role.POSITION
        elif index in rollers or index in casters or (uses_ros and joint.kind == "continuous" and not joint.effort):
            roles[name] = Role.PASSIVE
        elif joint.effort == 0 and states_effort:
            roles[name] = Role.PASSIVE
            unpowered.append(name)
        else:
            roles[name] = Role.VELOCITY if spins else Role.POSITION
    if unpowered:
        warnings.append(
            f'The joints {unpowered[:10]} have effort="0" where others have an effort, so they move freely and '
            "have no action channel. To drive one, give it an effort."
        )
    return roles


def asked_by(profile: Profile) -> dict[str, Role]:
    """The servos that a stored profile counts on, by joint. They stand whatever `assign` would choose."""
    modes = {channel.id: channel.mode for channel in profile.actions}
    roles = {}
    for actuator in profile.actuators:
        fed_by = {modes[channel] for channel in actuator.terms}
        if fed_by in ({"position"}, {"velocity"}):
            roles[actuator.name] = Role.POSITION if fed_by == {"position"} else Role.VELOCITY
    return roles


def _casters(linkage: Linkage, stated: Mapping[str, StatedJoint]) -> set[int]:
    """The joints of the wheels that only keep a base level, and of their swivels."""
    wheels = linkage.ground_wheels
    swivelling = {wheel.joint for wheel in wheels if _swivels(linkage, wheel)}
    others = [wheel for wheel in wheels if wheel.joint not in swivelling]
    if len(others) < 2:
        return set()
    main = [wheel.joint for wheel in others if wheel.radius > 0.6 * max(other.radius for other in others)]
    found: set[int] = set()
    for wheel in wheels:
        joints = [wheel.joint]
        if wheel.joint in swivelling:
            joints += filter(linkage.is_endless, linkage.ancestors(wheel.joint))
        elif wheel.joint in main or len(main) < 2 or linkage.is_steered(wheel):
            continue
        names = [linkage.model.joint(joint).name for joint in joints]
        if not any(stated[name].interface for name in names if name in stated):
            found.update(joints)
    return found


def _swivels(linkage: Linkage, wheel: Wheel) -> bool:
    """Whether it trails behind an endless upright pivot, or is a ball in a gimbal."""
    pivot = linkage.parent[wheel.joint]
    if pivot is None or not linkage.is_endless(pivot):
        return False
    offset = wheel.centre - linkage.data.xanchor[pivot]
    if linkage.is_upright_hinge(pivot) and abs(offset @ wheel.heading) > 0.1 * wheel.radius:
        return True
    is_ball = shapes.is_a(linkage.model, shapes.Geom.mjGEOM_SPHERE)[linkage.geoms(wheel.joint)].all()
    return bool(is_ball and np.linalg.norm(offset) < 0.1 * wheel.radius)
