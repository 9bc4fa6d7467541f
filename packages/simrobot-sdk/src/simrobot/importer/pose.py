"""Posing a model by joint name. Only a reset teleports, so a pose is a reset."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import mujoco
import numpy as np

from simrobot.errors import InvalidMessageError
from simrobot.protocol.wire import Count, Message, Name

if TYPE_CHECKING:
    from simrobot.adapter import Vector
    from simrobot.mujoco.adapter import MujocoAdapter
    from simrobot.protocol import Values

UNITS = {int(mujoco.mjtJoint.mjJNT_HINGE): "rad", int(mujoco.mjtJoint.mjJNT_SLIDE): "m"}
"""Of the joint types that have one coordinate."""
UNLIMITED = {"rad": 2 * math.pi, "m": 1.0}
"""How far either way a position without limits may be set."""


class PoseJoint(Message):
    """`address` is the joint's index in `qpos`."""

    name: Name
    unit: Name
    min: float
    max: float
    address: Count


def joints(model: mujoco.MjModel) -> list[PoseJoint]:
    """The hinges and slides that can be posed: those that follow no other joint."""
    followers = {int(model.eq_obj1id[equality]) for equality in _couplings(model)}
    found = []
    for joint in map(model.joint, range(model.njnt)):
        if (unit := UNITS.get(int(joint.type[0]))) and joint.name and joint.id not in followers:
            low, high = joint.range.tolist() if joint.limited[0] else (-UNLIMITED[unit], UNLIMITED[unit])
            found.append(PoseJoint(name=joint.name, unit=unit, min=low, max=high, address=int(joint.qposadr[0])))
    return found


def follow(model: mujoco.MjModel, qpos: Vector) -> None:
    """Put each mimic joint where its leader says."""
    couplings = _couplings(model)
    for _ in couplings:  # A follower may lead another, in any order.
        before = qpos.copy()
        for equality in couplings:
            follower, leader = model.jnt_qposadr[[model.eq_obj1id[equality], model.eq_obj2id[equality]]]
            moved = qpos[leader] - model.qpos0[leader] if model.eq_obj2id[equality] >= 0 else 0.0
            coefficients = model.eq_data[equality, :5]  # from the constant term up
            qpos[follower] = model.qpos0[follower] + np.polynomial.polynomial.polyval(moved, coefficients)
        if np.array_equal(before, qpos):
            return


def reset_to(physics: MujocoAdapter, pose: Values, seed: int | None = None) -> None:
    """Reset into a pose, and hold it. Joints left out stay where they are. A refused pose changes nothing."""
    model, data = physics.model, physics.data
    known = {joint.name: joint for joint in joints(model)}
    for name, value in pose.items():
        if not (joint := known.get(name)):
            raise InvalidMessageError(f"No joint {name[:200]!r} can be posed; use one of {list(known)[:50]}.")
        if not joint.min <= value <= joint.max:
            raise InvalidMessageError(f"{name} is {value}; keep it from {joint.min:g} to {joint.max:g} {joint.unit}.")
    positions = [pose.get(j.name, min(max(data.qpos[j.address], j.min), j.max)) for j in known.values()]
    physics.reset(seed)
    data.qpos[[joint.address for joint in known.values()]] = positions
    follow(model, data.qpos)
    mujoco.mj_forward(model, data)
    physics.hold_pose()
    _settle_activations(model, data)
    mujoco.mj_forward(model, data)


def _settle_activations(model: mujoco.MjModel, data: mujoco.MjData) -> None:
    """A servo that keeps its target as state would otherwise pull back to the old pose."""
    for actuator in np.flatnonzero(model.actuator_actnum == 1):
        gain = model.actuator_gainprm[actuator, 0]
        bias, spring = model.actuator_biasprm[actuator, :2]
        fixed = model.actuator_gaintype[actuator] == int(mujoco.mjtGain.mjGAIN_FIXED)
        if fixed and gain and spring < 0:
            length = data.actuator_length[model.actuator_outadr[actuator]]
            data.act[model.actuator_actadr[actuator]] = -(bias + spring * length) / gain


def _couplings(model: mujoco.MjModel) -> list[int]:
    return [int(i) for i in np.flatnonzero((model.eq_type == int(mujoco.mjtEq.mjEQ_JOINT)) & model.eq_active0)]
