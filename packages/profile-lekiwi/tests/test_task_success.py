"""Success rates over many episodes: too slow for the default tests."""

import pytest

from simrobot.mujoco.env import TaskEnv
from simrobot_lekiwi import ENV_IDS
from simrobot_lekiwi.tasks.rollout import run_episode

pytestmark = pytest.mark.assets


@pytest.mark.parametrize("task", ENV_IDS)
def test_the_expert_solves_95_of_100_seeds(task):
    env = TaskEnv("lekiwi", task, cameras=[])
    failed = [seed for seed in range(5000, 5100) if not run_episode(env, seed)["success"]]
    assert len(failed) <= 5


@pytest.mark.parametrize("policy", ["still", "random"])
@pytest.mark.parametrize("task", ENV_IDS)
def test_doing_nothing_or_anything_fails(task, policy):
    env = TaskEnv("lekiwi", task, cameras=[])
    env.action_space.seed(0)
    for seed in range(900 // env.task.max_steps):
        rest = env.physics.actions.at_rest(env.reset(seed=seed)[0]["state"])
        for _ in range(env.task.max_steps):
            assert not env.step(rest if policy == "still" else env.action_space.sample())[2]
