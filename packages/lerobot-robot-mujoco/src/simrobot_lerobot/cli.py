"""The subcommands of `simrobot lerobot`. Each imports its work only when it runs, so `--help` is quick."""

from __future__ import annotations

import functools
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from simrobot.commands import FILE, FOLDER, randomize_option
from simrobot.errors import InvalidMessageError

if TYPE_CHECKING:
    from simrobot_lerobot.units import UnitChoice

DATASET = click.option("--root", type=FOLDER, required=True, help="The dataset's folder.")
PROFILE = click.option("--profile", help="The robot, by name or file. Left out, the twin of the dataset's.")


def unit_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command the options for an arm's units. Its function gets them as `units`."""

    @click.option("--use-degrees", type=bool, metavar="true|false", help="If false, joints go from -100 to 100.")
    @click.option("--calibration", type=FILE, help="The real arm's file from lerobot-calibrate, for its ranges.")
    @click.option("--joint-offsets", help="The model's angles where the arm reads zero, such as '{wrist_roll: 90}'.")
    @functools.wraps(command)
    def collect(use_degrees: bool | None, calibration: Path | None, joint_offsets: str | None, **others: Any) -> Any:
        from simrobot_lerobot.units import UnitChoice

        offsets = _parse_mapping("--joint-offsets", joint_offsets, float, "'{wrist_roll: 90}', in degrees")
        return command(units=UnitChoice(use_degrees, calibration, offsets), **others)

    return collect


@click.group()
def lerobot() -> None:
    """Tools for LeRobot's datasets and policies."""


@lerobot.command(short_help="Write a dataset of successful expert episodes")
@click.option("--task", "tasks", required=True, multiple=True, help="A task with an expert. Repeat it for several.")
@click.option("--episodes", required=True, type=int, help="How many to write, shared evenly among the tasks.")
@click.option("--profile", default="lekiwi", help="The robot, by name or file.")
@click.option("--scene", help="Where it stands, by name or file. Left out, the task's own scene.")
@click.option("--repo-id", help="The dataset's name. Left out, local/ROBOT-TASK.")
@click.option("--root", type=FOLDER, help="A new folder for it. Left out, $HF_LEROBOT_HOME/REPO_ID.")
@click.option("--seed", default=1_000_000, help="The first episode's seed, far from lerobot-eval's 1000.")
@click.option("--cameras", help="As --robot.cameras, such as '{front: {width: 128, height: 96}}'.")
@click.option("--quality", type=click.Choice(["fast", "high"]), default="fast", help="High adds shadows and smoothing.")
@click.option("--images", is_flag=True, help="Store lossless images, not video.")
@randomize_option
@click.option("--perturb", is_flag=True, help="Nudge the arm and let grasps slip, so that the data shows recoveries.")
@click.option("--no-rewards", is_flag=True, help="Leave out next.reward and next.success, to merge with real data.")
@click.option("--robot-type", help="The dataset's robot type, to merge it with one of an older type.")
@click.option("--workers", type=click.IntRange(1), help="How many processes. Left out, one for each core.")
@unit_options
def demos(cameras: str | None, **options: Any) -> None:
    """Write a LeRobotDataset of successful expert episodes. After an interruption, run it again to go on."""
    # These libraries would bury the progress bar under lines of their own, and read these settings on import.
    os.environ.setdefault("SVT_LOG", "1")
    os.environ.setdefault("HF_DATASETS_DISABLE_PROGRESS_BARS", "1")
    warnings.filterwarnings("ignore", "Cannot enable progress bars")
    from lerobot_robot_mujoco.demos import write_demos
    from lerobot_robot_mujoco.features import CameraSize

    example = "'{front: {width: 128, height: 96}}', or '{}' for none"
    write_demos(cameras=_parse_mapping("--cameras", cameras, CameraSize, example), **options)


@lerobot.command(short_help="Score a policy as it was trained, and under each kind of change")
@click.option("--policy", type=FOLDER, required=True, help="A checkpoint's pretrained_model folder.")
@click.option("-o", "--output", type=FOLDER, default="robustness", help="A new folder for the results.")
@click.option("--episodes", type=click.IntRange(1), default=50, help="For each condition.")
@click.option("--episode-length", type=click.IntRange(1), help="In steps. Left out, the task's own limit.")
@click.option("--seed", default=1000, help="The first episode's seed, as in lerobot-eval.")
@click.option("--task", help="Left out, the one that the policy was trained on.")
@click.option("--profile", help="The robot. Left out, that of its training data.")
@click.option("--scene", help="Left out, that of its training data.")
@unit_options
def robustness(task: str | None, profile: str | None, scene: str | None, units: UnitChoice, **options: Any) -> None:
    """Score a policy under each kind of change, as a table, JSON and a plot, with videos of its failures."""
    from lerobot_robot_mujoco.config import SimulationFlags
    from lerobot_robot_mujoco.robustness import robustness

    flags = SimulationFlags(task, profile, scene, use_degrees=units.use_degrees, calibration=units.file)
    flags.joint_offsets = None if units.offsets is None else dict(units.offsets)
    robustness(flags=flags, **options)


@lerobot.command(short_help="Replay a real recording, and measure how closely the simulation follows")
@DATASET
@PROFILE
@click.option("--episode", "episodes", type=int, multiple=True, help="Only this episode. Repeat it for several.")
@click.option("--plot", type=FILE, help="Draw the first episode into this PNG, SVG or PDF file.")
@click.option("--json", "json_file", type=FILE, help="Write the figures to this file, or to - for the terminal.")
@unit_options
def compare(**options: Any) -> None:
    """Replay a dataset's actions, and print each joint's error and lag. Only states and actions are read."""
    from simrobot_lerobot.compare import compare

    compare(**options)


@lerobot.command(short_help="Fit the servos to one real arm, and write its profile")
@DATASET
@PROFILE
@click.option("-o", "--output", type=FILE, required=True, help="The profile to write, such as my-arm.json.")
@unit_options
def fit(root: Path, profile: str | None, output: Path, units: UnitChoice) -> None:
    """Fit the servos to the arm that recorded a dataset, and report the error on episodes that were left out."""
    from simrobot_lerobot.fit import fit

    fit(root, profile, output, units)


@lerobot.command(short_help="Convert a LeKiwi dataset of release 0.1 to the gripper's new scale")
@click.option("--root", type=FOLDER, required=True, help="The dataset, or the .partial folder of an interrupted run.")
@click.option("-o", "--output", type=FOLDER, required=True, help="A new folder for the copy.")
def upgrade(root: Path, output: Path) -> None:
    """Copy a LeKiwi dataset of release 0.1, with the gripper converted to its whole travel. The original stays."""
    from simrobot_lerobot.upgrade import upgrade

    upgrade(root.expanduser(), output.expanduser())


def _parse_mapping(flag: str, text: str | None, kind: Any, example: str) -> dict[str, Any] | None:
    """Read YAML such as `{name: value}`, as LeRobot's own flags are written."""
    import yaml
    from pydantic import TypeAdapter, ValidationError

    if text is None:
        return None
    try:
        return TypeAdapter(dict[str, kind]).validate_python(yaml.safe_load(text), extra="forbid")
    except (yaml.YAMLError, ValidationError):
        raise InvalidMessageError(f"{flag} is {text!r}; give it like {example}.") from None
