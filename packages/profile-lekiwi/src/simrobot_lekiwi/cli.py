"""`simrobot lekiwi`."""

from simrobot.commands import LazyGroup

lekiwi = LazyGroup(
    "Tools for the LeKiwi.",
    {
        "expert": ("Let a scripted expert solve a task", "simrobot_lekiwi.tasks.cli:expert"),
        "measure": ("Rebuild the links from the URDF", "simrobot_lekiwi.generator.cli:measure"),
        "collisions": ("Rebuild the collision hulls", "simrobot_lekiwi.generator.cli:collisions"),
        "host": ("Speak the real host's ZMQ protocol, for LeKiwiClient", "simrobot_lekiwi.host:host"),
    },
)
