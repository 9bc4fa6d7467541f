"""Gymnasium ids for a robot's tasks. Registering them loads neither MuJoCo nor the tasks."""

from collections.abc import Mapping

import gymnasium

ENTRY_POINT = "simrobot.mujoco.env:TaskEnv"
VECTOR_ENTRY_POINT = "simrobot.mujoco.env:make_vec"


def register_ids(robot: str, title: str, steps: Mapping[str, int]) -> dict[str, str]:
    """Register ids such as `simrobot/LeKiwiPickCube-v0`, and return them by task.

    Args:
        robot: The robot's registered name.
        title: Its name in the ids.
        steps: Each task's time limit, in steps of 1/30 s.
    """
    ids = {task: f"simrobot/{title}{task.title().replace('-', '')}-v0" for task in steps}
    for task, env_id in ids.items():
        gymnasium.register(
            env_id,
            entry_point=ENTRY_POINT,
            vector_entry_point=VECTOR_ENTRY_POINT,
            max_episode_steps=steps[task],
            kwargs={"robot": robot, "task": task},
        )
    return ids
