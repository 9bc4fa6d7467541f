"""Writes the whole controller as one ONNX file, by running training's own code on the nodes of a graph."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from simrobot.policy import Header
from simrobot.policy.graph import Graph, Value
from simrobot.profile import Profile
from simrobot_go2.plant import PROFILE
from simrobot_go2.train import networks, policy_io, rising_io
from simrobot_go2.train.mirror import Layout
from simrobot_go2.train.networks import Weights
from simrobot_go2.train.policy_io import Memory, Senses

_STATE_SIZES = (1, *policy_io.MEMORY_SIZES)  # the seconds of getting up that are left, then the walking memory


def export(walking: Weights, rising: Weights | None, notes: Mapping[str, str]) -> bytes:
    """The policy file for these two actors. With no actor for getting up, it only walks. `notes` join its metadata."""
    graph = Graph()
    observation, command, state = graph.inputs()
    senses = Senses(*_cut(observation, [part.stop - part.start for part in policy_io.SENSED]))
    rising_for, *parts = _cut(state, _STATE_SIZES)
    before = Memory(*parts)

    features, memory = policy_io.sense(graph, senses, command, before)
    output = _run(graph, walking, policy_io.FEATURES, policy_io.OUTPUTS, features)
    _, memory = policy_io.move(graph, output, memory)
    if rising is not None:
        rising_for = rising_io.count_down(graph, senses, rising_for)
        features = rising_io.sense(graph, senses, before.action)
        output = _run(graph, rising, rising_io.FEATURES, rising_io.OUTPUTS, features)
        # Walking then starts with an empty memory, as each of its episodes does.
        empty = Memory(*(np.zeros(size) for size in policy_io.MEMORY_SIZES))
        wanted = rising_io.wanted(graph, output, features)
        while_rising = empty._replace(action=rising_io.move(graph, wanted, before.action))
        is_rising = rising_for > policy_io.PERIOD / 2
        memory = Memory(*(graph.where(is_rising, *both) for both in zip(while_rising, memory, strict=True)))

    profile = Profile.load(PROFILE)
    header = Header(
        profile.id,
        policy_io.PERIOD,
        sum(_STATE_SIZES),
        observation_channels=[channel.id for part in policy_io.SENSED for channel in profile.observations[part]],
        command_channels=[channel.id for channel in profile.commands],
        action_channels=[channel.id for channel in profile.actions],
        gains=policy_io.GAINS,
        notes=notes,
    )
    return graph.save(policy_io.to_targets(memory.action), graph.concatenate([rising_for, *memory]), header)


def _cut(vector: Value, sizes: Sequence[int]) -> list[Value]:
    return [vector[start:stop] for start, stop in pairwise([0, *accumulate(sizes)])]


def _run(graph: Graph, weights: Weights, inputs: Layout, outputs: Layout, features: Value) -> Any:
    return outputs.merge(networks.forward(weights, inputs.split(features), partial(graph.node, "Elu")))
