"""Finds the force that would keep a servo still, on a copy of the state whose servos are locked.

That counts what the robot stands on and what it carries, and leaves out what only its motion causes.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import mujoco
import numpy as np

from simrobot.adapter import Vector

LOCK = 1e6  # A joint whose inertia is multiplied by this is as good as locked; with far more, the solver stops early.
FALLING = 1.0  # m/s². A free base that would gain speed faster than this does not stand on its feet.
LANDING = [0.1] * 5  # s; it falls for each of these times in turn, and is stopped in between, lest it rock.


def transmission(model: mujoco.MjModel, data: mujoco.MjData, actuator: int) -> tuple[list[int], Vector]:
    """The degrees of freedom that an actuator acts on, and its lever on each."""
    output = model.actuator_outadr[actuator]
    row = slice(data.moment_rowadr[output], data.moment_rowadr[output] + data.moment_rownnz[output])
    return data.moment_colind[row].tolist(), data.actuator_moment[row]


class LoadProbe:
    """For one instant of `data`, which it leaves as it is. Forces and lengths are in each actuator's own units."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData, actuators: list[int]) -> None:
        self._model = model
        self._data = data
        self._actuators = actuators

    def weight(self, actuator: int) -> float:
        """The force that carries the robot and what it holds, with nothing left over to press on anything.

        A robot in the air is first set on its feet.
        """
        return float(self._direction(actuator) @ self._weights)

    def load(self, actuator: int, shift: float = 0.0) -> float:
        """The force that keeps the actuator still, against what it presses on too, if it were longer by `shift`."""
        direction = self._direction(actuator)
        with self._locked() as still:
            mujoco.mj_integratePos(self._model, still.qpos, direction, shift)
            mujoco.mj_forward(self._model, still)
            return float(direction @ self._holding_forces(still))

    @cached_property
    def _weights(self) -> Vector:
        model = self._model
        roots = np.unique(model.body_rootid[model.dof_bodyid[self._lock > 0]])
        bases = [dof for dof in model.body_dofadr[roots] if dof >= 0 and _is_free(model, dof)]
        with self._locked() as still:
            mujoco.mj_forward(model, still)
            if any(np.linalg.norm(still.qacc[dof : dof + 3]) >= FALLING for dof in bases):
                for seconds in LANDING:
                    mujoco.mj_step(model, still, round(seconds / model.opt.timestep))
                    still.qvel = 0
                mujoco.mj_forward(model, still)
            else:  # Without their springs, contacts only keep bodies from sinking further into each other.
                still.efc_aref[:] = 0
                mujoco.mj_fwdConstraint(model, still)
            return self._holding_forces(still)

    @cached_property
    def _lock(self) -> Vector:
        """The inertia that is added to each degree of freedom."""
        dofs = [dof for actuator in self._actuators for dof in transmission(self._model, self._data, actuator)[0]]
        lock = np.zeros(self._model.nv)
        lock[dofs] = LOCK * self._model.dof_M0[dofs]
        return lock

    def _direction(self, actuator: int) -> Vector:
        """The motion of the degrees of freedom that lengthens the actuator by one."""
        dofs, levers = transmission(self._model, self._data, actuator)
        direction = np.zeros(self._model.nv)
        direction[dofs] = levers / (levers @ levers)
        return direction

    @contextmanager
    def _locked(self) -> Iterator[mujoco.MjData]:
        """Lock the model's servos for the block, and give a copy of the state that stands still."""
        model = self._model
        still = copy.copy(self._data)
        still.qvel = still.qacc_warmstart = still.xfrc_applied = 0
        armature = model.dof_armature.copy()
        inertia = model.dof_M0.copy()  # MuJoCo reads this instead for a body whose inertia is constant.
        lock = self._lock
        try:
            model.dof_armature = armature + lock
            model.dof_M0 = inertia + lock
            yield still
        finally:
            model.dof_armature = armature
            model.dof_M0 = inertia

    def _holding_forces(self, still: mujoco.MjData) -> Vector:
        """What inverse dynamics asks of the actuators, for the solved instant."""
        model = self._model
        still.qacc[self._lock > 0] = 0
        forces = np.empty(model.nv)
        mujoco.mj_rne(model, still, True, forces)  # gravity, and the acceleration of whatever is not locked
        # A joint may get its gravity compensation through its actuator, on top of what the target asks for.
        compensation = still.qfrc_gravcomp * model.jnt_actgravcomp[model.dof_jntid]
        forces -= still.qfrc_passive + still.qfrc_constraint + compensation
        return forces


def _is_free(model: mujoco.MjModel, dof: int) -> bool:
    return bool(model.jnt_type[model.dof_jntid[dof]] == int(mujoco.mjtJoint.mjJNT_FREE))
