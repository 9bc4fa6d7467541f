"""The LeKiwi mobile manipulator for simrobot. Importing this package registers its Gymnasium environments."""

from simrobot.mujoco.ids import register_ids

_STEPS = {"reach": 90, "navigate": 450, "pick-cube": 450, "pick-place": 750, "fetch": 1350, "tidy": 2250}
ENV_IDS = register_ids("lekiwi", "LeKiwi", _STEPS)
