"""Go2 training on this machine's cores, in policy steps a second. Needs the Go2 package's extra [train]."""

import os
import time

import jax
import numpy as np
from mujoco.batch import Batch
from report import figure, finish, size

from simrobot_go2.train import models, physics, policy_io
from simrobot_go2.train.learner import Learner, pace_at
from simrobot_go2.train.recipe import read_recipe
from simrobot_go2.train.walking import Walking

WARM_UP, ITERATIONS = size(3), size(15)
RECIPE = read_recipe("full", "native")
BATCH = RECIPE.batch


def bare(env: Walking, progress, noise: float) -> float:
    """Policy steps a second of MuJoCo's steps alone, from the same states on the same ground, under random actions."""
    robot = jax.device_get(progress.envs.robot)
    fields, _, _ = jax.vmap(env.prepare)(robot, np.zeros((BATCH.envs, policy_io.OUTPUTS.size)))
    batch = Batch(models.walking_model(), BATCH.envs)
    for name, values in fields.items():
        batch.expand(name)[:] = values
    rng = np.random.default_rng(0)
    seconds = 0.0
    for _ in range(ITERATIONS):
        batch.qpos = robot.body.qpos
        batch.qvel = robot.body.qvel
        for targets in policy_io.to_targets(rng.normal(0, noise, (BATCH.unroll, BATCH.envs, 12))):
            for _ in range(physics.substeps(env.model)):
                angles, speeds = batch.qpos[:, 7:], batch.qvel[:, 6:]
                batch.qfrc_applied[:, 6:] = physics.joint_torques(robot.build.drive, targets, angles, speeds)
                start = time.perf_counter()
                batch.step()
                seconds += time.perf_counter() - start
    return ITERATIONS * BATCH.steps / seconds


def main() -> None:
    env = Walking(BATCH.backend, BATCH.envs, RECIPE.walk)
    learner = Learner(env, RECIPE.walk, BATCH)
    progress = learner.begin(seed=0)
    pace = pace_at(RECIPE.walk, steps=0, done=0)
    for iteration in range(WARM_UP + ITERATIONS):
        if iteration == WARM_UP:
            start = time.perf_counter()
        progress, _ = learner.iterate(progress, pace)
    rate = ITERATIONS * BATCH.steps / (time.perf_counter() - start)
    baseline = bare(env, progress, pace.noise)
    name = f"Training with its PPO updates, on {os.cpu_count()} cores (baseline: the physics alone)"
    figure(name, rate, "steps/s", at_least=12_000, baseline=baseline)
    minutes = (RECIPE.rise.steps + RECIPE.walk.steps) / rate / 60
    figure("The default run's PPO steps alone, without set-up and scoring", minutes, "min", at_most=120)
    finish()


if __name__ == "__main__":
    main()
