"""The single-rigid-body problem and its solver. Nothing here knows about legs or gaits.

The pose x = (roll, pitch, yaw, position) is in the heading frame. A force f at the lever arm r from the centre of
mass is constant over its knot, and accelerates the pose by

    ẍ = (I⁻¹ (r × f), f / m) − (0, g).

The cost, summed over the knots and weighted by their durations, is

    ‖x − x_ref‖²_Qpose + ‖ẋ − ẋ_ref‖²_Qrate + w Σ ‖f − share of the weight‖²,

subject to |fx| ≤ μ fz, |fy| ≤ μ fz and fz ≤ f_max. The states are eliminated, and swinging feet have no variables,
so a trot's whole horizon is a dense problem of about 40 unknowns.
"""

from __future__ import annotations

import signal
from dataclasses import dataclass

import numpy as np
import osqp
from numpy.typing import NDArray
from scipy import sparse

from simrobot.adapter import Vector
from simrobot_go2.controllers.mpc.tuning import Tuning

FORCE_UNIT = 50.0  # N: keeps the unknowns near one
SETTINGS = {
    "verbose": False,
    "eps_abs": 0.004,  # a fifth of a newton: see the scale of the cost
    "eps_rel": 1e-7,
    "max_iter": 1000,
    "check_termination": 5,
    "check_dualgap": False,
    "scaling": 0,
    "rho": 10.0,
    "alpha": 1.7,
    "adaptive_rho": False,
}
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))  # [i, j] is axis i × axis j


@dataclass(frozen=True)
class Problem:
    """One horizon of n knots, with c contacts. A contact is one foot on the ground during one knot.

    Attributes:
        durations: Of the knots in s, shape (n,).
        knots: Each contact's knot, ascending, shape (c,).
        levers: From the centre of mass to each contact, in m, shape (c, 3).
        pose_errors: Pose minus reference at the end of each knot if the robot coasted weightless, shape (n, 6).
        rate_errors: The same for the pose's rates.
        gravity: In m/s², with any load that the model lacks.
    """

    durations: Vector
    knots: NDArray[np.intp]
    levers: Vector
    pose_errors: Vector
    rate_errors: Vector
    gravity: float


@dataclass(frozen=True)
class Plan:
    """The ground's force at each contact in N, shape (c, 3). If not `solved`, they share the weight evenly."""

    forces: Vector
    solved: bool


class Solver:
    """Keeps one OSQP workspace for each size of problem, updated in place and warm-started by its last solution."""

    def __init__(self, mass: float, inertia: Vector, tuning: Tuning) -> None:
        self._mass, self._tuning = mass, tuning
        self._turning = (_CROSS @ np.linalg.inv(inertia) * FORCE_UNIT).reshape(3, 9)
        self._weights = np.array([tuning.pose_weights, tuning.rate_weights], dtype=np.float64)
        self._workspaces: dict[int, tuple[osqp.OSQP, NDArray[np.intp]]] = {}

    def cost(self, problem: Problem) -> tuple[Vector, Vector]:
        """P and q of ½ uᵀP u + qᵀu, where u is the forces in `FORCE_UNIT`."""
        durations, count = problem.durations, len(problem.knots)
        effect = np.zeros((3 * count, 6))  # of each unknown on ẍ
        effect[:, :3] = (problem.levers @ self._turning).reshape(-1, 3)
        effect.reshape(count, 18)[:, 3::7] = FORCE_UNIT / self._mass

        # [k, j]: how an acceleration during knot j moves the rate, and the pose, at the end of knot k.
        ends = durations.cumsum()
        since = ends[:, None] - (ends - durations / 2)
        on_rate = (since > 0) * durations
        responses = np.array([on_rate * since, on_rate])
        errors = np.array([problem.pose_errors, problem.rate_errors])
        errors[:, :, 5] -= problem.gravity * responses.sum(axis=2)

        columns = problem.knots.repeat(3)
        responses = responses.take(columns, axis=2)
        timed = responses.transpose(0, 2, 1) * durations
        weighted = effect * self._weights[:, None]
        hessian = ((timed @ responses) * (weighted @ effect.T)).sum(axis=0)
        gradient = ((timed @ errors) * weighted).sum(axis=(0, 2))

        effort = self._tuning.force_weight * FORCE_UNIT**2 * durations[columns]
        hessian.reshape(-1)[:: 3 * count + 1] += effort
        gradient[2::3] -= effort[::3] * self._shares(problem) / FORCE_UNIT
        # The least curvature is then about one, so OSQP's tolerance bounds the error of the first knot's forces.
        return hessian / effort[0], gradient / effort[0]

    def constraints(self, count: int) -> tuple[sparse.csc_matrix, Vector]:
        """A and b of A u ≤ b, for this many contacts."""
        mu = self._tuning.friction
        pyramid = np.array([[1, 0, -mu], [-1, 0, -mu], [0, 1, -mu], [0, -1, -mu], [0, 0, 1]])
        bounds = np.tile([0, 0, 0, 0, self._tuning.max_force / FORCE_UNIT], count)
        return sparse.csc_matrix(np.kron(np.eye(count), pyramid)), bounds

    def solve(self, problem: Problem) -> Plan:
        hessian, gradient = self.cost(problem)
        count = len(problem.knots)
        if np.isfinite(gradient.sum() + hessian.trace()):
            workspace, upper = self._workspaces.get(count) or self._open(count)
            workspace.update(q=gradient, Px=hessian.take(upper))
            result = workspace.solve(raise_error=False)
            if result.info.status_val == osqp.SolverStatus.OSQP_SOLVED:
                return Plan(FORCE_UNIT * result.x.reshape(count, 3), solved=True)
            if result.info.status_val == osqp.SolverStatus.OSQP_SIGINT:
                signal.raise_signal(signal.SIGINT)  # OSQP took the user's Ctrl-C for itself.
            del self._workspaces[count]  # Its iterate would be a bad start for the next solve.
        return Plan(np.outer(self._shares(problem), [0.0, 0.0, 1.0]), solved=False)

    def _shares(self, problem: Problem) -> Vector:
        return np.asarray(self._mass * problem.gravity / np.bincount(problem.knots)[problem.knots])

    def _open(self, count: int) -> tuple[osqp.OSQP, NDArray[np.intp]]:
        size = 3 * count
        columns, rows = np.tril_indices(size)
        pattern = sparse.csc_matrix((1.0 + (rows == columns), (rows, columns)))
        matrix, bounds = self.constraints(count)
        workspace = osqp.OSQP(algebra="builtin")
        workspace.setup(pattern, np.zeros(size), matrix, np.full(len(bounds), -np.inf), bounds, **SETTINGS)
        self._workspaces[count] = workspace, rows * size + columns
        return self._workspaces[count]
