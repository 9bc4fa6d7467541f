"""Brax's actor and critic, kept exactly symmetric: a mirrored robot gets the mirrored action and the same value.

That halves what there is to learn, and rules out a limp.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import jax
import numpy as np
from brax.training.acme.running_statistics import init_state
from brax.training.agents.ppo.losses import PPONetworkParams
from brax.training.agents.ppo.networks import PPONetworks, make_ppo_networks

from simrobot_go2.train import env, mirror, policy_io

_ACTOR_INPUT = mirror.of(policy_io.FEATURES)
_CRITIC_INPUT = mirror.of({**policy_io.FEATURES, **{f"true {name}": entry for name, entry in env.PRIVILEGED.items()}})


def make_networks(hidden: Sequence[int], noise: float = 0.6) -> PPONetworks:
    """`hidden` gives both networks' layer sizes, each even. `noise` is the actor's first standard deviation."""
    return make_ppo_networks(
        {"actor": (len(_ACTOR_INPUT),), "critic": (len(_CRITIC_INPUT),)},
        len(mirror.JOINTS),
        policy_hidden_layer_sizes=hidden,
        value_hidden_layer_sizes=hidden,
        activation=jax.nn.elu,
        policy_obs_key="actor",
        value_obs_key="critic",
        distribution_type="normal",
        noise_std_type="log",
        init_noise_std=noise,
        mean_kernel_init_fn=jax.nn.initializers.normal,
    )


def no_statistics() -> Any:
    """Brax looks up running statistics for each input even when, as here, nothing uses them."""
    return init_state({"actor": np.zeros(1), "critic": np.zeros(1)})


def first_params(networks: PPONetworks, key: jax.Array) -> PPONetworkParams:
    actor_key, critic_key = jax.random.split(key)
    params = PPONetworkParams(networks.policy_network.init(actor_key), networks.value_network.init(critic_key))
    return symmetrise(params)


def actor_layers(params: PPONetworkParams) -> list[tuple[jax.Array, jax.Array]]:
    """Each layer's kernel and bias, from input to output."""
    return [(layer["kernel"], layer["bias"]) for layer in _layers(params)[0]]


def symmetrise(params: PPONetworkParams) -> PPONetworkParams:
    """Average weights, or their gradients, with their mirror images. Adam then keeps the weights symmetric."""
    params = jax.tree.map(lambda leaf: leaf, params)  # a copy to write in
    ends = ((_ACTOR_INPUT, mirror.JOINTS), (_CRITIC_INPUT, mirror.even(1)))
    for layers, (first, last) in zip(_layers(params), ends, strict=True):
        mirrors = [first, *(mirror.hidden(len(layer["bias"])) for layer in layers[:-1]), last]
        for layer, (inputs, outputs) in zip(layers, pairwise(mirrors), strict=True):
            layer["kernel"] = (layer["kernel"] + _reflect(_reflect(layer["kernel"], outputs).T, inputs).T) / 2
            layer["bias"] = (layer["bias"] + _reflect(layer["bias"], outputs)) / 2
    noise = params.policy["params"]["std_logparam"]
    noise["log_value"] = (noise["log_value"] + _reflect(noise["log_value"], np.abs(mirror.JOINTS))) / 2
    return params


def _layers(params: PPONetworkParams) -> tuple[list[Any], list[Any]]:
    actor, critic = params.policy["params"], params.value["params"]
    return (
        [*(layer for _, layer in sorted(actor["MLP_0"].items())), actor["Dense_0"]],
        [layer for _, layer in sorted(critic.items())],
    )


def _reflect(array: jax.Array, matrix: np.ndarray) -> jax.Array:
    """`array @ matrix`, but exact on a GPU too."""
    return array[..., np.abs(matrix).argmax(axis=0)] * matrix.sum(axis=0)
