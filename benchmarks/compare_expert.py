"""Compares the expert's commands with a person's, who moves a brick into a box with a real SO-101.

Run it as `python benchmarks/compare_expert.py PLOT.png`, with SIMROBOT_ASSETS naming a folder that holds so101_dataset.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pyarrow.parquet
from matplotlib.figure import Figure
from scipy.signal import savgol_filter

from simrobot.mujoco.env import TaskEnv
from simrobot.protocol import CONTROL_RATE

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"]
DEGREES_PER_UNIT = [1.120, 1.012, 0.969, 1.005, 1.685]  # from the recording's encoder steps
EPISODES = 20
# Frames to which a cubic is fitted. Differences of single frames would measure the steps of the leader's encoders.
WINDOW = 15
TREMOR_WINDOW = 9
MOVING = 5  # °/s


def real_episodes() -> list[np.ndarray]:
    """Each episode's commands in degrees, shape (frames, joints)."""
    path = Path(os.environ["SIMROBOT_ASSETS"], "so101_dataset/data/chunk-000/file-000.parquet")
    table = pyarrow.parquet.read_table(path).to_pydict()
    commands = np.array(table["action"])[:, : len(JOINTS)] * DEGREES_PER_UNIT
    indices = np.array(table["episode_index"])
    return [commands[indices == index] for index in np.unique(indices)]


def expert_episode(env: TaskEnv, seed: int) -> np.ndarray:
    expert = env.task.make_expert()
    observation, _ = env.reset(seed=seed)
    commands = []
    for _ in range(env.task.max_steps):
        commands.append(expert.act(observation["state"], observation["task"]))
        observation, _, success, _, _ = env.step(commands[-1])
        if success:
            break
    return np.degrees(commands)[:, : len(JOINTS)]


def derivative(commands: np.ndarray, order: int, window: int = WINDOW) -> np.ndarray:
    """Its length over all joints, at each frame."""
    return np.linalg.norm(savgol_filter(commands, window, 3, order, 1 / CONTROL_RATE, axis=0), axis=1)


def figures(commands: np.ndarray) -> dict[str, float]:
    speed = derivative(commands, 1)
    moving = speed > MOVING
    return {
        "Time in motion, s": moving.sum() / CONTROL_RATE,
        "Median speed, °/s": np.median(speed[moving]),
        "Top speed, °/s": speed.max(),
        "RMS jerk, °/s³": np.sqrt(np.mean(derivative(commands, 3)[moving] ** 2)),
        "With tremor, °/s³": np.sqrt(np.mean(derivative(commands, 3, TREMOR_WINDOW)[moving] ** 2)),
    }


def draw(sources: dict[str, list[np.ndarray]], path: str) -> None:
    figure = Figure(figsize=(9, 6), layout="constrained")
    grid = figure.subplots(3, len(sources), sharex=True, sharey="row")
    for (angles, speed, jerk), (name, episodes) in zip(grid.T, sources.items(), strict=True):
        commands = episodes[0]
        time = np.arange(len(commands)) / CONTROL_RATE
        angles.plot(time, commands - commands[0], label=JOINTS)
        speed.plot(time, derivative(commands, 1), "k")
        jerk.plot(time, derivative(commands, 3), "k")
        angles.set_title(name)
        jerk.set_xlabel("Time, s")
    for axes, label in zip(grid[:, 0], ["Angle from the start, °", "Speed, °/s", "Jerk, °/s³"], strict=True):
        axes.set_ylabel(label)
    grid[0, 1].legend(fontsize="small", loc="upper right")
    figure.savefig(path, dpi=90)


def main() -> None:
    with TaskEnv("so101", "pick-place", cameras=[], randomize="start") as env:
        sources = {"A person": real_episodes(), "The expert": [expert_episode(env, seed) for seed in range(EPISODES)]}
    for name, episodes in sources.items():
        print(f"{name}, {len(episodes)} episodes: the median, and from the 10th to the 90th percentile")
        rows = [figures(commands) for commands in episodes]
        for label in rows[0]:
            low, middle, high = np.percentile([row[label] for row in rows], [10, 50, 90])
            print(f"  {label:<20}{middle:>8.1f}  ({low:.1f} to {high:.1f})")
    draw(sources, sys.argv[1])


if __name__ == "__main__":
    main()
