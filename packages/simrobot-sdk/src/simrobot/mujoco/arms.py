"""What a model says of an arm that its profile declares: its joints, its reach, and the span of its fingers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.adapter import Vector
from simrobot.errors import IncompatibleModelError
from simrobot.mujoco.interpreter import driven_joint, find
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.servos import DC_MOTOR_KP
from simrobot.profile import Arm, Profile

_FINGERTIP = 0.008  # m
_OPENINGS = 12


@dataclass(frozen=True)
class Drive:
    """A position channel and the joint that it drives: angle = offset + gain × channel."""

    channel: str
    low: float
    high: float
    joint: int
    actuator: int
    gain: float
    offset: float

    @classmethod
    def of(cls, model: mujoco.MjModel, profile: Profile, channel: str) -> Drive:
        limits = next(action for action in profile.actions if action.id == channel)
        for mapping in profile.actuators:
            actuator = find(model, "actuator", mapping.name)
            joint = driven_joint(model, actuator)
            if mapping.terms.keys() == {channel} and joint is not None:
                gear = model.actuator_gear[model.actuator_outadr[actuator], 0]
                gain, offset = mapping.terms[channel] / gear, mapping.offset / gear
                return cls(channel, limits.min, limits.max, joint, actuator, gain, offset)
        raise IncompatibleModelError(f"The arm's channel {channel} drives no joint of its own; remove it from `arms`.")

    def stiffness(self, model: mujoco.MjModel) -> float:
        """Of the servo at the joint, in N·m/rad or N/m."""
        is_dc_motor = model.actuator_gaintype[self.actuator] == int(mujoco.mjtGain.mjGAIN_DCMOTOR)
        gain = (
            model.actuator_gainprm[self.actuator, DC_MOTOR_KP]
            if is_dc_motor
            else -model.actuator_biasprm[self.actuator, 1]
        )
        return float(gain * model.actuator_gear[model.actuator_outadr[self.actuator], 0] ** 2)

    def write(self, model: mujoco.MjModel, data: mujoco.MjData, value: float) -> None:
        """Pose the joint, and those that follow it, such as a second finger."""
        angle = self.offset + self.gain * value
        data.qpos[model.jnt_qposadr[self.joint]] = angle
        for equality in range(model.neq):
            if model.eq_type[equality] == int(mujoco.mjtEq.mjEQ_JOINT) and model.eq_obj2id[equality] == self.joint:
                follower = model.jnt_qposadr[model.eq_obj1id[equality]]
                data.qpos[follower] = np.polynomial.polynomial.polyval(angle, model.eq_data[equality, :5])


@dataclass(frozen=True)
class Gripper:
    """The fingertips in the grasp site's frame, in m, at several values of the gripper's channel from shut to open."""

    drive: Drive
    values: Vector
    near: Vector
    """The Z of the inner face of the fingertip on the site's -Z side: the fixed one, if one is fixed."""
    gaps: Vector
    tip: float
    """The X of the shut fingertips."""

    @property
    def channel(self) -> str:
        return self.drive.channel

    def gap(self, value: float) -> float:
        return float(np.interp(value, self.values, self.gaps))

    def value_for(self, gap: float) -> float:
        return float(np.interp(gap, self.gaps, self.values))

    def near_face(self, gap: float) -> float:
        return float(np.interp(gap, self.gaps, self.near))


class ArmModel:
    """An arm in a compiled model. Its measures are taken in the profile's home pose."""

    def __init__(self, model: mujoco.MjModel, profile: Profile, arm: Arm) -> None:
        self.name = arm.name
        self.site = arm.site
        self.site_id = find(model, "site", arm.site)
        self.drives = [Drive.of(model, profile, channel) for channel in arm.joints]
        self.channels = arm.joints
        self.joints = np.array([drive.joint for drive in self.drives])
        self.root = int(model.body_rootid[model.site_bodyid[self.site_id]])
        self._model = model
        self._gripper_drive = Drive.of(model, profile, arm.gripper) if arm.gripper else None
        self._data = data = mujoco.MjData(model)
        mujoco.mj_resetDataKeyframe(model, data, find(model, "key", profile.keyframe) if profile.keyframe else -1)
        mujoco.mj_kinematics(model, data)
        chain = np.vstack([data.xanchor[self.joints], data.site_xpos[self.site_id]])
        self.home: Vector = data.qpos[model.jnt_qposadr[self.joints]]
        self.shoulder: Vector = chain[0]
        """Where its first joint is, in the world frame."""
        self.length = float(np.linalg.norm(np.diff(chain, axis=0), axis=1).sum())
        """The grasp point is never farther than this from the shoulder, in m."""
        self.is_mobile = bool(model.body_dofnum[self.root] == 6)
        self.geoms = geoms_under(model, model.jnt_bodyid[self.joints[0]])
        """Which of the model's geoms move with it."""

    @cached_property
    def gripper(self) -> Gripper | None:
        drive = self._gripper_drive
        if drive is None:
            return None
        values = np.linspace(drive.low, drive.high, _OPENINGS)
        poses = np.array([self._hand_points(drive, value) for value in values])
        tip = poses[0, :, 0].max()
        tips = poses[:, poses[0, :, 0] > tip - _FINGERTIP, 2]
        half_open = tips[_OPENINGS // 3]
        on_near_side = half_open < (half_open.min() + half_open.max()) / 2
        near = tips[:, on_near_side].max(axis=1)
        gaps = tips[:, ~on_near_side].min(axis=1) - near
        widest = gaps.argmax() + 1  # A hinged jaw swings on past its widest.
        return Gripper(drive, values[:widest], near[:widest], gaps[:widest], float(tip))

    def _hand_points(self, drive: Drive, value: float) -> Points:
        model, data = self._model, self._data
        drive.write(model, data, value)
        mujoco.mj_kinematics(model, data)
        hand = geoms_under(model, model.body_weldid[model.site_bodyid[self.site_id]])
        points = np.vstack([corners(model, data, geom) for geom in np.flatnonzero(hand).tolist()])
        return np.asarray((points - data.site_xpos[self.site_id]) @ data.site_xmat[self.site_id].reshape(3, 3))


def geoms_under(model: mujoco.MjModel, body: int) -> NDArray[np.bool_]:
    """Which geoms are solid, and belong to this body or to those that hang on it."""
    bodies = np.arange(model.nbody) == body
    for child in range(body + 1, model.nbody):
        bodies[child] = bodies[model.body_parentid[child]]
    return np.asarray(bodies[model.geom_bodyid] & ((model.geom_contype | model.geom_conaffinity) != 0))


def corners(model: mujoco.MjModel, data: mujoco.MjData, geom: int) -> Points:
    """A mesh's vertices, or the corners of the box round another geom, in the world frame."""
    if model.geom_type[geom] == int(mujoco.mjtGeom.mjGEOM_MESH):
        mesh = model.geom_dataid[geom]
        points = model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    else:
        points = model.geom_aabb[geom, :3] + np.array(list(product([-1, 1], repeat=3))) * model.geom_aabb[geom, 3:]
    return np.asarray(points @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])
