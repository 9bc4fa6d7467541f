"""docs/tutorial-go2.md, from its own text, with the public policy robot_lab as the reader's network."""

import signal
import zipfile
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from simrobot import SimRobotClient
from simrobot_go2.scorecard.card import Scorecards


def export_robot_lab(source, output):
    """It is four dense layers, whose weights lie in the TorchScript file as plain floats. So it needs no torch."""
    with zipfile.ZipFile(source) as file:
        folder = file.namelist()[0].split("/")[0]
        arrays = [np.frombuffer(file.read(f"{folder}/data/{index}"), "<f4") for index in range(8)]
    nodes, tensors = [], []
    for layer, (weights, bias) in enumerate(zip(arrays[::2], arrays[1::2], strict=True)):
        tensors.append(numpy_helper.from_array(weights.reshape(len(bias), -1), f"w{layer}"))
        tensors.append(numpy_helper.from_array(bias, f"b{layer}"))
        nodes.append(helper.make_node("Gemm", [f"x{layer}", f"w{layer}", f"b{layer}"], [f"y{layer}"], transB=1))
        nodes.append(helper.make_node("Elu", [f"y{layer}"], [f"x{layer + 1}"]))
    observation = helper.make_tensor_value_info("x0", TensorProto.FLOAT, [1, 45])
    action = helper.make_tensor_value_info("y3", TensorProto.FLOAT, [1, 12])
    graph = helper.make_graph(nodes[:-1], "robot_lab", [observation], [action], tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=7), output)


@pytest.mark.timeout(600)
def test_a_network_goes_from_its_file_to_a_scorecard_and_sdk2(tutorial, assets, serving, host, go2, operating, hold):
    page = tutorial("tutorial-go2.md")
    export_robot_lab(assets / "go2_policies/robot_lab.pt", "policy.onnx")
    page.run("simrobot go2 policy init")
    assert "stands and walks" in page.run("simrobot go2 policy check")
    with serving(*page.take("simrobot serve")) as bridge, SimRobotClient(bridge.link) as robot:
        keys = {binding.key: binding.channel for binding in robot.describe().keys}
    assert keys["KeyW"] == "x.vel"

    page.run("simrobot go2 report", "--trials=1", "--pushes=2", "--workers=1")
    [card] = Scorecards.load(Path("go2-report.json")).cards
    assert card.blindness.blind
    assert 1.5 < card.top_speed < 2.5  # Our own policy is faster.
    assert "<svg" in Path("go2-report.html").read_text(encoding="utf-8")

    # These two flags are for a busy machine.
    robot = host(*page.take("simrobot go2 host"), "--lockstep")
    client = go2("run", *page.take("simrobot go2 run"), "--stale-after=1")
    client.expect("The controller is driving", timeout=240)
    with operating(robot) as operator:
        walked = robot.until(lambda state: hold(operator, "KeyW") or state["base.x"] > 0.8, 6)
    assert walked["base.z"] > 0.22
    assert walked["told"]["FL_hip.kp"] == 20  # the preset's gain
    client.process.send_signal(signal.SIGINT)
    robot.until(lambda state: state["told"]["FL_hip.kp"] == 0, 0.3)
    assert not page.steps
