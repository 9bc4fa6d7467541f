"""How each episode's robot and its sensors differ from the plant's. The ranges span the fitted plant and Unitree's."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from simrobot_go2 import motors
from simrobot_go2.train import kinematics, models, policy_io
from simrobot_go2.train.physics import BASE, Body, Drive
from simrobot_go2.train.policy_io import Senses

DRAWS = 160  # random numbers that one robot may use in one period

_PAYLOAD_HEIGHT = 0.085  # m above the trunk's centre of mass
# As in the benchmark, a foot in the air reads no force. Noise there would bias the speed that the legs measure.
_NOISE = Senses(quaternion=0.005, angles=0.01, spin_b=0.1, speeds=0.5, foot_forces=0.0, acceleration_b=0.7)


class Dice:
    """Hands out one robot's share of a draw of uniform random numbers, which is much cheaper than a key for each."""

    def __init__(self, numbers: jax.Array) -> None:
        self._numbers = numbers
        self._used = 0

    def uniform(self, low: float | np.ndarray = 0, high: float | np.ndarray = 1, size: int | None = None) -> jax.Array:
        taken = jax.lax.slice_in_dim(self._numbers, self._used, self._used + (size or 1))
        self._used += size or 1
        return low + (high - low) * (taken if size else taken[0])

    def chance(self, probability: float) -> jax.Array:
        return self.uniform() < probability

    def noise(self, size: int) -> jax.Array:
        """With a mean of 0 and a standard deviation of 1."""
        return self.uniform(-(3**0.5), 3**0.5, size)


class Build(NamedTuple):
    drive: Drive
    armature: jax.Array  # kg·m²
    friction: jax.Array  # of the feet
    payload: jax.Array  # kg
    shift: jax.Array  # m, of the trunk's centre of mass
    wind_w: jax.Array  # N: a steady level force, which stands for every drag that the model lacks
    noise: jax.Array  # a factor on the benchmark's sensor noise
    delay: jax.Array  # of the senses, in physics steps: up to a whole period


def draw_build(dice: Dice) -> Build:
    # A user's own loop may never apply the policy's gains, so now and then it gets the plant's defaults.
    kp, kd = jnp.where(dice.chance(0.07), np.array([motors.KP, motors.KD]), np.array(policy_io.GAINS))
    drive = Drive(
        kp=kp * dice.uniform(0.92, 1.08, 1),
        kd=kd * dice.uniform(0.85, 1.15, 1),
        strength=dice.uniform(0.93, 1.05, 1),
        damping=0.6 * dice.uniform(size=1) ** 2 * jnp.tile(dice.uniform(0.5, 1.2, 3), 4),
        friction=jnp.tile(dice.uniform(0.1, np.array([0.4, 0.4, 1.1]), 3), 4),
    )
    return Build(
        drive,
        armature=dice.uniform(0.008, 0.016),
        friction=0.45 + 0.6 * jnp.sqrt(dice.uniform()),
        payload=jnp.maximum(dice.uniform(-6, 3.5), 0),
        shift=dice.uniform(-0.012, 0.012, 3),
        wind_w=jnp.append(dice.uniform(size=1) * dice.uniform(-12, 12, 2), 0),
        noise=dice.uniform(-0.3, 1.8).clip(0, 1.15),
        delay=jnp.floor(dice.uniform(0.3, 3.5)),
    )


def model_fields(model: mujoco.MjModel, build: Build) -> dict[str, jax.Array]:
    """The fields of a training model that a build changes."""
    is_base = np.arange(model.nbody) == BASE
    raised = np.array([0, 0, _PAYLOAD_HEIGHT]) * build.payload / (model.body_mass[BASE] + build.payload)
    is_sliding = np.outer(models.foot_pairs(model), [True, True, False, False, False])
    return {
        "pair_friction": jnp.where(is_sliding, build.friction, model.pair_friction),
        "body_mass": model.body_mass + is_base * build.payload,
        "body_ipos": model.body_ipos + is_base[:, None] * (build.shift + raised),
        "dof_armature": (model.dof_armature > 0) * build.armature,
    }


def delayed(build: Build, before: Body, trace: Body) -> Body:
    """The state that the sensors report: one from `trace`, the period's steps, or `before` it."""
    body = before
    steps = len(trace.qpos)
    for step in range(steps):
        has_arrived = build.delay < steps - step
        body = Body(*(jnp.where(has_arrived, new[step], old) for new, old in zip(trace, body, strict=True)))
    return body


def measure(dice: Dice, build: Build, body: Body) -> Senses:
    """What the sensors read in a state."""
    # The plant's short steps make the jolts of footfalls sharper or softer than they are here.
    acceleration_w = body.qacc_warmstart[:3] * dice.uniform(0.7, 1.3) + np.array([0, 0, policy_io.GRAVITY])
    acceleration_b = (kinematics.rotation_matrix(body.qpos[3:7]) * acceleration_w[:, None]).sum(axis=0)
    true = Senses(body.qpos[3:7], body.qpos[7:], body.qvel[3:6], body.qvel[6:], body.sensordata, acceleration_b)
    pairs = zip(true, _NOISE, strict=True)
    return Senses(*(value + build.noise * spread * dice.noise(len(value)) for value, spread in pairs))
