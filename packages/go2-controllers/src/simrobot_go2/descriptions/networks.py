"""Reads a description with its network, and makes them one policy. A network that does not fit raises `ValueError`."""

from __future__ import annotations

import io
import math
import os
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from simrobot.errors import UnsupportedError
from simrobot.policy import Network
from simrobot.policy.controller import Floats, OnnxNetwork, read_network_file
from simrobot.policy.graph import Graph, Value, free_inputs
from simrobot.yaml_files import read_yaml
from simrobot_go2.descriptions.format import Description
from simrobot_go2.descriptions.wiring import Array, Wiring
from simrobot_go2.layout import JOINTS


@dataclass(frozen=True)
class Described:
    """A description, and the bytes of its network."""

    description: Description
    weights: bytes

    @classmethod
    def read(cls, path: Path) -> Described:
        """Read both files. Give it only a path that the user chose, since a TorchScript network is code."""
        description = read_yaml(path, Description)
        network = path.parent / os.path.expanduser(description.network)  # noqa: PTH111 (Path's may raise)
        weights = read_network_file(network)
        return cls(description, weights if _is_torch(weights) else _with_outside_weights(weights, network.parent))

    def open(self) -> Network:
        if _is_torch(self.weights):
            return TorchScriptNetwork(self)
        try:
            file = _pack(self.description, onnx.load_model_from_string(self.weights))
        except TypeError:  # Protobuf gives bytes for a name that is not UTF-8.
            raise ValueError("its network is damaged; export it again") from None
        return OnnxNetwork(file)


def _is_torch(weights: bytes) -> bool:
    return weights.startswith(b"PK") and zipfile.is_zipfile(io.BytesIO(weights))


def _with_outside_weights(weights: bytes, folder: Path) -> bytes:
    """An ONNX model as one file. PyTorch's exporter leaves the weights in a second."""
    try:
        model = onnx.load_model_from_string(weights)
        if not any(map(onnx.external_data_helper.uses_external_data, model.graph.initializer)):
            return weights
        onnx.load_external_data_for_model(model, str(folder))
    except Exception as error:  # Protobuf's, onnx's and the system's
        raise ValueError(f"its network is neither TorchScript nor a whole ONNX model ({str(error)[:300]})") from None
    return bytes(model.SerializeToString())


def _pack(description: Description, model: onnx.ModelProto) -> bytes:
    """The policy file. The network's further inputs are its memory, which its last outputs renew, in their order."""
    ports = free_inputs(model)
    if not ports:
        raise ValueError("its network has no input")
    first, *memories = ports
    results = model.graph.output[: len(model.graph.output) - len(memories)]
    renewed = model.graph.output[len(results) :]
    if not results or [_count(port) for port in renewed] != [_count(port) for port in memories]:
        names = [port.name for port in memories]
        raise ValueError(f"its network's further inputs, {names}, need last outputs of the same sizes")
    wiring = Wiring(description, sum(map(_count, memories)))
    if _count(first) not in (1, wiring.input_size):
        raise ValueError(
            f"its terms and history make {wiring.input_size} inputs, and its network takes {_count(first)}"
        )
    _check_output(description, [_count(port) for port in results], unknown=1)

    graph = Graph()

    def flat(value: Value) -> Value:
        return graph.node("Cast", graph.reshape(value, [-1]), to=onnx.TensorProto.FLOAT)

    def shaped(value: Value, port: onnx.ValueInfoProto, shape: list[int]) -> Value:
        return graph.node("Cast", graph.reshape(value, shape), to=port.type.tensor_type.elem_type)

    def network(inputs: Value, memory: Value) -> tuple[Value, Value]:
        given = [shaped(inputs, first, [*_shape(first)[:-1], -1])]
        start = 0
        for port in memories:
            given.append(shaped(memory[start : start + _count(port)], port, _shape(port)))
            start += _count(port)
        outputs = [flat(value) for value in graph.call(model, given)]
        action = graph.reshape(outputs[description.output], [len(JOINTS)])
        return action, graph.concatenate(outputs[len(results) :]) if memories else memory

    return graph.save(*wiring.step(graph, network, *graph.inputs()), wiring.header)


