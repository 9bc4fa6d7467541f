"""The entry point. It lives outside `simrobot_lekiwi`, whose import loads Gymnasium to register the environments."""

from pathlib import Path

from simrobot.hooks import CommandEntry, ProfileEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_profiles() -> list[ProfileEntry]:
    return [
        ProfileEntry(
            "lekiwi",
            "A three-wheeled omnidirectional base with an SO-100 arm",
            document=Path(__file__).with_name("simrobot_lekiwi") / "data" / "lekiwi-v1.json",
            build=lazy("simrobot_lekiwi.model:build"),
            cad=lazy("simrobot_lekiwi.look:swap_in_cad"),
        )
    ]


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [CommandEntry("lekiwi", "Tools for the LeKiwi", lazy("simrobot_lekiwi.cli:main"))]
