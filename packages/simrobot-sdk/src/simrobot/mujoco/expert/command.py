"""`simrobot expert`, which is also each robot's own `simrobot ROBOT expert`."""

from __future__ import annotations

import json
import sys
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from simrobot.commands import FILE, SEED, randomize_option
from simrobot.files import STDOUT, check_new, write_output


def expert_command(default_robot: str | None = None) -> click.Command:
    """The command, for a package's group of commands. With no default robot, the user names one."""
    # To click, a default of None is a value, and meets `required`.
    robot_default: dict[str, Any] = {"default": default_robot} if default_robot else {}

    @click.command()
    @click.option("--robot", "--profile", required=True, help="A robot's name or file.", **robot_default)
    @click.option("--task", default="pick-cube", help="A name from `simrobot plugins`, or a task file.")
    @click.option("--scene", help="In place of the task's own.")
    @click.option("--controller", help="For a robot that walks.")
    @click.option("--seed", type=SEED, default=0, help="Of the first episode; the rest count up.")
    @click.option("--episodes", "count", type=click.IntRange(1), default=1)
    @click.option("--json", "results", type=FILE, help="Write each episode's result to a new file, or - to print them.")
    @click.option("--video", type=FILE, help="Film the episodes into a new MP4 file.")
    @click.option("--failures", is_flag=True, help="Film only the episodes that fail.")
    @randomize_option
    @click.option("--perturb", is_flag=True, help="Nudge the arm and let grasps slip, so that the expert must recover.")
    @click.option("--cad", is_flag=True, help="Show the makers' meshes.")
    def expert(seed: int, count: int, results: Path | None, video: Path | None, failures: bool, **options: Any) -> None:
        """Let a task's scripted expert solve it."""
        SEED(seed + count - 1)
        if video == STDOUT or (failures and not video):
            raise click.UsageError("--video needs the name of a file.")
        if results and video and results.resolve() == video.resolve():
            raise click.UsageError("--json and --video need different files.")
        for output in filter(None, (results, video)):
            check_new(output)
        _run(range(seed, seed + count), results, video, failures, options)

    return expert


expert = expert_command()


def _run(seeds: range, results: Path | None, video: Path | None, only_failures: bool, options: dict[str, Any]) -> None:
    from tqdm import tqdm

    from simrobot.mujoco.env import TaskEnv
    from simrobot.mujoco.expert.episodes import film, run_episode

    task = Path(options["task"]).name
    perturb = options.pop("perturb")
    console = sys.stderr if results else sys.stdout
    with ExitStack() as stack:
        env = stack.enter_context(TaskEnv(cameras=[], **options))
        shoot = stack.enter_context(film(env, video)) if video and not only_failures else None
        with tqdm(seeds, desc=task, unit="episode", disable=None, leave=False) as progress:
            episodes = [run_episode(env, seed, shoot, perturb=perturb) for seed in progress]
        failed = [episode for episode in episodes if not episode["success"]]
        # The result comes first, since either file may still fail, on a full disk for instance.
        successes = len(episodes) - len(failed)
        print(f"{task}: {successes} of {len(episodes)} episodes succeeded.", file=console)
        for failure, count in Counter(episode["failure"] for episode in failed).most_common():
            print(f"  {count} failed at {failure}.", file=console)
        if results:
            report = {"format_version": 1, "task": task, "successes": successes, "episodes": episodes}
            write_output(results, f"{json.dumps(report)}\n".encode())
        if video and only_failures and failed:
            shoot = stack.enter_context(film(env, video))
            for episode in tqdm(failed, desc="filming", unit="episode", disable=None, leave=False):
                run_episode(env, episode["seed"], shoot, perturb=perturb)
    if video:
        print(f"Wrote {video}." if shoot else "No episode failed, so there is no video.", file=console)
