"""The ground in training: endless stairs, slopes or rubble, each robot with its own.

The ground is a row of cells along world X, which rise and fall in a repeating hill. A model holds only two boxes for
each limb, and each period they move to the two cells nearest to it, so a long staircase costs no more than one step.
"""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

DEPTH = 0.5  # m: half the height of a box
WIDTH = 100.0  # m: half its extent along Y
LEVEL_CELL = 100.0  # m: a cell so long that a robot never leaves it
EDGE_RADIUS = 0.025  # m
HILLTOP = 7  # cells from the origin to the middle of the hill's top

_HILL = np.array([0, 0, 0, 1, 2, 3, 4, 5, 5, 5, 4, 3, 2, 1], np.float32)  # each cell's height, in rises
_ORIGIN = 1.5  # cells from the start of the row to x = 0


class Ground(NamedTuple):
    """`cell` is a cell's length and `rise` the hill's step from one to the next, in m.

    `sloped` is 1 where the cells are ramps, and 0 where they are treads. Rubble adds up to `bumps` m to each cell,
    apart for the left and the right legs, in a pattern that `seed` sets.
    """

    cell: jax.Array
    rise: jax.Array
    sloped: jax.Array
    bumps: jax.Array
    seed: jax.Array


class Blocks(NamedTuple):
    """For each limb: its two boxes' centres, quaternions and half sizes, and the axis of the edge between them."""

    centres: jax.Array
    turns: jax.Array
    sizes: jax.Array
    edges: jax.Array


def height(ground: Ground, x: jax.Array, side: jax.Array | np.ndarray | float = 0.0) -> jax.Array:
    """The ground's height at world `x`, for a limb on the left (`side` 1), on the right (-1) or in the middle (0)."""
    place = x / ground.cell + _ORIGIN
    index = jnp.floor(place)
    start, end = _ends(ground, index, side)
    return start + (end - start) * (place - index)


def progress(ground: Ground, x: jax.Array) -> jax.Array:
    """How far through its cell `x` is, from 0 to 1."""
    return (x / ground.cell + _ORIGIN) % 1


def blocks(ground: Ground, x: jax.Array, side: np.ndarray) -> Blocks:
    """The two cells that meet nearest to each limb. `x` and `side` have a value for each."""
    boundary = jnp.round(x / ground.cell + _ORIGIN)
    index = boundary[:, None] + np.array([-1, 0])
    start, end = _ends(ground, index, side[:, None])
    zero = jnp.zeros_like(index)
    length = jnp.hypot(ground.cell, end - start)
    cos = ground.cell / length
    sin = (end - start) / length
    middle = (index + 0.5 - _ORIGIN) * ground.cell
    centres = jnp.stack([middle + DEPTH * sin, zero, (start + end) / 2 - DEPTH * cos], axis=-1)
    half_cos = jnp.sqrt((1 + cos) / 2)
    turns = jnp.stack([half_cos, zero, -sin / (2 * half_cos), zero], axis=-1)
    sizes = jnp.stack([length / 2, zero + WIDTH, zero + DEPTH], axis=-1)

    # The edge is a rod just inside the higher cell's corner. Where there is no step, it is buried.
    step = start[:, 1] - end[:, 0]
    edge_x = (boundary - _ORIGIN) * ground.cell + EDGE_RADIUS * jnp.sign(step)
    edge_z = jnp.maximum(start[:, 1], end[:, 0]) - jnp.where(jnp.abs(step) > EDGE_RADIUS, EDGE_RADIUS, DEPTH)
    return Blocks(centres, turns, sizes, jnp.stack([edge_x, zero[:, 0], edge_z], axis=-1))


def _ends(ground: Ground, index: jax.Array, side: jax.Array | np.ndarray | float) -> tuple[jax.Array, jax.Array]:
    """A cell's height where it starts and where it ends."""
    index = index % len(_HILL)
    level = jnp.asarray(_HILL)[index.astype(int)]
    next_level = jnp.asarray(np.roll(_HILL, -1))[index.astype(int)]
    scrambled = jnp.sin(ground.seed * (index + 0.37 * side + 3) ** 2)
    start = ground.rise * level + ground.bumps * (scrambled + 1) / 2 * (level > 0)
    return start, start + ground.sloped * ground.rise * (next_level - level)
