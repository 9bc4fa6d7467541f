"""What holds only for LeRobot 0.6. conftest.py collects this file or its twin, by the installed version."""

import pytest

import simrobot
from lerobot_robot_mujoco import MujocoRobot, MujocoRobotConfig

pytestmark = pytest.mark.lerobot


def test_ending_on_success_is_refused_without_the_episode_hook():
    with pytest.raises(simrobot.UnsupportedError, match=r"end_on_success.*0\.7"):
        MujocoRobot(MujocoRobotConfig(end_on_success=True))
