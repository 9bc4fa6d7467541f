"""The controller's own copy of the robot: constants read from the model, and kinematics of an observation."""

from __future__ import annotations

import cmath
import math
from functools import cache

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot_go2 import layout, plant


@cache
def _model() -> mujoco.MjModel:
    spec = plant.build()
    spec.compiler.discardvisual = True
    return spec.compile()


class Leg:
    """Closed-form inverse kinematics of one leg, with the knee pointing backward."""

    def __init__(self, model: mujoco.MjModel, name: str) -> None:
        self._hip = model.body(f"{name}_hip").pos.tolist()
        self._side = float(model.body(f"{name}_thigh").pos[1])
        self._thigh = -float(model.body(f"{name}_calf").pos[2])
        ahead, _, up = model.site(f"{name}_foot").pos.tolist()
        self._calf, self._bend = math.hypot(ahead, up), math.atan2(-ahead, -up)
        self._shortest, self._longest = (
            abs(self._thigh + cmath.rect(self._calf, knee + self._bend)) for knee in model.joint(f"{name}_calf").range
        )
        self.shoulder_b = complex(self._hip[0], self._hip[1] + self._side)

    def angles(self, x: float, y: float, z: float) -> tuple[float, float, float]:
        """Hip, thigh and calf angles that put the foot's centre at a body-frame point, or as near as the knee lets."""
        side, thigh, calf = self._side, self._thigh, self._calf
        x, y, z = x - self._hip[0], y - self._hip[1], z - self._hip[2]
        down = math.sqrt(max(y * y + z * z - side * side, 1e-4))
        length = min(max(math.hypot(x, down), self._shortest), self._longest)
        knee = -math.acos((length * length - thigh * thigh - calf * calf) / (2 * thigh * calf))
        return (
            math.atan2(y, -z) - math.atan2(side, down),
            math.atan2(-x, down) - math.atan2(calf * math.sin(knee), thigh + calf * math.cos(knee)),
            knee - self._bend,
        )


class Robot:
    """Call `measure` with each observation; the other attributes then describe it.

    Attributes:
        inertia: Of the whole robot in the home pose, about its centre of mass, in kg·m², shape (3, 3).
        height: Of the centre of mass in the home pose, in m.
        shoulders_h: Where the legs hang, from the centre of mass.
        feet_w: The centres of the feet in m, shape (4, 3).
        rotation: From the body frame to the world frame.
    """

    def __init__(self) -> None:
        self._model = model = _model()
        self._data = data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
        mujoco.mj_forward(model, data)
        base, self._feet = model.body("base").id, [model.site(f"{leg}_foot").id for leg in layout.LEGS]
        self._calves = model.site_bodyid[self._feet].tolist()
        self.legs = [Leg(model, leg) for leg in layout.LEGS]
        self.mass, self.gravity = float(model.body_subtreemass[base]), -float(model.opt.gravity[2])
        self.inertia: Vector = data.crb[base][[[0, 3, 4], [3, 1, 5], [4, 5, 2]]]
        self.joint_damping: Vector = model.dof_damping[6:].copy()
        self.foot_radius = float(model.geom(f"{layout.LEGS[0]}_foot").size[0])

        self.centre_w: Vector = data.subtree_com[base]
        self.height = float(self.centre_w[2])
        self.shoulders_h = [leg.shoulder_b - float(self.centre_w[0]) for leg in self.legs]
        self.rotation: Vector = data.xmat[base].reshape(3, 3)
        self.feet_w: Vector = data.site_xpos[self._feet[0] : self._feet[-1] + 1]
        self._velocity_w: Vector = data.subtree_linvel[base]
        self._qpos, self._qvel = data.qpos, data.qvel
        self._bias, self._sole = np.zeros(model.nv), np.array([0, 0, -self.foot_radius])
        self._no_torque = np.zeros(3)

    def measure(self, observation: Vector) -> None:
        self._qpos[:], self._qvel[:] = observation[layout.QPOS], observation[layout.QVEL]
        mujoco.mj_kinematics(self._model, self._data)
        mujoco.mj_comPos(self._model, self._data)
        mujoco.mj_comVel(self._model, self._data)

    def velocity_w(self) -> Vector:
        """Of the centre of mass, in m/s."""
        mujoco.mj_subtreeVel(self._model, self._data)
        return self._velocity_w

    def attitude(self) -> tuple[float, float, float]:
        """Roll, pitch and yaw (ZYX), in rad."""
        (xx, _, _), (yx, _, _), (zx, zy, zz) = self.rotation.tolist()
        return math.atan2(zy, zz), math.atan2(-zx, math.hypot(zy, zz)), math.atan2(yx, xx)

    def torques(self, forces_w: Vector, loaded: list[int]) -> Vector:
        """τ = bias − Jᵀf: what carries the legs themselves, and draws `forces_w` (4, 3) from under the loaded feet."""
        model, data, total = self._model, self._data, self._bias
        mujoco.mj_rne(model, data, 0, total)
        pressed, soles = -forces_w, self.feet_w + self._sole
        for leg in loaded:
            mujoco.mj_applyFT(model, data, pressed[leg], self._no_torque, soles[leg], self._calves[leg], total)
        return total[6:]
