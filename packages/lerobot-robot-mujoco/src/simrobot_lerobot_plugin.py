"""`simrobot lerobot`. It lies outside `lerobot_robot_mujoco`, whose import loads LeRobot and torch."""

import argparse
import os
import warnings
from pathlib import Path

from simrobot.hooks import CommandEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [CommandEntry("lerobot", "Write a LeRobot dataset of expert episodes", main)]


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="simrobot lerobot", description="Tools for LeRobot.")
    summary = "Write a LeRobotDataset of successful expert episodes. After an interruption, run it again to go on."
    demos = parser.add_subparsers(required=True).add_parser("demos", help=summary, description=summary)
    demos.add_argument("--task", required=True, help="a task with an expert, such as reach or pick-cube")
    demos.add_argument("--episodes", required=True, type=int, help="how many successful episodes to write")
    demos.add_argument("--profile", default="lekiwi", help="the robot (default: %(default)s)")
    demos.add_argument("--repo-id", help="the dataset's name (default: local/PROFILE-TASK)")
    demos.add_argument("--root", type=Path, help="a new folder for it (default: $HF_LEROBOT_HOME/REPO_ID)")
    demos.add_argument(
        "--seed",
        type=int,
        default=1_000_000,
        help="the first scene's seed (default: %(default)s, far from lerobot-eval's, which start at 1000)",
    )
    demos.add_argument("--cameras", help="as --robot.cameras, such as '{front: {width: 128, height: 96}}'")
    demos.add_argument("--images", action="store_true", help="store lossless images, not video")
    args = parser.parse_args(argv)
    # These libraries would bury the progress bar under lines of their own, and read these settings on import.
    os.environ.setdefault("SVT_LOG", "1")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    warnings.filterwarnings("ignore", "Cannot enable progress bars")
    lazy("lerobot_robot_mujoco.demos:write_demos")(**vars(args))
