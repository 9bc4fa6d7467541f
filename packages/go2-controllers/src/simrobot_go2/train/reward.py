"""What one control period is worth."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from simrobot_go2 import motors, plant
from simrobot_go2.layout import HOME, LEGS
from simrobot_go2.train import policy_io
from simrobot_go2.train.physics import Body

HEIGHT = 0.29  # m, of the trunk
_LIFT, _SWING = 0.06, 0.44  # m, and the part of the gait period that a foot is in the air
_OFFSETS = np.array([0, 0.5, 0.5, 0])
_TOUCHING = 0.002  # m
_NEAR, _THROUGH = 0.06, 0.012  # m between two legs' axes; in the plant they touch at about 0.026
# Each shin (0 to 3) against the other legs' shins and thighs (4 to 7).
_PAIRS = np.array([(shin, other) for shin in range(4) for other in range(shin + 1, 8) if other != shin + 4]).T


class Pose(NamedTuple):
    """What the reward and the critic read from a body."""

    matrix: jax.Array
    velocity_b: jax.Array
    feet_w: jax.Array  # (4, 3), the lowest point of each
    knees_w: jax.Array  # (4, 3)
    gaps: jax.Array  # m between the axes of links that could hit each other

    @property
    def up_b(self) -> jax.Array:
        return self.matrix[6:]


def pose_of(model: mujoco.MjModel, body: Body) -> Pose:
    """Forward kinematics in closed form, so that neither back end has to compute more than the step."""
    hips, thighs, calves = (
        np.array([model.body(f"{leg}_{part}").pos for leg in LEGS]) for part in ("hip", "thigh", "calf")
    )
    roll, thigh, calf = body.qpos[7:].reshape(4, 3).T
    matrix = policy_io.rotation(body.qpos[3:7])

    def pitched(angle: jax.Array, link: np.ndarray) -> jax.Array:
        cos, sin = jnp.cos(angle), jnp.sin(angle)
        x, z = link[..., 0], link[..., 2]
        return jnp.stack([cos * x + sin * z, jnp.zeros(4), cos * z - sin * x], axis=1)

    def to_world(points: jax.Array) -> jax.Array:
        x, y, z = points.T
        cos, sin = jnp.cos(roll), jnp.sin(roll)
        points_b = hips + jnp.stack([x, cos * y - sin * z, sin * y + cos * z], axis=1)
        return body.qpos[:3] + (matrix.reshape(3, 3) * points_b[:, None]).sum(axis=2)

    knees = thighs + pitched(thigh, calves)
    feet = knees + pitched(thigh + calf, np.array(plant.FOOT_OFFSET))
    thighs_w, knees_w, feet_w = map(to_world, (thighs, knees, feet))
    tops, bottoms = jnp.concatenate([knees_w, thighs_w])[_PAIRS], jnp.concatenate([feet_w, knees_w])[_PAIRS]
    gaps = segment_gaps(tops[0], bottoms[0], tops[1], bottoms[1])
    return Pose(
        matrix, policy_io.to_body(matrix, body.qvel[:3]), feet_w - np.array([0, 0, plant.FOOT_RADIUS]), knees_w, gaps
    )


def segment_gaps(a_from: jax.Array, a_to: jax.Array, b_from: jax.Array, b_to: jax.Array) -> jax.Array:
    """The least distance between each segment a and its segment b. Each argument has shape (n, 3)."""
    a, b, apart = a_to - a_from, b_to - b_from, a_from - b_from
    aa, ab, bb, ar, br = ((u * v).sum(axis=1) for u, v in ((a, a), (a, b), (b, b), (a, apart), (b, apart)))
    along_a = ((ab * br - bb * ar) / jnp.maximum(aa * bb - ab * ab, 1e-9)).clip(0, 1)
    along_b = ((ab * along_a + br) / bb).clip(0, 1)
    along_a = ((ab * along_b - ar) / aa).clip(0, 1)
    return jnp.linalg.norm(apart + along_a[:, None] * a - along_b[:, None] * b, axis=1)


def has_fallen(body: Body, pose: Pose) -> jax.Array:
    """A little stricter than the benchmark. Legs that pass through each other count, as does a state not finite."""
    upright = (body.qpos[2] > 0.18) & (pose.up_b[2] > 0.3)
    return ~(upright & (pose.gaps.min() > _THROUGH) & (jnp.abs(body.qvel).max() < 100))


def reward(
    body: Body,
    pose: Pose,
    before: Pose,
    command: jax.Array,
    memory: policy_io.Memory,
    action: jax.Array,
    calm: jax.Array,
) -> jax.Array:
    """From 0 to about 7. `memory` is that from which `action` was chosen; `calm` is false just after a push."""
    angles, speeds, spin_b, height = body.qpos[7:], body.qvel[6:], body.qvel[3:6], body.qpos[2]
    miss, turn_miss = jnp.linalg.norm(pose.velocity_b[:2] - command[:2]), jnp.abs(spin_b[2] - command[2])
    tracking = (
        1.0 * jnp.exp(-miss / 2)  # still has a slope at the speeds that a push gives
        + 1.0 * jnp.exp(-miss / 0.6)
        + 0.5 * jnp.exp(-(miss**2) / 0.2)
        + 0.9 * jnp.exp(-jnp.linalg.norm(memory.drift[:2]) / 0.1)
        + 0.5 * jnp.exp(-(turn_miss**2) / 0.4)
        + 0.3 * jnp.exp(-jnp.abs(memory.drift[2]) / 0.1)
    )

    stepping = memory.step_for[0] > policy_io.PERIOD / 2
    swing = ((memory.phase + _OFFSETS) % 1) / _SWING
    wanted = _LIFT * jnp.sin(jnp.pi * swing) * (swing < 1) * stepping
    clearance = jnp.maximum(pose.feet_w[:, 2], 0)
    touching = clearance < _TOUCHING
    gait = 0.8 * jnp.exp(-jnp.sum((clearance - wanted) ** 2) / 0.003) + 0.7 * jnp.mean(touching == (wanted < 0.01))

    slide = jnp.linalg.norm((pose.feet_w - before.feet_w)[:, :2], axis=1) / policy_io.PERIOD
    torque = motors.KP * (HOME + policy_io.ACTION_SCALE * action - angles)
    style = (
        8.0 * jnp.sum(pose.up_b[:2] ** 2)
        + 100.0 * (height - HEIGHT) ** 2
        + 0.8 * body.qvel[2] ** 2
        + 0.04 * jnp.sum(spin_b[:2] ** 2)
        + 0.3 * jnp.sum(slide * touching * (before.feet_w[:, 2] < _TOUCHING))
        + 0.6 * jnp.sum(angles[::3] ** 2)
        + 0.08 * jnp.sum((angles - HOME) ** 2)
        + 0.0004 * jnp.sum(jnp.abs(torque * speeds))
        + 0.025 * jnp.sum((action - memory.action) ** 2)
        + ~stepping * (0.03 * jnp.sum(jnp.abs(speeds)) + 0.5 * jnp.sum((angles - HOME) ** 2))
    )

    # In the plant, knees hit the floor and legs hit each other. The training model has neither contact.
    danger = (
        15.0 * jnp.sum(jnp.maximum(0.04 - pose.knees_w[:, 2], 0))
        + 40.0 * jnp.maximum(_NEAR - pose.gaps.min(), 0)
        + 15.0 * jnp.maximum(0.23 - height, 0)
    )
    # Never below zero, or falling would be a way out.
    return jnp.maximum(1.0 + tracking + jnp.where(calm, 1, 0.15) * (gait - style) - danger, 0)
