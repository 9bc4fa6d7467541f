"""Runs any task's expert for an episode, and films it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from simrobot.errors import UnsupportedError
from simrobot.mujoco.env import TaskEnv
from simrobot.mujoco.expert.perturbation import Perturbation
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.mujoco.rendering.video import write_video
from simrobot.protocol import CONTROL_RATE, Camera

_HEIGHT = 480  # px
_SIDE_WIDTH = 640  # px
_INSET_WIDTH = 320  # px
_INSETS = 2


def run_episode(
    env: TaskEnv, seed: int, shoot: Callable[[], None] | None = None, *, perturb: bool = False
) -> dict[str, Any]:
    """Run the task's expert until it succeeds or its time is up.

    Args:
        shoot: Is called after each step, and for one more second at the end, to show that the result lasts.
        perturb: Whether to put the expert off its course.

    Returns:
        The episode's entry in a report. A failed one has `failure`: the stage that went wrong, if the expert says.
    """
    expert = env.task.make_expert()
    if expert is None:
        raise UnsupportedError("This task has no expert; give it `make_expert`, or write it as a task file.")
    observation, info = env.reset(seed=seed)
    expert.reset(observation["state"], observation["task"])
    perturbation = Perturbation(expert, seed) if perturb else None
    steps = 0
    total = 0.0
    success = False
    while not success and steps < env.task.max_steps:
        action = expert.act(observation["state"], observation["task"])
        observation, reward, success, _, _ = env.step(perturbation.apply(action) if perturbation else action)
        steps += 1
        total += reward
        if shoot:
            shoot()
    result: dict[str, Any] = {
        "seed": seed,
        "success": success,
        "steps": steps,
        "sim_time": steps / CONTROL_RATE,
        "return": total,
    }
    result["instruction"] = info["instruction"]
    if not success:
        stage = getattr(expert, "stage", "the task")
        result["failure"] = getattr(expert, "setback", None) or f"{stage}: the time ran out"
    for _ in range(CONTROL_RATE if shoot else 0):
        observation, *_ = env.step(expert.act(observation["state"], observation["task"]))
        assert shoot
        shoot()
    return result


@contextmanager
def film(env: TaskEnv, path: Path) -> Iterator[Callable[[], None]]:
    """Give a function that adds a frame to the video: the robot from the side, next to what its cameras see."""
    physics = env.physics
    profile = physics.profile
    cameras = profile.cameras[:_INSETS]
    insets = [Camera(name=camera.name, width=_INSET_WIDTH, height=_HEIGHT // len(cameras)) for camera in cameras]
    if physics.base is not None and physics.model.body_dofnum[physics.base]:
        side = View(_SIDE_WIDTH, _HEIGHT, body=profile.base, distance=1.3, azimuth=120, elevation=-22)
    else:
        side = View(_SIDE_WIDTH, _HEIGHT, lookat=(0.18, 0, 0.06), distance=0.75, azimuth=140, elevation=-24)
    width = _SIDE_WIDTH + (_INSET_WIDTH if insets else 0)
    with (
        closing(CameraRig(physics.model, profile.tints)) as rig,
        write_video(path, width, _HEIGHT, CONTROL_RATE) as add,
    ):

        def shoot() -> None:
            picture, *small = rig.render(physics.data, [side, *insets], effects=physics.effects)
            add(np.hstack([picture, np.vstack(small)]) if small else picture)

        yield shoot
