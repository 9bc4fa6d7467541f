"""Draws an episode's distractors, and the flaws of its cameras."""

from __future__ import annotations

import math

import mujoco
import numpy as np

from simrobot.mujoco.meshes import Points
from simrobot.mujoco.rendering.effects import CameraFlaws, Prop
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.variety.surfaces import muted_color

_PROPS = 8
_KINDS = [mujoco.mjtGeom.mjGEOM_BOX, mujoco.mjtGeom.mjGEOM_CYLINDER, mujoco.mjtGeom.mjGEOM_ELLIPSOID]
_CLEAR = 0.09  # m from any body
_AROUND = 0.25  # m beyond the bodies


def draw_props(rng: np.random.Generator, chance: float, bodies: Points, ground: Ground) -> list[Prop]:
    """`bodies` are the positions of the robot's and the task's bodies, which the props lie round but not near."""
    props = []
    low = bodies[:, :2].min(axis=0) - _AROUND
    high = bodies[:, :2].max(axis=0) + _AROUND
    for _ in range(rng.binomial(_PROPS, chance)):
        spots = rng.uniform(low, high, (20, 2))
        gaps = np.linalg.norm(spots[:, None] - bodies[:, :2], axis=-1).min(axis=1)
        x, y = spots[np.minimum(gaps, _CLEAR).argmax()]
        kind = _KINDS[rng.integers(len(_KINDS))]
        half = rng.uniform(0.008, 0.03, 3)
        half_height = half[1] if kind == mujoco.mjtGeom.mjGEOM_CYLINDER else half[2]
        position = np.array([x, y, (ground.height(x, y) or 0) + half_height])
        yaw = rng.uniform(0, math.pi)
        rotation = np.array([math.cos(yaw), -math.sin(yaw), 0, math.sin(yaw), math.cos(yaw), 0, 0, 0, 1])
        props.append(Prop(kind, half, position, rotation, np.append(muted_color(rng), 1).astype(np.float32)))
    return props


def draw_flaws(rng: np.random.Generator, strength: float) -> CameraFlaws:
    exposure = 2 ** (0.7 * strength * rng.uniform(-1, 1))
    warmth = 0.2 * strength * rng.uniform(-1, 1)
    return CameraFlaws(
        gains=(exposure * (1 + warmth), exposure, exposure * (1 - warmth)),
        noise=10 * strength * rng.random(),
        blur=0.006 * strength * rng.random(),
        distortion=round(strength * rng.uniform(-0.1, 0.3), 2),  # Few values, since each one's map is kept.
        seed=int(rng.integers(2**32)),
    )
