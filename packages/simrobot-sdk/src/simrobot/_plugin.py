"""The SDK's own commands and its test robot."""

from simrobot.commands import command_entry
from simrobot.hooks import AdapterEntry, CommandEntry, SceneEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_adapters() -> list[AdapterEntry]:
    return [
        AdapterEntry("one-joint", "A synthetic joint, for protocol tests", lazy("simrobot.testing.one_joint:OneJoint"))
    ]


@hookimpl
def simrobot_scenes() -> list[SceneEntry]:
    return [
        SceneEntry(name, summary, lazy(f"simrobot.mujoco.scenes.{target}"))
        for name, summary, target in [
            ("floor", "An endless, level floor", "terrain:Floor"),
            ("tabletop", "A table for an arm", "indoors:Tabletop"),
            ("room", "A furnished room, with a rug and a ramp", "indoors:Room"),
            ("stairs", "Five steps of 15 cm, up and down", "terrain:Stairs"),
            ("slope", "A slope of 12°, up and down", "terrain:Slope"),
            ("rubble", "A field of blocks up to 8 cm high", "terrain:Rubble"),
            ("course", "Rubble, then stairs, then a slope", "terrain:Course"),
        ]
    ]


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [
        command_entry("plugins", "List the plugins and what they offer", "simrobot._cli.main:plugins"),
        command_entry("teleop", "Drive a running robot from this terminal's keyboard", "simrobot._cli.teleop:teleop"),
        command_entry("doctor", "Say what works on this machine", "simrobot._cli.doctor:doctor"),
        command_entry("profile", "Write a profile for an MJCF or URDF model", "simrobot._cli.profile:command"),
        command_entry("task", "Write a task file to start from, or draw its start states", "simrobot._cli.task:task"),
        command_entry("expert", "Let a scripted expert solve a task", "simrobot.mujoco.expert.command:expert"),
        command_entry("check", "Check that a robot keeps the contract", "simrobot._cli.check:check"),
    ]
