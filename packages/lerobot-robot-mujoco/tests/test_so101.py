"""The built-in SO-101, single and bimanual, in place of LeRobot's real followers."""

import json
import math
import shutil
from contextlib import closing

import draccus
import numpy as np
import pytest
from lerobot.datasets import aggregate_datasets
from lerobot.robots.bi_so_follower import BiSOFollower, BiSOFollowerConfig
from lerobot.robots.so_follower import SO101Follower, SO101FollowerConfig
from lerobot.teleoperators import make_teleoperator_from_config

import simrobot
from lerobot_robot_mujoco import MujocoEnv, MujocoEnvConfig, MujocoExpertConfig, MujocoKeyboardConfig, demos
from simrobot._cli.main import main

pytestmark = pytest.mark.lerobot

ROLL = "wrist_roll.pos"
BLOCK = """
formatVersion: 1
seconds: 12
objects:
  block: {box: [0.03, 0.03, 0.03], color: [red, green, blue], at: {x: 0.22, y: 0}}
goals:
  - say: ["Pick up the {block.color} block."]
    success: [{lifted: block}]
"""


@pytest.fixture
def block(tmp_path):
    (tmp_path / "my tasks").mkdir()
    (tmp_path / "my tasks/block.yaml").write_text(BLOCK)
    return str(tmp_path / "my tasks/block.yaml")


def test_features_order_and_robot_type_are_the_real_followers(make_robot):
    arm = SO101FollowerConfig(port="unused")
    pair = BiSOFollowerConfig(left_arm_config=arm, right_arm_config=arm)
    for profile, real in [("so101", SO101Follower(arm)), ("bi-so101", BiSOFollower(pair))]:
        robot = make_robot(profile=profile, lockstep=True)
        assert list(robot.observation_features.items()) == list(real.observation_features.items())
        assert list(robot.action_features.items()) == list(real.action_features.items())
        assert robot.name == robot.robot_type == real.robot_type


def test_minus_100_to_100_follows_the_real_arms_calibration_file_and_offsets(make_robot, tmp_path):
    keys = SO101Follower(SO101FollowerConfig(port="unused")).action_features
    figures = {"drive_mode": 0, "homing_offset": 0, "range_min": 1000, "range_max": 3000}
    motors = {key.removesuffix(".pos"): {"id": number, **figures} for number, key in enumerate(keys, 1)}
    (tmp_path / "mine.json").write_text(json.dumps(motors))
    flags = {"id": "mine", "calibration_dir": tmp_path, "use_degrees": False}
    robot = make_robot(profile="so101", lockstep=True, joint_offsets={"wrist_roll": -90}, **flags)
    action = {"shoulder_pan.pos": 25, "shoulder_lift.pos": -50, "elbow_flex.pos": 0, ROLL: 25, "gripper.pos": 30}
    for _ in range(45):
        robot.send_action(action)
    # LeRobot's own bus says which angle a real arm with this file would take.
    bus = SO101Follower(SO101FollowerConfig(port="unused", **flags)).bus
    (steps,) = bus._unnormalize({1: 25}).values()
    degrees = (steps - 2000) * 360 / 4095
    targets = robot.client.observe().targets
    assert math.degrees(targets["shoulder_pan.pos"]) == pytest.approx(degrees, abs=0.1)
    assert math.degrees(targets[ROLL]) == pytest.approx(degrees - 90, abs=0.1)
    seen = robot.get_observation()
    assert [seen["shoulder_pan.pos"], seen[ROLL], seen["gripper.pos"]] == pytest.approx([25, 25, 30], abs=2)


@pytest.fixture
def real(assets, tmp_path):
    """A real SO-101's dataset, less the cameras, whose videos it lacks."""
    root = shutil.copytree(assets / "so101_dataset", tmp_path / "real", copy_function=shutil.copyfile)
    info = json.loads((root / "meta/info.json").read_text())
    info["features"] = {key: feature for key, feature in info["features"].items() if feature["dtype"] != "video"}
    (root / "meta/info.json").write_text(json.dumps(info))
    return root


def test_a_leader_arms_recording_merges_with_a_real_dataset(commands, run_here, leader, real, load, tmp_path):
    flags = ("--robot.type=mujoco", "--robot.profile=so101", "--robot.cameras={}", "--teleop.type=stand_in")
    older = ("--robot.use_degrees=false", "--robot.robot_type=so101_follower")
    run_here(*commands.record(tmp_path / "simulated", *flags, *older, "--robot.lockstep=true"))
    aggregate_datasets(["local/test"] * 2, "local/test", [real, tmp_path / "simulated"], tmp_path / "merged")
    dataset, (*_, simulated) = load(tmp_path / "merged")
    assert dataset.num_episodes == 3
    pose = np.minimum([*leader.values()], 100)
    assert simulated["observation.state"][-1] == pytest.approx(pose, abs=4)


