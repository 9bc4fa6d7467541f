"""What only LeRobot 0.7 has. conftest.py collects this file or its twin, by the installed version."""

from contextlib import closing

import pytest
from lerobot.robots import make_robot_from_config
from lerobot.robots.sim_robot import SimRobotConfig
from lerobot.robots.utils import check_control_rate, start_episode
from lerobot.rollout.robot_wrapper import ThreadSafeRobot

import simrobot
from lerobot_robot_mujoco import MujocoEnv, MujocoEnvConfig, MujocoRobot, MujocoRobotConfig

pytestmark = pytest.mark.lerobot


def test_the_episode_hook_goes_through_the_seeds_in_turn_and_any_command_rate_passes():
    robot = MujocoRobot(MujocoRobotConfig(seed=40, cameras={}, lockstep=True))
    check_control_rate(robot, 60)
    with robot, closing(MujocoEnv(cameras={})) as env:
        for seed in (40, 41):
            robot.send_action({"x.vel": 0.2})
            start_episode(robot)
            env.reset(seed=seed)
            assert list(robot.client.task().values.values()) == env.inner.physics.read_task().tolist()


def test_an_episode_can_end_at_success(pick, load):
    root, last = pick
    assert last.success
    assert 30 < load(root)[0].num_frames < 200


def test_hold_stops_the_base_and_keeps_the_arms_target(make_robot):
    robot = make_robot()
    remote = ThreadSafeRobot(robot)
    remote.configure_hold()
    remote.send_action({"arm_gripper.pos": 70, "x.vel": 0.2})
    for _ in range(2000):
        remote.hold()
        if (gripper := robot.get_observation()["arm_gripper.pos"]) > 69:
            break
    assert gripper == pytest.approx(70, abs=5)
    assert robot.client.observe().values["base.x"] < 0.02


@pytest.mark.parametrize(
    ("base", "speed"),
    [
        (["--teleop.base.type=keyboard"], 0),
        (["--teleop.base.type=mujoco_keyboard", "--teleop.base.base_only=true"], 0.2),
    ],
)
def test_a_leader_arm_and_a_keyboard_record_what_was_applied(
    commands, run_here, holding, leader, load, tmp_path, base, speed
):
    flags = (
        "--robot.type=mujoco",
        "--robot.cameras={}",
        "--teleop.type=composite",
        "--teleop.arm.type=stand_in",
        *base,
    )
    with simrobot.launch("lekiwi") as bridge, holding(bridge, "KeyW"):
        run_here(*commands.record(tmp_path / "data", *flags), bridge=bridge)
    _, (episode,) = load(tmp_path / "data")
    applied = [20, -40, 30, 20, 10, 100, speed, 0, 0]
    assert episode["action"][-1] == pytest.approx(applied, abs=0.01)
    assert episode["observation.state"][-1][:6] == pytest.approx(applied[:6], abs=3)
    assert episode["observation.state"][-1][6] == pytest.approx(speed, abs=0.02)


def test_the_sim_robot_has_the_same_features_and_solves_the_task_from_a_recording(make_robot, pick, load):
    ours = make_robot(cameras=None)
    with make_robot_from_config(SimRobotConfig(env=MujocoEnvConfig())) as sim:
        assert list(sim.observation_features.items()) == list(ours.observation_features.items())
        assert list(sim.action_features.items()) == list(ours.action_features.items())
        assert (sim.robot_type, sim.descriptor.control_mode) == (ours.robot_type, "position")
        assert sim.latest.task == (ours.client.task().instruction,)
    with make_robot_from_config(SimRobotConfig(env=MujocoEnvConfig(cameras={}))) as sim:
        sim.start_episode(seed=5)
        for action in load(pick[0])[1][0]["action"]:
            sim.send_action(dict(zip(sim.action_features, action, strict=True)))
        assert sim.episode_ended
        assert sim.latest.is_success[0]


def test_rollout_drives_the_env_as_a_sim_robot_and_resets_it_between_episodes(commands, policy):
    output = commands.run(
        *("lerobot-rollout", f"--policy.path={policy[0]}", "--strategy.type=base", "--duration=3", "--device=cpu"),
        *("--robot.type=sim", "--robot.env.type=mujoco", "--robot.env.task=reach", "--robot.env.episode_length=3"),
        *(f"--robot.env.cameras={commands.cameras}", "--play_sounds=false"),
    )
    assert "Sim episode ended, starting a new one" in output
