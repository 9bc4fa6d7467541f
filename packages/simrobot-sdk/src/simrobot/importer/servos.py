"""A servo for each joint of a URDF, sized by the joint's `<limit>`."""

from __future__ import annotations

import math

import mujoco

from simrobot.importer import tree
from simrobot.importer.formats.document import Element
from simrobot.importer.staging import reach

# By joint type: the error at which a servo gives its whole effort (rad, m), and the speed where none is stated.
_BAND = {"revolute": 0.05, "continuous": 0.05, "prismatic": 0.005}
_SPEED = {"revolute": 10.0, "continuous": 10.0, "prismatic": 1.0}
_BANDWIDTH = 100.0  # rad/s. Armature, a gearbox's inertia, keeps a servo on a light link this slow and so stable.
_WHEEL_DEPTH = 4  # joints from the base to a wheel on a leg, its own counted. Any deeper, it is a wrist.
_GRAVITY = 9.81  # m/s²


def add_servos(spec: mujoco.MjSpec, model: mujoco.MjModel, urdf: Element) -> None:
    """`model` is `spec`, compiled. A mimic joint gets no servo: its equality constraint drives it."""
    joints = {joint.get("name"): joint for joint in urdf.all("joint") if joint.get("type") in _BAND}
    interfaces = _interfaces(urdf)
    could_roll, casters = _could_be_wheels(model), _casters(joints, interfaces)
    # Where no effort is stated: twice what it takes to hold the whole robot at the end of its longest limb.
    ample, lever = 2 * _GRAVITY * max(0.1, model.body_mass.sum()), max(0.1, reach(model))
    for joint in tree.joints(spec):
        if joint.name not in joints or joint.name in casters:
            continue
        element = joints[joint.name]
        kind = element.get("type")
        effort = _limit(element, "effort") or ample * (1 if kind == "prismatic" else lever)
        speed = _limit(element, "velocity") or _SPEED[kind]
        stiffness = effort / _BAND[kind]
        joint.armature = stiffness / _BANDWIDTH**2
        if element.all("mimic"):
            joint.limited = mujoco.mjtLimited.mjLIMITED_FALSE  # its own limits often contradict its leader's
            continue
        servo = spec.add_actuator(name=joint.name, target=joint.name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.forcerange = [-effort, effort]
        stated = interfaces.get(joint.name, "")
        wheel = kind == "continuous" and could_roll[model.jnt_bodyid[model.joint(joint.name).id]]
        if "position" not in stated and ("velocity" in stated or wheel):
            servo.set_to_velocity(kv=joint.armature / model.opt.timestep)
            servo.ctrlrange = [-speed, speed]
        else:
            servo.set_to_position(kp=stiffness, dampratio=1)
            # As a motor's back-EMF does, this leaves no effort to spare at the stated speed.
            joint.damping[0] = max(joint.damping[0], effort / speed)
            if model.jnt_limited[model.joint(joint.name).id]:
                servo.ctrlrange = joint.range
    for equality in spec.equalities:
        equality.solref[:] = [2 * model.opt.timestep, 1]
        equality.solimp[:2] = [0.99, 0.999]


def _limit(joint: Element, name: str) -> float:
    """Zero where the file gives nothing that can be used, as CAD exporters do."""
    value = max((limit.number(name) for limit in joint.all("limit")), default=0.0)
    return value if 0 < value < math.inf else 0.0


def _casters(joints: dict[str, Element], interfaces: dict[str, str]) -> set[str]:
    """Where a file says which joints ROS drives, any other endless joint with no effort turns freely."""
    if not any(interfaces.values()):
        return set()
    return {
        name
        for name, joint in joints.items()
        if joint.get("type") == "continuous" and not (interfaces.get(name) or _limit(joint, "effort"))
    }


def _could_be_wheels(model: mujoco.MjModel) -> list[bool]:
    """For each body, whether no joint lies beyond it and few before it."""
    carries, depth = [False] * model.nbody, [0] * model.nbody
    for body in range(model.nbody - 1, 0, -1):
        carries[model.body_parentid[body]] |= carries[body] or bool(model.body_jntnum[body])
    for body in range(1, model.nbody):
        depth[body] = depth[model.body_parentid[body]] + int(model.body_dofnum[body] == 1)
    return [not beyond and joints <= _WHEEL_DEPTH for beyond, joints in zip(carries, depth, strict=True)]


def _interfaces(urdf: Element) -> dict[str, str]:
    """By joint, the command interfaces that ROS 1 or 2 is told to use, in lower case."""
    found: dict[str, str] = {}
    for transmission in urdf.all("transmission"):
        stated = " ".join(element.text for element in transmission.walk() if element.tag == "hardwareInterface")
        found |= {joint.get("name"): stated.lower() for joint in transmission.all("joint")}
    for joint in urdf.all("ros2_control", "joint"):
        found[joint.get("name")] = " ".join(interface.get("name") for interface in joint.all("command_interface"))
    return found
