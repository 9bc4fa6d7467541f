"""Writes the whole controller as one ONNX file, by running `brain`'s own code on the nodes of a graph."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from simrobot_go2.controllers import rl
from simrobot_go2.train import policy_io

_OPSET, _IR_VERSION = 17, 8  # old enough for every onnxruntime in use, the browser's included


def export(layers: Sequence[tuple[Any, Any]], training_command: str) -> bytes:
    """The policy file for an actor, given as each layer's (kernel, bias). All layers but the last end in ELU."""
    channels = rl.channel_ids()
    sizes = {"state": policy_io.STATE_SIZE, "next_state": policy_io.STATE_SIZE} | {
        k: len(ids) for k, ids in channels.items()
    }
    graph = _Graph()
    observation, command, state = (_Value(graph, name) for name in rl.INPUTS)

    x, memory = policy_io.sense(graph, observation, command, policy_io.Memory.unpack(state))
    for kernel, bias in layers[:-1]:
        x = graph.node("Elu", x @ kernel + bias)
    action = policy_io.stand(graph, x @ layers[-1][0] + layers[-1][1], memory)
    targets, memory = policy_io.move(graph, action, memory)
    for name, value in zip(rl.OUTPUTS, (targets, graph.concatenate(memory)), strict=True):
        graph.nodes.append(helper.make_node("Identity", [value.name], [name]))

    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [sizes[name]]) for name in names]
        for names in (rl.INPUTS, rl.OUTPUTS)
    )
    model = helper.make_model(
        helper.make_graph(graph.nodes, "go2", inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="simrobot",
    )
    metadata = {f"{kind}_channels": json.dumps(ids) for kind, ids in channels.items()} | {
        "format_version": rl.FORMAT_VERSION,
        "profile": "go2",
        "state_size": str(policy_io.STATE_SIZE),
        "period": str(policy_io.PERIOD),
        "training_command": training_command,
    }
    helper.set_model_props(model, metadata)
    return bytes(model.SerializeToString())


class _Graph:
    """Stands in for `numpy`: each function adds a node."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *operands: Any, **attributes: int) -> _Value:
        names = [(x if isinstance(x, _Value) else self.constant(x)).name for x in operands]
        result = _Value(self, f"{operator}_{len(self.nodes)}")
        self.nodes.append(helper.make_node(operator, names, [result.name], **dict[str, Any](attributes)))
        return result

    def constant(self, array: Any, dtype: type = np.float32) -> _Value:
        value = _Value(self, f"constant_{len(self.constants)}")
        self.constants.append(numpy_helper.from_array(np.asarray(array, dtype), value.name))
        return value

    def concatenate(self, parts: Sequence[_Value]) -> _Value:
        return self.node("Concat", *parts, axis=0)

    def where(self, condition: _Value, then: Any, otherwise: Any) -> _Value:
        return self.node("Where", condition, then, otherwise)

    def clip(self, x: _Value, low: float, high: float) -> _Value:
        return self.node("Clip", x, low, high)

    def floor(self, x: _Value) -> _Value:
        return self.node("Floor", x)

    def sin(self, x: _Value) -> _Value:
        return self.node("Sin", x)


@dataclass(frozen=True)
class _Value:
    """Stands in for a one-dimensional array."""

    graph: _Graph
    name: str

    def __getitem__(self, index: slice | np.ndarray) -> _Value:
        return self.graph.node("Gather", self, self.graph.constant(np.r_[index], np.int64))

    def __add__(self, other: Any) -> _Value:
        return self.graph.node("Add", self, other)

    def __sub__(self, other: Any) -> _Value:
        return self.graph.node("Sub", self, other)

    def __mul__(self, other: Any) -> _Value:
        return self.graph.node("Mul", self, other)

    def __matmul__(self, other: Any) -> _Value:
        return self.graph.node("MatMul", self, other)

    def __gt__(self, other: Any) -> _Value:
        return self.graph.node("Greater", self, other)

    def __or__(self, other: _Value) -> _Value:
        return self.graph.node("Or", self, other)