def test_replay_of_a_real_dataset_takes_its_robot_and_its_units(commands, run_here, real, load, observed, capsys):
    run_here(*commands.replay(real, "--robot.type=mujoco", "--robot.lockstep=true", episode=1))
    assert "joints are in -100 to 100" in capsys.readouterr().err
    rolls = np.degrees([values[ROLL] for values in observed])
    assert rolls[30:] == pytest.approx(1.685 * load(real)[1][1]["observation.state"][30:, 4], abs=3)


def test_files_for_the_robot_and_the_task_serve_demos_the_env_and_the_expert(
    commands, run_here, block, load, tmp_path, monkeypatch, capsys
):
    profile = tmp_path / "my tasks/arm.json"
    profile.write_text(json.dumps({"formatVersion": 1, "extends": "so101", "parameters": {"gripperTravel": 2.2}}))
    monkeypatch.setattr(demos, "HF_LEROBOT_HOME", tmp_path)
    flags = [f"--profile={profile}", f"--task={block}", "--cameras={}", "--use-degrees=false"]
    assert main(["lerobot", "demos", *flags, "--episodes=1", "--seed=0", "--no-rewards"]) == 0
    assert "--dataset.repo_id=local/so101-block " in capsys.readouterr().out
    root = tmp_path / "local/so101-block"

    config = MujocoEnvConfig(profile=str(profile), task=block, cameras={}, use_degrees=False)
    assert config.task == "block"
    assert draccus.decode(MujocoEnvConfig, draccus.encode(config, MujocoEnvConfig)).gym_kwargs == config.gym_kwargs
    with closing(MujocoEnv(**config.gym_kwargs)) as env:
        env.reset(seed=0)
        assert [env.step(action)[2] for action in load(root)[1][0]["action"]][-1]
        sentences = [env.reset(seed=seed)[1]["instruction"] for seed in range(3)]
    assert len(set(sentences)) > 1

    # The dataset's robot, task and units are taken from it.
    more = ("--robot.type=mujoco", "--robot.seed=0", "--teleop.type=mujoco_expert", "--dataset.single_task=")
    run_here(*commands.record(root, *more, "--resume=true", episodes=2, seconds=0.3, reset=0))
    dataset, episodes = load(root)
    assert [dataset[int(episode["index"][0])]["task"] for episode in episodes] == sentences
    assert episodes[1]["observation.state"][0] == pytest.approx(episodes[0]["observation.state"][0], abs=0.1)


def test_the_expert_drives_the_default_task_over_the_bridge(make_robot):
    robot = make_robot(profile="so101", lockstep=True, seed=0)
    with make_teleoperator_from_config(MujocoExpertConfig()) as expert:
        while not (state := robot.client.task()).success:
            assert state.observation.sim_time < 12
            robot.send_action(expert.get_action())
    assert state.name == "pick-cube"


def test_the_keyboard_picks_up_a_block_from_the_table(make_robot, operating, block, aim):
    robot = make_robot(profile="so101", task=block, lockstep=True)
    with operating(robot.client) as operator, make_teleoperator_from_config(MujocoKeyboardConfig(arm="space")) as keys:

        def press(*held, steps=1):
            for _ in range(steps):
                operator.socket.send(json.dumps({"type": "input", "input": {"keys": [f"Key{key}" for key in held]}}))
                operator("observe")  # Answered only once the input is in.
                robot.send_action(keys.get_action())

        def move_to(*goal):
            for _ in range(150):
                errors = np.subtract(goal, aim(robot)) / [0.003, 0.003, 0.003, 0.03]
                pairs = zip(["IK", "JL", "UO", "HY"], errors, strict=True)
                held = [more if error > 0 else less for (more, less), error in pairs if abs(error) > 1]
                if not held:
                    return
                press(*held)
            pytest.fail(f"The keys do not bring the gripper to {goal}")

        press("V", steps=12)
        move_to(0.22, 0, 0.08, 1.4)
        move_to(0.22, 0.012, 0.08, 1.4)  # The fixed finger is on the left.
        move_to(0.22, 0.012, 0.02, 1.4)
        press("C", steps=30)
        move_to(0.22, 0.012, 0.13, 1.4)
        press(steps=30)
    assert robot.client.task().success


def test_each_of_two_arms_moves_its_own_gripper_in_space(make_robot, holding):
    robot = make_robot(profile="bi-so101", lockstep=True)
    with make_teleoperator_from_config(MujocoKeyboardConfig(arm="space")) as keyboard:
        start = keyboard.get_action()
        with holding(robot.client, "KeyW"):
            for _ in range(15):
                action = robot.send_action(keyboard.get_action())
    moved = {key for key in action if abs(action[key] - start[key]) > 1}
    assert moved == {"left_shoulder_lift.pos", "left_elbow_flex.pos", "left_wrist_flex.pos"}
    with pytest.raises(simrobot.UnsupportedError, match="several arms"):
        make_teleoperator_from_config(MujocoKeyboardConfig(arm="space", site="left_gripper")).connect()
