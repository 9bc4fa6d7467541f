"""Policy files on robots other than the Go2, and the rules that the tab shares."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from onnx import TensorProto, helper

from simrobot import IncompatibleModelError
from simrobot.policy import Header, PolicyController, load_policy
from simrobot.policy.controller import OnnxNetwork
from simrobot.policy.graph import Graph
from simrobot.robots import RobotOptions, open_robot

SHARED = json.loads((Path(__file__).parents[3] / "schemas" / "policy-scenarios.json").read_text(encoding="utf-8"))
CART = json.loads(json.dumps(SHARED["profile"]), object_hook=lambda fields: SimpleNamespace(**fields))
PENDULUM = """<mujoco model="pendulum"><option gravity="0 0 0"/><worldbody><body>
<joint name="swing" damping="1"/><geom size="0.1"/></body></worldbody>
<actuator><position name="swing" joint="swing" kp="20" ctrlrange="-1 1"/></actuator></mujoco>"""


def model_of(scenario):
    """A real ONNX file with the scenario's metadata and tensors, whose outputs are constant."""
    types = {"float32": TensorProto.FLOAT, "float64": TensorProto.DOUBLE}
    ports = SHARED["ports"] | scenario.get("ports", {})
    inputs, outputs = (
        [helper.make_tensor_value_info(name, types[kind], shape) for name, kind, shape in ports[side]]
        for side in ("inputs", "outputs")
    )
    nodes = [
        helper.make_node("Constant", [], [name], value=helper.make_tensor(name, types[kind], shape, np.ones(shape)))
        for name, kind, shape in ports["outputs"]
    ]
    graph = helper.make_graph(nodes, "scenario", inputs, outputs)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    metadata = SHARED["metadata"] | scenario.get("metadata", {})
    helper.set_model_props(model, {key: value for key, value in metadata.items() if value is not None})
    return model.SerializeToString()


@pytest.mark.parametrize("scenario", SHARED["scenarios"], ids=lambda scenario: scenario["name"])
def test_shared_scenario(scenario):
    def load():
        return PolicyController(CART, OnnxNetwork(model_of(scenario)), SHARED["timestep"])

    if "error" in scenario:
        with pytest.raises(ValueError, match="its") as refusal:
            load()
        assert str(refusal.value) == scenario["error"]
        return
    controller = load()
    header = controller.network.header
    found = dict(zip(("observed", "commanded", "moved"), header.find_channels(CART), strict=True))
    found["steps"] = round(controller.period / SHARED["timestep"])
    found["stateSize"] = header.state_size
    found["gains"] = controller.gains and np.array(controller.gains).tolist()
    assert {key: found[key] for key in scenario["expect"]} == scenario["expect"]


def test_channels_are_picked_by_name_and_a_reset_clears_the_memory(tmp_path):
    graph = Graph()
    observation, command, count = graph.inputs()
    action = graph.concatenate([observation + count, command])
    header = Header("cart", 0.02, 1, ["z"], ["turn"], ["v", "u"], gains=(np.array([1.0, 2.0]), 3))
    (tmp_path / "p.onnx").write_bytes(graph.save(action, count + 1, header))
    controller = load_policy(CART, tmp_path / "p.onnx")
    seen, told = np.array([10.0, 20, 30, 99]), np.array([4.0, 5])
    assert [controller.act(seen, told).tolist() for _ in range(2)] == [[5, 30], [5, 31]]
    controller.reset(seen)
    assert controller.act(seen, told).tolist() == [5, 30]
    np.testing.assert_array_equal(controller.gains, [[2, 1], [3, 3]])


def test_a_model_file_with_no_plugin_runs_a_policy(tmp_path):
    (tmp_path / "pendulum.xml").write_text(PENDULUM)
    options = RobotOptions(str(tmp_path / "pendulum.xml"), policy=tmp_path / "p.onnx")
    with pytest.raises(IncompatibleModelError, match=r"p\.onnx does not fit generic-pendulum: there is no such file"):
        open_robot(options)
    graph = Graph()
    _, _, state = graph.inputs()
    header = Header("generic-pendulum", 0.01, 0, [], [], ["swing.pos"])
    options.policy.write_bytes(graph.save(graph.constant([0.5]), state, header))
    world = open_robot(options)
    world.adapter.step(500)
    assert world.physics.data.qpos[0] == pytest.approx(0.5, abs=0.01)
