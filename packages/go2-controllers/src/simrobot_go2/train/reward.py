"""What one control period is worth."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from simrobot_go2 import plant
from simrobot_go2.layout import HOME, LEGS
from simrobot_go2.train import brain
from simrobot_go2.train.physics import Body

HEIGHT = 0.29  # m, of the trunk
_LIFT, _SWING = 0.06, 0.44  # m, and the part of the gait period that a foot is in the air
_OFFSETS = np.array([0, 0.5, 0.5, 0])
_TOUCHING = 0.002  # m
_PAIRS = np.triu_indices(4, 1)


class Pose(NamedTuple):
    """What the reward and the critic read from a body."""

    matrix: jax.Array
    velocity_b: jax.Array
    feet_w: jax.Array  # (4, 3), the lowest point of each
    knees_w: jax.Array  # (4, 3)

    @property
    def up_b(self) -> jax.Array:
        return self.matrix[6:]


def pose_of(model: mujoco.MjModel, body: Body) -> Pose:
    """Forward kinematics in closed form, so that neither back end has to compute more than the step."""
    hips, thighs, calves = (
        np.array([model.body(f"{leg}_{part}").pos for leg in LEGS]) for part in ("hip", "thigh", "calf")
    )
    roll, thigh, calf = body.qpos[7:].reshape(4, 3).T
    matrix = brain.rotation(body.qpos[3:7])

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
    soles_w = to_world(feet) - np.array([0, 0, plant.FOOT_RADIUS])
    return Pose(matrix, brain.to_body(matrix, body.qvel[:3]), soles_w, to_world(knees))


def has_fallen(body: Body, pose: Pose) -> jax.Array:
    """A little stricter than the benchmark. A state that is not finite counts too."""
    return ~((body.qpos[2] > 0.18) & (pose.up_b[2] > 0.3) & (jnp.abs(body.qvel).max() < 100))


def reward(
    body: Body, pose: Pose, before: Pose, command: jax.Array, memory: brain.Memory, action: jax.Array, calm: jax.Array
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

    stepping = memory.step_for[0] > brain.PERIOD / 2
    swing = ((memory.phase + _OFFSETS) % 1) / _SWING
    wanted = _LIFT * jnp.sin(jnp.pi * swing) * (swing < 1) * stepping
    clearance = jnp.maximum(pose.feet_w[:, 2], 0)
    touching = clearance < _TOUCHING
    gait = 0.8 * jnp.exp(-jnp.sum((clearance - wanted) ** 2) / 0.003) + 0.7 * jnp.mean(touching == (wanted < 0.01))

    slide = jnp.linalg.norm((pose.feet_w - before.feet_w)[:, :2], axis=1) / brain.PERIOD
    torque = plant.KP * (HOME + brain.ACTION_SCALE * action - angles)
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
    gaps = jnp.linalg.norm(pose.feet_w[_PAIRS[0]] - pose.feet_w[_PAIRS[1]], axis=1)
    danger = (
        15.0 * jnp.sum(jnp.maximum(0.04 - pose.knees_w[:, 2], 0))
        + 10.0 * jnp.sum(jnp.maximum(0.08 - gaps, 0))
        + 15.0 * jnp.maximum(0.23 - height, 0)
    )
    # Never below zero, or falling would be a way out.
    return jnp.maximum(1.0 + tracking + jnp.where(calm, 1, 0.15) * (gait - style) - danger, 0)
