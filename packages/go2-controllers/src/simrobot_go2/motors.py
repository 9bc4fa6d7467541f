"""The Go2's twelve motors: their drivers, their torque-speed curve, and the losses in their gears.

At every physics step a driver asks for `kp (target − angle) − kd speed`, and its motor gives as much of that as the
curve allows. Each is one of MuJoCo's `dcmotor` actuators, so the model alone carries all of it, wherever it runs.
"""

from __future__ import annotations

from dataclasses import dataclass

import mujoco

from simrobot.adapter import Vector
from simrobot_go2.layout import JOINTS

KP, KD = 50.0, 0.5  # N·m/rad and N·m·s/rad, unless a controller has `gains`

# Unitree's curve for the hip and the thigh (unitree_rl_lab). The knee is the same motor behind one more gear.
PEAK_TORQUE = 20.2  # N·m
CORNER_SPEED = 13.5  # rad/s at which the torque starts to fall
TOP_SPEED = 30.0  # rad/s at which none is left
GEARS = (1.0, 1.0, 1.917)  # at the hip, the thigh and the calf
_REACH = (0.774, 0.774, 1.209)  # rad past a joint's range that its target may go, for full torque at any angle
_VOLTAGE = 24.0  # V. Any value gives the same curve.


@dataclass(frozen=True)
class Motors:
    """What differs between one model of the motors and another. Each triple is for the hip, the thigh and the calf.

    Attributes:
        damping: In N·m·s/rad.
        friction: In N·m.
        armature: The rotor's inertia as the joint feels it, in kg·m².
        delay: From a command to its arrival at the driver, in s.
    """

    damping: tuple[float, float, float]
    friction: tuple[float, float, float]
    armature: float
    delay: float


MOTORS = {
    # Fitted by benchmarks/fit_go2.py to a log of a real Go2 in the air.
    "fitted": Motors(damping=(0.21, 0.21, 0.0), friction=(0.18, 0.18, 0.95), armature=0.01, delay=0.004),
    # As in go2.xml of Unitree's own simulator, unitree_mujoco.
    "unitree": Motors(damping=(0.1, 0.1, 0.1), friction=(0.2, 0.2, 0.2), armature=0.01, delay=0.0),
}


def add_motors(spec: mujoco.MjSpec, motors: Motors, *, feedforward: bool) -> None:
    """Give each of the spec's joints its losses and its motor. See `plant.build` for `feedforward`."""
    kinds = mujoco.mjtCtrlInput
    inputs = int(kinds.mjINPUT_POS)
    if feedforward:
        inputs |= int(kinds.mjINPUT_VEL) | int(kinds.mjINPUT_FF)
    for index, name in enumerate(JOINTS):
        part = index % 3
        joint = spec.joint(name)
        joint.damping[0] = motors.damping[part]
        joint.frictionloss = motors.friction[part]
        joint.armature = motors.armature

        # The supply voltage limits a DC motor's torque to a line from its stall torque to zero at its top speed.
        peak_torque = PEAK_TORQUE * GEARS[part]
        stall_torque = peak_torque * TOP_SPEED / (TOP_SPEED - CORNER_SPEED)
        motor = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        motor.set_to_dcmotor(
            motorconst=(0, 0),
            resistance=0,
            nominal=(_VOLTAGE, stall_torque, TOP_SPEED / GEARS[part]),
            saturation=(peak_torque, 0, 0),
            controller=(KP, 0, KD, 0, 0, _VOLTAGE),
            ctrlspec=inputs,
        )
        if not feedforward:
            low, high = joint.range
            motor.ctrlrange = (round(low - _REACH[part], 2), round(high + _REACH[part], 2))
        motor.delay = motors.delay
        motor.nsample = round(motors.delay / spec.option.timestep)


def servo_targets(torque: Vector, angles: Vector, speeds: Vector) -> Vector:
    """The targets, in rad, at which drivers with the default gains ask for this torque at these angles and speeds."""
    return angles + (torque + KD * speeds) / KP
