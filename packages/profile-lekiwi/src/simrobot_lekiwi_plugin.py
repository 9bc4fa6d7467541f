"""The entry point. It lives outside `simrobot_lekiwi`, whose import loads Gymnasium to register the environments."""

from functools import partial
from pathlib import Path

from simrobot.commands import command_entry
from simrobot.hooks import CommandEntry, ProfileEntry, TaskEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_profiles() -> list[ProfileEntry]:
    return [
        ProfileEntry(
            "lekiwi",
            "A three-wheeled omnidirectional base with an SO-100 arm",
            document=Path(__file__).with_name("simrobot_lekiwi") / "data" / "lekiwi-v2.json",
            build=lazy("simrobot_lekiwi.model:build_robot"),
            cad=lazy("simrobot_lekiwi.model:swap_in_cad"),
            scene="floor",
            vary=lazy("simrobot_lekiwi.model:vary"),
            verify=lazy("simrobot_lekiwi.model:verify"),
        ),
        _so101("so101", "An SO-101 arm on a table"),
        _so101("bi-so101", "Two SO-101 arms side by side"),
    ]


def _so101(name: str, summary: str) -> ProfileEntry:
    return ProfileEntry(
        name,
        summary,
        document=Path(__file__).with_name("simrobot_so101") / "data" / f"{name}-v1.json",
        build=partial(lazy("simrobot_so101.model:build"), name),
        cad=lazy("simrobot_so101.model:swap_in_cad"),
        scene="tabletop",
        vary=lazy("simrobot_so101.model:vary"),
        verify=lazy("simrobot_so101.model:verify"),
        gives_way=True,  # to users who made their own, as the manual shows
    )


@hookimpl
def simrobot_tasks() -> list[TaskEntry]:
    return [
        TaskEntry(name, summary, "lekiwi", lazy(f"simrobot_lekiwi.tasks.{target}"))
        for name, summary, target in [
            ("reach", "Bring the gripper to a floating ball", "reach:Reach"),
            ("navigate", "Drive round an obstacle and park on a disc", "navigate:Navigate"),
            ("pick-cube", "Drive to a cube and lift it", "pick:PickCube"),
            ("pick-place", "Carry a cube to a bin", "pick:PickPlace"),
        ]
    ]


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [
        command_entry("lekiwi", "Tools for the LeKiwi", "simrobot_lekiwi.cli:lekiwi"),
        command_entry("so101", "Tools for the SO-101", "simrobot_so101.cli:so101"),
    ]
