"""How quantities change when the robot is reflected from left to right. Each mirror is a signed permutation matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import block_diag

VECTOR = np.diag([1.0, -1, 1])
AXIAL = -VECTOR
TWIST = np.diag([1.0, -1, -1])  # x.vel, y.vel, theta.vel
LEGS = np.eye(4)[[1, 0, 3, 2]]
JOINTS = np.kron(LEGS, np.diag([-1.0, 1, 1]))


def even(size: int) -> np.ndarray:
    return np.eye(size)


def odd(size: int) -> np.ndarray:
    return -np.eye(size)


class Halves(NamedTuple):
    """A vector in two parts: what a reflection leaves as it is, and what it negates."""

    even: Any
    odd: Any


class Layout:
    """Named quantities that are joined into one vector for a network.

    Args:
        parts: For each name, the factor that brings it to about 1, and its mirror. The factors are fixed, since
            running statistics would not be symmetric.

    Attributes:
        basis: Two matrices whose orthonormal columns span the vector's even and odd halves.
    """

    def __init__(self, parts: Mapping[str, tuple[float, np.ndarray]]) -> None:
        self.parts = parts
        self.mirror: np.ndarray = block_diag(*(matrix for _, matrix in parts.values()))
        self.size = len(self.mirror)
        self.factors = np.concatenate([np.full(len(matrix), factor) for factor, matrix in parts.values()])
        self.basis = Halves(_kept_by(self.mirror), _kept_by(-self.mirror))

    def slice(self, name: str) -> slice:
        """Where a quantity lies in the vector."""
        sizes = [len(matrix) for _, matrix in self.parts.values()]
        place = list(self.parts).index(name)
        return slice(sum(sizes[:place]), sum(sizes[: place + 1]))

    def join(self, xp: Any, values: Mapping[str, Any]) -> Any:
        """The normalised vector. `xp` is the array library."""
        return xp.concatenate([values[name] for name in self.parts]) * self.factors

    def split(self, vector: Any) -> Halves:
        return Halves(vector @ self.basis.even, vector @ self.basis.odd)

    def merge(self, halves: Halves) -> Any:
        return halves.even @ self.basis.even.T + halves.odd @ self.basis.odd.T


def _kept_by(mirror: np.ndarray) -> np.ndarray:
    """An orthonormal basis of the vectors that the mirror does not change: each axis added to its image."""
    sums = np.eye(len(mirror)) + mirror
    is_first_of_pair = np.abs(mirror).argmax(axis=0) >= np.arange(len(mirror))
    columns = sums[:, is_first_of_pair & sums.any(axis=0)]
    return np.asarray(columns / np.linalg.norm(columns, axis=0))
