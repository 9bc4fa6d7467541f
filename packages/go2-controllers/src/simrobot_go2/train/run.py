"""A training run from its start, or from its last checkpoint, to its end: first getting up, then walking."""

from __future__ import annotations

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
from tqdm import tqdm

from simrobot.errors import SimRobotError
from simrobot.files import write_new
from simrobot_go2.train import clone, curves, demos, export, folder, migration, selection
from simrobot_go2.train.env import Env
from simrobot_go2.train.learner import Learner, Pace, Progress, first_params, pace_at
from simrobot_go2.train.networks import Weights
from simrobot_go2.train.recipe import CRITIC_ITERATIONS, SECOND_HALF, UPDATES, Recipe, Stage, Walk
from simrobot_go2.train.rising import Rising
from simrobot_go2.train.walking import Walking

AnyStage = TypeVar("AnyStage", bound=Stage)

_ACTOR, _CRITIC, _RISING = "walking.params.actor", "walking.params.critic", "rising"  # in a checkpoint
_FIRST_CHECKPOINT = 1_000_000  # steps after which there is one in any case, since the robot walks forward by then
_RISE_SHARE = 0.15  # of `minutes`, at most
_RISE_ROWS = 20  # of its curves


@dataclass(frozen=True)
class Run:
    """`command` is the text for the policy's metadata; the rest are the flags of `simrobot go2 train`."""

    out: Path
    recipe: Recipe
    command: str
    seed: int
    minutes: float | None = None
    checkpoints: int = 1
    start: str = "scratch"
    init: Path | None = None
    demos: Path | None = None
    episodes: int | None = None

    def done(self, record: folder.Record) -> float:
        """The part of the run that is over, by steps or by time, whichever ends it first."""
        by_time = record.seconds / (60 * self.minutes) if self.minutes and record.steps else 0
        return min(1.0, max(record.steps / self.recipe.walk.steps, by_time))

    @property
    def settings(self) -> dict[str, Any]:
        """What must not change when a run is resumed."""
        recipe = self.recipe.model_dump(exclude={"rise": {"steps"}, "walk": {"steps"}})
        source = str(self.demos or self.episodes)
        return {**recipe, "seed": self.seed, "start": str(self.init or self.start), "demos": source}


def train(run: Run) -> folder.Record:
    """Train until the run is over, and give its record. Raises `SimRobotError` if the folder or an input is wrong."""
    started = time.monotonic()
    with folder.claim(run.out):
        record, saved = _open(run)
        if run.done(record) == 1:
            return record
        started -= record.seconds
        recorded = _demonstrations(run)
        rising = _saved_network(saved, _RISING, Rising, run.recipe.rise, "actor")
        if rising is None:
            rising, rows = _learn_to_rise(run)
            record = record.model_copy(update={"rise_curves": rows, "seconds": time.monotonic() - started})
            folder.save(run.out, record, rising)
        stage = _sized(_sized(run.recipe.walk, saved, _ACTOR, "actor"), saved, _CRITIC, "critic")
        first_half = _walking_learner(run, stage, recorded)
        second_half = _walking_learner(run, stage.polished(), recorded)
        progress = _begin_walking(run, first_half, record, saved, recorded)

        recent = []
        with tqdm(desc="walk", total=stage.steps, initial=record.steps, unit="step", unit_scale=True) as bar:
            while (done := run.done(record)) < 1:
                learner = second_half if done >= SECOND_HALF else first_half
                progress, figures = _iterate(run, learner, progress, pace_at(stage, record.steps, done))
                recent.append(figures)
                steps = record.steps + learner.batch.steps
                is_first = record.steps < _FIRST_CHECKPOINT <= steps
                record = record.model_copy(update={"steps": steps, "seconds": time.monotonic() - started})
                bar.set_postfix(reward=figures["reward"], stairs=figures["level/stairs"], refresh=False)
                bar.update(min(steps, stage.steps) - bar.n)
                if is_first or int(run.done(record) * run.checkpoints) > int(done * run.checkpoints):
                    record = review(run, record, rising, progress, curves.mean(recent))
                    recent = []
                    bar.write(describe(record.curves[-1]))
    return record


