"""The plant: the model of the Go2 that every controller and every figure uses.

Masses, inertias, joints and collision shapes are those of Unitree's own model (see NOTICE), stated here for the front
left leg and mirrored to the others. `motors.py` has the motors. The ground and the lights belong to a scene.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from simrobot.errors import UnsupportedError
from simrobot_go2 import visuals
from simrobot_go2.layout import HOME, JOINTS, LEGS, SIDES
from simrobot_go2.motors import MOTORS, add_motors

PROFILE = Path(__file__).with_name("go2-v1.json")
TIMESTEP = 0.002  # s
FOOT_RADIUS = 0.022  # m
FOOT_OFFSET = (-0.002, 0.0, -0.213)  # m, in the calf's frame
SOFT_FEET = (0.015, 1.0, 0.022)  # Menagerie's own solimp
_RIGID_FEET = (0.9, 0.95, 0.001)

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


def build(plant: str = "fitted", *, feedforward: bool = False) -> mujoco.MjSpec:
    """A new model of the robot alone, with its motors, sensors, cameras and the keyframe `home`.

    Args:
        plant: Whose figures the motors have: `fitted`, from a real robot's log, or `unitree`, from Unitree's model.
        feedforward: Give each motor a real driver's three inputs, in place of the target angle alone. `ctrl` is then
            (q*, dq*, tau) for each joint, and the driver asks for `tau + kp (q* − q) + kd (dq* − dq)`.

    Raises:
        UnsupportedError: There is no plant of that name.
    """
    if plant not in MOTORS:
        raise UnsupportedError(f"No plant {plant!r}; use one of {sorted(MOTORS)}.")
    spec = mujoco.MjSpec()
    spec.modelname = "go2"
    spec.compiler.degree = False
    spec.option.timestep = TIMESTEP
    spec.option.cone = mujoco.mjtCone.mjCONE_ELLIPTIC
    spec.option.impratio = 100

    base = _add_link(spec.worldbody, "base", (0, 0, 0))
    base.add_freejoint(name="base")
    base.add_site(name="imu", group=4)
    _add_shape(base, "trunk", _BOX, (0.1881, 0.04675, 0.057))
    _add_shape(base, "head", _CYLINDER, (0.05, 0.045, 0), pos=(0.285, 0, 0.01))
    _add_shape(base, "lidar", _SPHERE, (0.047, 0, 0), pos=(0.293, 0, -0.06))
    for leg, (front, left) in zip(LEGS, SIDES, strict=True):
        _add_leg(base, leg, front, left)
    add_motors(spec, MOTORS[plant], feedforward=feedforward)
    _add_sensors(spec)

    thigh, knee = HOME[1], HOME[1] + HOME[2]
    height = 0.213 * np.cos(thigh) + FOOT_OFFSET[0] * np.sin(knee) - FOOT_OFFSET[2] * np.cos(knee) + FOOT_RADIUS
    base.pos = (0, 0, height)
    ctrl = np.outer(HOME, [1, 0, 0]).ravel() if feedforward else HOME
    spec.add_key(name="home", qpos=[0, 0, height, 1, 0, 0, 0, *HOME], ctrl=ctrl)
    visuals.dress(spec)
    return spec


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
        body.add_joint(name=body.name, axis=axis, range=limits)

    _add_shape(hip, f"{leg}_motor", _CYLINDER, (0.046, 0.02, 0), pos=(0, 0.08 * left, 0), quat=(1, 1, 0, 0))
    _add_shape(thigh, f"{leg}_thigh", _BOX, (0.1065, 0.01225, 0.017), pos=(0, 0, -0.1065), quat=(1, 0, 1, 0))
    # Unitree's description makes the front left shin a little slimmer than the other three.
    radius, ahead, lean = (0.012, 0.008, -0.21) if leg == "FL" else (0.013, 0.01, -0.2)
    _add_shape(calf, f"{leg}_shin", _CYLINDER, (radius, 0.06, 0), pos=(ahead, 0, -0.06), euler=(0, lean, 0))
    _add_shape(calf, f"{leg}_ankle", _CYLINDER, (0.011, 0.0325, 0), pos=(0.02, 0, -0.148), euler=(0, 0.05, 0))
    contact = {"priority": 1, "condim": 6, "friction": (0.8, 0.02, 0.01), "solimp": (*_RIGID_FEET, 0.5, 2)}
    _add_shape(calf, f"{leg}_foot", _SPHERE, (FOOT_RADIUS, 0, 0), pos=FOOT_OFFSET, **contact)
    calf.add_site(name=f"{leg}_foot", pos=FOOT_OFFSET, size=(FOOT_RADIUS + 0.002, 0, 0), group=4)


def _add_sensors(spec: mujoco.MjSpec) -> None:
    """In the order of the observation, which starts with `qpos` and `qvel`."""
    kinds, site, joint = mujoco.mjtSensor, mujoco.mjtObj.mjOBJ_SITE, mujoco.mjtObj.mjOBJ_JOINT
    for name, kind, owner, target in (
        ("base_pos", kinds.mjSENS_FRAMEPOS, site, "imu"),
        ("base_quat", kinds.mjSENS_FRAMEQUAT, site, "imu"),
        *((f"{name}_pos", kinds.mjSENS_JOINTPOS, joint, name) for name in JOINTS),
        ("base_vel", kinds.mjSENS_FRAMELINVEL, site, "imu"),
        ("base_gyro", kinds.mjSENS_GYRO, site, "imu"),
        *((f"{name}_vel", kinds.mjSENS_JOINTVEL, joint, name) for name in JOINTS),
        *((f"{leg}_force", kinds.mjSENS_TOUCH, site, f"{leg}_foot") for leg in LEGS),
        ("base_acc", kinds.mjSENS_ACCELEROMETER, site, "imu"),
    ):
        spec.add_sensor(name=name, type=kind, objtype=owner, objname=target)
