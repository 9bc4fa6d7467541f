"""The Gymnasium environments with no cameras, and the scenes, beside `mj_step` from the same states."""

import time
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from measure import seconds
from report import figure, finish, size

from simrobot.mujoco.adapter import STATE
from simrobot.mujoco.env import make_env, make_vec
from simrobot.protocol import CONTROL_RATE
from simrobot.robots import RobotOptions, open_physics
from simrobot_lekiwi import ENV_IDS

# The robot, its task, who acts, and the target in times real time.
RUNS = [
    ("lekiwi", "reach", "the expert", 25),
    ("lekiwi", "navigate", "the expert", 25),
    ("lekiwi", "pick-cube", "the expert", 25),
    ("lekiwi", "pick-place", "the expert", 25),
    ("lekiwi", "pick-cube", "random actions", 10),
    ("lekiwi", "tidy", "the expert", None),
    ("so101", "pick-place", "the expert", None),
    ("so101", "sort", "the expert", None),
    ("bi-so101", "hand-over", "the expert", None),
]
SCENES = [("so101", "tabletop"), ("lekiwi", "room"), ("go2", "stairs"), ("go2", "rubble"), ("go2", "course")]


class Policy:
    """The task's expert, or random actions."""

    def __init__(self, env: Any, actor: str) -> None:
        self._space = env.action_space
        self._expert = env.unwrapped.task.make_expert() if actor == "the expert" else None

    def reset(self, seen: dict[str, Any]) -> None:
        if self._expert:
            self._expert.reset(seen["state"], seen["task"])

    def act(self, seen: dict[str, Any]) -> Any:
        return self._expert.act(seen["state"], seen["task"]) if self._expert else self._space.sample()


def run(env: gym.Env[Any, Any], actor: str, steps: int, after_step: Callable[[], None] = lambda: None) -> float:
    """Steps a second, with the policy and the resets."""
    env.action_space.seed(0)
    policy = Policy(env, actor)
    observation, _ = env.reset(seed=0)
    start = time.perf_counter()
    policy.reset(observation)
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy.act(observation))
        after_step()
        if terminated or truncated:
            observation, _ = env.reset()
            policy.reset(observation)
    return steps / (time.perf_counter() - start)


def bare(env: Any, actor: str, steps: int) -> float:
    """Steps a second of `mj_step` alone, from the states that `run` passes through."""
    physics, states = env.unwrapped.physics, []
    model, data = physics.model, physics.data
    run(env, actor, steps, lambda: states.append((physics.get_state(), data.ctrl.copy())))
    substeps = round(1 / CONTROL_RATE / model.opt.timestep)
    start = time.perf_counter()
    for (state, _), (_, ctrl) in pairwise(states):
        mujoco.mj_setState(model, data, state, STATE)
        data.ctrl = ctrl
        mujoco.mj_step(model, data, substeps)
    return (steps - 1) / (time.perf_counter() - start)


def state_only() -> None:
    for robot, task, actor, target in RUNS:
        env = make_env(robot, task, cameras=[])
        steps = size(1500 if target else 600)
        baseline, rate = bare(env, actor, steps) / CONTROL_RATE, run(env, actor, steps) / CONTROL_RATE
        name = f"`{robot}`, `{task}` under {actor} (baseline: `mj_step`)"
        figure(name, rate, "x real time", at_least=target, baseline=baseline)


def vector(actor: str, count: int = 32) -> None:
    """Both rates include the policy, which runs in Python on one core."""
    envs = gym.make_vec(ENV_IDS["pick-cube"], count, cameras=[], num_threads=2)
    envs.action_space.seed(0)
    seen, info = envs.reset(seed=0)
    policies = [Policy(envs, actor) for _ in range(count)]
    steps = size(150)
    start = time.perf_counter()
    for _ in range(steps):
        for index in np.flatnonzero(info.get("_seed", [])):
            policies[index].reset(_row(seen, index))
        if actor == "random actions":
            actions = envs.action_space.sample()
        else:
            actions = np.array([policy.act(_row(seen, index)) for index, policy in enumerate(policies)])
        seen, _, _, _, info = envs.step(actions)
    rate = count * steps / (time.perf_counter() - start)
    single = run(gym.make(ENV_IDS["pick-cube"], cameras=[]), actor, size(1500))
    figure(f"A vector env of {count} on two cores, `pick-cube` under {actor}", rate / single, "x one env", at_least=1.7)


def _row(batch: dict[str, Any], index: int) -> dict[str, Any]:
    return {key: values[index] for key, values in batch.items()}


def resets() -> None:
    no_task = 1e3 * seconds(open_physics(RobotOptions("so101")).reset, 200)
    for name, task, randomize in [
        ("An env's `reset`, `so101` with `pick-place` (baseline: with no task)", "pick-place", False),
        ("The same with `sort`", "sort", False),
        ("The same with `pick-place`, and everything randomised", "pick-place", True),
    ]:
        env = make_env("so101", task, cameras=[], randomize=randomize)
        env.reset(seed=0)
        figure(name, 1e3 * seconds(env.reset, 200), "ms", baseline=no_task)
    envs = make_vec("so101", "pick-place", num_envs=32, cameras=[])
    figure("A vector env's `reset`, for each of its 32", 1e3 * seconds(envs.reset, 10) / 32, "ms", baseline=no_task)


def scenes() -> None:
    def standing(robot: str, scene: str) -> float:
        physics = open_physics(RobotOptions(robot, scene=scene))
        return 1 / seconds(lambda: physics.step(round(1 / physics.model.opt.timestep)), 10)

    for robot, scene in SCENES:
        name = f"`{robot}` at rest in `{scene}` (baseline: on `floor`)"
        figure(name, standing(robot, scene), "x real time", baseline=standing(robot, "floor"))


if __name__ == "__main__":
    state_only()
    vector("the expert")
    vector("random actions")
    resets()
    scenes()
    finish()
