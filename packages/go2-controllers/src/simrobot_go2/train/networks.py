"""Networks that are exactly symmetric: a mirrored robot gets the mirrored action and the same value.

A hidden layer has two groups of units, which change places in the mirror. Their sum is even and their difference odd,
so a layer needs only one matrix from even to even and one from odd to odd. That halves both the arithmetic and what
there is to learn, and rules out a limp.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import jax
import jax.numpy as jnp

from simrobot_go2.train.mirror import Halves

Weights = list[dict[str, Any]]
"""For each layer: the matrices `even` and `odd`, and the even half's `bias`."""

_ROOT_HALF = 0.5**0.5
_OUTPUT_GAIN = 0.05  # so that a new actor holds its pose


def first_weights(key: jax.Array, inputs: Halves, hidden: Sequence[int], outputs: Halves) -> Weights:
    """Random weights. `inputs` and `outputs` are the sizes of the halves, and each of `hidden` is even."""
    sizes = [inputs, *(Halves(size // 2, size // 2) for size in hidden), outputs]
    layers = []
    for layer_key, (before, after) in zip(jax.random.split(key, len(hidden) + 1), pairwise(sizes), strict=True):
        gain = _OUTPUT_GAIN if after is outputs else 1.0
        layer = {"bias": jnp.zeros(after.even)}
        for half, half_key, rows, columns in zip(
            Halves._fields, jax.random.split(layer_key), before, after, strict=True
        ):
            layer[half] = jax.random.normal(half_key, (rows, columns)) * gain / rows**0.5
        layers.append(layer)
    return layers


def forward(weights: Weights, inputs: Halves, elu: Callable[[Any], Any] = jax.nn.elu) -> Halves:
    """The network's output. The export passes an `elu` that works on the nodes of a graph."""
    for layer in weights[:-1]:
        even, odd = _linear(layer, inputs)
        left = elu(even + odd)
        right = elu(even - odd)
        inputs = Halves((left + right) * _ROOT_HALF, (left - right) * _ROOT_HALF)
    return _linear(weights[-1], inputs)


def _linear(layer: dict[str, Any], inputs: Halves) -> Halves:
    return Halves(inputs.even @ layer["even"] + layer["bias"], inputs.odd @ layer["odd"])
