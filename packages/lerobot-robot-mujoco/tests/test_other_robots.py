"""Robots other than LeKiwi get their features and keys from the descriptor. SO-101 comes from `SIMROBOT_ASSETS`."""

import os
import shutil
from pathlib import Path

import pytest
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig
from lerobot.teleoperators import make_teleoperator_from_config
from lerobot.utils.feature_utils import hw_to_dataset_features

import simrobot
from lerobot_robot_mujoco import MujocoKeyboardConfig, MujocoRobot, MujocoRobotConfig

pytestmark = pytest.mark.lerobot

EXAMPLE = Path(__file__).parents[3] / "examples/so101.json"


@pytest.fixture
def so101():
    return Path(os.environ["SIMROBOT_ASSETS"], "so101")


def test_teleoperate_drives_a_urdf_with_no_code_written(commands, holding, so101):
    flags = ("--robot.type=mujoco", f"--robot.profile={so101 / 'so101_new_calib.urdf'}")
    with (
        commands.start("lerobot-teleoperate", *flags, "--teleop.type=mujoco_keyboard") as process,
        simrobot.SimRobotClient(commands.read_until(process, "#token=").split()[-1]) as bridge,
    ):
        binding = next(key for key in bridge.describe().keys if key.channel == "shoulder_pan.pos" and key.value > 0)
        assert binding.key.removeprefix("Key").removeprefix("Digit") in commands.read_until(process, binding.channel)
        with holding(bridge, binding.key):
            while (values := bridge.observe().values)["shoulder_pan.pos"] < 0.5:
                commands.read_until(process, " Hz)")
    assert values["elbow_flex.pos"] == pytest.approx(0, abs=0.1)


def test_the_guides_so101_has_the_features_and_units_of_the_real_follower(make_robot, so101, tmp_path):
    folder = shutil.copytree(so101, tmp_path / "so101", copy_function=shutil.copyfile)
    robot = make_robot(profile=shutil.copy(EXAMPLE, folder), cameras=None, lockstep=True)
    real = SO101Follower(SO101FollowerConfig(port="unused"))
    assert list(robot.observation_features.items()) == list(real.observation_features.items())
    assert list(robot.action_features.items()) == list(real.action_features.items())
    assert robot.arm_action_prefix == ""
    for _ in range(45):
        applied = robot.send_action({"shoulder_pan.pos": 45, "gripper.pos": 250})
    assert (applied["shoulder_pan.pos"], applied["gripper.pos"]) == pytest.approx((45, 100))
    assert robot.get_observation() == pytest.approx(applied, abs=3)
    assert robot.client.observe().values["shoulder_pan.pos"] == pytest.approx(0.785, abs=0.02)


def test_a_served_urdf_is_attached_by_its_file_and_moves_a_link_in_space(make_robot, holding, so101, monkeypatch):
    urdf = str(so101 / "so101_new_calib.urdf")
    with simrobot.launch(urdf, lockstep=True) as bridge:
        monkeypatch.setenv("SIMROBOT_TOKEN", bridge.token)
        with pytest.raises(simrobot.IncompatibleModelError, match="profile"):
            MujocoRobot(MujocoRobotConfig(url=bridge.url, profile=str(so101 / "scene.xml")))
        robot = make_robot(url=bridge.url, profile=urdf)
        key = next(key.key for key in bridge.describe().keys if key.channel == "shoulder_lift.pos" and key.value > 0)
        config = MujocoKeyboardConfig(arm="space", site="gripper_frame_link")
        with make_teleoperator_from_config(config) as keyboard, holding(bridge, key):
            for _ in range(15):
                robot.send_action(keyboard.get_action())
        seen = robot.get_observation()
    assert seen["shoulder_lift.pos"] > 5
    assert seen["elbow_flex.pos"] < -5  # which keeps the gripper level


def test_a_slash_in_a_cameras_name_does_not_reach_lerobot(make_robot, tmp_path):
    model = tmp_path / "two.xml"
    model.write_text("""<mujoco><worldbody><body><joint name="j"/><geom size=".1"/><camera name="left/wrist"/></body>
      </worldbody><actuator><position joint="j" ctrlrange="-1 1"/></actuator></mujoco>""")
    robot = make_robot(profile=str(model), cameras=None, lockstep=True)
    assert "observation.images.left_wrist" in hw_to_dataset_features(robot.observation_features, "observation")
    assert robot.get_observation()["left_wrist"].shape == robot.observation_features["left_wrist"]
