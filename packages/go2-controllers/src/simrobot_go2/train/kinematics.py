"""Where a robot's limbs are, in closed form, so that neither back end has to compute more than the step."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
from jax.scipy.spatial.transform import Rotation

from simrobot_go2 import plant
from simrobot_go2.layout import LEGS

# Each shin (0 to 3) against the shins and the thighs (4 to 7) of the legs beside, before and behind it.
_SHIN, _OTHER = np.array(
    [(shin, other) for shin in range(4) for other in range(shin + 1, 8) if other % 4 not in (shin, 3 - shin)]
).T


class Pose(NamedTuple):
    """`matrix` turns the body frame into the world's. The rest have a row for each leg; a foot is its ball's centre."""

    matrix: jax.Array
    hips_w: jax.Array
    knees_w: jax.Array
    feet_w: jax.Array

    @property
    def up_b(self) -> jax.Array:
        return self.matrix[2]

    @property
    def facing(self) -> jax.Array:
        """The cosine and the sine of the heading."""
        forward = self.matrix[:2, 0]
        return forward / jnp.sqrt(jnp.sum(forward**2) + 1e-9)

    def to_body(self, vector_w: jax.Array) -> jax.Array:
        return (self.matrix * vector_w[:, None]).sum(axis=0)

    def to_heading(self, vector_w: jax.Array) -> jax.Array:
        """The level part of a vector, forward and to the left."""
        cos, sin = self.facing
        return jnp.stack([cos * vector_w[0] + sin * vector_w[1], cos * vector_w[1] - sin * vector_w[0]])


def rotation_matrix(quaternion: jax.Array) -> jax.Array:
    return Rotation(jnp.roll(quaternion, -1)).as_matrix()


def pose_of(model: mujoco.MjModel, qpos: jax.Array) -> Pose:
    mounts, hips, thighs = (
        np.array([model.body(f"{leg}_{part}").pos for leg in LEGS]) for part in ("hip", "thigh", "calf")
    )
    roll, thigh_angle, calf_angle = qpos[7:].reshape(4, 3).T
    matrix = rotation_matrix(qpos[3:7])

    def pitched(angle: jax.Array, link: np.ndarray) -> jax.Array:
        cos, sin = jnp.cos(angle), jnp.sin(angle)
        x, z = link[..., 0], link[..., 2]
        return jnp.stack([cos * x + sin * z, jnp.zeros(4), cos * z - sin * x], axis=1)

    def to_world(points: jax.Array) -> jax.Array:
        x, y, z = points.T
        cos, sin = jnp.cos(roll), jnp.sin(roll)
        points_b = mounts + jnp.stack([x, cos * y - sin * z, sin * y + cos * z], axis=1)
        return qpos[:3] + (matrix * points_b[:, None]).sum(axis=2)

    knees = hips + pitched(thigh_angle, thighs)
    feet = knees + pitched(thigh_angle + calf_angle, np.array(plant.FOOT_OFFSET))
    return Pose(matrix, to_world(jnp.asarray(hips)), to_world(knees), to_world(feet))


def leg_gap(pose: Pose) -> jax.Array:
    """The least distance in m between the axes of two legs' links. In the plant they touch at about 0.026."""
    tops = jnp.concatenate([pose.knees_w, pose.hips_w])
    bottoms = jnp.concatenate([pose.feet_w, pose.knees_w])
    return segment_gaps(tops[_SHIN], bottoms[_SHIN], tops[_OTHER], bottoms[_OTHER]).min()


def segment_gaps(a_from: jax.Array, a_to: jax.Array, b_from: jax.Array, b_to: jax.Array) -> jax.Array:
    """The least distance between each segment a and its segment b. Each argument has shape (n, 3)."""
    a = a_to - a_from
    b = b_to - b_from
    apart = a_from - b_from
    aa, ab, bb, ar, br = ((u * v).sum(axis=1) for u, v in ((a, a), (a, b), (b, b), (a, apart), (b, apart)))
    # The nearest point of a's whole line, then the nearest of b to that, then the nearest of a to that.
    along_a = ((ab * br - bb * ar) / jnp.maximum(aa * bb - ab * ab, 1e-9)).clip(0, 1)
    along_b = ((ab * along_a + br) / bb).clip(0, 1)
    along_a = ((ab * along_b - ar) / aa).clip(0, 1)
    return jnp.linalg.norm(apart + along_a[:, None] * a - along_b[:, None] * b, axis=1)
