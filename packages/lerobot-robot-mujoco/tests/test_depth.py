"""Depth as LeRobot's own feature, and the high quality, through the robot, the env and the datasets."""

import json
from contextlib import closing

import numpy as np
import pytest
from lerobot.envs import make_env

import simrobot
from lerobot_robot_mujoco import CameraSize, MujocoEnv, MujocoEnvConfig
from lerobot_robot_mujoco.config import SimulationFlags
from lerobot_robot_mujoco.defaults import Source
from lerobot_robot_mujoco.env import describe
from simrobot.robots import RobotOptions

pytestmark = pytest.mark.lerobot

KEY = "observation.images.top_depth"
TABLE = 550  # mm under the camera


def cameras(unit="mm"):
    return f"{{top: {{width: 64, height: 48, use_depth: true, depth_unit: {unit}}}}}"


@pytest.mark.parametrize("unit", ["mm", "m"])
def test_record_stores_depth_that_lerobot_reads_back(commands, run_here, load, tmp_path, unit):
    flags = ["--robot.type=mujoco", "--robot.profile=so101", "--robot.lockstep=true", "--teleop.type=mujoco_expert"]
    run_here(*commands.record(tmp_path / "data", *flags, f"--robot.cameras={cameras(unit)}", seconds=0.2))
    dataset, _ = load(tmp_path / "data")
    assert dataset.meta.depth_keys == [KEY]
    assert dataset.features[KEY]["info"]["depth_unit"] == unit
    depth = dataset[0][KEY].numpy()
    assert depth.shape == (1, 48, 64)
    assert np.median(depth) == pytest.approx(TABLE, abs=2)
    assert 200 < depth.min() < TABLE - 100  # the arm


def test_the_env_gives_a_policy_its_depth_channel_first():
    config = MujocoEnvConfig(profile="so101", cameras={"top": CameraSize(64, 48, use_depth=True)})
    assert config.features[KEY].shape == (48, 64, 1)
    ((envs,),) = (suite.values() for suite in make_env(config, n_envs=1).values())
    with closing(envs):
        observation, _ = envs.reset(seed=0)
    (depth,) = (value for key, value in observation.items() if KEY.endswith(key))
    assert (depth.shape, depth.dtype, np.median(depth)) == ((1, 1, 48, 64), np.float32, TABLE)


def test_a_policy_gets_depth_in_the_unit_that_it_was_trained_in(tmp_path):
    (tmp_path / "config.json").write_text(json.dumps({"input_features": {KEY: {"shape": [1, 48, 64]}}}))
    (tmp_path / "train_config.json").write_text(json.dumps({"dataset": {"depth_output_unit": "m"}}))
    source, descriptor = Source.of_policy(str(tmp_path)), describe(RobotOptions("so101", "reach"))
    features = source.features(SimulationFlags(), "--env.", descriptor, "so101")
    assert (features.sizes, features.depth_units) == ({"top": (64, 48)}, {"top": "m"})
    with pytest.raises(simrobot.IncompatibleModelError, match="is in mm, but in m"):
        source.features(SimulationFlags(cameras={"top": CameraSize(64, 48, True)}), "--env.", descriptor, "so101")


def test_the_robot_and_the_env_draw_the_same_high_quality(make_robot):
    robot = make_robot(profile="so101", seed=3, lockstep=True, quality="high", cameras={"top": CameraSize(64, 48)})
    pictures = {}
    for quality in ("fast", "high"):
        with closing(MujocoEnv(profile="so101", cameras={"top": {"width": 64, "height": 48}}, quality=quality)) as env:
            pictures[quality] = env.reset(seed=3)[0]["pixels"]["top"]
    assert np.array_equal(robot.get_observation()["top"], pictures["high"])
    assert not np.array_equal(pictures["fast"], pictures["high"])
