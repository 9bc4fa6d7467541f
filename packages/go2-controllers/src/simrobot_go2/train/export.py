"""Writes the whole controller as one ONNX file, by running `brain`'s own code on the nodes of a graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from simrobot.policy import Header
from simrobot.policy.graph import Graph
from simrobot.profile import Profile
from simrobot_go2.plant import PROFILE
from simrobot_go2.train import policy_io


def export(layers: Sequence[tuple[Any, Any]], training_command: str) -> bytes:
    """The policy file for an actor, given as each layer's (kernel, bias). All layers but the last end in ELU."""
    graph = Graph()
    observation, command, state = graph.inputs()
    x, memory = policy_io.sense(graph, observation, command, policy_io.Memory.unpack(state))
    for kernel, bias in layers[:-1]:
        x = graph.node("Elu", x @ kernel + bias)
    action = policy_io.stand(graph, x @ layers[-1][0] + layers[-1][1], memory)
    targets, memory = policy_io.move(graph, action, memory)

    profile = Profile.load(PROFILE)
    header = Header(
        profile.id,
        policy_io.PERIOD,
        policy_io.STATE_SIZE,
        observation_channels=[channel.id for channel in profile.observations],
        command_channels=[channel.id for channel in profile.commands],
        action_channels=[channel.id for channel in profile.actions],
        notes={"training_command": training_command},
    )
    return graph.save(targets, graph.concatenate(memory), header)
