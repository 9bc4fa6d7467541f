"""`simrobot lekiwi expert`."""

import argparse
import json
import sys
from contextlib import ExitStack
from pathlib import Path

from simrobot.files import check_new, write_new
from simrobot_lekiwi import EPISODE_STEPS

MAX_SEED = 2**53 - 1


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="simrobot lekiwi expert", description="Let a scripted expert solve a task.")
    parser.add_argument("--task", choices=EPISODE_STEPS, default="pick-cube", help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the first episode; the rest count up (default: 0)")
    parser.add_argument("--episodes", type=int, default=1, help="default: 1")
    parser.add_argument("--json", metavar="FILE", help="write each episode's result to a new file, or - to print them")
    parser.add_argument("--video", metavar="FILE", type=Path, help="film the episodes into a new MP4 file")
    parser.add_argument("--randomize", action="store_true", help="vary colours, light, masses and friction")
    parser.add_argument("--cad", action="store_true", help="show the makers' meshes")
    args = parser.parse_args(argv)
    if args.episodes < 1:
        parser.error("--episodes must be 1 or more")
    if not 0 <= args.seed <= MAX_SEED - args.episodes + 1:
        parser.error(f"--seed must keep every episode's seed from 0 to {MAX_SEED}")
    results = None if args.json in (None, "-") else Path(args.json)
    if results:
        check_new(results)
        if args.video and results.resolve() == args.video.resolve():
            parser.error("--json and --video need different files")

    from tqdm import tqdm

    from simrobot.mujoco.env import TaskEnv
    from simrobot_lekiwi.tasks.rollout import film, run_episode

    with ExitStack() as stack:
        env = stack.enter_context(TaskEnv("lekiwi", args.task, cameras=[], randomize=args.randomize, cad=args.cad))
        shoot = stack.enter_context(film(env, args.video)) if args.video else None
        seeds = range(args.seed, args.seed + args.episodes)
        with tqdm(seeds, desc=args.task, unit="episode", disable=None, leave=False) as progress:
            episodes = [run_episode(env, seed, shoot) for seed in progress]

    successes = sum(bool(episode["success"]) for episode in episodes)
    report = json.dumps({"format_version": 1, "task": args.task, "successes": successes, "episodes": episodes})
    if results:
        write_new(results, f"{report}\n".encode())
    elif args.json:
        print(report)
    summary = f"{args.task}: {successes} of {len(episodes)} episodes succeeded."
    print(summary + (f" Wrote {args.video}." if args.video else ""), file=sys.stderr if args.json else sys.stdout)
    return 0