def make_clone(run: Run, updates: int, critic_iterations: int) -> folder.Record:
    """Write a folder that `train --init` can start from, with an actor that has learned the run's `demos`."""
    started = time.monotonic()
    assert run.demos
    recorded = demos.load(run.demos)
    with folder.claim(run.out):
        if (run.out / folder.CHECKPOINT).exists():
            raise SimRobotError(f"{run.out} holds a run or a clone already; choose a new --out.")
        actor, loss = _cloned_actor(run, recorded, updates)
        learner = _walking_learner(run, run.recipe.walk, recorded)
        noise = learner.stage.noise[1]
        progress, figures = learner.teach_critic(learner.begin(run.seed, actor), critic_iterations, noise)
        record = folder.Record(
            settings={"clone": True},
            hidden=learner.stage.actor,
            command=f"{recorded.command}; {run.command}",
            steps=critic_iterations * learner.batch.steps,
            seconds=time.monotonic() - started,
        )
        return review(run, record, None, progress, figures | {"imitation_loss": loss})


def review(
    run: Run, record: folder.Record, rising: Weights | None, progress: Progress, figures: Mapping[str, float]
) -> folder.Record:
    """Score the present policy on the plant, and write it, the checkpoint and the curves to the run's folder."""
    notes = {"training_command": record.command, "training_steps": str(record.steps)}
    policy = export.export(jax.device_get(progress.params.actor), rising, notes)
    scores = selection.score(policy, run.recipe.trials)
    row = {"steps": float(record.steps), "minutes": record.seconds / 60, **scores, **figures}
    record = record.model_copy(update={"curves": [*record.curves, row]})
    folder.keep(run.out, record, policy, rising, progress)
    return record


def describe(row: Mapping[str, float]) -> str:
    return f"{row['steps'] / 1e6:.2f}M steps, {row['minutes']:.1f} min: {selection.describe(row)}"


def _open(run: Run) -> tuple[folder.Record, dict[str, np.ndarray]]:
    """Give the run's record, and the arrays to start from: its own checkpoint's, or else those of `init`."""
    record = folder.Record(settings=run.settings, hidden=run.recipe.walk.actor, command=run.command)
    own: dict[str, np.ndarray] = {}
    if (run.out / folder.CHECKPOINT).exists():
        earlier, arrays = folder.load(run.out)
        if earlier.format_version == 1:
            raise SimRobotError(
                f"{run.out} holds a run of version 0.1, which cannot be resumed. "
                f"Start from its weights with --init {run.out} and a new --out."
            )
        if arrays and earlier.settings != run.settings:
            raise SimRobotError(
                f"{run.out} holds another run, `{earlier.command}`. "
                "Repeat that command to resume it, or choose a new --out."
            )
        if arrays:
            command = earlier.command if earlier.command.endswith(run.command) else f"{earlier.command}; {run.command}"
            record, own = earlier.model_copy(update={"command": command}), arrays
        if record.steps:
            return record, own

    inherited: dict[str, np.ndarray] = {}
    if run.init:
        parent, inherited = _read_parent(run.init)
        record = record.model_copy(update={"hidden": parent.hidden, "command": f"{parent.command}; {run.command}"})
    if not own:
        folder.save(run.out, record)  # From here on the folder counts as a run, whenever this process is killed.
    return record, inherited | own


def _read_parent(path: Path) -> tuple[folder.Record, dict[str, np.ndarray]]:
    parent, arrays = folder.load(path)
    if not parent.steps:
        raise SimRobotError(f"{path} has no trained weights yet; give --init a run that has reached a checkpoint.")
    if parent.format_version > 1:
        return parent, arrays
    try:
        actor = migration.migrate_actor(arrays, parent.hidden)
    except (KeyError, ValueError):
        raise SimRobotError(f"The checkpoint in {path} has no whole actor; give --init another run.") from None
    tqdm.write(f"{path} is a run of version 0.1. {migration.REPORT}")
    return parent, {f"{_ACTOR}.{n}.{name}": array for n, layer in enumerate(actor) for name, array in layer.items()}


