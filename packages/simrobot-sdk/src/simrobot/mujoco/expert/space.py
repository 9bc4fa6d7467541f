"""The expert's picture of the world: a copy of the model, in which it tries poses and finds free paths."""

from __future__ import annotations

import copy
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.mujoco.arms import ArmModel, geoms_under
from simrobot.mujoco.tasks.instant import Instant, Setting
from simrobot.mujoco.tasks.shapes import Pose
from simrobot.mujoco.tasks.things import Thing

MARGIN = 0.012  # m: gaps are measured up to this
_STRIDE = 0.06  # rad between the poses of a path that are checked
_BRANCH = 0.5  # rad
_BRANCHES = 150


class Load(NamedTuple):
    """A thing in a gripper, and its pose in the grasp site's frame."""

    thing: Thing
    pose: Pose


class Space:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.model = model = copy.copy(setting.model)
        model.opt.enableflags &= ~int(mujoco.mjtEnableBit.mjENBL_SLEEP)
        self.data = mujoco.MjData(model)
        self._geoms = {name: geoms_under(model, model.body(name).id) for name in setting.things}
        self._robot = np.isin(model.body_rootid[model.geom_bodyid], [arm.root for arm in setting.arms])
        # The margin goes on what the robot may meet. On its own many hulls, it would make them all meet each other.
        model.geom_margin[~self._robot] = MARGIN
        np.maximum.at(model.body_margin, model.geom_bodyid, model.geom_margin)

    def see(self, now: Instant) -> None:
        """Put everything where it is now."""
        model, data = self.model, self.data
        for thing in self._setting.things.values():
            self._put(model.body(thing.name).id, now.pose(thing))
            if thing.shape.mechanism:
                data.joint(thing.name).qpos = now.opening(thing) * thing.shape.mechanism.travel
        for arm in self._setting.arms:
            if arm.is_mobile:
                self._put(arm.root, now.base_pose())
            for drive in [*arm.drives, *([arm.gripper.drive] if arm.gripper else [])]:
                drive.write(model, data, *now.measured(drive.channel))
        mujoco.mj_kinematics(model, data)

    def root_pose(self, arm: ArmModel) -> Pose:
        return Pose(self.data.xpos[arm.root].copy(), self.data.xmat[arm.root].reshape(3, 3).copy())

    def site_pose(self, arm: ArmModel) -> Pose:
        return Pose(self.data.site_xpos[arm.site_id].copy(), self.data.site_xmat[arm.site_id].reshape(3, 3).copy())

    def holding_torque(self, arm: ArmModel, angles: Vector) -> Vector:
        """What each joint needs against the arm's own weight, in N·m."""
        model, data = self.model, self.data
        self._pose(arm, angles)
        mujoco.mj_comPos(model, data)
        mujoco.mj_comVel(model, data)
        mujoco.mj_rne(model, data, 0, data.qfrc_bias)
        return np.asarray(data.qfrc_bias[model.jnt_dofadr[arm.joints]])

    def clearance(self, arm: ArmModel, angles: Vector, grip: float, load: Load | None = None) -> float:
        """The smallest gap in m from the arm in this pose, or its load, to anything else. Overlap is negative."""
        if arm.gripper:
            arm.gripper.drive.write(self.model, self.data, grip)
        self._pose(arm, angles)
        moving = arm.geoms
        if load:
            self._put(self.model.body(load.thing.name).id, self.site_pose(arm).then(load.pose))
            mujoco.mj_kinematics(self.model, self.data)
            moving = moving | self._geoms[load.thing.name]
        mujoco.mj_collision(self.model, self.data)
        geoms, gaps = self.data.contact.geom, self.data.contact.dist
        sides = moving[geoms].sum(axis=1)
        with_itself = (sides > 0) & self._robot[geoms].all(axis=1)
        # Shut fingers press on each other, and a folded arm may lean on its own base.
        counts = ((sides == 1) & ~with_itself) | (with_itself & (gaps < -0.002))
        return float(gaps[counts].min(initial=MARGIN))

    def is_pinched(self, arm: ArmModel, thing: Thing) -> bool:
        """Whether two of the arm's bodies touch a thing, in the pose that was last seen."""
        mujoco.mj_collision(self.model, self.data)
        geoms = self.data.contact.geom[self.data.contact.dist < 0.001]
        fingers = geoms[self._geoms[thing.name][geoms].any(axis=1)].ravel()
        return len(set(self.model.geom_bodyid[fingers[arm.geoms[fingers]]])) > 1

    def _pose(self, arm: ArmModel, angles: Vector) -> None:
        self.data.qpos[self.model.jnt_qposadr[arm.joints]] = angles
        mujoco.mj_kinematics(self.model, self.data)

    def _put(self, body: int, pose: Pose) -> None:
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, pose.rotation.ravel())
        if (mocap := self.model.body_mocapid[body]) >= 0:
            self.data.mocap_pos[mocap] = pose.position
            self.data.mocap_quat[mocap] = quat
        else:
            start = self.model.jnt_qposadr[self.model.body_jntadr[body]]
            self.data.qpos[start : start + 7] = [*pose.position, *quat]


def is_free_line(start: Vector, end: Vector, is_free: Callable[[Vector], bool]) -> bool:
    """Whether each pose on the straight line between two sets of joint angles is free, leaving out the first."""
    count = int(np.abs(end - start).max() / _STRIDE) + 1
    return all(is_free(start + (end - start) * step / count) for step in range(count, 0, -1))


def find_path(
    start: Vector, end: Vector, is_free: Callable[[Vector], bool], draw: Callable[[], Vector]
) -> list[Vector] | None:
    """Joint angles from `start` to `end`, with free lines between them: RRT-Connect, and then shortcuts.

    Args:
        draw: Gives joint angles to grow towards.
    """
    if is_free_line(start, end, is_free):
        return [start, end]
    trees = [[start]], [[end]]  # Each tree is the list of its nodes' paths from the root.
    for turn in range(_BRANCHES):
        growing, other = trees[turn % 2], trees[1 - turn % 2]
        target = draw()
        branch = _nearest(growing, target)
        offset = target - branch[-1]
        tip = branch[-1] + offset * min(1, _BRANCH / np.abs(offset).max())
        if not is_free_line(branch[-1], tip, is_free):
            continue
        growing.append([*branch, tip])
        meeting = _nearest(other, tip)
        if is_free_line(meeting[-1], tip, is_free):
            path = [*branch, tip, *reversed(meeting)]
            return _shorten(path[::-1] if turn % 2 else path, is_free)
    return None


def _nearest(tree: list[list[Vector]], target: Vector) -> list[Vector]:
    return tree[np.linalg.norm([branch[-1] - target for branch in tree], axis=1).argmin()]


def _shorten(path: list[Vector], is_free: Callable[[Vector], bool]) -> list[Vector]:
    short = [path[0]]
    for here, after in pairwise(path[1:]):
        if not is_free_line(short[-1], after, is_free):
            short.append(here)
    return [*short, path[-1]]
