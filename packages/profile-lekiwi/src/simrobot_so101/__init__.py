"""The SO-101 arm for simrobot, alone and as a pair. Importing this package registers its Gymnasium environments."""

from simrobot.mujoco.ids import register_ids

_STEPS = {
    "reach": 150,
    "pick-cube": 360,
    "pick-place": 600,
    "stack": 600,
    "sort": 1050,
    "push": 600,
    "open-drawer": 450,
    "clear-table": 1500,
}
ENV_IDS = register_ids("so101", "SO101", _STEPS) | register_ids("bi-so101", "BiSO101", {"hand-over": 900})
