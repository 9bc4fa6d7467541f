"""Behaviour cloning: fit an actor to the MPC's lessons."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

from simrobot_go2 import motors
from simrobot_go2.train import networks, policy_io
from simrobot_go2.train.networks import Weights
from simrobot_go2.train.policy_io import FEATURES, OUTPUTS, Memory, Senses

_BATCH, _ROUNDS = 256, 20
# Noise on the normalised inputs. Without much of it on those that hold the last action, the actor would repeat that.
_BLURRED = {"action": 0.5, "recent": 1.0, "longer": 1.0, "drift": 1.0, "acceleration": 0.2, "loads": 0.5}
_BLUR = np.concatenate([np.full(len(matrix), _BLURRED.get(name, 0.04)) for name, (_, matrix) in FEATURES.parts.items()])


def imitate(lessons: Mapping[str, np.ndarray], actor: Weights, seed: int, updates: int) -> tuple[Weights, float]:
    """Give the actor after this many gradient steps, and its last mean squared error."""
    features, outputs = (x.reshape(-1, x.shape[-1]) for x in jax.jit(jax.vmap(_examples))(lessons))
    optimiser = optax.adam(optax.cosine_decay_schedule(2e-3, updates, alpha=0.02))

    def error(actor: Weights, key: jax.Array) -> jax.Array:
        rows_key, blur_key = jax.random.split(key)
        rows = jax.random.randint(rows_key, (_BATCH,), 0, len(features))
        blurred = features[rows] + _BLUR * jax.random.normal(blur_key, (_BATCH, len(_BLUR)))
        return jnp.mean((OUTPUTS.merge(networks.forward(actor, FEATURES.split(blurred))) - outputs[rows]) ** 2)

    def descend(carry: tuple[Any, Any], key: jax.Array) -> tuple[Any, jax.Array]:
        actor, state = carry
        loss, slope = jax.value_and_grad(error)(actor, key)
        change, state = optimiser.update(slope, state)
        return (optax.apply_updates(actor, change), state), loss

    carry = (actor, optimiser.init(actor))
    keys = jax.random.split(jax.random.PRNGKey(seed), (_ROUNDS, -(-updates // _ROUNDS)))
    for number in trange(_ROUNDS, desc="actor", leave=False, disable=None):
        carry, losses = jax.lax.scan(descend, carry, keys[number])
    return carry[0], float(losses.mean())


def _examples(lesson: Mapping[str, jax.Array]) -> tuple[jax.Array, jax.Array]:
    """What the actor would have seen in one lesson, with its clock set by the MPC's gait, and the output to learn."""

    def replay(memory: Memory, row: Mapping[str, jax.Array]) -> tuple[Memory, Any]:
        senses = Senses(*(row["observation"][part] for part in policy_io.SENSED))
        phase = jnp.nan_to_num(row["phase"] - policy_io.PERIOD * policy_io.strides_a_second(row["command"]))
        features, memory = policy_io.sense(jnp, senses, row["command"], memory._replace(phase=phase))
        # The MPC has the default gains. These targets hold the same load with the policy's.
        targets = senses.angles + (row["targets"] - senses.angles) * motors.KP / policy_io.GAINS[0]
        action = (targets - policy_io.STANCE) / policy_io.ACTION_SCALE
        output = jnp.pad(action, (0, policy_io.ESTIMATES.size))  # PPO teaches the estimates later.
        return policy_io.move(jnp, output, memory)[1], (features, output)

    _, (features, outputs) = jax.lax.scan(replay, Memory(*map(jnp.zeros, policy_io.MEMORY_SIZES)), lesson)
    return features, outputs
