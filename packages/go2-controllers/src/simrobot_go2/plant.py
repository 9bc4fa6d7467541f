"""The one Go2 model that every controller and every figure uses.

Masses, inertias, joints and collision shapes are those of MuJoCo Menagerie's Go2 (see NOTICE), stated here for the
front left leg and mirrored to the others. The motors are position servos and the feet are nearly rigid.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import visuals
from simrobot_go2.layout import HOME, JOINTS, LEGS, SIDES

PROFILE = Path(__file__).with_name("go2-v1.json")
TIMESTEP = 0.002  # s
KP, KD = 50.0, 0.5  # N·m/rad and N·m·s/rad
TORQUE_LIMITS = (23.7, 23.7, 45.43)  # N·m at the hip, thigh and calf
FOOT_RADIUS = 0.022  # m
FOOT_OFFSET = (-0.002, 0.0, -0.213)  # m, in the calf's frame
SOFT_FEET = (0.015, 1.0, 0.022)  # Menagerie's own solimp
_RIGID_FEET = (0.9, 0.95, 0.001)
_TOP_JOINT_SPEED = 30.0  # rad/s: servo targets reach far enough for full torque even against this much of KD

_BOX, _CYLINDER, _SPHERE = mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_SPHERE

# Mass in kg, its centre in m, the principal axes as a quaternion, and the principal moments in kg·m².
_INERTIAS = {
    "base": (6.921, (0.021112, 0, -0.005366), (-0.000543471, 0.713435, -0.00173769, 0.700719),
             (0.107027, 0.0980771, 0.0244531)),
    "hip": (0.678, (-0.0054, 0.00194, -0.000105), (0.497014, 0.499245, 0.505462, 0.498237),
            (0.00088403, 0.000596003, 0.000479967)),
    "thigh": (1.152, (-0.00374, -0.0223, -0.0327), (0.829533, 0.0847635, -0.0200632, 0.551623),
              (0.00594973, 0.00584149, 0.000878787)),
    "calf": (0.241352, (0.00629595, -0.000622121, -0.141417), (0.710672, 0.00154099, -0.00450087, 0.703508),
             (0.0014901, 0.00146356, 5.31397e-05)),
}  # fmt: skip


def build() -> mujoco.MjSpec:
    """A new model: the robot on a floor, with its servos, sensors, cameras and the keyframe `home`."""
    spec = mujoco.MjSpec()
    spec.modelname = "go2"
    spec.compiler.degree = False
    spec.option.timestep = TIMESTEP
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 100
    spec.worldbody.add_geom(name="floor", type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 0.05))

    base = _add_link(spec.worldbody, "base", (0, 0, 0))
    base.add_freejoint(name="base")
    base.add_site(name="imu", group=4)
    _add_shape(base, "trunk", _BOX, (0.1881, 0.04675, 0.057))
    _add_shape(base, "head", _CYLINDER, (0.05, 0.045, 0), pos=(0.285, 0, 0.01))
    _add_shape(base, "lidar", _SPHERE, (0.047, 0, 0), pos=(0.293, 0, -0.06))
    for leg, (front, left) in zip(LEGS, SIDES, strict=True):
        _add_leg(base, leg, front, left)
    _add_servos(spec)
    _add_sensors(spec)

    thigh, knee = HOME[1], HOME[1] + HOME[2]
    height = 0.213 * np.cos(thigh) + FOOT_OFFSET[0] * np.sin(knee) - FOOT_OFFSET[2] * np.cos(knee) + FOOT_RADIUS
    base.pos = (0, 0, height)
    spec.add_key(name="home", qpos=[0, 0, height, 1, 0, 0, 0, *HOME], ctrl=HOME)
    visuals.dress(spec)
    return spec


def servo_targets(torque: Vector, angles: Vector, speeds: Vector) -> Vector:
    """The targets, in rad, at which the position servos give this torque."""
    return angles + (torque + KD * speeds) / KP


def _add_link(parent: mujoco.MjsBody, name: str, pos: Any, mirror: Any = (1, 1, 1)) -> mujoco.MjsBody:
    mass, centre, axes, moments = _INERTIAS[name.split("_")[-1]]
    # A reflection turns the principal axes as it does any axial vector; each axis is as good as its opposite.
    quat = (axes[0], *(np.prod(mirror) * np.multiply(mirror, axes[1:])))
    ipos = np.multiply(mirror, centre)
    return parent.add_body(name=name, pos=pos, mass=mass, ipos=ipos, iquat=quat, inertia=moments, explicitinertial=True)


def _add_shape(body: mujoco.MjsBody, name: str, kind: Any, size: Any, **rest: Any) -> None:
    settings = {"condim": 1, "friction": (0.6, 0.005, 0.0001), "margin": 0.001, "group": 3} | rest
    body.add_geom(name=name, type=kind, size=size, **settings)


def _add_leg(base: mujoco.MjsBody, leg: str, front: int, left: int) -> None:
    hip = _add_link(base, f"{leg}_hip", (0.1934 * front, 0.0465 * left, 0), (front, left, 1))
    thigh = _add_link(hip, f"{leg}_thigh", (0, 0.0955 * left, 0), (1, left, 1))
    calf = _add_link(thigh, f"{leg}_calf", (0, 0, -0.213), (1, left, 1))
    for body, axis, limits in (
        (hip, (1, 0, 0), (-1.0472, 1.0472)),
        (thigh, (0, 1, 0), (-1.5708, 3.4907) if front > 0 else (-0.5236, 4.5379)),
        (calf, (0, 1, 0), (-2.7227, -0.83776)),
    ):
        body.add_joint(name=body.name, axis=axis, range=limits, damping=(2, 0, 0), armature=0.01, frictionloss=0.2)

    _add_shape(hip, f"{leg}_motor", _CYLINDER, (0.046, 0.02, 0), pos=(0, 0.08 * left, 0), quat=(1, 1, 0, 0))
    _add_shape(thigh, f"{leg}_thigh", _BOX, (0.1065, 0.01225, 0.017), pos=(0, 0, -0.1065), quat=(1, 0, 1, 0))
    # Unitree's description makes the front left shin a little slimmer than the other three.
    radius, ahead, lean = (0.012, 0.008, -0.21) if leg == "FL" else (0.013, 0.01, -0.2)
    _add_shape(calf, f"{leg}_shin", _CYLINDER, (radius, 0.06, 0), pos=(ahead, 0, -0.06), euler=(0, lean, 0))
    _add_shape(calf, f"{leg}_ankle", _CYLINDER, (0.011, 0.0325, 0), pos=(0.02, 0, -0.148), euler=(0, 0.05, 0))
    contact = {"priority": 1, "condim": 6, "friction": (0.8, 0.02, 0.01), "solimp": (*_RIGID_FEET, 0.5, 2)}
    _add_shape(calf, f"{leg}_foot", _SPHERE, (FOOT_RADIUS, 0, 0), pos=FOOT_OFFSET, **contact)
    calf.add_site(name=f"{leg}_foot", pos=FOOT_OFFSET, size=(FOOT_RADIUS + 0.002, 0, 0), group=4)


def _add_servos(spec: mujoco.MjSpec) -> None:
    for name, limit in zip(JOINTS, TORQUE_LIMITS * 4, strict=True):
        low, high = spec.joint(name).range
        reach = (limit + KD * _TOP_JOINT_SPEED) / KP
        servo = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        servo.set_to_position(kp=KP, kv=KD)
        servo.forcerange = (-limit, limit)
        servo.ctrlrange = (round(low - reach, 2), round(high + reach, 2))


def _add_sensors(spec: mujoco.MjSpec) -> None:
    """In the order of the observation, so that `sensordata` is `qpos`, `qvel` and the four feet's normal forces."""
    kinds, site, joint = mujoco.mjtSensor, mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtObj.mjOBJ_JOINT
    for name, kind, owner, target in (
        ("base_pos", kinds.mjSENS_FRAMEPOS, site, "imu"),
        ("base_quat", kinds.mjSENS_FRAMEQUAT, site, "imu"),
        *((f"{name}_pos", kinds.mjSENS_JOINTPOS, joint, name) for name in JOINTS),
        ("base_vel", kinds.mjSENS_FRAMELINVEL, site, "imu"),
        ("base_gyro", kinds.mjSENS_GYRO, site, "imu"),
        *((f"{name}_vel", kinds.mjSENS_JOINTVEL, joint, name) for name in JOINTS),
        *((f"{leg}_force", kinds.mjSENS_TOUCH, site, f"{leg}_foot") for leg in LEGS),
    ):
        spec.add_sensor(name=name, type=kind, objtype=owner, objname=target)
