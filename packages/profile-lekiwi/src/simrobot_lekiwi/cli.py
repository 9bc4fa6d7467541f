"""`simrobot lekiwi`."""

from simrobot.commands import LazyGroup
from simrobot.mujoco.expert.command import expert_command

expert = expert_command("lekiwi")

lekiwi = LazyGroup(
    "Tools for the LeKiwi.",
    {
        "expert": ("Let a scripted expert solve a task", "simrobot_lekiwi.cli:expert"),
        "measure": ("Rebuild the links from the URDF", "simrobot_lekiwi.generator.cli:measure"),
        "collisions": ("Rebuild the collision hulls", "simrobot_lekiwi.generator.cli:collisions"),
        "host": ("Speak the real host's ZMQ protocol, for LeKiwiClient", "simrobot_lekiwi.host:host"),
    },
)
