"""Running an expert for an episode, and filming it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from simrobot.errors import UnsupportedError
from simrobot.mujoco.env import TaskEnv
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.mujoco.rendering.video import write_video
from simrobot.protocol import CONTROL_RATE, Camera

_SHOTS: list[Camera | View] = [
    View(640, 480, body="wrist", distance=0.95, azimuth=120, elevation=-14),
    Camera(name="front", width=240, height=180),
    Camera(name="wrist", width=240, height=300),
]


def run_episode(env: TaskEnv, seed: int, shoot: Callable[[], None] | None = None) -> dict[str, float]:
    """Run the task's expert until it succeeds or its time is up. `shoot` is called after each step."""
    if (expert := env.task.make_expert()) is None:
        raise UnsupportedError("This task has no expert.")
    observation, _ = env.reset(seed=seed)
    expert.reset(observation["state"], observation["task"])
    steps, total, success = 0, 0.0, False
    while not success and steps < env.task.max_steps:
        observation, reward, success, _, _ = env.step(expert.act(observation["state"], observation["task"]))
        steps, total = steps + 1, total + reward
        if shoot:
            shoot()
    if shoot:
        for _ in range(CONTROL_RATE):  # One more second, to show that the result lasts.
            observation, *_ = env.step(expert.act(observation["state"], observation["task"]))
            shoot()
    return {"seed": seed, "success": success, "steps": steps, "sim_time": steps / CONTROL_RATE, "return": total}


@contextmanager
def film(env: TaskEnv, path: Path) -> Iterator[Callable[[], None]]:
    """Give a function that adds a frame to the video: the robot from the side, next to what its two cameras see."""
    width, height = _SHOTS[0].width + _SHOTS[1].width, _SHOTS[0].height
    with closing(CameraRig(env.physics.model)) as rig, write_video(path, width, height, CONTROL_RATE) as append:

        def shoot() -> None:
            side, front, wrist = rig.render(env.physics.data, _SHOTS)
            append(np.hstack([side, np.vstack([front, wrist])]))

        yield shoot
