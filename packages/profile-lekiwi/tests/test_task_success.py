"""Success rates over many episodes: too slow for the default tests."""

import gymnasium as gym
import pytest

import simrobot_lekiwi
import simrobot_so101
from simrobot.mujoco.expert.episodes import run_episode

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]
IDS = [*simrobot_lekiwi.ENV_IDS.values(), *simrobot_so101.ENV_IDS.values()]
# The manual's figures are from 100 seeds of every task. Here the newer ones get fewer, to keep CI short.
SEEDS = {"LeKiwiReach": 100, "LeKiwiNavigate": 100, "LeKiwiPickCube": 100, "LeKiwiPickPlace": 100}
SEEDS |= {"LeKiwiFetch": 5, "LeKiwiTidy": 3, "SO101Sort": 8, "SO101ClearTable": 5, "BiSO101HandOver": 8}


@pytest.mark.parametrize("env_id", IDS)
def test_the_expert_solves_95_percent_of_seeds(env_id):
    env = gym.make(env_id, cameras=[]).unwrapped
    count = SEEDS.get(env.spec.name, 20)
    episodes = [run_episode(env, seed) for seed in range(5000, 5000 + count)]
    assert len([episode["failure"] for episode in episodes if not episode["success"]]) <= 0.05 * count


@pytest.mark.parametrize("policy", ["still", "random"])
@pytest.mark.parametrize("env_id", IDS)
def test_doing_nothing_or_anything_fails(env_id, policy):
    env = gym.make(env_id, cameras=[])
    assert env.spec.max_episode_steps == env.unwrapped.task.max_steps
    env.action_space.seed(0)
    for seed in range(max(1, 900 // env.spec.max_episode_steps)):
        rest = env.unwrapped.physics.actions.at_rest(env.reset(seed=seed)[0]["state"])
        for _ in range(min(900, env.spec.max_episode_steps)):
            assert not env.step(rest if policy == "still" else env.action_space.sample())[2]
