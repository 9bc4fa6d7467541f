from collections import Counter
from dataclasses import dataclass

import mujoco
import numpy as np
import pytest

from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.push.judge import TUMBLED, Outcome, run_trial
from simrobot_go2.push.statistics import envelope, median_impulse
from simrobot_go2.push.sweep import sweep
from simrobot_go2.push.trials import Trial, control_trials, random_trials, standard_trials
from simrobot_go2.results import MAX_RESIDUAL, Rate
from simrobot_go2.simulation import Setup, Simulation

STILL = np.zeros(4)


@dataclass
class Given:
    """A setup whose controller is the statue with these attributes changed."""

    changes: dict
    conditions = Conditions()

    def make_controller(self):
        return type("Changed", (Statue,), self.changes)()


def short(gait="trot", impulse=0.0, angle=0.0):
    return Trial(gait=gait, impulse=impulse, angle=angle, instant=0.3, trot_from=0.1, walk_from=0.2, end=2.5, seed=0)


def test_the_standard_trials_are_72_each_at_its_own_instant():
    trials = standard_trials()
    assert Counter((t.gait, t.impulse, t.angle) for t in trials) == {
        (gait, impulse, angle): count
        for gait, count in (("trot", 2), ("walk", 1))
        for impulse in (10, 20, 30)
        for angle in range(0, 360, 45)
    }
    for trial in trials:
        start, end = (5.5, 11) if trial.gait == "trot" else (10, 14)
        assert start <= trial.instant < start + 1
        assert (trial.trot_from, trial.walk_from, trial.end) == (4, 8, end)
    assert len({trial.instant for trial in trials}) > 60
    assert standard_trials([20]) == trials[24:48] != standard_trials([20], seed=1)
    assert [(trial.gait, trial.impulse) for trial in control_trials(trials)] == [("trot", 0), ("walk", 0)]


def test_random_trials_cover_both_gaits_and_all_directions():
    trials = random_trials([60], 96)
    assert Counter(trial.gait for trial in trials) == {"trot": 48, "walk": 48}
    assert {trial.angle // 45 for trial in trials} == set(range(8))
    assert random_trials([60], 10, first=5) == trials[5:15]


def test_a_push_gives_exactly_its_impulse_in_the_world_frame():
    sim = Simulation(Statue(), Conditions())
    sim.data.qpos[2:7] = 5, 0.6, 0, 0, 0.8
    mujoco.mj_forward(sim.model, sim.data)
    sim.push(30, 120)
    for _ in range(150):
        sim.step(STILL)
    mujoco.mj_subtreeVel(sim.model, sim.data)
    np.testing.assert_allclose(15.206 * sim.data.subtree_linvel[1, :2], [-15, 25.98], atol=0.05)


def test_the_controller_sees_the_delayed_observation_and_cannot_touch_the_plant():
    seen, truth = [], []

    def act(self, observation, command):
        seen.append(observation.copy())
        observation[:] = command[:] = np.nan
        return layout.HOME

    sim = Simulation(Given({"act": act, "period": 0.002}).make_controller(), Conditions(delay=0.02))
    for _ in range(40):
        truth.append(sim.data.sensordata.copy())
        sim.step(STILL)
    np.testing.assert_array_equal(seen[10:], truth[:-10])
    assert np.isfinite(truth).all()
    assert not STILL.any()


def test_a_statue_passes_where_it_may_stand_and_fails_where_it_must_walk():
    standing = run_trial(Setup("statue"), short("trot", 10.0))
    assert standing.passed
    assert 0 < standing.recovery_time < 1
    assert 0 < standing.residual < MAX_RESIDUAL
    assert run_trial(Setup("statue"), short("walk")).reason == "ended 0.50 m/s off the command"
    assert run_trial(Setup("statue"), short("trot", 40.0, 90.0)).reason.startswith("fell at")


def test_a_crouch_is_not_a_recovery():
    crouch = Given({"act": lambda *_: np.tile([0, 1.04, -2.08], 4)})
    assert run_trial(crouch, short()).reason.endswith("m high")


def test_a_roll_that_happens_to_end_on_the_feet_is_not_a_recovery():
    outcomes = [run_trial(Setup("statue"), short("trot", 60.0, angle)) for angle in (49.0, 58.0, 76.0)]
    assert TUMBLED in {outcome.reason for outcome in outcomes}
    assert not any(outcome.passed for outcome in outcomes)


def test_an_unconverged_solver_is_seen():
    spec = plant.build()
    spec.option.iterations = 1
    sim = Simulation(Statue(), Conditions(), spec=spec)
    sim.push(20, 90)
    assert max(sim.step(STILL) or sim.force_residual() for _ in range(100)) > 10 * MAX_RESIDUAL


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"act": lambda *_: 1 / 0}, "ZeroDivisionError"),
        ({"act": lambda *_: __import__("sys").exit(3)}, "SystemExit"),
        ({"reset": lambda *_: [][0]}, "IndexError"),
        ({"act": lambda *_: np.full(12, np.nan)}, "NaN"),
        ({"act": lambda *_: 0.0}, "shape ()"),
        ({"status": None}, "AttributeError"),
        ({"status": property(lambda _: 1 / 0)}, "ZeroDivisionError"),
        ({"period": float("nan")}, "not a multiple"),
        ({"period": 0.003}, "not a multiple"),
    ],
)
def test_a_faulty_controller_fails_its_trial_with_the_reason(changes, reason):
    outcome = run_trial(Given(changes), short())
    assert not outcome.passed
    assert reason in outcome.reason


