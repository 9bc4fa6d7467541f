"""The single-rigid-body problem and its solver. Nothing here knows about legs or gaits.

The horizon is cut into spans of time. The pose x = (roll, pitch, yaw, position) is in the heading frame. A force f at
the lever arm r from the centre of mass is constant over its span, and accelerates the pose by

    ẍ = (I⁻¹ (r × f), f / m) − (0, g).

The cost, summed over the ends of the spans and weighted by their durations, is

    ‖x − x_ref‖²_Qpose + ‖ẋ − ẋ_ref‖²_Qrate + w Σ ‖f − share of the weight‖²,

subject to |fx| ≤ μ fz, |fy| ≤ μ fz and fz ≤ f_max. The states are eliminated, and swinging feet have no variables,
so a trot's whole horizon is a dense problem of about 30 unknowns.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

import mujoco
import numpy as np

from simrobot.adapter import Vector
from simrobot_go2.controllers.mpc.tuning import Tuning

_CROSS = np.cross(np.eye(3)[:, None], np.eye(3))  # [i, j] is axis i × axis j
_UP = 5  # the height's place in the pose


@dataclass(slots=True)
class Problem:
    """One horizon of n spans, with c contacts. A contact is one foot on the ground during one span.

    Attributes:
        durations: Of the spans in s, shape (n,).
        feet: How many contacts each span has.
        levers: From the centre of mass to each contact, in m, span after span, shape (c, 3).
        errors: At the end of each span, if the robot coasted weightless: the pose minus its reference, and the same
            for the pose's rates. Shape (2, n, 6).
        gravity: In m/s², with any load that the model lacks.
    """

    durations: Vector
    feet: tuple[int, ...]
    levers: Vector
    errors: Vector
    gravity: float


@dataclass(slots=True)
class Plan:
    """The ground's force at each contact in N, shape (c, 3). If not `solved`, they share the weight evenly."""

    forces: Vector
    solved: bool


class _Layout:
    """What depends only on how many feet stand in each span. The unknowns are each contact's fx, fy and fz."""

    def __init__(self, feet: tuple[int, ...], friction: float, max_force: float) -> None:
        contacts = sum(feet)
        span_of_contact = np.repeat(np.arange(len(feet)), feet)
        self.span_of_unknown = span_of_contact.repeat(3)
        self.even_shares = np.outer(1 / np.array(feet)[span_of_contact], [0, 0, 1])
        # [k, u]: whether unknown u acts before the end of span k.
        self.acts_before = np.arange(len(feet))[:, None] >= self.span_of_unknown
        pyramid = np.array([[1, 0, -friction], [-1, 0, -friction], [0, 1, -friction], [0, -1, -friction]])
        self.pyramids = np.kron(np.eye(contacts), pyramid)
        self.zeros = np.zeros(len(self.pyramids))
        self.highest = np.tile([mujoco.mjMAXVAL, mujoco.mjMAXVAL, max_force], contacts)


_layout = cache(_Layout)


class Solver:
    """Solves each problem exactly, with MuJoCo's active-set method. It keeps nothing from one to the next."""

    def __init__(self, mass: float, inertia: Vector, tuning: Tuning) -> None:
        self._mass = mass
        self._tuning = tuning
        self._weights = np.array([[tuning.pose_weights], [tuning.rate_weights]], dtype=np.float64)
        # A force along axis j accelerates the pose by lever @ turning[:, j] + pushing[j].
        turning = np.concatenate([_CROSS @ np.linalg.inv(inertia), np.zeros((3, 3, 3))], axis=2)
        self._turning = turning.reshape(3, -1)
        self._pushing = np.hstack([np.zeros((3, 3)), np.eye(3) / mass]).ravel()

    def layout(self, problem: Problem) -> _Layout:
        return _layout(problem.feet, self._tuning.friction, self._tuning.max_force)

    def cost(self, problem: Problem) -> tuple[Vector, Vector]:
        """H and g of ½ uᵀH u + gᵀu, where u is all the forces. Arrays with a first axis of 2 are for pose and rate."""
        layout = self.layout(problem)
        durations = problem.durations
        ends = durations.cumsum()
        # [u, 6]: how one newton of unknown u accelerates the pose.
        effect = (problem.levers @ self._turning + self._pushing).reshape(-1, 6)

        # [2, k, u]: how that acceleration, lasting for its span, has moved the pose and its rate by the end of span k.
        lasts = durations[layout.span_of_unknown]
        middles = ends[layout.span_of_unknown] - lasts / 2
        on_rate = layout.acts_before * lasts
        responses = np.array([on_rate * (ends[:, None] - middles), on_rate])

        # [2, k, 6]: the errors of a free fall.
        errors = problem.errors.copy()
        errors[:, :, _UP] -= problem.gravity * np.array([ends * ends / 2, ends])

        # The error after span k is errors[k] + Σ_u responses[k, u] effect[u] u. Square it, weigh it and sum it.
        timed = responses.transpose(0, 2, 1) * durations
        weighted = effect * self._weights
        hessian = np.add(*((timed @ responses) * (weighted @ effect.T)))
        gradient = ((timed @ errors) * weighted).sum(axis=(0, 2))

        effort = self._tuning.force_weight * lasts
        hessian.flat[:: len(effort) + 1] += effort  # the diagonal
        gradient -= effort * (self._mass * problem.gravity) * layout.even_shares.ravel()
        return hessian, gradient

    def solve(self, problem: Problem) -> Plan:
        layout = self.layout(problem)
        hessian, gradient = self.cost(problem)
        forces = np.empty(len(gradient))
        active = mujoco.mju_QP(
            forces, None, None, None, hessian, gradient, None, layout.highest, layout.pyramids, None, layout.zeros,
            None, None,
        )  # fmt: skip
        if active >= 0 and np.isfinite(forces.sum()):
            return Plan(forces.reshape(-1, 3), solved=True)
        return Plan(self._mass * problem.gravity * layout.even_shares, solved=False)
