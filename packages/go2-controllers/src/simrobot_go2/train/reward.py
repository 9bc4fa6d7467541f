"""The terms of the walking reward. The recipe has a weight for each, which is negative for a cost."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from simrobot_go2 import plant
from simrobot_go2.layout import SIDES
from simrobot_go2.train import ground, policy_io
from simrobot_go2.train.ground import Ground
from simrobot_go2.train.kinematics import Pose
from simrobot_go2.train.physics import Body

HEIGHT = 0.31  # m, of the trunk over the ground under the feet
LEFT = np.array([left for _, left in SIDES], np.float32)

_LIFT = 0.085  # m
_SWING_STARTS = np.array([0, 0.5, 0.5, 0])
_TOUCHING = 2.0  # N
_STANDING = 25.0  # N: the least that a foot should bear at rest
_LOOK_AHEAD = (0.09, 0.22)  # m from a foot, the way that the robot is told to go
_BELLY = np.array([-0.19, 0.0, 0.19])  # m along the trunk
_BELLY_DEPTH = 0.057  # m below its origin
_AFTER_PUSH = 0.2  # what is left of the weights of style while a push is being caught
_FASTEST_STEPS = 3.8  # m/s. A robot that is shoved faster than this can only skid.
_WORST_SKID = 2.0  # m/s, past which a sliding foot costs no more


class Footing(NamedTuple):
    """A robot against its ground, in m. Each array has a value for each leg, but `belly` for points along the trunk."""

    height: jax.Array
    clearance: jax.Array
    near_step: jax.Array  # how much higher the ground is just ahead of the foot
    far_step: jax.Array
    knees: jax.Array
    belly: jax.Array


class Moment(NamedTuple):
    """One period, as the reward sees it. `memory` is what the actor had when it chose `action`."""

    body: Body
    pose: Pose
    footing: Footing
    leg_gap: jax.Array  # m
    slide: jax.Array  # m/s, of each foot that was on the ground throughout
    torques: jax.Array  # N·m
    command: jax.Array
    error: jax.Array  # in x.vel, y.vel and theta.vel
    drift: jax.Array  # that error over about 0.4 s
    memory: policy_io.Memory
    action: jax.Array  # before it is limited
    rough: jax.Array
    calm: jax.Array  # no push is being caught
    idle: jax.Array  # it has had no reason to step for a while


def footing_of(land: Ground, qpos: jax.Array, pose: Pose, command: jax.Array) -> Footing:
    cos, sin = pose.facing
    onward = (cos * command[0] - sin * command[1]) / (jnp.linalg.norm(command[:2]) + 0.05)
    feet_x = pose.feet_w[:, 0]
    under = ground.height(land, feet_x, LEFT)
    near, far = (ground.height(land, feet_x + onward * distance, LEFT) for distance in _LOOK_AHEAD)
    belly_w = qpos[:3] + _BELLY[:, None] * pose.matrix[:, 0] - _BELLY_DEPTH * pose.matrix[:, 2]
    return Footing(
        height=qpos[2] - under.mean(),
        clearance=pose.feet_w[:, 2] - plant.FOOT_RADIUS - under,
        near_step=near - under,
        far_step=far - under,
        knees=pose.knees_w[:, 2] - ground.height(land, pose.knees_w[:, 0], LEFT),
        belly=belly_w[:, 2] - ground.height(land, belly_w[:, 0]),
    )


def slide_of(body: Body, pose: Pose, body_before: Body, pose_before: Pose) -> jax.Array:
    planted = jnp.minimum(body.sensordata, body_before.sensordata) > _TOUCHING
    return planted * jnp.linalg.norm((pose.feet_w - pose_before.feet_w)[:, :2], axis=1) / policy_io.PERIOD


def has_fallen(now: Moment) -> jax.Array:
    """A little stricter than the benchmarks. Legs that pass through each other count, as does a state not finite."""
    upright = (now.footing.height > jnp.where(now.rough, 0.12, 0.185)) & (now.pose.up_b[2] > 0.3)
    clear = (now.footing.belly.min() > -0.01) & (now.leg_gap > 0.01)
    return ~(upright & clear & (jnp.abs(now.body.qvel).max() < 100))


def terms(now: Moment) -> dict[str, jax.Array]:
    """Each term before its weight."""
    style = jnp.where(now.calm, 1, _AFTER_PUSH)
    styled = {name: style * value for name, value in (_gait(now) | _posture(now)).items()}
    return {"alive": jnp.ones(()), **_tracking(now), **styled, **_wear(now)}


def _tracking(now: Moment) -> dict[str, jax.Array]:
    miss = jnp.linalg.norm(now.error[:2])
    speed = jnp.linalg.norm(now.command[:2])
    return {
        "speed_far": jnp.exp(-miss / 2.5),  # still has a slope at the speeds that a push gives
        "speed_near": jnp.exp(-(miss**2) / (0.2 + 0.1 * speed)),
        "speed_steady": jnp.exp(-jnp.linalg.norm(now.drift[:2]) / (0.1 + 0.05 * speed)),
        "speed_drift": jnp.linalg.norm(now.drift[:2]) * (now.calm & ~now.rough),
        "side_drift": jnp.abs(now.drift[1]) * (now.calm & ~now.rough & (now.command[1] != 0)),
        "turn_near": jnp.exp(-(now.error[2] ** 2) / 0.4),
        "turn_steady": jnp.exp(-jnp.abs(now.drift[2]) / 0.12),
    }


def _gait(now: Moment) -> dict[str, jax.Array]:
    """Feet that follow the clock, and that clear the ground both under them and just ahead."""
    stepping = (now.memory.step_for[0] > policy_io.PERIOD / 2) & ~now.idle
    swing_share = 0.46 + 0.045 * jnp.linalg.norm(now.command[:2])
    through = ((now.memory.phase + _SWING_STARTS) % 1) / swing_share
    arc = jnp.sin(jnp.pi * through) * (through < 1) * stepping
    wanted = arc * (_LIFT + jnp.maximum(now.footing.near_step, 0))
    touching = now.body.sensordata > _TOUCHING
    return {
        "footfalls": jnp.mean(touching == (arc < 0.15)),
        "low_swing": jnp.sum(jnp.maximum(wanted - jnp.maximum(now.footing.clearance, 0), 0)),
        "slip": jnp.sum(now.slide),
        "fidget": now.idle * jnp.sum(jnp.abs(now.body.qvel[6:])),
        "idle_feet": now.idle * jnp.mean(jnp.maximum(1 - now.body.sensordata / _STANDING, 0)),
        "idle_pose": (now.idle & ~now.rough) * jnp.sum(jnp.abs(now.body.qpos[7:] - policy_io.STANCE)),
    }


def _posture(now: Moment) -> dict[str, jax.Array]:
    """On rough ground the trunk has to pitch and rise, so that costs less."""
    off_stance = now.body.qpos[7:] - policy_io.STANCE
    up_b = now.pose.up_b
    relaxed = jnp.where(now.rough, 0.3, 1)
    return {
        "pitch": up_b[0] ** 2 * jnp.where(now.rough, 0.04, 1),
        "roll": up_b[1] ** 2 * relaxed,
        "height": (now.footing.height - HEIGHT) ** 2 * relaxed,
        "bounce": now.body.qvel[2] ** 2 * relaxed,
        "wobble": jnp.sum(now.body.qvel[3:5] ** 2) * relaxed,
        "splay": jnp.sum(off_stance[::3] ** 2),
        "pose": jnp.sum(off_stance**2) * relaxed,
        "power": jnp.sum(jnp.abs(now.torques * now.body.qvel[6:])),
        "torque": jnp.sum(now.torques**2),
    }


def _wear(now: Moment) -> dict[str, jax.Array]:
    """What would harm a real robot. In the plant the belly and the legs collide; in the training model they do not."""
    action = policy_io.limit(jnp, now.action)
    could_step = ~now.calm & (jnp.linalg.norm(now.body.qvel[:2]) < _FASTEST_STEPS)
    return {
        "skid": could_step * jnp.sum(now.slide.clip(max=_WORST_SKID)),
        "chatter": jnp.sum((action - now.memory.action) ** 2) * jnp.where(now.calm, 1, 0.5),
        "overreach": jnp.sum(jnp.abs(now.action - action)),
        "low_knees": jnp.sum(jnp.maximum(0.04 - now.footing.knees, 0).clip(max=0.04)),
        "low_belly": jnp.maximum(jnp.where(now.rough, 0.06, 0.15) - now.footing.belly.min(), 0),
        "close_legs": jnp.maximum(0.06 - now.leg_gap, 0),
    }
