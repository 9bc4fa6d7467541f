"""Carries the actor of a version 1 checkpoint over to today's inputs and outputs.

That actor was a plain network, symmetric through tied weights, which saw the base's true velocity. Its inputs and
outputs are affine functions of today's, so the first and the last layer can take up the difference.
"""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise

import numpy as np

from simrobot_go2.layout import HOME
from simrobot_go2.train.mirror import Halves
from simrobot_go2.train.networks import Weights
from simrobot_go2.train.policy_io import ACTION_SCALE, ESTIMATES, FEATURES, OUTPUTS, STANCE

REPORT = (
    "Kept: the actor's hidden layers, its outputs, and its weights on the clock, the command, the IMU, the joints and "
    "the last action. Its weights on the true velocity now read its own estimate. "
    "Dropped: its weights on the velocity's drift, its action noise, the critic, the optimiser and the curriculum."
)

_ACTION_SCALE = 0.4  # rad from the home pose, for an action of 1
# The old inputs in order, with each one's size and normalising factor.
_INPUTS = {
    "clock": (2, 1.0),
    "stepping": (1, 1.0),
    "command": (3, 0.8),
    "drift": (3, 8.0),
    "up": (3, 3.0),
    "velocity": (3, 0.8),
    "spin": (3, 0.4),
    "angles": (12, 2.5),
    "speeds": (12, 0.15),
    "action": (12, 0.7),
}


def migrate_actor(arrays: Mapping[str, np.ndarray], hidden: list[int]) -> Weights:
    """An actor that gives the old one's servo targets, as long as its estimate is right and there is no drift.

    Raises:
        KeyError: The checkpoint lacks a layer.
        ValueError: Its layers do not fit each other.
    """
    names = [*(f"['MLP_0']['hidden_{number}']" for number in range(len(hidden))), "['Dense_0']"]
    kernels = [arrays[f".params.policy['params']{name}['kernel']"].astype(float) for name in names]
    biases = [arrays[f".params.policy['params']{name}['bias']"].astype(float) for name in names]

    to_old, offset = _old_inputs()
    biases[0] = biases[0] + offset @ kernels[0]
    kernels[0] = to_old @ kernels[0]
    to_new = np.eye(len(HOME), OUTPUTS.size) / ACTION_SCALE
    biases[-1] = (biases[-1] * _ACTION_SCALE + HOME - STANCE) @ to_new
    kernels[-1] = kernels[-1] * _ACTION_SCALE @ to_new

    bases = [FEATURES.basis, *map(_hidden_basis, hidden), OUTPUTS.basis]
    layers = []
    for kernel, bias, (inputs, outputs) in zip(kernels, biases, pairwise(bases), strict=True):
        # A hidden unit gets even + odd, where the orthonormal basis would give it that over √2.
        scale = 1.0 if outputs is OUTPUTS.basis else 0.5**0.5
        layer = {
            "even": inputs.even.T @ kernel @ outputs.even,
            "odd": inputs.odd.T @ kernel @ outputs.odd,
            "bias": bias @ outputs.even,
        }
        layers.append({name: np.asarray(scale * array, np.float32) for name, array in layer.items()})
    return layers


def _old_inputs() -> tuple[np.ndarray, np.ndarray]:
    """The matrix and the offset that take today's input to the old one."""
    today = np.diag(1 / FEATURES.factors)
    columns = {name: today[:, FEATURES.slice(name)] for name in FEATURES.parts}
    columns["velocity"] = (columns["estimate"] / ESTIMATES.factors)[:, ESTIMATES.slice("velocity")]
    columns["drift"] = np.zeros((FEATURES.size, 3))
    columns["action"] = columns["action"] * ACTION_SCALE / _ACTION_SCALE
    offsets = {"angles": STANCE - HOME, "action": (STANCE - HOME) / _ACTION_SCALE}
    matrix = np.hstack([columns[name] * factor for name, (_, factor) in _INPUTS.items()])
    offset = np.concatenate([offsets.get(name, np.zeros(size)) * factor for name, (size, factor) in _INPUTS.items()])
    return matrix, offset


def _hidden_basis(size: int) -> Halves:
    half = np.eye(size // 2) * 0.5**0.5
    return Halves(np.vstack([half, half]), np.vstack([half, -half]))
