"""The three public TorchScript policies, by their presets and with each usual mistake."""

import copy
import subprocess
import sys

import numpy as np
import pytest

import simrobot
from simrobot._cli.main import main
from simrobot.robots import RobotOptions, open_physics
from simrobot_go2 import layout
from simrobot_go2.descriptions.presets import PRESETS
from simrobot_go2.simulation import Setup
from simrobot_go2.terrain.judge import run_trial
from simrobot_go2.terrain.trials import ON_ITS_BACK, draw_trials
from simrobot_go2.walking import measure_walk

pytestmark = [pytest.mark.torch, pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::UserWarning")]

NETWORKS = {"robot-lab": "robot_lab.pt", "himloco": "himloco.pt", "go2-rl-gym": "go2_cts_150k.pt"}
COMMAND = np.array([0.5, 0.1, -0.3, 0])


@pytest.fixture
def describe(assets, tmp_path):
    def write(like, more=""):
        path = tmp_path / "policy.yaml"
        path.unlink(missing_ok=True)
        network = assets / "go2_policies" / NETWORKS[like]
        assert main(["go2", "policy", "init", str(network), "--like", like, "--output", str(path)]) == 0
        path.write_text(path.read_text() + more)
        return path

    return write


def actions(controller):
    observations = np.random.default_rng(0).normal(0, 0.2, (8, layout.OBSERVATION_SIZE))
    observations[:, layout.QUATERNION] = [1, 0, 0, 0]
    observations[:, layout.ANGLES] += layout.HOME
    controller.reset(observations[0])
    return np.array([controller.act(observation, COMMAND) for observation in observations])


def mistakes():
    """Each as a preset, the line that spoils it, and what the check must print."""
    for like in NETWORKS:
        preset = PRESETS[like]
        legs = preset["order"]
        right = f"order: [{', '.join(legs)}]"
        yield like, f"order: {[legs[1], legs[0], legs[3], legs[2]]}", ["the leg order", right]
        by_kind = [f"{leg}_{kind}" for kind in ("hip", "thigh", "calf") for leg in legs]
        yield like, f"order: {by_kind}", ["grouped by leg, not by kind", right]
        yield like, "scales: {jointSpeeds: 1}", ["the scales", "jointSpeeds: 0.05"]
        yield like, "scales: {angularVelocity: 1}", ["the scales", "angularVelocity: 0.2"]
        yield like, "gains: [80, 3]", ["the gains"]  # those for standing up, in robot_lab's settings
    # Only himloco is handed a history. go2-rl-gym keeps its own, and robot-lab has none.
    right = "history: {order: newest-first, groupBy: frame}"
    yield "himloco", "history: {order: oldest-first}", ["the history order", right]
    yield "himloco", "history: {groupBy: term}", ["the history order", right]


@pytest.mark.parametrize("like", NETWORKS)
def test_each_stands_and_walks_by_its_preset(describe, like, capsys):
    assert main(["go2", "policy", "check", str(describe(like))]) == 0, capsys.readouterr().out


@pytest.mark.parametrize(("like", "line", "named"), list(mistakes()))
def test_check_names_each_mistake(describe, like, line, named, capsys):
    status = main(["go2", "policy", "check", str(describe(like, line)), "--workers", "1"])
    printed = capsys.readouterr().out
    verdict = printed.split("It also walks")[0]
    assert status == 1, printed
    assert all(words in verdict for words in named), printed
    mended = verdict.strip().splitlines()[-1]
    assert main(["go2", "policy", "check", str(describe(like, mended)), "--workers", "1"]) == 0


def test_a_reset_clears_the_memory_that_a_module_keeps_itself(describe):
    controller = simrobot.make_controller("go2", "rl", policy=describe("go2-rl-gym"))
    np.testing.assert_array_equal(actions(controller), actions(controller))


def test_a_copy_has_the_memory_that_a_module_keeps_itself(describe):
    controller = simrobot.make_controller("go2", "rl", policy=describe("go2-rl-gym"))
    actions(controller)
    seen, command = open_physics(RobotOptions("go2")).read_observation(), np.ones(4)
    np.testing.assert_array_equal(copy.deepcopy(controller).act(seen, command), controller.act(seen, command))


def test_a_module_that_returns_a_tuple_and_its_onnx_export_act_as_the_original(describe, assets, tmp_path):
    import torch

    class WithLatent(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.actor = torch.jit.load(assets / "go2_policies" / "himloco.pt")

        def forward(self, x):
            return x[:, :3], self.actor(x)

    path = describe("himloco")
    original = actions(simrobot.make_controller("go2", "rl", policy=path))
    module = torch.jit.trace(WithLatent(), torch.zeros(1, 270))
    module.save(tmp_path / "tuple.pt")
    torch.onnx.export(module, (torch.zeros(1, 270),), tmp_path / "tuple.onnx", opset_version=11, dynamo=False)
    for name in ("tuple.pt", "tuple.onnx"):
        path.write_text(f"formatVersion: 1\nnetwork: {name}\nlike: himloco\n")
        with pytest.raises(simrobot.IncompatibleModelError, match=r"sizes \[3, 12\]; set output"):
            simrobot.make_controller("go2", "rl", policy=path)
        path.write_text(path.read_text() + "output: 1")
        np.testing.assert_allclose(actions(simrobot.make_controller("go2", "rl", policy=path)), original, atol=1e-4)


def test_a_wrong_preset_a_checkpoint_and_a_tab_are_each_explained(describe, tmp_path):
    import torch

    path = describe("robot-lab")
    with pytest.raises(simrobot.SimRobotError, match="runs only natively"):
        simrobot.launch("go2", policy=path, backend="browser")
    path.write_text(path.read_text() + "history: 2")
    with pytest.raises(simrobot.IncompatibleModelError, match="make 90 inputs, which its network refuses"):
        simrobot.make_controller("go2", "rl", policy=path)
    torch.save({"model_state_dict": {}}, tmp_path / "model_1500.pt")
    path.write_text("formatVersion: 1\nnetwork: model_1500.pt\nlike: robot-lab")
    with pytest.raises(simrobot.IncompatibleModelError, match="not TorchScript"):
        simrobot.make_controller("go2", "rl", policy=path)


def test_hybrid_hands_over_to_a_described_policy_with_its_gains(describe):
    outcome = run_trial(Setup("hybrid", describe("robot-lab")), draw_trials("getup", ON_ITS_BACK, 1)[0])
    assert (outcome.reason, outcome.handovers) == (None, 1)


@pytest.mark.parametrize(("like", "speed"), [("robot-lab", 1.5), ("himloco", 1.5), ("go2-rl-gym", 2.5)])
def test_each_runs(describe, like, speed):
    assert measure_walk(Setup("rl", describe(like)), (speed, 0, 0), ramp=1).velocity[0] == pytest.approx(speed, rel=0.2)


@pytest.mark.parametrize(
    ("like", "climbs", "gets_up"), [("robot-lab", False, True), ("himloco", False, False), ("go2-rl-gym", True, False)]
)
def test_the_terrain_benchmark_tells_them_apart(describe, like, climbs, gets_up):
    trials = [*draw_trials("stairs", 0.2, 2), *draw_trials("getup", ON_ITS_BACK, 2)]
    setup = Setup("rl", describe(like))
    assert [run_trial(setup, trial).passed for trial in trials] == [climbs, climbs, gets_up, gets_up]


def test_torch_and_the_renderer_share_a_process(describe, tmp_path):
    flags = [
        "--policy",
        describe("robot-lab"),
        "--duration",
        "0.2",
        "--size",
        "64",
        "48",
        "--output",
        tmp_path / "a.mp4",
    ]
    subprocess.run([sys.executable, "-m", "simrobot", "go2", "video", "--controller", "rl", *flags], check=True)
