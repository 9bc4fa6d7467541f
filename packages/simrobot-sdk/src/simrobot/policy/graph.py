"""Writes a policy file by running array code on the nodes of an ONNX graph, so that the code exists only once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from simrobot.policy.header import INPUTS, OUTPUTS, Header

# Old enough for every onnxruntime in use, the browser's included.
_OPSET = 17
_IR_VERSION = 8


class Graph:
    """Stands in for `numpy`: each function adds a node. Operands are `Value`s, or numbers and arrays to keep."""

    def __init__(self) -> None:
        self._model = helper.make_model(
            helper.make_graph([], "policy", [], []),
            opset_imports=[helper.make_opsetid("", _OPSET)],
            ir_version=_IR_VERSION,
            producer_name="simrobot",
        )
        self._graph = self._model.graph

    def inputs(self) -> tuple[Value, ...]:
        """The observation, the command and the state."""
        return tuple(Value(self, name) for name in INPUTS)

    def save(self, action: Value, next_state: Value, header: Header) -> bytes:
        """Finish the graph with these outputs, and give the file's bytes."""
        for name, value in zip(OUTPUTS, (action, next_state), strict=True):
            self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
        sizes = header.sizes()
        for names, ports in ((INPUTS, self._graph.input), (OUTPUTS, self._graph.output)):
            ports.extend(helper.make_tensor_value_info(name, TensorProto.FLOAT, [sizes[name]]) for name in names)
        helper.set_model_props(self._model, header.to_metadata())
        return bytes(self._model.SerializeToString())

    def node(self, operator: str, *operands: Any, **attributes: Any) -> Value:
        """Any ONNX operator with one output."""
        names = [(x if isinstance(x, Value) else self.constant(x)).name for x in operands]
        result = Value(self, f"{operator}_{len(self._graph.node)}")
        self._graph.node.append(helper.make_node(operator, names, [result.name], **attributes))
        return result

    def constant(self, array: Any, dtype: type = np.float32) -> Value:
        value = Value(self, f"constant_{len(self._graph.initializer)}")
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(array, dtype), value.name))
        return value

    def call(self, model: onnx.ModelProto, inputs: Sequence[Value]) -> list[Value]:
        """Take another model in, on these inputs, and give its outputs.

        The file takes that model's operator set, so the rest of the graph must keep to operators that every set has.
        """
        inner = onnx.compose.add_prefix(model, f"call_{len(self._graph.node)}/", rename_functions=False)
        for port, value in zip(free_inputs(inner), inputs, strict=True):
            self._graph.node.append(helper.make_node("Identity", [value.name], [port.name]))
        self._graph.node.extend(inner.graph.node)
        self._graph.initializer.extend(inner.graph.initializer)
        self._model.functions.extend(inner.functions)
        self._model.ir_version = max(_IR_VERSION, inner.ir_version)
        del self._model.opset_import[:]
        self._model.opset_import.extend(inner.opset_import)
        return [Value(self, port.name) for port in inner.graph.output]

    def concatenate(self, parts: Sequence[Any]) -> Value:
        return self.node("Concat", *parts, axis=0)

    def reshape(self, x: Value, shape: Sequence[int]) -> Value:
        return self.node("Reshape", x, self.constant(shape, np.int64))

    def where(self, condition: Value, then: Any, otherwise: Any) -> Value:
        return self.node("Where", condition, then, otherwise)

    def clip(self, x: Value, low: Any, high: Any) -> Value:
        # ONNX's own Clip takes only scalars, and takes them differently in older operator sets.
        return self.node("Min", self.node("Max", x, low), high)

    def floor(self, x: Value) -> Value:
        return self.node("Floor", x)

    def sin(self, x: Value) -> Value:
        return self.node("Sin", x)


def free_inputs(model: onnx.ModelProto) -> list[onnx.ValueInfoProto]:
    """The inputs that a caller must give. Older exporters list the weights among the inputs too."""
    weights = {tensor.name for tensor in model.graph.initializer}
    return [port for port in model.graph.input if port.name not in weights]


@dataclass(frozen=True)
class Value:
    """Stands in for a one-dimensional array of float32."""

    graph: Graph
    name: str

    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> Value:
        return self.graph.node("Gather", self, self.graph.constant(np.r_[index], np.int64))

    def __add__(self, other: Any) -> Value:
        return self.graph.node("Add", self, other)

    def __sub__(self, other: Any) -> Value:
        return self.graph.node("Sub", self, other)

    def __mul__(self, other: Any) -> Value:
        return self.graph.node("Mul", self, other)

    def __matmul__(self, other: Any) -> Value:
        return self.graph.node("MatMul", self, other)

    def __gt__(self, other: Any) -> Value:
        return self.graph.node("Greater", self, other)

    def __or__(self, other: Value) -> Value:
        return self.graph.node("Or", self, other)
