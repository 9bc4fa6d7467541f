"""Finds a robot's position servos in its model, and reads and writes their figures there."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco

from simrobot.mujoco.adapter import MujocoAdapter


@dataclass(frozen=True)
class Servo:
    """A hinge that follows one position channel: its target is `offset` + `gain` × the channel, in rad."""

    key: str
    joint: str
    actuator: int
    gain: float
    offset: float
    is_gripper: bool


def find_servos(physics: MujocoAdapter) -> list[Servo]:
    """The robot's servos, in the order of their action channels."""
    model = physics.model
    maps = {next(iter(each.terms)): each for each in physics.profile.actuators if len(each.terms) == 1}
    servos = []
    for channel in physics.profile.actions:
        if channel.mode != "position" or channel.id not in maps:
            continue
        mapping = maps[channel.id]
        actuator = model.actuator(mapping.name)
        if actuator.trntype[0] != int(mujoco.mjtTrn.mjTRN_JOINT):
            continue
        joint = model.joint(actuator.trnid[0])
        if joint.type[0] == int(mujoco.mjtJoint.mjJNT_HINGE):
            gain = mapping.terms[channel.id]
            servos.append(Servo(channel.id, joint.name, actuator.id, gain, mapping.offset, channel.unit == "ratio"))
    return servos


def read_figures(model: mujoco.MjModel, servo: Servo) -> dict[str, float]:
    """The figures as the built-in arms put them into a model, in N·m, rad and s."""
    actuator = model.actuator(servo.actuator)
    joint = model.joint(servo.joint)
    return {
        "kp": actuator.gainprm[0],
        "kv": -actuator.biasprm[2],
        "friction": joint.frictionloss[0],
        "armature": joint.armature[0],
    }


def write_figures(model: mujoco.MjModel, servo: Servo, figures: dict[str, float]) -> None:
    actuator = model.actuator(servo.actuator)
    joint = model.joint(servo.joint)
    actuator.gainprm[0] = figures["kp"]
    actuator.biasprm[1] = -figures["kp"]
    actuator.biasprm[2] = -figures["kv"]
    joint.frictionloss = figures["friction"]
    joint.armature = figures["armature"]
