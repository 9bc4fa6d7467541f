"""Attitude from MuJoCo's quaternions (w, x, y, z), for whole recorded runs at once."""

from __future__ import annotations

import numpy as np

from simrobot.adapter import Vector


def roll_pitch_yaw(quaternions: Vector) -> Vector:
    """ZYX Euler angles in rad, shape (n, 3), from shape (n, 4)."""
    w, x, y, z = quaternions.T
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - z * x), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))
    return np.column_stack([roll, pitch, yaw])


def world_to_body(quaternions: Vector, vectors_w: Vector) -> Vector:
    """Each world-frame vector, shape (n, 3), in the body frame of its quaternion."""
    w, axis = quaternions[:, :1], quaternions[:, 1:]
    twice = 2 * np.cross(vectors_w, axis)
    return np.asarray(vectors_w + w * twice + np.cross(twice, axis))