def _shape(port: onnx.ValueInfoProto) -> list[int]:
    """With 1 for a size that the model leaves open, such as that of the batch."""
    return [max(axis.dim_value, 1) for axis in port.type.tensor_type.shape.dim]


def _count(port: onnx.ValueInfoProto) -> int:
    return math.prod(_shape(port))


def _check_output(description: Description, sizes: list[int], unknown: int | None = None) -> None:
    if description.output >= len(sizes) or sizes[description.output] not in (len(JOINTS), unknown):
        raise ValueError(f"its network's outputs have the sizes {sizes}; set output to the place, from 0, of the 12")


class TorchScriptNetwork:
    """A TorchScript module in its wiring. A module may keep memory of its own, so a reset loads it anew."""

    def __init__(self, described: Described) -> None:
        try:
            import torch
        except ModuleNotFoundError:
            raise UnsupportedError(
                "A TorchScript network needs torch; install the Go2 package's extra [torch], or export it to ONNX."
            ) from None
        self._torch = torch
        self._described = described
        self._wiring = Wiring(described.description)
        self.header = self._wiring.header
        self._module: Any = None
        self._used = False
        self._load(described.weights)
        try:
            outputs = self._call(np.zeros(self._wiring.input_size))
        except (RuntimeError, torch.jit.Error) as error:
            cause = str(error).strip().splitlines()[-1][:300]
            size = self._wiring.input_size
            raise ValueError(f"its terms and history make {size} inputs, which its network refuses ({cause})") from None
        _check_output(described.description, [getattr(output, "numel", int)() for output in outputs])
        self.reset()

    def reset(self) -> None:
        if self._used:
            self._load(self._described.weights)
        self._state = np.zeros(self.header.state_size)

    def run(self, observation: Floats, command: Floats) -> Floats:
        targets, self._state = self._wiring.step(np, self._network, observation, command, self._state)
        return np.asarray(targets, np.float32)

    def to_onnx(self) -> bytes:
        raise UnsupportedError("A TorchScript network runs only natively; export it to ONNX, and describe that file.")

    def __reduce__(self) -> tuple[object, ...]:
        # A module cannot be pickled. Its own format holds its memory too.
        module = io.BytesIO()
        with warnings.catch_warnings(action="ignore"):
            self._torch.jit.save(self._module, module)
        return TorchScriptNetwork, (self._described,), (module.getvalue(), self._state)

    def __setstate__(self, state: tuple[bytes, Array]) -> None:
        module, self._state = state
        self._load(module)
        self._used = True

    def _load(self, module: bytes) -> None:
        try:
            with warnings.catch_warnings(action="ignore"):  # Newer versions call TorchScript deprecated.
                self._module = self._torch.jit.load(io.BytesIO(module), map_location="cpu").eval()
        except RuntimeError:
            raise ValueError("its network is not TorchScript; export a training checkpoint with torch.jit") from None
        self._used = False

    def _network(self, inputs: Array, memory: Array) -> tuple[Array, Array]:
        return self._call(inputs)[self._described.description.output].numpy().ravel(), memory

    def _call(self, inputs: Array) -> tuple[Any, ...]:
        self._used = True
        torch = self._torch
        threads = torch.get_num_threads()
        torch.set_num_threads(1)  # A policy is too small to gain from threads, and idle ones spin.
        try:
            # The optimiser would profile each newly loaded module for longer than a trial then runs.
            with torch.no_grad(), torch.jit.optimized_execution(False):
                outputs = self._module(torch.from_numpy(inputs.astype(np.float32)[None]))
        finally:
            torch.set_num_threads(threads)
        return tuple(outputs) if isinstance(outputs, tuple | list) else (outputs,)
