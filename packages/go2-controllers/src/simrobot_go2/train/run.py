"""A training run from start, or from its last checkpoint, to end."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tqdm import tqdm

from simrobot.errors import SimRobotError
from simrobot.files import write_new
from simrobot_go2.train import clone, demos, folder, networks
from simrobot_go2.train.learner import Learner
from simrobot_go2.train.recipe import CRITIC_ITERATIONS, UPDATES, Recipe


@dataclass(frozen=True)
class Run:
    """`command` is the text for the policy's metadata; the rest are the flags of `simrobot go2 train`."""

    out: Path
    recipe: Recipe
    command: str
    seed: int
    minutes: float | None
    checkpoints: int
    start: str
    init: Path | None
    demos: Path | None
    episodes: int

    def done(self, record: folder.Record) -> float:
        """The part of the run that is over, by steps or by time, whichever ends it first."""
        return min(1.0, max(record.steps / self.recipe.steps, record.seconds / (60 * (self.minutes or math.inf))))


def train(run: Run) -> folder.Record:
    started = time.monotonic()
    with folder.claim(run.out):
        record, saved, params = _open(run)
        if run.done(record) == 1:
            return record
        recipe, started = replace(run.recipe, hidden=tuple(record.hidden)), started - record.seconds
        source = run.demos or run.out / f"demos-{run.episodes}-seed-{run.seed}.npz"
        if not run.demos and not source.exists():
            write_new(source, demos.record(run.episodes, run.seed))
        recorded = demos.load(source)
        learner = Learner(recipe, recorded.starts)
        if record.steps:
            progress = learner.place(folder.restore(learner.begin(run.seed), saved))
        elif run.init or run.start == "scratch":
            progress = learner.begin(run.seed, params)
        else:
            progress, _ = clone.warm_start(learner, recorded, run.seed, UPDATES, CRITIC_ITERATIONS)

        recent = []
        with tqdm(desc=recipe.backend, total=recipe.steps, initial=record.steps, unit="step", unit_scale=True) as bar:
            while (done := run.done(record)) < 1:
                progress, figures = learner.iterate(progress, done)
                if not all(map(math.isfinite, figures.values())):
                    raise SimRobotError(f"Training diverged; {run.out} keeps the last checkpoint. Try another --seed.")
                recent.append(figures)
                steps = record.steps + recipe.steps_per_iteration
                record = record.model_copy(update={"steps": steps, "seconds": time.monotonic() - started})
                bar.set_postfix(reward=figures["reward"], push=round(figures["push_level"]), refresh=False)
                bar.update(min(steps, recipe.steps) - bar.n)
                if int(run.done(record) * run.checkpoints) > int(done * run.checkpoints):
                    means = {name: float(np.mean([row[name] for row in recent])) for name in figures}
                    record, recent = folder.review(run.out, record, progress, means, recipe.trials), []
                    bar.write(describe(record.curves[-1]))
    return record


def describe(row: dict[str, float]) -> str:
    return (
        f"{row['steps'] / 1e6:.2f}M steps, {row['minutes']:.1f} min: score {row['score']:.3f}; recovers "
        f"{row['push_60']:.0%} at 60 N·s, {row['push_90']:.0%} at 90 and {row['push_120']:.0%} at 120; "
        f"tracks within {row['tracking_error']:.1%}"
    )


def _open(run: Run) -> tuple[folder.Record, dict[str, np.ndarray], Any]:
    """Give the run's record, its checkpoint's arrays, and the weights to start from if they are not random."""
    settings: dict[str, Any] = {
        "backend": run.recipe.backend,
        "envs": run.recipe.envs,
        "trials": run.recipe.trials,
        "seed": run.seed,
        "start": str(run.init or run.start),
        "demos": str(run.demos or run.episodes),
    }
    record = folder.Record(settings=settings, hidden=list(run.recipe.hidden), command=run.command)
    if (run.out / folder.CHECKPOINT).exists():
        earlier, saved = folder.load(run.out)
        if earlier.steps and earlier.settings != settings:
            raise SimRobotError(
                f"{run.out} holds another run, `{earlier.command}`. "
                "Repeat that command to resume it, or choose a new --out."
            )
        if earlier.steps:
            command = earlier.command if earlier.command.endswith(run.command) else f"{earlier.command}; {run.command}"
            return earlier.model_copy(update={"command": command}), saved, None

    params = None
    if run.init:
        parent, arrays = folder.load(run.init)
        template = networks.first_params(networks.make_networks(parent.hidden), jax.random.PRNGKey(0))
        params = folder.restore(template, arrays, ".params")
        record = record.model_copy(update={"hidden": parent.hidden, "command": f"{parent.command}; {run.command}"})
    # From here on the folder counts as a run, whenever this process is killed.
    folder.save(run.out, record, {})
    return record, {}, params
