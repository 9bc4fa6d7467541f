"""Behaviour cloning: fit the actor to the MPC's lessons, then the critic to what that actor goes on to earn."""

from __future__ import annotations

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

from simrobot.errors import SimRobotError
from simrobot_go2.layout import HOME
from simrobot_go2.train import demos, folder, networks, policy_io
from simrobot_go2.train.learner import Learner, Progress
from simrobot_go2.train.recipe import Recipe

_NOISE = 0.3  # the actor's first standard deviation: enough to explore, too little to lose the gait
_BATCH, _ROUNDS = 256, 20
# Noise on the normalised inputs. Without much of it on the last action, the actor would merely repeat that.
_BLUR = np.concatenate(
    [
        np.full(len(matrix), {"action": 0.5, "drift": 0.5}.get(name, 0.04))
        for name, (_, matrix) in policy_io.FEATURES.items()
    ]
)


def clone(
    source: Path, out: Path, recipe: Recipe, seed: int, updates: int, critic_iterations: int, command: str
) -> folder.Record:
    """Write a run's folder that `train --init` can start from."""
    started, recorded = time.monotonic(), demos.load(source)
    with folder.claim(out):
        if (out / folder.CHECKPOINT).exists():
            raise SimRobotError(f"{out} holds a run or a clone already; choose a new --out.")
        progress, figures = warm_start(Learner(recipe, recorded.starts), recorded, seed, updates, critic_iterations)
        record = folder.Record(
            settings={"clone": True},
            hidden=list(recipe.hidden),
            command=f"{recorded.command}; {command}",
            steps=critic_iterations * recipe.steps_per_iteration,
            seconds=time.monotonic() - started,
        )
        return folder.review(out, record, progress, figures, recipe.trials)


def warm_start(
    learner: Learner, recorded: demos.Demos, seed: int, updates: int, critic_iterations: int
) -> tuple[Progress, dict[str, float]]:
    """A cloned actor and its critic, ready for PPO, and the figures of the clone's last rollout."""
    params, loss = _imitate(recorded.lessons, learner.recipe, seed, updates)
    progress = first = learner.begin(seed, params)
    for _ in trange(critic_iterations, desc="critic", leave=False):
        progress, figures = learner.iterate(progress, 0.0, actor=False)
    # With the actor frozen the learning rate has climbed to its limit, which would wreck the gait.
    return progress._replace(optimiser=first.optimiser), figures | {"imitation_loss": loss}


def _examples(lesson: Mapping[str, jax.Array]) -> tuple[jax.Array, jax.Array]:
    """What the actor would have seen in one lesson, with its clock set by the MPC's gait, and the action to learn."""

    def replay(memory: policy_io.Memory, row: Mapping[str, jax.Array]) -> tuple[policy_io.Memory, Any]:
        phase = jnp.nan_to_num(row["phase"][None] - policy_io.PERIOD / policy_io.GAIT_PERIOD)
        features, memory = policy_io.sense(jnp, row["observation"], row["command"], memory._replace(phase=phase))
        _, memory = policy_io.move(jnp, (row["targets"] - HOME) / policy_io.ACTION_SCALE, memory)
        return memory, (features, memory.action)

    _, (features, actions) = jax.lax.scan(replay, policy_io.Memory.unpack(jnp.zeros(policy_io.STATE_SIZE)), lesson)
    return features, actions


def _imitate(lessons: Mapping[str, np.ndarray], recipe: Recipe, seed: int, updates: int) -> tuple[Any, float]:
    """Give the weights, and the actor's last mean squared error."""
    features, actions = (x.reshape(-1, x.shape[-1]) for x in jax.jit(jax.vmap(_examples))(lessons))
    model, statistics = networks.make_networks(recipe.hidden, _NOISE), networks.no_statistics()
    optimiser = optax.adam(optax.cosine_decay_schedule(2e-3, updates, alpha=0.02))

    def error(params: Any, key: jax.Array) -> jax.Array:
        rows_key, blur_key = jax.random.split(key)
        rows = jax.random.randint(rows_key, (_BATCH,), 0, len(features))
        blurred = features[rows] + _BLUR * jax.random.normal(blur_key, (_BATCH, len(_BLUR)))
        mean, _ = model.policy_network.apply(statistics, params.policy, {"actor": blurred})
        return jnp.mean((mean - actions[rows]) ** 2)

    def descend(carry: tuple[Any, Any], key: jax.Array) -> tuple[Any, jax.Array]:
        params, state = carry
        loss, slope = jax.value_and_grad(error)(params, key)
        change, state = optimiser.update(networks.symmetrise(slope), state)
        return (optax.apply_updates(params, change), state), loss

    params_key, key = jax.random.split(jax.random.PRNGKey(seed))
    params = networks.first_params(model, params_key)
    carry, keys = (params, optimiser.init(params)), jax.random.split(key, (_ROUNDS, -(-updates // _ROUNDS)))
    for number in trange(_ROUNDS, desc="actor", leave=False):
        carry, losses = jax.lax.scan(descend, carry, keys[number])
        loss = float(losses.mean())
    return carry[0], loss
