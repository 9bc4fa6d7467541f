"""`simrobot lekiwi expert`."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

import click

from simrobot.commands import FILE, SEED
from simrobot.files import STDOUT, check_new, write_output
from simrobot_lekiwi import EPISODE_STEPS


@click.command()
@click.option("--task", type=click.Choice(list(EPISODE_STEPS)), default="pick-cube")
@click.option("--seed", type=SEED, default=0, help="Of the first episode; the rest count up.")
@click.option("--episodes", "count", type=click.IntRange(1), default=1)
@click.option("--json", "results", type=FILE, help="Write each episode's result to a new file, or - to print them.")
@click.option("--video", type=FILE, help="Film the episodes into a new MP4 file.")
@click.option("--randomize", is_flag=True, help="Vary colours, light, masses and friction.")
@click.option("--cad", is_flag=True, help="Show the makers' meshes.")
def expert(
    task: str, seed: int, count: int, results: Path | None, video: Path | None, randomize: bool, cad: bool
) -> None:
    """Let a scripted expert solve a task."""
    SEED(seed + count - 1)
    if video == STDOUT:
        raise click.UsageError("--video needs the name of a file.")
    if results and video and results.resolve() == video.resolve():
        raise click.UsageError("--json and --video need different files.")
    for output in filter(None, (results, video)):
        check_new(output)

    from tqdm import tqdm

    from simrobot.mujoco.env import TaskEnv
    from simrobot_lekiwi.tasks.rollout import film, run_episode

    with ExitStack() as stack:
        env = stack.enter_context(TaskEnv("lekiwi", task, cameras=[], randomize=randomize, cad=cad))
        shoot = stack.enter_context(film(env, video)) if video else None
        with tqdm(range(seed, seed + count), desc=task, unit="episode", disable=None, leave=False) as seeds:
            episodes = [run_episode(env, episode_seed, shoot) for episode_seed in seeds]
        # The result comes first, since either file may still fail, on a full disk for instance.
        successes = sum(bool(episode["success"]) for episode in episodes)
        console = sys.stderr if results else sys.stdout
        print(f"{task}: {successes} of {count} episodes succeeded.", file=console)
        if results:
            report = {"format_version": 1, "task": task, "successes": successes, "episodes": episodes}
            write_output(results, f"{json.dumps(report)}\n".encode())
    if video:
        print(f"Wrote {video}.", file=console)
