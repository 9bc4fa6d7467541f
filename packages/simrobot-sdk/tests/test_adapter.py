"""The MuJoCo adapter and the controller loop, on a cart with one arm."""

import json

import mujoco
import numpy as np
import pytest

import simrobot
from simrobot.closed_loop import ClosedLoop
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.profile import Profile

MODEL = """
<mujoco><option integrator="{integrator}" timestep="0.002"/>
  <worldbody><body><joint name="rail" type="slide" axis="1 0 0"/><geom size="0.1"/>
    <body><joint name="arm" damping="0.1"/><geom size="0.05" pos="0.2 0 0"/></body></body></worldbody>
  <actuator><velocity name="rail" joint="rail" kv="50"/><position name="arm" joint="arm" kp="{kp}"/></actuator>
  <sensor><jointpos name="arm" joint="arm"/></sensor>
</mujoco>"""
SPEED = {"id": "speed", "unit": "m/s", "mode": "velocity", "min": -1, "max": 1, "stop": "zero"}
ARM = {"id": "arm", "unit": "rad", "mode": "position"}
PROFILE = {
    "formatVersion": 1,
    "id": "cart",
    "version": 1,
    "actions": [SPEED, ARM | {"min": -1, "max": 1, "stop": "hold"}],
    "commands": [SPEED],
    "actuators": [{"name": "rail", "terms": {"speed": 1}}, {"name": "arm", "terms": {"arm": 1}}],
    "observations": [ARM | {"terms": [{"sensor": "arm"}]}],
    "keys": [{"key": "KeyW", "channel": "speed", "value": 0.4}, {"key": "KeyI", "channel": "arm", "value": 2}],
    "gamepad": [{"axis": 1, "channel": "speed", "value": -1}, {"axis": 6, "channel": "arm", "value": 1}],
}


def cart(integrator="implicitfast", kp=2, **changes):
    spec = mujoco.MjSpec.from_string(MODEL.format(integrator=integrator, kp=kp))
    return MujocoAdapter(Profile.model_validate(PROFILE | changes), spec)


@pytest.mark.parametrize("integrator", ["Euler", "implicitfast", "RK4"])
def test_steps_are_mujocos_own_and_the_sensors_are_current(integrator):
    robot = cart(integrator)
    plain = mujoco.MjData(robot.model)
    for substeps in (1, 2, 17):
        plain.ctrl = action = np.array([0.5, 1 / substeps])
        robot.apply_action(action)
        robot.step(substeps)
        mujoco.mj_step(robot.model, plain, substeps)
        assert robot.data.qpos.tolist() == plain.qpos.tolist()
        assert robot.read_observation()[0] == plain.qpos[1]


def test_a_step_of_no_substeps_moves_nothing():
    robot = cart()
    robot.step(0)
    assert robot.data.time == 0


def test_a_stop_zeroes_speeds_and_holds_a_moving_joint_against_its_load():
    robot = cart()
    robot.apply_action(np.array([0.5, 1.0]))
    robot.step(20)
    robot.safe_stop()
    stopped_at = robot.data.qpos[1]
    assert robot.data.ctrl[0] == 0
    robot.step(2000)
    assert robot.data.qpos[1] == pytest.approx(stopped_at, abs=1e-4)


def test_the_fingerprint_covers_model_and_profile():
    robots = cart(), cart(), cart(kp=3), cart(kp=2 + 1e-9), cart(version=2)
    prints = [robot.describe().model_fingerprint for robot in robots]
    assert prints[0] == prints[1]
    assert len(set(prints)) == 4


def test_diverging_physics_is_an_error_until_a_reset(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    robot = cart("Euler", kp=1e9)
    robot.apply_action(np.array([0.0, 1.0]))
    with pytest.raises(simrobot.SimRobotError, match="diverged"):
        robot.step(100)
    robot.reset()
    robot.step(100)
    assert robot.data.time == pytest.approx(0.2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"formatVersion": 2}, "formatVersion"),
        ({"actions": [SPEED, SPEED]}, "'speed' appears twice"),
        ({"actuators": [{"name": "rail", "terms": {"sped": 1}}]}, "sped"),
        ({"observations": []}, "needs an observation"),
        ({"commands": [SPEED | {"min": 0.5}]}, "outside its range"),
    ],
)
def test_a_profile_at_odds_with_itself_is_refused_with_its_path(tmp_path, changes, told):
    path = tmp_path / "cart.json"
    path.write_text(json.dumps(PROFILE | changes))
    with pytest.raises(simrobot.IncompatibleModelError, match=rf"cart\.json.*{told}"):
        Profile.load(path)


class Follower:
    period = 0.01

    def __init__(self, arm=5.0):
        self.arm, self.status = arm, {"calls": 0}

    def reset(self, observation):
        self.status["calls"] = 0

    def act(self, observation, command):
        self.status["calls"] += 1
        return [command[0], self.arm]


def test_a_controller_runs_at_its_period_however_the_steps_are_cut():
    robot = cart()
    controlled = ClosedLoop(robot, robot.profile, Follower(), "follower")
    assert [channel.id for channel in controlled.describe().action_channels] == ["speed"]
    assert controlled.describe().observation_channels[-1].id == "controller.calls"
    controlled.apply_action(np.array([0.3]))
    for substeps in (1, 3, 7, 39):
        controlled.step(substeps)
    assert controlled.read_observation()[-1] == 10
    assert robot.data.ctrl.tolist() == [0.3, 1]


def test_a_controllers_nan_never_reaches_the_actuators():
    robot = cart()
    with pytest.raises(simrobot.SimRobotError, match="follower"):
        ClosedLoop(robot, robot.profile, Follower(np.nan), "follower").step()
    assert np.isfinite(robot.data.ctrl).all()
