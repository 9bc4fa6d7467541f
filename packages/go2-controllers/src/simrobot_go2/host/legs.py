"""Between a leg's angles and the place of its foot. Feet are in m, in the body frame, with shape (4, 3)."""

from __future__ import annotations

import numpy as np

from simrobot.adapter import Vector
from simrobot_go2.layout import SIDES

_HIPS = np.array([(0.1934 * front, 0.0465 * left, 0) for front, left in SIDES])
_OUTWARD = np.array([0.0955 * left for _, left in SIDES])  # from the hip's axis to the plane of the leg
_LINK = 0.213  # the thigh's length, and the calf's


def feet_at(angles: Vector) -> Vector:
    hip, thigh, knee = angles.reshape(4, 3).T
    forward = -_LINK * (np.sin(thigh) + np.sin(thigh + knee))
    down = _LINK * (np.cos(thigh) + np.cos(thigh + knee))
    left = _OUTWARD * np.cos(hip) + down * np.sin(hip)
    up = _OUTWARD * np.sin(hip) - down * np.cos(hip)
    feet: Vector = _HIPS + np.column_stack([forward, left, up])
    return feet


def angles_for(feet: Vector) -> Vector:
    """The twelve angles in rad. A leg that cannot reach its place points at it."""
    forward, left, up = (feet - _HIPS).T
    down = np.sqrt(np.maximum(left**2 + up**2 - _OUTWARD**2, 0))
    hip = np.arctan2(left, -up) - np.arctan2(_OUTWARD, down)
    knee = -2 * np.arccos(np.minimum(np.hypot(forward, down) / (2 * _LINK), 1))
    thigh = np.arctan2(-forward, down) - knee / 2
    return np.column_stack([hip, thigh, knee]).ravel()
