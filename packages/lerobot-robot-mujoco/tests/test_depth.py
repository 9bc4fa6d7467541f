"""Depth as LeRobot's own feature, and the high quality, through the robot, the env and the datasets."""

import json
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from lerobot.envs import make_env

import simrobot
from lerobot_robot_mujoco import CameraSize, MujocoEnv, MujocoEnvConfig
from lerobot_robot_mujoco.config import SimulationFlags
from lerobot_robot_mujoco.defaults import Source
from lerobot_robot_mujoco.env import describe, env_arguments
from simrobot._cli.main import main
from simrobot.robots import RobotOptions
from simrobot_lerobot.dataset import Dataset

pytestmark = pytest.mark.lerobot

KEY = "observation.images.top_depth"
TABLE = 550  # mm under the camera


def cameras(unit="mm"):
    return f"{{top: {{width: 64, height: 48, use_depth: true, depth_unit: {unit}}}}}"


@pytest.mark.parametrize("unit", ["mm", "m"])
def test_record_stores_depth_that_lerobot_reads_back(commands, run_here, load, tmp_path, unit):
    flags = ["--robot.type=mujoco", "--robot.profile=so101", "--robot.lockstep=true", "--teleop.type=mujoco_expert"]
    flags += [f"--robot.cameras={cameras(unit)}", "--dataset.video=false"]
    run_here(*commands.record(tmp_path / "data", *flags, seconds=0.2))
    dataset, _ = load(tmp_path / "data")
    assert dataset.meta.depth_keys == [KEY]
    assert dataset.features[KEY]["info"]["depth_unit"] == unit
    depth = dataset[0][KEY].numpy()
    assert depth.shape == (1, 48, 64)
    assert np.median(depth) == pytest.approx(TABLE, abs=2)
    assert 200 < depth.min() < TABLE - 100  # the arm


def test_demos_store_the_envs_depth_as_video_and_remember_their_quality(load, tmp_path):
    root = tmp_path / "data"
    flags = ["--profile=so101", "--task=reach", "--episodes=1", "--seed=3", "--quality=high", f"--root={root}"]
    assert not main(["lerobot", "demos", *flags, f"--cameras={cameras()}"])
    dataset, _ = load(root)
    source, options = Source.of_dataset(Dataset(root), []), RobotOptions("so101", "reach")
    features = source.features(SimulationFlags(), "--env.", describe(options), "so101")
    assert (features.quality, features.depth_units) == ("high", {"top": "mm"})
    with closing(MujocoEnv(**env_arguments(options, features))) as env:
        seen, _ = env.reset(seed=3)
    assert np.abs(dataset[0][KEY].numpy() - seen["images.top_depth"]).max() < 1.1  # a step of LeRobot's 12 bits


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
    flags = SimulationFlags(task="reach", use_degrees=True)
    features = source.features(flags, "--env.", descriptor, "so101")
    assert (features.sizes, features.depth_units) == ({"top": (64, 48)}, {"top": "m"})
    with pytest.raises(simrobot.IncompatibleModelError, match="is in mm, but in m"):
        source.features(replace(flags, cameras={"top": CameraSize(64, 48, True)}), "--env.", descriptor, "so101")


def test_the_robot_and_the_env_draw_the_same_high_quality(make_robot):
    robot = make_robot(profile="so101", seed=3, lockstep=True, quality="high", cameras={"top": CameraSize(64, 48)})
    pictures = {}
    for quality in ("fast", "high"):
        with closing(MujocoEnv(profile="so101", cameras={"top": {"width": 64, "height": 48}}, quality=quality)) as env:
            pictures[quality] = env.reset(seed=3)[0]["pixels"]["top"]
    assert np.array_equal(robot.get_observation()["top"], pictures["high"])
    assert not np.array_equal(pictures["fast"], pictures["high"])
