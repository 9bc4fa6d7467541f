"""The controller's own model of the robot: its constants, its kinematics and the torques that it needs."""

from __future__ import annotations

import math
from functools import cache

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout, plant

_SITE = int(mujoco.mjtObj.mjOBJ_SITE)
_JOINTS = slice(6, None)  # in a vector of all degrees of freedom, after the base's


@cache
def _model() -> mujoco.MjModel:
    spec = plant.build()
    spec.compiler.discardvisual = True
    return spec.compile()


class Leg:
    """Closed-form inverse kinematics of one leg, with the knee pointing backward."""

    def __init__(self, model: mujoco.MjModel, name: str) -> None:
        self._hip_b = model.body(f"{name}_hip").pos.tolist()
        self._side = float(model.body(f"{name}_thigh").pos[1])
        self._thigh = -float(model.body(f"{name}_calf").pos[2])
        # The foot is a little off the calf's axis.
        ahead, _, up = model.site(f"{name}_foot").pos.tolist()
        self._calf = math.hypot(ahead, up)
        self._bend = math.atan2(-ahead, -up)
        # The cosines of the knee's angle at the two ends of its range.
        self._most_bent, self._straightest = np.cos(model.joint(f"{name}_calf").range + self._bend).tolist()
        self.shoulder_b = complex(self._hip_b[0], self._hip_b[1] + self._side)

    def angles(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        """Hip, thigh and calf angles that put the foot's centre at a body-frame point, or as near as the knee lets."""
        hip_x, hip_y, hip_z = self._hip_b
        x -= hip_x
        y -= hip_y
        z -= hip_z
        side, thigh, calf = self._side, self._thigh, self._calf
        # Seen from the front, the plane of the thigh and the calf passes the hip at the distance `side`.
        down_squared = y * y + z * z - side * side
        down = math.sqrt(down_squared) if down_squared > 0 else 0.0
        hip = math.atan2(y, -z) - math.atan2(side, down)
        # In that plane, the thigh, the calf and the line to the foot are a triangle.
        cosine = (x * x + down * down - thigh * thigh - calf * calf) / (2 * thigh * calf)
        if not self._most_bent <= cosine <= self._straightest:
            cosine = min(max(cosine, self._most_bent), self._straightest)
        knee = -math.acos(cosine)
        swing = math.atan2(-x, down) - math.atan2(calf * math.sin(knee), thigh + calf * cosine)
        return hip, swing, knee - self._bend


class Dynamics:
    """Write a state to `qpos` and `qvel` and call `update`; the attributes and methods then describe it.

    Attributes:
        inertia: Of the whole robot in the home pose, about its centre of mass, in kg·m², shape (3, 3).
        height: Of the centre of mass in the home pose, in m.
        shoulders_h: Where the legs hang, from the centre of mass.
        centre_w: The centre of mass.
        feet_w: The centres of the feet in m, shape (4, 3).
        rotation: From the body frame to the world frame, shape (3, 3).
    """

    def __init__(self) -> None:
        self._model = model = _model()
        self._data = data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
        mujoco.mj_forward(model, data)
        base = data.body("base")
        self._feet = [model.site(f"{leg}_foot").id for leg in layout.LEGS]
        self._calves = model.site_bodyid[self._feet].tolist()
        self._armature = model.dof_armature[_JOINTS]
        self._take_views()
        data.qacc[:] = 0

        self.legs = [Leg(model, leg) for leg in layout.LEGS]
        self.mass = float(model.body("base").subtreemass[0])
        self.gravity = -float(model.opt.gravity[2])
        xx, yy, zz, xy, xz, yz, *_ = base.crb
        self.inertia: Vector = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        self.height = float(self.centre_w[2])
        self.shoulders_h = [leg.shoulder_b - float(self.centre_w[0]) for leg in self.legs]

        self._twist = np.empty(6)
        self._generalised_force = np.empty(model.nv)
        self._to_sole = np.array([0, 0, -plant.FOOT_RADIUS])
        self._no_torque = np.zeros(3)

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._take_views()  # Copying has made them arrays of their own.

    def _take_views(self) -> None:
        """MuJoCo keeps these up to date."""
        data = self._data
        base = data.body("base")
        self.qpos: Vector = data.qpos
        self.qvel: Vector = data.qvel
        self.centre_w: Vector = base.subtree_com
        self.feet_w: Vector = data.site_xpos[self._feet[0] : self._feet[-1] + 1]
        self.rotation: Vector = base.xmat.reshape(3, 3)
        self._centre_velocity_w: Vector = base.subtree_linvel
        self._joint_accelerations = data.qacc[_JOINTS]

    def update(self) -> None:
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_comVel(self._model, self._data)

    def centre_velocity_w(self) -> Vector:
        mujoco.mj_subtreeVel(self._model, self._data)
        return self._centre_velocity_w

    def sole_velocity_w(self, leg: int) -> tuple[float, float, float]:
        """Of the lowest point of a foot's ball, in m/s. It is zero while the ball rolls on the ground."""
        mujoco.mj_objectVelocity(self._model, self._data, _SITE, self._feet[leg], self._twist, 0)
        spin_x, spin_y, _, x, y, z = self._twist.tolist()
        return x - plant.FOOT_RADIUS * spin_y, y + plant.FOOT_RADIUS * spin_x, z

    def attitude(self) -> tuple[float, float, float]:
        """Roll, pitch and yaw (ZYX), in rad."""
        (xx, _, _), (yx, _, _), (zx, zy, zz) = self.rotation.tolist()
        return math.atan2(zy, zz), math.atan2(-zx, math.hypot(zy, zz)), math.atan2(yx, xx)

    def torques(self, accelerations: Vector, forces_w: Vector, loaded: list[int]) -> Vector:
        """τ = M q̈ + bias − Jᵀf, in N·m, shape (12,).

        Args:
            accelerations: q̈ of the joints, in rad/s², shape (12,).
            forces_w: f, the ground's force on each foot, in N, shape (4, 3).
            loaded: The legs whose force counts.
        """
        total = self._generalised_force
        self._joint_accelerations[:] = accelerations
        mujoco.mj_rne(self._model, self._data, 1, total)
        pressed = -forces_w
        soles = self.feet_w + self._to_sole
        for leg in loaded:
            calf = self._calves[leg]
            mujoco.mj_applyFT(self._model, self._data, pressed[leg], self._no_torque, soles[leg], calf, total)
        return np.asarray(total[_JOINTS] + self._armature * accelerations)
