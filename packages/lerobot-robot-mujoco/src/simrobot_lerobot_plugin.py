"""Registers `simrobot lerobot`. Every `simrobot` command imports this module, so it imports nothing heavy."""

from simrobot.commands import command_entry
from simrobot.hooks import CommandEntry, hookimpl

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [command_entry("lerobot", "Tools for LeRobot's datasets and policies", "simrobot_lerobot.cli:lerobot")]