def test_a_mujoco_callback_never_meets_the_plant():
    met = []
    meddler = Given({"reset": lambda *_: mujoco.set_mjcb_control(lambda model, data: met.append(data))})
    assert "callback" in run_trial(meddler, short()).reason
    assert run_trial(Setup("statue"), short()).passed
    assert not met


def test_no_two_runs_share_a_model():
    Simulation(Statue(), Conditions()).model.opt.gravity[2] = 0
    assert Simulation(Statue(), Conditions()).model.opt.gravity[2] == -9.81


def test_handovers_are_counted_from_the_status():
    def act(self, observation, command):
        self.calls = getattr(self, "calls", -1) + 1
        self.status = {"rl": float(20 <= self.calls < 30 or 40 <= self.calls < 50)}
        return layout.HOME

    outcome = run_trial(Given({"act": act, "status": {"rl": 0.0}}), short())
    assert (outcome.handovers, outcome.handed_back) == (2, 0.6)


def logistic(median, rng):
    """Stands in for the physics: recovers half the time at `median(angle in rad)`."""

    def run(trials):
        odds = [(median(np.radians(t.angle)) / t.impulse) ** 8 for t in trials]
        return [Outcome(trial=t, passed=bool(rng.random() < o / (1 + o))) for t, o in zip(trials, odds, strict=True)]

    return run


def test_the_sweep_s_interval_covers_the_truth():
    run = logistic(lambda _: 55, np.random.default_rng(0))
    medians = [median_impulse(sweep(run, 64, seed)) for seed in range(12)]
    assert sum(median.low <= 55 <= median.high for median in medians) >= 10
    assert all(median.low < median.estimate < median.high < 1.6 * median.low for median in medians)


@pytest.mark.parametrize("passed", [True, False])
def test_no_median_is_made_up_when_every_trial_ends_alike(passed):
    outcomes = sweep(lambda trials: [Outcome(trial=trial, passed=passed) for trial in trials], 16)
    assert len(outcomes) == 16
    assert median_impulse(outcomes).estimate is None


def test_the_envelope_follows_the_direction():
    outcomes = sweep(logistic(lambda angle: 50 * np.exp(0.3 * np.cos(2 * angle)), np.random.default_rng(1)), 300)
    np.testing.assert_allclose(envelope(outcomes, np.radians([0, 90])), [67.5, 37], rtol=0.12)


def test_a_rate_has_wilson_s_interval():
    rate = Rate.of([Outcome(trial=short(), passed=number < 8) for number in range(10)])
    assert (rate.count, rate.low, rate.high) == ("8/10", 0.4902, 0.9433)
