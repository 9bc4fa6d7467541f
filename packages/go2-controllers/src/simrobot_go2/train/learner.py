"""One PPO iteration from Brax's rollouts, loss and learning-rate rule, spread over all devices.

Brax's own `ppo.train` cannot be used whole: it resumes neither the optimiser nor the environments, which hold the
curriculum.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from brax.training import acting
from brax.training.agents.ppo.losses import PPONetworkParams, compute_ppo_loss
from brax.training.agents.ppo.networks import make_inference_fn
from brax.training.agents.ppo.optimizer import adaptive_kl_learning_rate
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from simrobot.errors import SimRobotError
from simrobot_go2.train import env, networks
from simrobot_go2.train.recipe import Recipe

_DISCOUNT, _CLIP, _KL = 0.98, 0.2, 0.02
_RATES = (3e-3, 5e-5)  # the highest learning rate allowed at the start and at the end
_ENTROPY = (6e-3, 5e-4)  # its weight, likewise


class Progress(NamedTuple):
    """Everything that the next iteration depends on."""

    params: PPONetworkParams
    optimiser: Any
    key: jax.Array
    envs: env.State


def devices_for(recipe: Recipe) -> list[Any]:
    """The devices that share the robots equally."""
    devices = jax.devices() if recipe.backend == "mjx" else jax.devices()[:1]
    if recipe.envs % (multiple := len(devices) * recipe.minibatches):
        raise SimRobotError(f"--envs is {recipe.envs}; make it a multiple of {multiple}.")
    return list(devices)


class Learner:
    def __init__(self, recipe: Recipe, starts: Mapping[str, np.ndarray] | None = None) -> None:
        devices = devices_for(recipe)
        self.recipe = recipe
        self._env = env.Env(recipe.backend, recipe.envs, starts)
        self._networks = networks.make_networks(recipe.hidden)
        self._optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.inject_hyperparams(optax.adam)(3e-4))
        # Each device has its share of the robots and all of the weights, and XLA sums the gradients between them.
        mesh = Mesh(np.array(devices), ("devices",))
        whole, shared = NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("devices"))
        self._devices = len(devices)
        self._spread = spread = Progress(whole, whole, whole, shared)
        self._iterate = jax.jit(self._learn, in_shardings=(spread, whole, whole), out_shardings=(spread, whole))

    def begin(self, seed: int, params: PPONetworkParams | None = None) -> Progress:
        def first(key: jax.Array) -> Progress:
            key, params_key, env_key = jax.random.split(key, 3)
            weights = params or networks.first_params(self._networks, params_key)
            envs = self._env.reset(jax.random.split(env_key, self.recipe.envs))
            return Progress(weights, self._optimiser.init(weights), key, envs)

        return self.place(jax.device_get(jax.jit(first)(jax.random.PRNGKey(seed))))

    def place(self, progress: Progress) -> Progress:
        """Put arrays from the host where `iterate` leaves them, so that it is compiled only once."""
        return Progress(*map(jax.device_put, progress, self._spread))

    def iterate(self, progress: Progress, done: float, actor: bool = True) -> tuple[Progress, dict[str, float]]:
        """Roll out and learn once. `done` is the part of the run that is over. `actor=False` freezes the actor."""
        progress, figures = self._iterate(progress, np.float32(done), np.float32(actor))
        return progress, {name: float(value) for name, value in jax.device_get(figures).items()}

    def _learn(self, progress: Progress, done: jax.Array, actor: jax.Array) -> tuple[Progress, dict[str, Any]]:
        recipe, statistics = self.recipe, networks.no_statistics()
        key, act_key, order_key = jax.random.split(progress.key, 3)
        policy = make_inference_fn(self._networks)((statistics, progress.params.policy))
        envs, data = acting.generate_unroll(
            self._env, progress.envs, policy, act_key, recipe.unroll, tuple(progress.envs.info)
        )
        # The loss reads only the last of the next observations, and wants the robots on the first axis.
        data = data._replace(next_observation=jax.tree.map(lambda x: x[-1:], data.next_observation))
        data = jax.tree.map(lambda x: x.swapaxes(0, 1), data)
        by_device = jax.tree.map(lambda x: x.reshape(self._devices, -1, *x.shape[1:]), data)

        loss = partial(
            compute_ppo_loss,
            ppo_network=self._networks,
            entropy_cost=jnp.interp(done, np.array([0.3, 0.9]), np.array(_ENTROPY)),
            discounting=_DISCOUNT,
            clipping_epsilon=_CLIP,
            vf_coefficient=2.0,
        )
        top_rate = _RATES[0] * (_RATES[1] / _RATES[0]) ** (done**3)

        def descend(carry: tuple[PPONetworkParams, Any], robots: jax.Array) -> tuple[Any, dict[str, jax.Array]]:
            params, optimiser = carry
            minibatch = jax.tree.map(lambda x: jax.lax.collapse(x[:, robots], 0, 2), by_device)
            slope, figures = jax.grad(loss, has_aux=True)(params, statistics, minibatch, key)
            slope = networks.symmetrise(slope.replace(policy=jax.tree.map(lambda x: x * actor, slope.policy)))
            optimiser, rate = adaptive_kl_learning_rate(optimiser, figures["kl_mean"], _KL, 1e-5, top_rate)
            change, optimiser = self._optimiser.update(slope, optimiser)
            return (optax.apply_updates(params, change), optimiser), figures | {"rate": rate}

        count = recipe.envs // self._devices
        order = jax.vmap(lambda key: jax.random.permutation(key, count))(jax.random.split(order_key, recipe.epochs))
        minibatches = order.reshape(recipe.epochs * recipe.minibatches, -1)
        (params, optimiser), losses = jax.lax.scan(descend, (progress.params, progress.optimiser), minibatches)

        events = data.extras["state_extras"]
        figures = {
            "reward": data.reward,
            "push_level": envs.robot.level,
            "falls": events["fell"],
            "pushes": events["pushed"],
            "action_noise": losses["policy_dist_mean_std"],
            "value_loss": losses["v_loss"],
            "learning_rate": losses["rate"],
        }
        return Progress(params, optimiser, key, envs), jax.tree.map(jnp.mean, figures)
