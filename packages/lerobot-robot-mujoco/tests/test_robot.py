"""The robot as LeRobot's Python API sees it."""

import math

import numpy as np
import psutil
import pytest
import torch
from lerobot.robots.lekiwi import LeKiwi, LeKiwiClient, LeKiwiClientConfig, LeKiwiConfig
from lerobot.utils.errors import DeviceAlreadyConnectedError, DeviceNotConnectedError

import simrobot
from lerobot_robot_mujoco import CameraSize, MujocoRobot, MujocoRobotConfig

pytestmark = pytest.mark.lerobot

PAN, GRIPPER = "arm_shoulder_pan.pos", "arm_gripper.pos"


def bridges():
    return [child for child in psutil.Process().children() if "serve" in child.cmdline()]


def test_features_and_their_order_are_the_real_lekiwis_before_connecting():
    robot = MujocoRobot(MujocoRobotConfig())
    client = LeKiwiClient(LeKiwiClientConfig(remote_ip="127.0.0.1"))
    for real in (LeKiwi(LeKiwiConfig()), client):
        assert list(robot.observation_features.items()) == list(real.observation_features.items())
        assert list(robot.action_features.items()) == list(real.action_features.items())
    assert robot.name == robot.robot_type == client.robot_type
    with pytest.raises(DeviceNotConnectedError):
        robot.get_observation()
    with robot:
        observation = robot.get_observation()
        with pytest.raises(DeviceAlreadyConnectedError):
            robot.connect()
    assert list(observation) == list(robot.observation_features)
    for camera in ("front", "wrist"):
        assert observation[camera].shape == robot.observation_features[camera]
        assert observation[camera].dtype == np.uint8
        assert observation[camera].std() > 5
    assert not bridges()


def test_a_robot_that_never_connects_leaves_no_bridge_and_one_that_disconnects_can_connect_again():
    robot = MujocoRobot(MujocoRobotConfig(cameras={}))
    for _ in range(2):
        with robot:
            assert robot.send_action({PAN: 5})[PAN] == pytest.approx(5)
    assert not bridges()
    robot = MujocoRobot(MujocoRobotConfig())
    assert bridges()
    del robot
    assert not bridges()


def test_units_are_degrees_and_percent_and_feedback_is_measured(make_robot):
    robot = make_robot(lockstep=True, task="none")
    action = {PAN: torch.tensor(30.0), GRIPPER: np.float32(80), "theta.vel": 45}
    robot.send_action(action)
    assert robot.get_observation()[PAN] < 20
    for _ in range(30):
        robot.send_action(action)
    observation, true = robot.get_observation(), robot.client.observe().values
    assert [observation[key] for key in action] == pytest.approx([30, 80, 45], abs=1)
    assert [true[key] for key in action] == pytest.approx([math.pi / 6, 0.8, math.pi / 4], abs=0.02)


def test_a_partial_action_holds_the_arm_and_stops_the_base(make_robot):
    robot = make_robot(lockstep=True)
    measured = robot.get_observation()
    first = robot.send_action({PAN: 40, "x.vel": 0.1})
    rest = {"y.vel": 0, "theta.vel": 0}
    assert first == pytest.approx(measured | rest | {PAN: 40, "x.vel": 0.1}, abs=180 / 4096)  # half an encoder step
    assert robot.send_action({GRIPPER: 50}) == pytest.approx(first | {GRIPPER: 50, "x.vel": 0})


def test_send_action_returns_what_was_applied_and_a_bad_action_changes_nothing(make_robot):
    robot = make_robot(lockstep=True)
    applied = robot.send_action({PAN: 500, GRIPPER: -20, "y.vel": 5})
    # 3000 steps/s of 4096 to a turn on a 5 cm wheel: the back wheel's limit.
    assert [applied[PAN], applied[GRIPPER], applied["y.vel"]] == pytest.approx([110, 0, 0.2301], abs=1e-3)
    before = robot.client.observe().sim_time
    for bad, name in [({"shoulder_pan.pos": 1}, "shoulder_pan.pos"), ({PAN: 0, GRIPPER: math.nan}, GRIPPER)]:
        with pytest.raises(simrobot.InvalidMessageError, match=name):
            robot.send_action(bad)
    assert robot.client.observe().sim_time == before
    assert robot.send_action({})[PAN] == applied[PAN]


@pytest.mark.parametrize(
    ("flags", "name"),
    [
        ({"calibration_dir": "calibration"}, "calibration_dir"),
        ({"url": "http://127.0.0.1:1", "randomize": "looks"}, "randomize"),
        ({"seed": -1}, "seed"),
        ({"fps": 0}, "fps"),
        ({"url": "http://127.0.0.1:1/#token=secret"}, "url"),
        ({"url": "http://127.0.0.1:1", "cad": True}, "cad"),
    ],
)
def test_a_flag_that_cannot_work_is_refused_by_name(flags, name):
    with pytest.raises(simrobot.SimRobotError, match=name) as refusal:
        MujocoRobotConfig(**flags)
    assert "secret" not in str(refusal.value)


def test_attaching_checks_the_bridge_against_the_flags_and_leaves_it_running(monkeypatch):
    with simrobot.launch("lekiwi", task="reach") as bridge:
        monkeypatch.setenv("SIMROBOT_TOKEN", bridge.token)
        for flags, name in [
            ({"expected_model_fingerprint": "0" * 64}, "expected_model_fingerprint"),
            ({"profile": "go2"}, "profile"),
            ({"task": "pick-cube"}, "task"),
            ({"lockstep": True}, "lockstep"),
            ({"cameras": {"top": CameraSize()}}, "'top'.*'front'"),
            ({"cameras": {"front": CameraSize(width=0)}}, "'front' is 0x480"),
        ]:
            with pytest.raises(simrobot.SimRobotError, match=name):
                MujocoRobot(MujocoRobotConfig(url=bridge.url, **flags))
        fingerprint = bridge.describe().model_fingerprint
        with MujocoRobot(MujocoRobotConfig(url=bridge.url, expected_model_fingerprint=fingerprint)) as robot:
            robot.send_action({"x.vel": 0.1})
        assert bridge.observe().paused


def test_it_carries_on_after_silence_and_a_reset_but_not_after_a_stop(make_robot, operating, until):
    robot = make_robot()
    with operating(robot.client) as operator:
        robot.send_action({PAN: 20})
        until(lambda: robot.client.observe().paused)
        assert robot.send_action({"x.vel": 0.1})["x.vel"] == pytest.approx(0.1)

        operator("reset")
        # Meant for the old scene, the first of these may be dropped; either way the old arm target is gone.
        assert robot.send_action({"x.vel": 0.1})[PAN] == pytest.approx(0, abs=1)
        assert robot.send_action({"x.vel": 0.1})["x.vel"] == pytest.approx(0.1)

        operator("stop")
        stopped = robot.client.observe().sim_time
        for _ in range(2):
            with pytest.raises(simrobot.PausedError):
                robot.send_action({"x.vel": 0.1})
        assert robot.client.observe().sim_time == stopped


@pytest.mark.parametrize("cameras", [{}, {"front": CameraSize(64, 48)}])
def test_a_dead_bridge_gives_no_observation(make_robot, cameras):
    robot = make_robot(cameras=cameras)
    robot.get_observation()
    (bridge,) = bridges()
    bridge.kill()
    with pytest.raises(simrobot.DisconnectedError):
        robot.get_observation()
