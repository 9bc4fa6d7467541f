"""The LeKiwi mobile manipulator for simrobot. Importing this package registers its Gymnasium environments."""

import gymnasium

EPISODE_STEPS = {"reach": 90, "navigate": 450, "pick-cube": 450, "pick-place": 750}
"""Each task's time limit, in steps of 1/30 s."""
ENV_IDS = {task: f"simrobot/LeKiwi{task.title().replace('-', '')}-v0" for task in EPISODE_STEPS}

for _task, _id in ENV_IDS.items():
    gymnasium.register(
        _id,
        entry_point="simrobot.mujoco.env:TaskEnv",
        vector_entry_point="simrobot.mujoco.env:make_vec",
        max_episode_steps=EPISODE_STEPS[_task],
        kwargs={"robot": "lekiwi", "task": _task},
    )
