"""The arms' state-only environments beside the first release and so101-nexus, in simulated seconds a second of CPU."""

from peers import nexus_python, release_python, take_turns
from report import QUICK, figure, finish, size

ROUNDS = 1 if QUICK else 2
TASKS = ["reach", "navigate", "pick-cube", "pick-place"]
NEXUS_VERSIONS = ["v1", "v2"]

# Resets count, and the policy's own time does not.
LOOP = f"""
import time

def speed(env, period, policy, start_episode=lambda seen: None):
    seen, _ = env.reset(seed=0)
    start_episode(seen)
    steps = round({size(40)} / period)
    thinking = 0
    start = time.process_time()
    for _ in range(steps):
        before = time.process_time()
        action = policy(seen)
        thinking += time.process_time() - before
        seen, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            seen, _ = env.reset()
            before = time.process_time()
            start_episode(seen)
            thinking += time.process_time() - before
    return steps * period / (time.process_time() - start - thinking)

def random_speed(env, period):
    env.action_space.seed(0)
    return speed(env, period, lambda seen: env.action_space.sample())
"""
LEKIWI = f"""{LOOP}
from simrobot.mujoco.env import make_env

def expert_speed(task):
    env = make_env("lekiwi", task, cameras=[])
    expert = env.unwrapped.task.make_expert()
    act = lambda seen: expert.act(seen["state"], seen["task"])
    return speed(env, 1 / 30, act, lambda seen: expert.reset(seen["state"], seen["task"]))

print(*map(expert_speed, {TASKS}))
"""
SO101 = f"""{LOOP}
from simrobot.mujoco.env import make_env
print(random_speed(make_env("so101", "pick-place", cameras=[]), 1 / 30))
"""
NEXUS = f"""{LOOP}
import gymnasium, so101_nexus.mujoco
envs = [gymnasium.make(f"MuJoCoPickAndPlace-{{version}}") for version in {NEXUS_VERSIONS}]
print(*(random_speed(env, env.unwrapped.control_dt) for env in envs))
"""


def main() -> None:
    for task, ours, theirs in zip(TASKS, *take_turns(LEKIWI, LEKIWI, release_python(), ROUNDS), strict=True):
        name = f"LeKiwi's `{task}` under the expert (baseline: release 0.1)"
        figure(name, ours, "x real time", at_least=1.7 * theirs, baseline=theirs)
    [ours], nexus = take_turns(SO101, NEXUS, nexus_python(), ROUNDS)
    for version, theirs in zip(NEXUS_VERSIONS, nexus, strict=True):
        name = f"The SO-101's `pick-place` under random actions (baseline: so101-nexus's {version})"
        figure(name, ours, "x real time", at_least=theirs, baseline=theirs)
    finish()


if __name__ == "__main__":
    main()
