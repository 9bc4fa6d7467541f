"""The terrain benchmark's trials and its judge."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from simrobot._cli.main import main
from simrobot_go2.conditions import Conditions
from simrobot_go2.simulation import Setup
from simrobot_go2.terrain import judge
from simrobot_go2.terrain.report import Report
from simrobot_go2.terrain.trials import ON_ITS_BACK, ON_ITS_SIDE, draw_trials

WALKER = Setup("rl")


def first(ground, level):
    return draw_trials(ground, level, 1)[0]


def test_trials_vary_and_depend_only_on_their_seed():
    trials = draw_trials("stairs", 0.2, 20)
    assert len({(trial.approach, trial.offset, trial.heading, trial.tread, trial.seed) for trial in trials}) == 20
    assert draw_trials("stairs", 0.2, 5) == trials[:5] != draw_trials("stairs", 0.2, 5, seed=1)


def test_a_walker_crosses_low_steps_and_is_stopped_by_a_wall():
    crossed = judge.run_trial(WALKER, first("stairs", 0.005))
    assert (crossed.passed, crossed.reached_top) == (True, True)
    assert crossed.seconds == pytest.approx(5.1 / judge.SPEED, rel=0.25)
    stopped = judge.run_trial(WALKER, first("stairs", 1.0))
    assert (stopped.passed, stopped.reached_top, stopped.seconds) == (False, False, None)


def test_a_descent_starts_standing_on_the_landing():
    assert judge.run_trial(Setup("statue"), first("descent", 0.25)).failure == "stuck"


@pytest.mark.parametrize("roll", [ON_ITS_SIDE, ON_ITS_BACK])
def test_a_fallen_robot_lies_as_the_trial_says_and_a_statue_stays_down(roll):
    poses = [judge.lying(roll, seed, Conditions()) for seed in range(3)]
    for qpos in poses:
        up = Rotation.from_quat(qpos[3:7], scalar_first=True).apply([0, 0, 1])
        assert np.degrees(np.arccos(up[2])) == pytest.approx(roll, abs=35)
        assert qpos[2] < 0.2
    assert np.ptp(poses, axis=0)[7:].min() > 0.01
    assert judge.run_trial(Setup("statue"), first("getup", roll)).reason == "was not standing after 4 s"


@dataclass
class Rising:
    """A setup whose controller lies on its belly, and stands only from and until these times."""

    times: tuple
    conditions = Conditions()
    period = 0.02

    def make_controller(self):
        return self

    def reset(self, observation):
        self.time = 0

    def act(self, observation, command):
        self.time += self.period
        bend = np.interp(self.time, np.add.outer(self.times, [0, 0.4]).ravel(), [1.35, 0.9, 0.9, 1.35])
        return np.tile([0, bend, -2 * bend], 4)


@pytest.mark.parametrize(("times", "passed"), [((3, 9), True), ((4, 9), False), ((2, 2.5), False)])
def test_getting_up_must_be_in_time_and_must_last(monkeypatch, times, passed):
    monkeypatch.setattr(judge, "lying", lambda *_: np.array([0, 0, 0.12, 1, 0, 0, 0, *np.tile([0, 1.35, -2.7], 4)]))
    outcome = judge.run_trial(Rising(times), first("getup", ON_ITS_SIDE))
    assert outcome.passed == passed
    assert outcome.seconds == (pytest.approx(3.3, abs=0.15) if passed else None)


def test_the_command_prints_its_json_and_fails_with_its_control(capsys):
    flags = "--controller statue --slope 10 20 --trials 1 --workers 1 --json -"
    assert main(["go2", "terrain", *flags.split()]) == 1
    printed = capsys.readouterr()
    report = Report.model_validate(json.loads(printed.out))
    assert [(row.ground, row.level, row.rate.count) for row in report.rows] == [
        ("slope", 10, "0/1"),
        ("slope", 20, "0/1"),
    ]
    assert "Control, level ground: FAILED (was stuck at 0.0 m)" in printed.err
