"""Descriptions of other people's networks, with small ONNX networks that show what they are given."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from scipy.spatial.transform import Rotation

import simrobot
from simrobot._cli.main import main
from simrobot.yaml_files import read_yaml
from simrobot_go2 import layout
from simrobot_go2.descriptions.format import Description, profile
from simrobot_go2.descriptions.presets import PRESETS
from simrobot_go2.descriptions.wiring import Wiring

ATTITUDE = Rotation.from_euler("xyz", [0.3, -0.2, 2.0])
COMMAND = np.array([0.5, -0.2, 0.8, 1])
BARE = "pose: 0\ngains: [20, 0.5]\n"


def observed(seed):
    observation = np.random.default_rng(seed).uniform(-2, 2, layout.OBSERVATION_SIZE)
    observation[layout.QUATERNION] = ATTITUDE.as_quat(scalar_first=True)
    return observation


def save_network(path, nodes, inputs, outputs, weights, opset=11, **options):
    def ports(shapes):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]

    tensors = [numpy_helper.from_array(np.float32(array), name) for name, array in weights.items()]
    graph = helper.make_graph(nodes, "network", ports(inputs), ports(outputs), tensors)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=7), path, **options)


def save_linear(path, weights, **options):
    """Its tensors have the names that a policy file has too, which must not clash."""
    node = helper.make_node("MatMul", ["observation", "weights"], ["action"])
    shapes = {"observation": ["batch", len(weights)]}, {"action": ["batch", weights.shape[1]]}
    save_network(path, [node], *shapes, {"weights": weights}, **options)


def describe(folder, text):
    (folder / "net.yaml").write_text(f"formatVersion: 1\nnetwork: net.onnx\n{text}")
    return folder / "net.yaml"


def make(folder, text, controller="rl"):
    return simrobot.make_controller("go2", controller, policy=describe(folder, text))


def inputs_seen(folder, text, observations):
    """What the network is given at each call, where its output is always 0, 1, ... 11."""
    wiring = Wiring(read_yaml(describe(folder, text), Description))
    header = wiring.header
    ids = [channel.id for channel in profile().observations]
    picked = [ids.index(channel) for channel in header.observation_channels]
    seen = []

    def network(inputs, memory):
        seen.append(inputs)
        return np.arange(12.0), memory

    state = np.zeros(header.state_size)
    for observation in observations:
        _, state = wiring.step(np, network, observation[picked], COMMAND[: len(header.command_channels)], state)
    return seen


def test_isaac_lab_s_terms_are_in_the_body_frame_with_joints_grouped_by_kind(tmp_path):
    now = observed(0)
    by_kind = np.arange(12).reshape(4, 3).T.ravel()
    pose = [0.1, -0.1, 0.1, -0.1, 0.8, 0.8, 1.0, 1.0, -1.5, -1.5, -1.5, -1.5]
    expected = [
        *ATTITUDE.inv().apply(now[layout.VELOCITY]),
        *now[layout.SPIN],
        *ATTITUDE.inv().apply([0, 0, -1]),
        *COMMAND[:3],
        *(now[layout.ANGLES][by_kind] - pose),
        *now[layout.SPEEDS][by_kind],
        *range(12),
    ]
    np.testing.assert_allclose(inputs_seen(tmp_path, "like: isaac-lab", [now, now])[1], expected, atol=1e-12)


@pytest.mark.parametrize(
    ("history", "first", "second"),
    [
        ("3", [0, 0, 0, 0, 1, 10], [0, 0, 1, 10, 2, 20]),
        ("{length: 3, order: newest-first}", [1, 10, 0, 0, 0, 0], [2, 20, 1, 10, 0, 0]),
        ("{length: 3, groupBy: term, start: repeat}", [1, 1, 1, 10, 10, 10], [1, 1, 2, 10, 10, 20]),
    ],
)
def test_history_is_laid_out_as_described(tmp_path, history, first, second):
    text = f"{BARE}terms: [base.x, base.y]\nscales: {{base.y: 10}}\nhistory: {history}"
    seen = inputs_seen(tmp_path, text, [np.full(layout.OBSERVATION_SIZE, value) for value in (1.0, 2.0)])
    assert [inputs.tolist() for inputs in seen] == [first, second]


def test_clocks_constants_contacts_and_clipping(tmp_path):
    now = observed(0)
    now[layout.FOOT_FORCES] = [40, 0, 0, 0.5]
    terms = "[{clock: 0.08}, {constant: 9, count: 2}, footContacts, lastAction]"
    text = f"{BARE}terms: {terms}\norder: [FR, FL, RR, RL]\nclip: {{observation: 5, action: 2}}"
    first, second = inputs_seen(tmp_path, text, [now, now])
    np.testing.assert_allclose(first, [0, 1, 5, 5, 0, 1, 0, 0, *[0] * 12], atol=1e-12)
    np.testing.assert_allclose(second, [1, 0, 5, 5, 0, 1, 0, 0, 0, 1, *[2] * 10], atol=1e-12)


@pytest.mark.parametrize("opset", [9, 11, 18])
def test_the_onnx_graph_does_what_the_numpy_code_does(tmp_path, opset):
    terms = "[linearVelocity, gravity, acceleration, footContacts, {clock: 0.3}, {constant: 1}, command, lastAction]"
    text = f"like: isaac-lab\nterms: {terms}\nhistory: 2\nclip: {{observation: 1.5, action: [1, 2, 3]}}"
    wiring = Wiring(read_yaml(describe(tmp_path, text), Description))
    weights = np.random.default_rng(1).normal(size=(wiring.input_size, 12)) / 3
    save_linear(tmp_path / "net.onnx", weights, opset=opset, save_as_external_data=True, location="net.data")
    controller = make(tmp_path, text)
    observed_at, _, moved = wiring.header.find_channels(profile())
    state = np.zeros(wiring.header.state_size)
    for now in map(observed, range(4)):
        targets, state = wiring.step(np, lambda x, memory: (x @ weights, memory), now[observed_at], COMMAND[:3], state)
        np.testing.assert_allclose(controller.act(now, COMMAND), targets[moved], atol=1e-5)


def test_targets_and_gains_go_to_the_joints_that_they_name(tmp_path):
    save_linear(tmp_path / "net.onnx", np.arange(12.0)[None])
    text = "like: robot-lab\nterms: [{constant: 1}]\ngains: {kp: {joint: 20, FR_calf_joint: 35}}"
    controller = make(tmp_path, text)
    targets = controller.act(observed(0), COMMAND)
    np.testing.assert_allclose(targets[:6], [3 / 8, 0.8 + 4 / 4, -1.5 + 5 / 4, 0, 0.8 + 1 / 4, -1.5 + 2 / 4], atol=1e-6)
    np.testing.assert_array_equal(controller.gains, [[20] * 5 + [35] + [20] * 6, [0.5] * 12])


def test_a_recurrent_network_with_several_outputs_keeps_its_memory_until_a_reset(tmp_path):
    nodes = [
        helper.make_node("Add", ["h_in", "obs"], ["h_out"]),
        helper.make_node("Identity", ["obs"], ["latent"]),
        helper.make_node("MatMul", ["h_out", "weights"], ["actions"]),
    ]
    outputs = {"latent": [1, 1], "actions": [1, 1, 12], "h_out": [1, 1, 2]}
    save_network(
        tmp_path / "net.onnx", nodes, {"obs": [1, 1], "h_in": [1, 1, 2]}, outputs, {"weights": np.ones((2, 12))}
    )
    controller = make(tmp_path, f"{BARE}terms: [x.vel]\noutput: 1")
    assert [controller.act(observed(0), COMMAND)[0] for _ in range(3)] == [1, 2, 3]
    controller.reset(observed(0))
    assert controller.act(observed(0), COMMAND)[0] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("like: nobody", "line 3: like: there is no preset 'nobody'; use one of go2-rl-gym"),
        ("like: himloco", "make 270 inputs, and its network takes 45"),
        ("like: himloco\nterms: [{constant: 0, count: 4096}]\nhistory: 256", "the limit is 65536"),
        ("like: robot-lab\noutput: 1", r"outputs have the sizes \[12\]"),
        ("like: robot-lab\nterms: [gravty]", "line 4: terms.0: there is no term 'gravty'"),
        ("like: robot-lab\norder: [FL, FL, RL, RR]", "line 4: order: list the four legs"),
        ("like: robot-lab\npose: {hip: 0}", "line 4: pose: it gives nothing for FL_thigh"),
        ("like: robot-lab\npose: {knee: 0}", "'knee' is part of no joint's name"),
        ("like: robot-lab\nscales: {command: [1, 2]}", "line 4: scales: for command, give one number or a list of 3"),
        ("like: robot-lab\ngains: {kp: -1}", "line 4: gains.kp: it must not be negative"),
        ("like: robot-lab\nperiod: 0.005", "not a multiple of the time step"),
        ("like: robot-lab\nscale: {}", "write scales"),
        ("terms: [gravity]", "line 1: add pose; add gains"),
    ],
)
def test_a_wrong_description_is_explained(tmp_path, text, message):
    save_linear(tmp_path / "net.onnx", np.zeros((45, 12)))
    with pytest.raises(simrobot.IncompatibleModelError, match=message):
        make(tmp_path, text)


def test_a_network_that_is_missing_or_is_no_network_is_explained(tmp_path):
    with pytest.raises(simrobot.IncompatibleModelError, match=r"no such file as .*net\.onnx"):
        make(tmp_path, "like: robot-lab")
    (tmp_path / "net.onnx").write_text("version https://git-lfs.github.com/spec/v1")
    with pytest.raises(simrobot.IncompatibleModelError, match="neither TorchScript nor a whole ONNX model"):
        make(tmp_path, "like: robot-lab")


@pytest.mark.parametrize("like", PRESETS)
def test_init_writes_comments_that_are_the_preset(tmp_path, like):
    (tmp_path / "my net: 1.onnx").touch()
    assert main(["go2", "policy", "init", str(tmp_path / "my net: 1.onnx"), "--like", like]) == 0
    path = tmp_path / "my net: 1.yaml"
    written = read_yaml(path, Description)
    assert (written.network, written.like) == ("my net: 1.onnx", like)
    lines = [
        line.removeprefix("# ") for line in path.read_text().splitlines() if not line.startswith(("like", "# These"))
    ]
    path.write_text("\n".join(lines))
    assert read_yaml(path, Description) == written.model_copy(update={"like": None})


def test_a_packed_description_is_a_policy_file_that_does_the_same(tmp_path):
    save_linear(tmp_path / "net.onnx", np.random.default_rng(0).normal(size=(45, 12)))
    described = make(tmp_path, "like: robot-lab")
    assert main(["go2", "policy", "pack", str(tmp_path / "net.yaml"), "--output", str(tmp_path / "one.onnx")]) == 0
    packed = simrobot.make_controller("go2", "rl", policy=tmp_path / "one.onnx")
    np.testing.assert_array_equal(packed.act(observed(0), COMMAND), described.act(observed(0), COMMAND))
    np.testing.assert_array_equal(packed.gains, described.gains)
    assert "base.vx" not in packed.metadata["observation_channels"]


def test_check_says_so_when_no_usual_mistake_explains_a_failure(tmp_path, capsys):
    save_linear(tmp_path / "net.onnx", np.full((1, 12), 30.0))
    path = describe(tmp_path, "like: robot-lab\nterms: [{constant: 1}]")
    assert main(["go2", "policy", "check", str(path), "--workers", "1"]) == 1
    printed = capsys.readouterr().out
    assert "FAILED  stand" in printed
    assert "usual mistakes explains it" in printed
