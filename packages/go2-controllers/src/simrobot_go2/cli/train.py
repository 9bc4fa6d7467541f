"""`simrobot go2 train`, `demos` and `clone`."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import shlex
import warnings
from dataclasses import replace
from pathlib import Path

from simrobot.errors import SimRobotError
from simrobot_go2.arguments import within
from simrobot_go2.train.recipe import CRITIC_ITERATIONS, RECIPES, UPDATES, Recipe

_EPISODES, _DEMOS = 64, "go2-demos.npz"


def train(argv: list[str]) -> None:
    parser = _parser("train", "Train a policy with PPO. The same command again resumes it.", "DIR", "go2-run")
    _add_recipe_flags(parser)
    parser.add_argument("--steps", type=within(int, 1, 10**12), help=f"policy steps in all ({_defaults('steps')})")
    parser.add_argument("--minutes", type=within(float, 0.01, 10**5), help="end after this long, if that is sooner")
    parser.add_argument("--checkpoints", type=within(int, 1, 1000), default=10, metavar="N", help="(default 10)")
    weights = parser.add_mutually_exclusive_group()
    weights.add_argument(
        "--start", choices=("clone", "scratch"), default="clone", help="clone the MPC first, or not (default clone)"
    )
    weights.add_argument("--init", type=Path, metavar="DIR", help="start from a clone's or a run's weights")
    starts = parser.add_mutually_exclusive_group()
    starts.add_argument("--demos", type=Path, metavar="FILE", help="the MPC's lessons and handover states")
    starts.add_argument(
        "--episodes",
        type=within(int, 1, 10_000),
        default=_EPISODES,
        metavar="N",
        help=f"or record them in N episodes first (default {_EPISODES})",
    )
    args = parser.parse_args(argv)
    recipe = _read_recipe(args)
    from simrobot_go2.train import folder, run

    names = ("seed", "minutes", "checkpoints", "start", "init", "demos", "episodes")
    flags = {name: getattr(args, name) for name in names}
    record = run.train(run.Run(args.out, recipe, _command(parser, argv, args, recipe), **flags))
    print(f"{args.out / folder.POLICY} is from {run.describe(record.best)}.")


def demos(argv: list[str]) -> None:
    parser = _parser("demos", "Record the MPC: lessons to clone, and states that it hands over.", "FILE", _DEMOS)
    parser.add_argument(
        "--episodes", type=within(int, 1, 10_000), default=_EPISODES, metavar="N", help=f"(default {_EPISODES})"
    )
    args = parser.parse_args(argv)
    from simrobot.files import check_new, write_new
    from simrobot_go2.train.demos import load, record

    check_new(args.out)
    write_new(args.out, record(args.episodes, args.seed))
    recorded = load(args.out)
    print(f"{args.out} has {len(recorded.lessons['command'])} lessons and {len(recorded.starts['command'])} states.")


def clone(argv: list[str]) -> None:
    parser = _parser("clone", "Copy the MPC's gait into a network, for `train --init`.", "DIR", "go2-clone")
    parser.add_argument("--demos", type=Path, default=Path(_DEMOS), metavar="FILE", help=f"(default {_DEMOS})")
    _add_recipe_flags(parser)
    for flag, default, purpose in (
        ("--updates", UPDATES, "gradient steps on the actor"),
        ("--critic-iterations", CRITIC_ITERATIONS, "rollouts of the clone that the critic learns from"),
    ):
        parser.add_argument(
            flag, type=within(int, 1, 10**7), default=default, metavar="N", help=f"{purpose} (default {default})"
        )
    args = parser.parse_args(argv)
    recipe = _read_recipe(args)
    from simrobot_go2.train import folder, run
    from simrobot_go2.train.clone import clone

    command = _command(parser, argv, args, recipe)
    record = clone(args.demos, args.out, recipe, args.seed, args.updates, args.critic_iterations, command)
    print(f"{args.out / folder.POLICY} is the clone: {run.describe(record.best)}.")


def _parser(name: str, description: str, out_kind: str, out: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"simrobot go2 {name}", description=description)
    parser.add_argument("--out", type=Path, default=Path(out), metavar=out_kind, help=f"(default {out})")
    parser.add_argument("--seed", type=within(int, 0, 2**31 - 1), default=0, help="for all that is random (default 0)")
    return parser


def _add_recipe_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--backend", choices=RECIPES, help="the physics (default: mjx on a GPU, native on a CPU)")
    for flag, most, purpose in (
        ("envs", 2**18, "robots at once"),
        ("trials", 10_000, "pushes of each kind that score a checkpoint"),
    ):
        parser.add_argument(f"--{flag}", type=within(int, 1, most), metavar="N", help=f"{purpose} ({_defaults(flag)})")


def _defaults(field: str) -> str:
    return "default: " + ", ".join(f"{getattr(recipe, field):,} on {name}" for name, recipe in RECIPES.items())


def _read_recipe(args: argparse.Namespace) -> Recipe:
    # MJX's own use of NumPy, which a user can do nothing about.
    warnings.filterwarnings("ignore", category=FutureWarning, module="mujoco.mjx")
    try:
        # MJX announces on stdout that an optional part, which is not used here, is missing.
        with contextlib.redirect_stdout(None):
            importlib.import_module("simrobot_go2.train.run")
    except ModuleNotFoundError as error:
        raise SimRobotError(f"Training needs {error.name}; install this package's extra [train].") from None
    import jax

    from simrobot_go2.train.learner import devices_for

    recipe = RECIPES[args.backend or ("native" if jax.default_backend() == "cpu" else "mjx")]
    recipe = replace(recipe, **{k: v for k in ("envs", "trials", "steps") if (v := getattr(args, k, None))})
    devices_for(recipe)  # refuses a bad --envs before any long work
    return recipe


def _command(parser: argparse.ArgumentParser, argv: list[str], args: argparse.Namespace, recipe: Recipe) -> str:
    """The command as typed, and the back end if the machine chose it."""
    return shlex.join([*parser.prog.split(), *argv, *([] if args.backend else ["--backend", recipe.backend])])
