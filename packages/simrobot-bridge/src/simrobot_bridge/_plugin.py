"""The bridge's commands."""

from simrobot.hooks import CommandEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [
        CommandEntry("serve", "Run a robot and open its page", lazy("simrobot_bridge.cli.serve:main")),
        CommandEntry(
            "export", "Write a robot's MJCF and profile, or a static page", lazy("simrobot_bridge.cli.export:main")
        ),
    ]
