"""Where two fingers can hold a shape from above: places with opposite faces, near its centre of mass."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.mujoco.arms import Gripper
from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks.shapes import Pose, Shape

DOWN = np.array([0, 0, -1.0])
WIDEST = 0.08  # m: beyond this, hinged fingers squeeze a thing out
_FINGER_WIDTH = 0.016  # m
_PAD = 0.0015  # m: how deep a layer of the surface a finger touches
_BITE = 0.014  # m from a thing's top to the fingertips. Deeper, a slanted jaw meets the top edge and levers it out.
_DEEPEST = 0.05  # m
_OVER_GROUND = 0.003  # m
_WALL = 0.03  # m: the width of the window in which a vessel's wall is sought
_VARIATION = (0.002, 0.003, 0)  # m along the fingers, across them, and between them
_TWIST = 0.05  # rad
_HEADINGS = np.linspace(0, math.pi, 12, endpoint=False)


class Grasp(NamedTuple):
    """The grasp site's pose when the fingers have closed, the width between them in m, and a cost to sort by."""

    pose: Pose
    width: float
    cost: float


def pointing_down(heading: float) -> Points:
    """The grasp site's rotation with the fingers down, and the jaw opening towards this heading in rad."""
    cos, sin = math.cos(heading), math.sin(heading)
    return np.array([DOWN, (-sin, cos, 0), (cos, sin, 0)]).T


def grasp_across(gripper: Gripper, middle: Points, heading: float, width: float, cost: float = 0) -> list[Grasp]:
    """The two grasps, one for each side of the fixed finger, whose fingertips close round the point `middle`."""
    grasps = []
    for turn in (0, math.pi):
        rotation = pointing_down(heading + turn)
        middle_in_hand = (gripper.tip, 0, gripper.near_face(width) + width / 2)
        grasps.append(Grasp(Pose(middle - rotation @ middle_in_hand, rotation), width, cost))
    return grasps


def varied(grasp: Grasp, rng: np.random.Generator) -> Grasp:
    """The grasp a little deeper or shallower, off centre and askew, as a person takes it."""
    shift = rng.uniform(-1, 1, 3) * _VARIATION
    twist = Rotation.from_euler("x", rng.uniform(-_TWIST, _TWIST)).as_matrix()
    return grasp._replace(pose=grasp.pose.then(Pose(shift, twist)))


def find_grasps(shape: Shape, pose: Pose, gripper: Gripper, near: Points | None = None) -> list[Grasp]:
    """Each way to hold a shape, the best first. They are not yet checked for reach or for collisions.

    Args:
        near: The point to hold it close to, if not its centre of mass.
    """
    points = pose.apply(shape.samples.points)
    normals = shape.samples.normals @ pose.rotation.T
    centre = pose.apply(shape.centre_of_mass)
    wanted = centre if near is None else near
    widest = min(WIDEST, gripper.gaps[-1] - 0.01)
    # Across the whole shape, or across one piece of it: a rim, a handle, a leg.
    spots = [(wanted, math.inf)]
    if len(shape.pieces) > 1:
        middles = pose.apply(np.array([piece.centre for piece in shape.pieces]))
        spots += [
            (middle, window) for middle in middles[np.argsort(-middles[:, 2])[:16]] for window in (_WALL, 2 * _WALL)
        ]
    bottom = points[:, 2].min() + _OVER_GROUND
    grasps = []
    for spot, window in spots:
        close = np.linalg.norm(points[:, :2] - spot[:2], axis=1) < min(window, widest)
        if not close.any():
            continue
        top = points[close, 2].max()
        for level in {round(max(z, bottom, top - _DEEPEST), 3) for z in (top - _BITE, spot[2] - 0.008)}:
            above = close & (points[:, 2] > level)
            offsets = points[above] - spot
            for heading, low, high, fit in _pinches(offsets, normals[above], window):
                middle = spot + (low + high) / 2 * np.array([math.cos(heading), math.sin(heading), 0])
                middle[2] = level
                lever = math.dist(middle[:2], wanted[:2])
                cost = 3 * (1 - fit) + 12 * lever + 4 * (high - low) + 8 * abs(top - level - _BITE)
                if high - low < widest:
                    grasps += grasp_across(gripper, middle, heading, high - low, cost)
    return sorted(grasps, key=lambda grasp: grasp.cost)


def _pinches(offsets: Points, normals: Points, window: float) -> list[tuple[float, float, float, float]]:
    """Close two fingers through the origin from several headings.

    Returns:
        For each distinct pinch that would hold: its heading, where the two fingers stop along it, and the cosine
        between the heading and the worse of the two surfaces' normals.
    """
    if len(offsets) < 10:
        return []
    headings = _HEADINGS
    for _ in range(2):
        used = headings
        axes = np.column_stack([np.cos(used), np.sin(used)])
        along = axes @ offsets[:, :2].T
        aside = np.column_stack([-axes[:, 1], axes[:, 0]]) @ offsets[:, :2].T
        between = (np.abs(aside) < _FINGER_WIDTH / 2) & (np.abs(along) < window / 2)
        low = np.where(between, along, np.inf).min(axis=1)
        high = np.where(between, along, -np.inf).max(axis=1)
        facing = axes @ normals[:, :2].T
        first = _mean_normal(between & (along < low[:, None] + _PAD) & (facing < -0.1), normals)
        second = _mean_normal(between & (along > high[:, None] - _PAD) & (facing > 0.1), normals)
        # Turn the fingers to meet the faces that they found, and measure again.
        headings = np.arctan2(second[:, 1] - first[:, 1], second[:, 0] - first[:, 0])
    fit = np.minimum(-np.vecdot(first[:, :2], axes), np.vecdot(second[:, :2], axes))
    clear_of_window = np.maximum(-low, high) < window / 2 - _PAD
    distinct = {}
    for index in np.argsort(fit):
        if fit[index] > 0.6 and clear_of_window[index]:
            key = round(used[index] % math.pi / 0.2) % 16
            distinct[key] = (used[index], low[index], high[index], fit[index])
    return list(distinct.values())


def _mean_normal(touched: np.ndarray, normals: Points) -> Points:
    total = touched @ normals
    return np.asarray(total / np.maximum(np.linalg.norm(total, axis=1, keepdims=True), 1e-9))
