"""Go2 training on this machine's cores, in policy steps a second. Needs the Go2 package's extra [train]."""

import os
import time

import jax
import numpy as np
from mujoco.batch import Batch
from report import figure, finish

from simrobot_go2.layout import HOME
from simrobot_go2.train import physics, policy_io
from simrobot_go2.train.learner import Learner
from simrobot_go2.train.recipe import RECIPES

WARM_UP, ITERATIONS = 3, 15
RECIPE = RECIPES["native"]


def bare(progress, noise: float) -> float:
    """Policy steps a second of the same physics alone, from the same states, under random actions."""
    body, rng = jax.device_get(progress.envs.robot.body), np.random.default_rng(0)
    batch = Batch(physics.training_model(), len(body.qpos))
    targets = HOME + policy_io.ACTION_SCALE * rng.normal(0, noise, (RECIPE.unroll, batch.nsim, 12))
    start = time.perf_counter()
    for _ in range(ITERATIONS):
        batch.qpos, batch.qvel, batch.qacc_warmstart = body
        for row in targets:
            batch.ctrl = row
            batch.step(nstep=physics.SUBSTEPS)
    return ITERATIONS * RECIPE.unroll * batch.nsim / (time.perf_counter() - start)


def main() -> None:
    learner = Learner(RECIPE)
    progress = learner.begin(seed=0)
    for iteration in range(WARM_UP + ITERATIONS):
        if iteration == WARM_UP:
            start = time.perf_counter()
        progress, figures = learner.iterate(progress, 0.0)
    rate = ITERATIONS * RECIPE.steps_per_iteration / (time.perf_counter() - start)
    floor, cores = bare(progress, figures["action_noise"]), os.cpu_count()
    figure(f"Go2 training with its PPO updates, {cores} cores", rate, "steps/s", at_least=12_000, floor=floor)
    figure("The default run's PPO steps alone, without set-up and scoring", RECIPE.steps / rate / 60, "min", at_most=60)
    finish()


if __name__ == "__main__":
    main()
