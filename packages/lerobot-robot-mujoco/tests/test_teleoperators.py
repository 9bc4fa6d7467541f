"""The teleoperators, in lockstep, where a second is thirty actions."""

import numpy as np
import pytest
from lerobot.teleoperators import make_teleoperator_from_config

import simrobot
from lerobot_robot_mujoco import MujocoExpertConfig, MujocoKeyboardConfig

pytestmark = pytest.mark.lerobot

PAN = "arm_shoulder_pan.pos"


def teleoperate(teleoperator, robot, steps):
    for _ in range(steps):
        action = teleoperator.get_action()
        assert list(action) == list(teleoperator.action_features) == list(robot.action_features)
        robot.send_action(action)
    return action


def test_keys_and_a_gamepad_drive_the_base_and_move_a_joint(make_robot, holding, operating):
    robot = make_robot(lockstep=True, task="none")
    with operating(robot.client) as operator, make_teleoperator_from_config(MujocoKeyboardConfig()) as keyboard:
        with holding(robot.client, "KeyW", "KeyL"):
            teleoperate(keyboard, robot, 16)
        with holding(robot.client, axes=[-1, 0, 0, 0]):
            action = teleoperate(keyboard, robot, 15)
        assert action[PAN] == pytest.approx(np.degrees(0.5), abs=0.1)
        assert (action["x.vel"], action["y.vel"]) == (0, pytest.approx(0.2))
        pose = robot.client.observe().values
        assert pose["base.x"] > 0.08
        assert pose["base.y"] > 0.06

        operator("reset")
        assert keyboard.get_action()[PAN] == pytest.approx(0, abs=0.1)


def test_in_space_each_key_moves_the_gripper_along_one_axis(make_robot, holding, aim):
    robot = make_robot(lockstep=True, task="reach")
    with make_teleoperator_from_config(MujocoKeyboardConfig(arm="space")) as keyboard:
        for key, direction in [("KeyI", [1, 0, 0]), ("KeyU", [0, 0, 1]), ("KeyJ", [0, 1, 0]), ("KeyY", [0, 0, 0])]:
            teleoperate(keyboard, robot, 1)
            start = aim(robot)
            with holding(robot.client, key):
                teleoperate(keyboard, robot, 15)
            assert np.subtract(aim(robot), start)[:3] == pytest.approx(0.05 * np.array(direction), abs=0.003), key


@pytest.mark.parametrize("fps", [30, 60])
def test_the_expert_solves_scene_after_scene_at_either_of_lerobots_rates(make_robot, operating, fps):
    robot = make_robot(lockstep=True, seed=0, fps=fps)
    with operating(robot.client) as operator, make_teleoperator_from_config(MujocoExpertConfig()) as expert:
        for _ in range(2):
            operator("reset")
            while not (state := robot.client.task()).success:
                assert state.observation.sim_time < 15
                teleoperate(expert, robot, 1)


def test_a_teleoperator_that_cannot_work_says_why(make_robot):
    make_robot(task="none")
    for config, reason in [
        (MujocoExpertConfig(), "needs a task"),
        (MujocoKeyboardConfig(arm="space", site="hand"), "no site or body 'hand'.*'gripper'"),
    ]:
        with pytest.raises(simrobot.UnsupportedError, match=reason):
            make_teleoperator_from_config(config).connect()
    with pytest.raises(simrobot.InvalidMessageError, match="joint or space"):
        MujocoKeyboardConfig(arm="cartesian")