def _demonstrations(run: Run) -> demos.Demos | None:
    if not run.episodes:
        return demos.load(run.demos) if run.demos else None
    path = run.out / f"demos-{run.episodes}-seed-{run.seed}.npz"
    if not path.exists():
        write_new(path, demos.record(run.episodes, run.seed))
    return demos.load(path)


def _learn_to_rise(run: Run) -> tuple[Weights, list[dict[str, float]]]:
    """The actor that gets up, and its curves. It is short, so a kill starts it anew."""
    started = time.monotonic()
    stage, batch = run.recipe.rise, run.recipe.batch
    learner = Learner(Rising(batch.backend, batch.envs, stage), stage, batch)
    progress = learner.begin(run.seed)
    seconds = 60 * _RISE_SHARE * (run.minutes or math.inf)
    rows, recent = [], []
    steps, done = 0, 0.0
    with tqdm(desc="get up", total=stage.steps, unit="step", unit_scale=True, leave=False) as bar:
        while done < 1:
            progress, figures = _iterate(run, learner, progress, pace_at(stage, steps, done))
            recent.append(figures)
            steps += batch.steps
            before, done = done, min(1.0, max(steps / stage.steps, (time.monotonic() - started) / seconds))
            bar.update(min(steps, stage.steps) - bar.n)
            if int(done * _RISE_ROWS) > int(before * _RISE_ROWS):
                rows.append({"steps": float(steps), **curves.mean(recent)})
                recent = []
    actor: Weights = jax.device_get(progress.params.actor)
    return actor, rows


def _begin_walking(
    run: Run, learner: Learner, record: folder.Record, saved: Mapping[str, np.ndarray], recorded: demos.Demos | None
) -> Progress:
    """Resume, or start from the weights of `init`, of a clone, or of chance."""
    stage = learner.stage
    if record.steps:
        return learner.place(folder.restore(learner.template(), saved, "walking"))
    actor = _saved_network(saved, _ACTOR, Walking, stage, "actor")
    critic = _saved_network(saved, _CRITIC, Walking, stage, "critic")
    if recorded and run.start == "clone":
        actor, _ = _cloned_actor(run, recorded, UPDATES)
    progress = learner.begin(run.seed, actor, critic)
    if actor and not critic:
        progress, _ = learner.teach_critic(progress, CRITIC_ITERATIONS, stage.noise[0])
    return progress


def _walking_learner(run: Run, stage: Walk, recorded: demos.Demos | None) -> Learner:
    batch = run.recipe.batch
    return Learner(Walking(batch.backend, batch.envs, stage, recorded.starts if recorded else None), stage, batch)


def _cloned_actor(run: Run, recorded: demos.Demos, updates: int) -> tuple[Weights, float]:
    actor = first_params(Walking, run.recipe.walk, jax.random.PRNGKey(run.seed)).actor
    return clone.imitate(recorded.lessons, actor, run.seed, updates)


def _sized(stage: AnyStage, saved: Mapping[str, np.ndarray], prefix: str, role: str) -> AnyStage:
    """The stage with the layer sizes of a saved network, if there is one."""
    hidden = folder.hidden_sizes(saved, prefix)
    return stage.model_copy(update={role: hidden}) if hidden else stage


def _saved_network(
    saved: Mapping[str, np.ndarray], prefix: str, env: type[Env], stage: Stage, role: str
) -> Weights | None:
    """The `actor` or the `critic` that is saved under `prefix`, if there is one."""
    if not folder.hidden_sizes(saved, prefix):
        return None
    shapes = jax.eval_shape(lambda: first_params(env, _sized(stage, saved, prefix, role), jax.random.PRNGKey(0)))
    network: Weights = folder.restore(getattr(shapes, role), saved, prefix)
    return network


def _iterate(run: Run, learner: Learner, progress: Progress, pace: Pace) -> tuple[Progress, dict[str, float]]:
    progress, figures = learner.iterate(progress, pace)
    if not all(map(math.isfinite, figures.values())):
        raise SimRobotError(f"Training diverged; {run.out} keeps the last checkpoint. Try another --seed.")
    return progress, figures
