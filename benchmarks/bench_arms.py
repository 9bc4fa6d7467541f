"""The arms' state-only environments beside their peers, in simulated seconds for each second of CPU.

The SO-101 faces so101-nexus, which `uv` fetches. `--release PYTHON` names an interpreter that has simrobot 0.1.0, for
the LeKiwi to face.
"""

import subprocess
import sys
from pathlib import Path

import click
from report import figure, finish

NEXUS = ["uv", "run", "--quiet", "--isolated", "--no-project", "--with", "so101-nexus==0.10.0", "python", "-Wignore"]
ROUNDS = 3

# Each program makes `env`, `policy` and `period` for this loop. Resets count, and the policy's own time does not.
LOOP = """
import time
env.action_space.seed(0)
seen, _ = env.reset(seed=0)
steps = round(40 / period)
thinking = 0
start = time.process_time()
for _ in range(steps):
    before = time.process_time()
    action = policy(seen)
    thinking += time.process_time() - before
    seen, _, terminated, truncated, _ = env.step(action)
    if terminated or truncated:
        seen, _ = env.reset()
print(steps * period / (time.process_time() - start - thinking))
"""
LEKIWI = """
from simrobot.mujoco.env import make_env
env = make_env("lekiwi", "{task}", cameras=[])
expert = env.unwrapped.task.make_expert()
period = 1 / 30
reset = env.reset

def reset_both(**arguments):
    seen, info = reset(**arguments)
    expert.reset(seen["state"], seen["task"])
    return seen, info

env.reset = reset_both
policy = lambda seen: expert.act(seen["state"], seen["task"])
"""
SO101 = """
from simrobot.mujoco.env import make_env
env = make_env("so101", "pick-place", cameras=[])
period = 1 / 30
policy = lambda seen: env.action_space.sample()
"""
SO101_NEXUS = """
import gymnasium, so101_nexus.mujoco
env = gymnasium.make("MuJoCoPickAndPlace-{version}")
period = env.unwrapped.control_dt
policy = lambda seen: env.action_space.sample()
"""


def compare(name: str, ours: str, theirs: str, their_python: list[str], at_least: float) -> None:
    """Take turns, and keep each one's best round."""
    rounds = [(speed([sys.executable], ours), speed(their_python, theirs)) for _ in range(ROUNDS)]
    our_speed, their_speed = map(max, zip(*rounds, strict=True))
    figure(
        f"{name} ({our_speed:.0f}x and {their_speed:.0f}x real time)", our_speed / their_speed, "x", at_least=at_least
    )


def speed(python: list[str], program: str) -> float:
    return float(subprocess.check_output([*python, "-c", program + LOOP]).split()[-1])


@click.command(help=__doc__)
@click.option("--release", type=click.Path(exists=True, path_type=Path), metavar="PYTHON")
def main(release: Path | None) -> None:
    if release:
        for task in ("reach", "navigate", "pick-cube", "pick-place"):
            program = LEKIWI.format(task=task)
            compare(f"lekiwi {task}, expert, over 0.1.0", program, program, [str(release.absolute())], at_least=1.7)
    for version in ("v1", "v2"):
        theirs = SO101_NEXUS.format(version=version)
        compare(f"so101 pick-place, random, over nexus {version}", SO101, theirs, NEXUS, at_least=1)
    finish()


if __name__ == "__main__":
    main()
