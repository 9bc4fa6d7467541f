"""Importing this package, as LeRobot's commands do, registers the robot, the teleoperators and the env."""

from lerobot_robot_mujoco.config import MujocoRobotConfig
from lerobot_robot_mujoco.env import MujocoEnv, MujocoEnvConfig
from lerobot_robot_mujoco.expert import MujocoExpert, MujocoExpertConfig
from lerobot_robot_mujoco.features import CameraSize
from lerobot_robot_mujoco.keyboard import MujocoKeyboard, MujocoKeyboardConfig
from lerobot_robot_mujoco.robot import MujocoRobot

__all__ = [
    "CameraSize",
    "MujocoEnv",
    "MujocoEnvConfig",
    "MujocoExpert",
    "MujocoExpertConfig",
    "MujocoKeyboard",
    "MujocoKeyboardConfig",
    "MujocoRobot",
    "MujocoRobotConfig",
]
