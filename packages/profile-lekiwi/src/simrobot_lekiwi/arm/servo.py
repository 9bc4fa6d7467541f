"""The Feetech STS3215 servo, with the gains that LeRobot writes to it.

    torque = clip(kp × (target − angle) − kv × speed, ±stall_torque) − damping × speed − friction

A joint therefore trails its target by about (kv + damping) / kp seconds, and rests within friction / kp of it, plus
whatever its load adds.
"""

from __future__ import annotations

from typing import Annotated, Literal

import mujoco
from pydantic import Field

from simrobot.protocol.wire import Message

Kind = Literal["7.4V", "12V"]
Figure = Annotated[float, Field(ge=0, le=1e4)]
PositiveFigure = Annotated[float, Field(gt=0, le=1e4)]


class Servo(Message):
    kp: PositiveFigure
    """N·m/rad."""
    kv: Figure
    """N·m·s/rad: the controller's own damping, which counts towards the torque limit."""
    stall_torque: PositiveFigure
    """N·m."""
    damping: Figure
    """N·m·s/rad: the motor's back EMF, which sets the top speed."""
    friction: Figure
    """N·m: the gears' dry friction."""
    armature: Figure
    """kg·m²: the rotor's inertia, seen through the gears."""


# Stall torques are the data sheets', and `damping` gives their no-load speeds of 5.45 and 4.71 rad/s. The other figures
# of the 7.4 V kind are fitted to a real SO-101. The controller sets a duty cycle, so the 12 V kind has those gains
# times the ratio of the stall torques.
KINDS: dict[Kind, Servo] = {
    "7.4V": Servo(kp=10.2, kv=0.72, stall_torque=1.91, damping=0.317, friction=0.18, armature=0.06),
    "12V": Servo(kp=15.7, kv=1.11, stall_torque=2.94, damping=0.586, friction=0.18, armature=0.06),
}


class ServoChoice(Message):
    """A kind of servo, and figures that replace that kind's."""

    kind: Kind | None = None
    kp: PositiveFigure | None = None
    kv: Figure | None = None
    stall_torque: PositiveFigure | None = None
    damping: Figure | None = None
    friction: Figure | None = None
    armature: Figure | None = None

    def over(self, servo: Servo) -> Servo:
        start = KINDS[self.kind] if self.kind else servo
        return start.model_copy(update=self.model_dump(by_alias=False, exclude={"kind"}, exclude_none=True))


def add_position_servo(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, servo: Servo) -> None:
    """Make a joint follow a target angle within its range."""
    actuator = _add_motor(spec, joint, servo)
    actuator.ctrlrange = joint.range
    actuator.gainprm[0] = servo.kp
    actuator.biasprm[1] = -servo.kp
    actuator.biasprm[2] = -servo.kv
    joint.frictionloss = servo.friction
    # With MuJoCo's soft default, a joint would creep through its friction within seconds.
    joint.solimp_friction[:2] = 0.9999


def add_speed_servo(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, servo: Servo, gain: float, lag: float) -> None:
    """Make a joint follow a target speed, as the servo's wheel mode does.

    Args:
        gain: Of the speed loop, in N·m·s/rad.
        lag: The time constant of the servo's acceleration ramp, in s.
    """
    actuator = _add_motor(spec, joint, servo)
    # The speed loop makes up for the motor's own losses, so a free wheel settles at its target.
    actuator.gainprm[0] = gain + servo.damping
    actuator.biasprm[2] = -gain
    actuator.dyntype = mujoco.mjtDyn.mjDYN_FILTEREXACT
    actuator.dynprm[0] = lag


def _add_motor(spec: mujoco.MjSpec, joint: mujoco.MjsJoint, servo: Servo) -> mujoco.MjsActuator:
    joint.armature = servo.armature
    joint.damping[0] = servo.damping
    for suffix, kind in [("pos", mujoco.mjtSensor.mjSENS_JOINTPOS), ("vel", mujoco.mjtSensor.mjSENS_JOINTVEL)]:
        spec.add_sensor(name=f"{joint.name}_{suffix}", type=kind, objtype=mujoco.mjtObj.mjOBJ_JOINT, objname=joint.name)
    return spec.add_actuator(
        name=joint.name,
        target=joint.name,
        trntype=mujoco.mjtTrn.mjTRN_JOINT,
        biastype=mujoco.mjtBias.mjBIAS_AFFINE,
        forcerange=[-servo.stall_torque, servo.stall_torque],
    )
