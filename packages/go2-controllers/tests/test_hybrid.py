import numpy as np
import pytest

import simrobot
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.hybrid import Arbiter
from simrobot_go2.push.judge import run_trial
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup, Simulation, to_steps

CALM = {"speed_error": 0.0, "tilt": 0.0, "height": 0.3}


def drives(arbiter, seconds, footed=True, **state):
    for _ in range(to_steps(seconds)):
        arbiter.update(0.002, **CALM | state, footed=footed)
    return "rl" if arbiter.rl else "mpc"


@pytest.mark.parametrize(
    ("name", "between", "crisis"), [("speed_error", 0.5, 0.9), ("tilt", 0.22, 0.4), ("height", 0.22, 0.19)]
)
def test_the_arbiter_has_hysteresis(name, between, crisis):
    arbiter = Arbiter()
    assert drives(arbiter, 1, **{name: between}) == "mpc"
    assert drives(arbiter, 0.002, **{name: crisis}) == "rl"
    assert drives(arbiter, 1, **{name: between}) == "rl"
    assert drives(arbiter, 0.2) == "rl"
    assert drives(arbiter, 0.2, footed=False) == "rl"
    assert drives(arbiter, 0.002) == "mpc"


def test_a_policy_that_only_stays_upright_is_relieved_but_a_fallen_robot_is_not_handed_back():
    upright, fallen = Arbiter(), Arbiter()
    drives(upright, 0.002, speed_error=2)
    assert drives(upright, 3, speed_error=0.5) == "mpc"
    assert drives(fallen, 6, height=0.1) == "rl"


def test_without_a_push_it_is_the_mpc_to_the_last_bit():
    hybrid, mpc = (Simulation(simrobot.make_controller("go2", name), Conditions()) for name in ("hybrid", "mpc"))
    for command in ([1.5, 0, 0, 0], [-1, 0.5, 1.5, 0], [0, 0, 0, 0]):
        for _ in range(to_steps(0.8)):
            for sim in (hybrid, mpc):
                sim.step(np.array(command, dtype=float))
            assert hybrid.status["rl"] == 0
    np.testing.assert_array_equal(hybrid.data.qpos, mpc.data.qpos)


@pytest.mark.parametrize("trial", random_trials([60], 2, seed=1000), ids=lambda trial: trial.gait)
def test_the_policy_catches_a_hard_push_and_hands_back(trial):
    outcome = run_trial(Setup("hybrid"), trial)
    assert outcome.passed
    assert outcome.handovers == 1
    assert outcome.handed_back - outcome.recovery_time < 3
