"""`simrobot go2 train`, `demos` and `clone`."""

from __future__ import annotations

import contextlib
import importlib
import shlex
import warnings
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from simrobot.commands import FILE, FOLDER
from simrobot.errors import SimRobotError
from simrobot.files import check_new, write_new
from simrobot_go2.cli.options import Number
from simrobot_go2.train.recipe import BATCHES, CRITIC_ITERATIONS, TRIALS, UPDATES, Recipe, read_recipe

_EPISODES = 64
_DEMOS = "go2-demos.npz"
_MANY = click.IntRange(1, 10_000)

_seed = click.option("--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="For all that is random.")


def _recipe_options(command: Any) -> Any:
    envs = ", ".join(f"{batch.envs} on {name}" for name, batch in BATCHES.items())
    for option in (
        click.option("--trials", type=_MANY, default=TRIALS, help="Trials of each kind that score a checkpoint."),
        click.option("--envs", type=click.IntRange(1, 2**18), show_default=envs, help="Robots at once."),
        click.option("--backend", type=click.Choice(list(BATCHES)), show_default="mjx on a GPU", help="The physics."),
        click.option("--recipe", default="full", help="full, quick, or a YAML file of changes to one of them."),
    ):
        command = option(command)
    return command


@click.command()
@click.option("--out", type=FOLDER, default="go2-run", help="The run's folder.")
@_seed
@_recipe_options
@click.option("--steps", type=click.IntRange(1, 10**12), help="Policy steps of walking, in place of the recipe's.")
@click.option("--minutes", type=Number(0.01, 10**5), help="End after this long, if that is sooner.")
@click.option("--checkpoints", type=click.IntRange(1, 1000), default=10, help="How often to score and save.")
@click.option("--start", type=click.Choice(["scratch", "clone"]), help="Random weights (the default), or a clone's.")
@click.option("--init", type=FOLDER, help="Or start from the weights in a clone's or a run's folder.")
@click.option("--demos", type=FILE, help="The MPC's lessons and handover states.")
@click.option("--episodes", type=_MANY, help=f"Or record this many episodes of them first ({_EPISODES} for a clone).")
def train(
    out: Path,
    seed: int,
    minutes: float | None,
    checkpoints: int,
    start: str | None,
    init: Path | None,
    demos: Path | None,
    episodes: int | None,
    **sizes: Any,
) -> None:
    """Train a policy with PPO. The same command again resumes it."""
    if start and init:
        raise click.UsageError("Give --start or --init, not both.")
    if demos and episodes:
        raise click.UsageError("Give --demos or --episodes, not both.")
    if start == "clone" and not demos:
        episodes = episodes or _EPISODES
    recipe = _read_recipe(**sizes)
    from simrobot_go2.train import folder, run

    command = _command(recipe)
    record = run.train(
        run.Run(out, recipe, command, seed, minutes, checkpoints, start or "scratch", init, demos, episodes)
    )
    click.echo(f"{out / folder.POLICY} is from {run.describe(record.best)}.")


@click.command()
@click.option("--out", type=FILE, default=_DEMOS, help="The file to write.")
@_seed
@click.option("--episodes", type=_MANY, default=_EPISODES, help="Each is one lesson and three handovers.")
def demos(out: Path, seed: int, episodes: int) -> None:
    """Record the MPC: lessons to clone, and states that it hands over."""
    from simrobot_go2.train.demos import load, record

    check_new(out.absolute())
    write_new(out, record(episodes, seed))
    recorded = load(out)
    click.echo(f"{out} has {len(recorded.lessons['command'])} lessons and {len(recorded.starts['command'])} states.")


@click.command()
@click.option("--out", type=FOLDER, default="go2-clone", help="The folder to write.")
@_seed
@click.option("--demos", type=FILE, default=_DEMOS, help="What `simrobot go2 demos` recorded.")
@_recipe_options
@click.option("--updates", type=click.IntRange(1, 10**7), default=UPDATES, help="Gradient steps on the actor.")
@click.option(
    "--critic-iterations",
    type=click.IntRange(1, 10**7),
    default=CRITIC_ITERATIONS,
    help="Rollouts of the clone that the critic learns from.",
)
def clone(out: Path, seed: int, demos: Path, updates: int, critic_iterations: int, **sizes: Any) -> None:
    """Copy the MPC's gait into a network, for `train --init`."""
    recipe = _read_recipe(**sizes)
    from simrobot_go2.train import folder, run

    record = run.make_clone(run.Run(out, recipe, _command(recipe), seed, demos=demos), updates, critic_iterations)
    click.echo(f"{out / folder.POLICY} is the clone: {run.describe(record.best)}.")


def _read_recipe(recipe: str, backend: str | None, envs: int | None, trials: int, steps: int | None = None) -> Recipe:
    """Import the extra [train], and give the recipe as the options change it."""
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

    named = read_recipe(recipe, backend or ("native" if jax.default_backend() == "cpu" else "mjx"))
    batch = named.batch.model_copy(update={"envs": envs or named.batch.envs})
    devices_for(batch)  # refuses a bad --envs before any long work
    walk = named.walk.model_copy(update={"steps": steps or named.walk.steps})
    rise = named.rise.model_copy(update={"steps": min(named.rise.steps, steps or named.rise.steps)})
    return Recipe(batch=batch, rise=rise, walk=walk, trials=trials)


def _command(recipe: Recipe) -> str:
    """The command with the options that were typed, and the back end even if the machine chose it."""
    context = click.get_current_context()
    words = ["simrobot", "go2", str(context.command.name)]
    for option in context.command.params:
        if option.name == "backend":
            words += ["--backend", recipe.batch.backend]
        elif option.name and context.get_parameter_source(option.name) is ParameterSource.COMMANDLINE:
            words += [option.opts[0], str(context.params[option.name])]
    return shlex.join(words)
