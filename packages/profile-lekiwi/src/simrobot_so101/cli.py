"""`simrobot so101`."""

from simrobot.commands import LazyGroup
from simrobot.mujoco.expert.command import expert_command
from simrobot_lekiwi.generator.cli import collisions_command, measure_command

expert = expert_command("so101")
measure = measure_command("simrobot_so101.model:FILES", "simrobot_so101.measure:measure")
collisions = collisions_command("simrobot_so101.model:FILES")

so101 = LazyGroup(
    "Tools for the SO-101.",
    {
        "expert": ("Let a scripted expert solve a task", "simrobot_so101.cli:expert"),
        "measure": ("Rebuild the links from the URDF", "simrobot_so101.cli:measure"),
        "collisions": ("Rebuild the collision hulls", "simrobot_so101.cli:collisions"),
    },
)
