"""The bridge's commands."""

from simrobot.commands import command_entry
from simrobot.hooks import CommandEntry, hookimpl

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [
        command_entry("serve", "Run a robot and open its page", "simrobot_bridge.cli.serve:serve"),
        command_entry(
            "export", "Write a robot's MJCF and profile, or a static page", "simrobot_bridge.cli.export:export"
        ),
    ]
