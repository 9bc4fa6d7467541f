"""Where to put a thing down so that a condition holds."""

from __future__ import annotations

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.mujoco.meshes import Points
from simrobot.mujoco.tasks.conditions import Inside, Near, Placed
from simrobot.mujoco.tasks.instant import Instant
from simrobot.mujoco.tasks.shapes import ring

UP = np.array([0, 0, 1.0])


def spots_for(condition: Placed, now: Instant, sharing: int) -> list[Points]:
    """Points for the middle of the thing's underside, the best first.

    Args:
        sharing: How many things the goal puts into the same container.
    """
    thing, other = condition.thing, condition.other
    if isinstance(condition, Inside):
        return _spots_inside(condition, now, sharing)
    pose = now.pose(other)
    points = now.points(other)
    middle = pose.apply(other.shape.centre_of_mass)
    if not isinstance(condition, Near):
        (top,) = other.shape.tops(pose, middle[None, :2])
        return [np.append(middle[:2], top if np.isfinite(top) else points[:, 2].max())]
    level = points[:, 2].min()
    if other.entry.marker:
        return [np.append(pose.position[:2], level)]
    own = now.points(thing) - now.position(thing.name)
    spots = []
    for direction in ring(1, 0, 12):
        apart = ((points - middle) @ direction).max() - (own @ direction).min() + condition.within / 2
        spots.append(np.append((middle + apart * direction)[:2], level))
    return sorted(spots, key=lambda spot: float(np.linalg.norm(spot - now.position(thing.name))))


def _spots_inside(condition: Inside, now: Instant, sharing: int) -> list[Points]:
    """As far from the walls and from what is in it already as may be."""
    shape, pose = now.container(condition.other)
    assert shape.cavity
    cells = pose.apply(shape.cavity.cells)
    middle = cells.mean(axis=0)
    directions = ring(1, 0, 16)[:, :2]
    along = cells[:, :2] @ directions.T
    room = (along.max(axis=0) - along).min(axis=1)
    for thing in now.setting.things.values():
        if thing is not condition.thing and thing is not condition.other and not thing.entry.marker:
            apart = np.linalg.norm(cells[:, :2] - now.position(thing.name)[:2], axis=1)
            room = np.minimum(room, apart - thing.shape.size[:2].max() / 2)
    if condition.other.shape.mechanism:  # The cabinet covers the back of its drawer.
        covered = condition.other.shape.tops(now.pose(condition.other), cells[:, :2], margin=0.02) > cells[:, 2] + 0.01
        room = np.where(covered, room - 1, room)
    # One of several goes towards the side, to leave room for the rest.
    enough = condition.thing.shape.radius + 0.012 if sharing > 1 else np.inf
    merit = np.minimum(room, enough) + 0.01 * (sharing > 1) * np.linalg.norm(cells - middle, axis=1)
    spots: list[Points] = []
    for cell in cells[np.argsort(-merit, kind="stable")]:
        if all(np.linalg.norm(cell[:2] - spot[:2]) > 0.015 for spot in spots):
            spots.append(cell)
        if len(spots) == 4:
            break
    return spots


def levelled(rotation: Points, upright: bool) -> Points:
    """The nearest rotation in which the thing's own Z, or else whichever of its axes is nearest to it, points up."""
    axes = np.vstack([rotation.T, -rotation.T])
    axis = axes[2] if upright else axes[axes[:, 2].argmax()]
    correction, _ = Rotation.align_vectors([UP], [axis])
    return np.asarray(correction.as_matrix() @ rotation)
