from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import simrobot
from simrobot.mujoco.scenes.terrain import Stairs
from simrobot_go2 import layout, motors
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.hybrid import Arbiter, Hybrid, Strain
from simrobot_go2.push.judge import run_trial
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup, Simulation, to_steps

EASY = Strain(speed_error=0, tilt=0, sag=0, slope=0, roughness=0, jolt=0)
ON_ITS_BACK = np.array([0, 0, 0.1, 0, 1, 0, 0, *layout.HOME])


def drives(arbiter, seconds, *, stumbled=False, too_fast=False, footed=True, **strain):
    for _ in range(round(seconds / 0.01)):
        arbiter.update(0.01, replace(EASY, **strain), stumbled=stumbled, too_fast=too_fast, footed=footed)
    return "rl" if arbiter.rl else "mpc"


def drivers(sim, command, seconds):
    """Who drives, in order."""
    names = []
    for _ in range(round(seconds / 0.01)):
        sim.step(np.array(command, float), to_steps(0.01))
        assert sim.status["rl"] + sim.status["mpc"] == 1
        name = "rl" if sim.status["rl"] else "mpc"
        names += [name] * (names[-1:] != [name])
    return names


@pytest.mark.parametrize(
    ("name", "between", "crisis"), [("speed_error", 0.5, 0.9), ("tilt", 0.22, 0.4), ("sag", 0.05, 0.08)]
)
def test_the_arbiter_has_hysteresis(name, between, crisis):
    arbiter = Arbiter()
    assert drives(arbiter, 1, **{name: between}) == "mpc"
    assert drives(arbiter, 0.01, **{name: crisis}) == "rl"
    assert drives(arbiter, 1, **{name: between}) == "rl"
    assert drives(arbiter, 0.3) == "rl"
    assert drives(arbiter, 0.2, footed=False) == "rl"
    assert drives(arbiter, 0.01) == "mpc"


@pytest.mark.parametrize("sign", [{"stumbled": True}, {"slope": 0.2}, {"roughness": 0.04}], ids=str)
def test_after_rough_ground_the_policy_keeps_control_across_a_landing(sign):
    arbiter = Arbiter()
    assert drives(arbiter, 0.01, **sign) == "rl"
    assert drives(arbiter, 1.5) == "rl"
    assert drives(arbiter, 1) == "mpc"


@pytest.mark.parametrize(("seconds", "driver"), [(1, "mpc"), (2, "rl")])
def test_ground_that_seems_rough_just_after_a_shove_is_not_remembered(seconds, driver):
    arbiter = Arbiter()
    drives(arbiter, 0.1, speed_error=3)
    assert drives(arbiter, seconds, roughness=0.05) == "rl"
    assert drives(arbiter, 0.5) == driver


def test_a_policy_that_only_stays_upright_is_relieved_but_a_fallen_robot_is_not_handed_back():
    upright, fallen = Arbiter(), Arbiter()
    drives(upright, 0.01, speed_error=2)
    assert drives(upright, 3.2, speed_error=0.5) == "mpc"
    assert drives(fallen, 6, sag=0.2) == "rl"


def test_a_hard_shove_hands_over_before_the_robot_has_gained_much_speed():
    sim = Simulation(Hybrid(), Conditions())
    assert drivers(sim, [0, 0, 0, 1], 1) == ["mpc"]
    sim.push(60, 180)
    assert drivers(sim, [0, 0, 0, 1], 0.02)[-1] == "rl"


def test_on_the_level_it_is_the_mpc_to_the_last_bit():
    hybrid, mpc = (Simulation(simrobot.make_controller("go2", name), Conditions()) for name in ("hybrid", "mpc"))
    for command in ([1.5, 0, 0, 0], [-1, 0.5, 1.5, 0], [0, 0, 0, 0]):
        assert drivers(hybrid, command, 0.8) == ["mpc"]
        mpc.step(np.array(command, float), to_steps(0.8))
    np.testing.assert_array_equal(hybrid.data.qpos, mpc.data.qpos)


@pytest.mark.parametrize("trial", random_trials([60], 2, seed=1000), ids=lambda trial: trial.gait)
def test_the_policy_catches_a_hard_push_and_hands_back(trial):
    outcome = run_trial(Setup("hybrid"), trial)
    assert outcome.passed
    assert outcome.handovers == 1
    assert outcome.handed_back - outcome.recovery_time < 3


def test_the_policy_runs_faster_than_the_mpc_can_with_its_own_gains():
    hybrid = Hybrid()
    sim = Simulation(hybrid, Conditions())
    assert drivers(sim, (2.5, 0, 0, 0), 4) == ["rl"]
    assert np.hypot(*sim.data.qvel[:2]) > 2.2
    assert hybrid.gains[0][0] != motors.KP
    assert drivers(sim, (0.5, 0, 0, 0), 3) == ["rl", "mpc"]
    assert hybrid.gains == (motors.KP, motors.KD)


def test_the_policy_crosses_stairs_and_hands_back_beyond_them():
    stairs = Stairs(rise=0.15, start=1.0)
    sim = Simulation(Hybrid(), Conditions(), scene=stairs)
    assert drivers(sim, (0.7, 0, 0, 0), 13) == ["mpc", "rl", "mpc"]
    assert sim.data.qpos[0] > stairs.end


def test_it_gets_up_from_its_back_and_the_mpc_walks_on():
    sim = Simulation(Hybrid(), Conditions(), start=ON_ITS_BACK)
    assert drivers(sim, (0, 0, 0, 0), 6) == ["rl", "mpc"]
    assert drivers(sim, (0.5, 0, 0, 0), 2) == ["mpc"]
    assert np.hypot(*sim.data.qvel[:2]) == pytest.approx(0.5, abs=0.1)


def test_a_policy_with_another_period_is_called_on_time(tmp_path):
    released = Path(__file__).with_name("released") / "policy.onnx"
    (tmp_path / "quick.onnx").write_bytes(released.read_bytes().replace(b"\x040.02", b"\x044e-3"))
    hybrid = Hybrid(tmp_path / "quick.onnx")
    assert hybrid.period == pytest.approx(0.002)
    observation = Simulation(hybrid, Conditions()).physics.read_observation()
    actions = [hybrid.act(observation, np.array([2.0, 0, 0, 0])) for _ in range(6)]
    assert np.diff(actions, axis=0).any(axis=1).tolist() == [False, True, False, True, False]
