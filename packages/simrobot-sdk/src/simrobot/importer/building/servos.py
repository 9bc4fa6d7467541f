"""A servo for each driven joint of a URDF, sized by the joint's `<limit>`."""

from __future__ import annotations

import math
from collections.abc import Mapping

import mujoco

from simrobot.importer.building import shapes, tree
from simrobot.importer.building.roles import Role
from simrobot.importer.formats.urdf_facts import StatedJoint

# By joint type: the error at which a servo gives its whole effort (rad, m), and the speed where none is stated.
_BAND = {"revolute": 0.05, "continuous": 0.05, "prismatic": 0.005}
_SPEED = {"revolute": 10.0, "continuous": 10.0, "prismatic": 1.0}
_BANDWIDTH = 100.0  # rad/s. Armature, a gearbox's inertia, keeps a servo on a light link this slow and so stable.
_FADE = 0.1  # The effort fades to nothing over this last share of the stated speed.
_WHEEL_ARMATURE = 4  # times a position servo's, so that a wheel's gain can be high enough to overcome friction
_GRAVITY = 9.81  # m/s²


def add_servos(
    spec: mujoco.MjSpec, model: mujoco.MjModel, stated: Mapping[str, StatedJoint], roles: Mapping[str, Role]
) -> None:
    """`model` is `spec`, compiled.

    A servo at its force limit is integrated explicitly. It then chatters unless damping × time step < 2 × inertia,
    and the armatures here see to that.
    """
    # Where no effort is stated: twice what it takes to hold the whole robot at the end of its longest limb.
    ample_force = 2 * _GRAVITY * max(0.1, model.body_mass.sum())
    ample_torque = ample_force * max(0.1, shapes.reach(model))
    for joint in tree.joints(spec):
        role = roles.get(joint.name, Role.PASSIVE)
        if role is Role.PASSIVE:
            continue
        facts = stated[joint.name]
        effort = facts.effort or (ample_force if facts.kind == "prismatic" else ample_torque)
        speed = facts.speed or _SPEED[facts.kind]
        stiffness = effort / _BAND[facts.kind]
        joint.armature = stiffness / _BANDWIDTH**2
        if role is Role.FOLLOWER:
            joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE  # its own limits often contradict its leader's
            continue
        servo = spec.add_actuator(name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        if role is Role.VELOCITY:
            joint.armature *= _WHEEL_ARMATURE
            servo.set_to_velocity(kv=1.5 * joint.armature / model.opt.timestep)
            servo.forcerange = [-effort, effort]
            servo.ctrlrange = [-speed, speed]
        else:
            _set_to_position(servo, joint, model, stiffness, effort, speed)
    for equality in spec.equalities:
        equality.solref[:] = [2 * model.opt.timestep, 1]
        equality.solimp[:2] = [0.99, 0.999]


def _set_to_position(
    servo: mujoco.MjsActuator, joint: mujoco.MjsJoint, model: mujoco.MjModel, kp: float, effort: float, speed: float
) -> None:
    """A DC motor under a critically damped controller. Its current limits the effort, and its voltage the speed.

    With a motor constant of 1, the voltage is the no-load speed, and 1 / resistance is the back-EMF's damping.
    """
    compiled = model.joint(joint.name)
    back_emf = effort / (_FADE * speed)
    joint.armature = max(joint.armature, back_emf * model.opt.timestep)
    kd = 2 * math.sqrt(kp * (compiled.M0[0] + joint.armature))
    servo.set_to_dcmotor(
        motorconst=[1, 1],
        resistance=1 / back_emf,
        saturation=[effort, 0, 0],
        controller=[kp, 0, kd, 0, 0, speed],
        ctrlspec=int(mujoco.mjtCtrlInput.mjINPUT_POS),
    )
    if compiled.limited[0]:
        servo.ctrlrange = joint.range
