"""The controller `rl` with the shipped policy, and its refusal of files that do not fit."""

import subprocess
import sys

import numpy as np
import pytest

import simrobot
from simrobot._cli.main import main
from simrobot.plugins import registry
from simrobot.policy.controller import MAX_POLICY_BYTES
from simrobot.robots import RobotOptions, open_physics
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers import rl
from simrobot_go2.push.runner import run_trials
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup, Simulation, to_steps
from simrobot_go2.terrain import judge as terrain_judge
from simrobot_go2.terrain.trials import draw_trials
from simrobot_go2.walking import measure_walk


def run(sim, command, seconds):
    """The observation after each step."""
    observations = []
    for _ in range(to_steps(seconds)):
        sim.step(np.array(command, float))
        observations.append(sim.data.sensordata.copy())
    return np.array(observations)


@pytest.mark.parametrize(
    ("twist", "tolerance"),
    [
        ((0.5, 0, 0), 0.05),
        ((1.0, 0, 0), 0.05),
        ((1.5, 0, 0), 0.05),
        ((2.5, 0, 0), 0.05),
        ((-0.5, 0, 0), 0.1),
        ((0, 0.4, 0), 0.1),
        ((0, 0, 1.5), 0.1),
    ],
)
def test_it_tracks_its_command(twist, tolerance):
    assert measure_walk(Setup("rl"), twist).error < tolerance


@pytest.mark.parametrize(
    "conditions",
    [
        Conditions(),
        Conditions(soft_feet=True),
        Conditions(friction=0.5),
        Conditions(payload=3),
        Conditions(noise=True, delay=0.02),
    ],
)
def test_it_recovers_from_hard_pushes(conditions):
    trials = random_trials([60], 4, seed=7)
    outcomes = run_trials(Setup("rl", conditions=conditions), trials, workers=1, progress=False)
    assert [outcome.reason for outcome in outcomes] == [None] * 4


def test_it_recovers_from_most_pushes_of_90_newton_seconds():
    outcomes = run_trials(Setup("rl"), random_trials([90], 20, seed=7), workers=1, progress=False)
    assert sum(outcome.passed for outcome in outcomes) >= 18


def test_it_stands_still_when_told_to_even_after_a_shove():
    sim = Simulation(rl.Policy(), Conditions())
    run(sim, (1, 0, 0, 0), 1)
    for shove in (0, 50):
        sim.push(shove, 80)
        run(sim, (0, 0, 0, 0), 3)
        still = run(sim, (0, 0, 0, 0), 2)
        assert still[:, layout.FOOT_FORCES].min() > 5
        assert np.abs(still[:, layout.SPEEDS]).max() < 0.1
        assert np.ptp(still[:, layout.POSITION], axis=0).max() < 0.005


@pytest.mark.parametrize("speed", [0, 1])
def test_its_gait_is_a_trot(speed):
    sim = Simulation(rl.Policy(), Conditions())
    run(sim, (speed, 0, 0, 1), 1.5)
    states = run(sim, (speed, 0, 0, 1), 1.8)
    down = states[:, layout.FOOT_FORCES] > 1
    front_left, front_right, rear_left, rear_right = down.T
    assert (front_left == rear_right).mean() > 0.85
    assert (front_right == rear_left).mean() > 0.85
    assert (front_left != front_right).mean() > 0.7
    # Each foot is down for about half the time: a little more in place, and a little less at speed.
    assert np.abs(down.mean(axis=0) - 0.5).max() < 0.12
    assert states[:, layout.VELOCITY][:, 0].mean() == pytest.approx(speed, abs=0.05)


@pytest.mark.parametrize(
    "conditions", [Conditions(plant=plant, noise=True, delay=0.01) for plant in ("fitted", "unitree")], ids=str
)
@pytest.mark.parametrize(("ground", "level"), [("stairs", 0.2), ("slope", 25), ("rubble", 0.1), ("getup", 180)])
def test_it_crosses_rough_ground_and_gets_up(conditions, ground, level):
    [trial] = draw_trials(ground, level, 1, seed=7)
    assert terrain_judge.run_trial(Setup("rl", conditions=conditions), trial).reason is None


def test_it_walks_in_a_loop_that_never_applies_its_gains():
    robot, policy = open_physics(RobotOptions("go2")), rl.Policy()
    for _ in range(150):
        robot.apply_action(policy.act(robot.read_observation(), np.array([1.0, 0, 0, 0])))
        robot.step(10)
    assert robot.read_observation()[0] == pytest.approx(2.8, abs=0.3)


def test_its_targets_stay_near_the_joints_ranges_even_as_it_tumbles():
    sim = Simulation(rl.Policy(), Conditions())
    low, high = sim.model.jnt_range[1:].T
    sim.push(200, 70)
    for _ in range(150):
        sim.step(np.array([3.0, 0, 0, 0]), 10)
        assert (sim.data.ctrl > low - 0.11).all()
        assert (sim.data.ctrl < high + 0.11).all()


def test_a_reset_forgets_everything():
    policy = simrobot.make_controller("go2", "rl", policy=registry().controller("go2", "rl").policy)
    first, second = (run(Simulation(policy, Conditions()), (0.5, 0, 1, 0), 0.3) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert "simrobot go2 train" in policy.metadata["training_command"]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [(b'"theta.vel"', b'"omega.vel"', 'has "omega.vel", which the robot lacks'), (b"MatMul", b"MatMux", "not an ONNX")],
)
def test_a_mismatched_policy_is_refused_by_name(tmp_path, old, new, named):
    path = tmp_path / "mine.onnx"
    path.write_bytes(rl.SHIPPED.read_bytes().replace(old, new))
    with pytest.raises(simrobot.IncompatibleModelError, match=f"mine.onnx.*{named}"):
        rl.Policy(path)


def test_a_missing_empty_or_huge_policy_is_one_line_on_the_command_line(tmp_path, capsys):
    (tmp_path / "empty.onnx").touch()
    with (tmp_path / "huge.onnx").open("wb") as file:
        file.truncate(MAX_POLICY_BYTES + 1)
    for name, reason in (("none.onnx", "no such file"), ("empty.onnx", "not an ONNX"), ("huge.onnx", "over 256 MiB")):
        assert main(["go2", "push", "--controller", "rl", "--policy", str(tmp_path / name)]) == 1
        assert reason in capsys.readouterr().err


def test_without_jax_the_policy_runs_and_training_names_its_extra(tmp_path):
    script = """
import sys
sys.modules["jax"] = None
import numpy, simrobot, simrobot._cli.main
assert simrobot.make_controller("go2", "rl").act(numpy.ones(44), numpy.zeros(4)).shape == (12,)
sys.exit(simrobot._cli.main.main(["go2", "train"]))
"""
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert result.stderr == "simrobot: Training needs jax; install this package's extra [train].\n"
    assert not list(tmp_path.iterdir())


def test_running_a_policy_starts_no_telemetry(tmp_path):
    """Before onnxruntime sends any, it writes an id and a queue of events under the cache folder."""
    folders = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "TMPDIR"), str(tmp_path))
    program = "import simrobot; simrobot.make_controller('go2', 'rl')"
    subprocess.run([sys.executable, "-c", program], env=folders, check=True)
    assert not list(tmp_path.iterdir())
