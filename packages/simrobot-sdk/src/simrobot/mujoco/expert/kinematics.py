"""An arm's inverse kinematics, on mink. Poses are of the grasp site, in the frame of the robot's root body."""

from __future__ import annotations

from functools import cached_property

import mink
import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot.mujoco.arms import ArmModel
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks.shapes import Pose

_TURN_COST = 0.012  # m of position that a rad of orientation is worth; so an arm of five joints tilts before it misses
_LIMIT_MARGIN = 0.03  # rad
_DAMPING = 2e-5
_ITERATIONS = 25
_SETTLED = 2e-3  # rad
_LONGEST_STEP = 0.5  # rad
_SEEDS = 3000


class Kinematics:
    def __init__(self, model: mujoco.MjModel, arm: ArmModel) -> None:
        ends = np.array([[d.offset + d.gain * d.low, d.offset + d.gain * d.high] for d in arm.drives])
        self.low: Vector = ends.min(axis=1) + _LIMIT_MARGIN
        self.high: Vector = ends.max(axis=1) - _LIMIT_MARGIN
        chain = _chain(model, arm, self.low, self.high)
        self._configuration = mink.Configuration(chain)
        self._task = mink.FrameTask("grasp", "site", position_cost=1, orientation_cost=_TURN_COST)
        self._damping = _DAMPING * np.eye(chain.nv)
        self._workspace = np.empty((chain.nv, chain.nv + 7))  # the size that mju_boxQP asks for

    def pose(self, angles: Vector) -> Pose:
        data = self._configuration.data
        data.qpos[:] = angles
        mujoco.mj_kinematics(self._configuration.model, data)
        return Pose(data.site_xpos[0].copy(), data.site_xmat[0].reshape(3, 3).copy())

    def solve(self, target: Pose, seed: Vector | None = None) -> Vector:
        """The joint angles that come nearest to a pose: near to `seed`, or else wherever they are best."""
        angles = np.clip(self._nearest_seed(target) if seed is None else seed, self.low, self.high)
        rotation = mink.SO3.from_matrix(target.rotation)
        self._task.set_target(mink.SE3.from_rotation_and_translation(rotation, target.position))
        for _ in range(_ITERATIONS):
            step = self._best_step(angles)
            longest = np.abs(step).max()
            angles = (angles + step * min(1, _LONGEST_STEP / max(longest, 1e-9))).clip(self.low, self.high)
            if longest < _SETTLED:
                break
        return np.asarray(angles)

    def _best_step(self, angles: Vector) -> Vector:
        """The joints' limits are only a box, for which MuJoCo's solver is quicker than `mink.solve_ik`."""
        self._configuration.update(angles)
        curvature, slope = self._task.compute_qp_objective(self._configuration)
        step = np.zeros(len(angles))
        least, most = self.low - angles, self.high - angles
        mujoco.mju_boxQP(step, self._workspace, None, curvature + self._damping, slope, least, most)
        return step

    def _nearest_seed(self, target: Pose) -> Vector:
        angles, features = self._seeds
        offsets = features - _features(target.position, target.rotation.ravel())
        return np.asarray(angles[np.vecdot(offsets, offsets).argmin()])

    @cached_property
    def _seeds(self) -> tuple[Points, Points]:
        # The middle of each range keeps clear of the limits, and mostly of poses that reach backwards.
        shares = np.random.default_rng(0).uniform(0.1, 0.9, (_SEEDS, len(self.low)))
        angles = self.low + shares * (self.high - self.low)
        positions, rotations = np.empty((_SEEDS, 3)), np.empty((_SEEDS, 9))
        model, data = self._configuration.model, self._configuration.data
        qpos, position, rotation = data.qpos, data.site_xpos[0], data.site_xmat[0]
        for index, row in enumerate(angles):
            qpos[:] = row
            mujoco.mj_kinematics(model, data)
            positions[index], rotations[index] = position, rotation
        return angles, _features(positions, rotations)


def _features(position: Vector, flat_rotation: Vector) -> Vector:
    return np.concatenate([position, 0.06 * flat_rotation], axis=-1)


def _chain(model: mujoco.MjModel, arm: ArmModel, low: Vector, high: Vector) -> mujoco.MjModel:
    """A model of the arm's joints alone, so that solving costs the same however many objects lie around."""
    bodies = [model.site_bodyid[arm.site_id]]
    while bodies[0] != arm.root:
        bodies.insert(0, model.body_parentid[bodies[0]])
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.compiler.boundmass = 1
    spec.compiler.boundinertia = 1
    link = spec.worldbody
    for body in bodies[1:]:
        link = link.add_body(pos=model.body_pos[body], quat=model.body_quat[body])
        for index in np.flatnonzero(model.jnt_bodyid[arm.joints] == body):
            joint = model.joint(arm.joints[index])
            placing = {"pos": joint.pos, "axis": joint.axis, "ref": joint.qpos0[0]}
            link.add_joint(type=mujoco.mjtJoint(joint.type[0]), range=(low[index], high[index]), **placing)
    link.add_site(name="grasp", pos=model.site_pos[arm.site_id], quat=model.site_quat[arm.site_id])
    return spec.compile()
