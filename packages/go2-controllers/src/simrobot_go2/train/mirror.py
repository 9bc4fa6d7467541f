"""How quantities change when the robot is reflected from left to right. Each mirror is a signed permutation matrix."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.linalg import block_diag

Layout = Mapping[str, tuple[float, np.ndarray]]
"""A network's inputs in order: for each, its normalising factor and its mirror."""

VECTOR = np.diag([1.0, -1, 1])
AXIAL = -VECTOR
TWIST = np.diag([1.0, -1, -1])  # x.vel, y.vel, theta.vel
LEGS = np.eye(4)[[1, 0, 3, 2]]
JOINTS = np.kron(LEGS, np.diag([-1.0, 1, 1]))


def even(size: int) -> np.ndarray:
    return np.eye(size)


def odd(size: int) -> np.ndarray:
    return -np.eye(size)


def hidden(size: int) -> np.ndarray:
    """A hidden layer's two halves change places."""
    return np.roll(np.eye(size), size // 2, axis=0)


def of(layout: Layout) -> np.ndarray:
    return np.asarray(block_diag(*(matrix for _, matrix in layout.values())))


def normalise(xp: Any, layout: Layout, values: Mapping[str, Any]) -> Any:
    """Join the values into one input vector. The factors are fixed, since running statistics would not be symmetric."""
    factors = np.concatenate([np.full(len(matrix), factor) for factor, matrix in layout.values()])
    return xp.concatenate([values[name] for name in layout]) * factors
