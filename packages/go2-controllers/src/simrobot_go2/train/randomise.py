"""What is drawn by chance in training: the robot's build, its sensors' faults, and the commands."""

from __future__ import annotations

from typing import NamedTuple

import jax
import jax.numpy as jnp
import mujoco
import numpy as np

from simrobot_go2 import plant
from simrobot_go2.layout import ANGLES, QUATERNION, QVEL, SPEEDS, SPIN, VELOCITY
from simrobot_go2.train.physics import BASE

_PAYLOAD_HEIGHT = 0.085  # m above the trunk's centre of mass
_NOISE = np.zeros(QVEL.stop)
_NOISE[QUATERNION], _NOISE[ANGLES], _NOISE[VELOCITY], _NOISE[SPIN], _NOISE[SPEEDS] = 0.005, 0.01, 0.05, 0.1, 0.5


class Dice:
    """Hands out parts of one draw of random numbers, which is much cheaper than splitting a key for each."""

    def __init__(self, key: jax.Array, count: int) -> None:
        self._numbers = jax.random.uniform(key, (count,))

    def uniform(self, low: float | np.ndarray = 0, high: float | np.ndarray = 1, size: int | None = None) -> jax.Array:
        taken, self._numbers = jnp.split(self._numbers, [size or 1])
        return low + (high - low) * (taken if size else taken[0])

    def chance(self, probability: float) -> jax.Array:
        return self.uniform() < probability


class Build(NamedTuple):
    """How one episode's robot differs from the plant. Factors are 1 for the plant itself."""

    friction: jax.Array
    payload: jax.Array  # kg
    shift: jax.Array  # m, of the trunk's centre of mass
    masses: jax.Array  # a factor for each of the 13 links
    damping: jax.Array  # a factor for each joint
    strength: jax.Array  # a factor on the servos' gains and torque limits
    soft: jax.Array  # 1 for soft feet
    noise: jax.Array  # a factor on the sensors' noise
    delay: jax.Array  # of the observation, in control periods, from 0 to 1


def draw_build(dice: Dice) -> Build:
    return Build(
        friction=dice.uniform(0.4, 1.1),
        payload=jnp.maximum(dice.uniform(-3, 4), 0),
        shift=dice.uniform(-0.015, 0.015, 3),
        masses=dice.uniform(0.9, 1.1, 13),
        damping=dice.uniform(0.8, 1.2, 12),
        strength=dice.uniform(0.87, 1.13),
        soft=dice.chance(0.2).astype(float),
        noise=jnp.maximum(dice.uniform(-0.3, 1.3), 0),
        delay=dice.uniform(-0.6, 1.3).clip(0, 1),
    )


def model_fields(model: mujoco.MjModel, build: Build) -> dict[str, jax.Array]:
    """The fields of the training model that a build changes."""
    masses = jnp.concatenate([jnp.ones(1), build.masses])
    body_mass = (model.body_mass * masses).at[BASE].add(build.payload)
    raised = np.array([0, 0, _PAYLOAD_HEIGHT]) * build.payload / body_mass[BASE]
    return {
        "geom_friction": jnp.asarray(model.geom_friction).at[:, 0].set(build.friction),
        "geom_solimp": jnp.where(build.soft, np.r_[plant.SOFT_FEET, model.geom_solimp[0, 3:]], model.geom_solimp),
        "body_mass": body_mass,
        "body_inertia": model.body_inertia * masses[:, None],
        "body_ipos": jnp.asarray(model.body_ipos).at[BASE].add(build.shift + raised),
        "dof_damping": jnp.asarray(model.dof_damping).at[6:].multiply(build.damping),
        "actuator_gainprm": model.actuator_gainprm * build.strength,
        "actuator_biasprm": model.actuator_biasprm * build.strength,
        "actuator_forcerange": model.actuator_forcerange * build.strength,
    }


def measure(key: jax.Array, build: Build, now: jax.Array, before: jax.Array) -> jax.Array:
    """What the sensors report, given the true `qpos` and `qvel` now and one period ago."""
    return now + build.delay * (before - now) + build.noise * _NOISE * jax.random.normal(key, now.shape)


def draw_command(dice: Dice) -> jax.Array:
    """A command from a little past the channels' ranges. Single axes and rest are common, as they are in use."""
    twist = dice.uniform(np.array([-1.1, -0.6, -1.7]), np.array([1.7, 0.6, 1.7]), 3)
    twist *= (dice.uniform(size=3) < np.array([0.7, 0.4, 0.45])) & dice.chance(0.82)
    return jnp.append(twist, dice.chance(0.5))
