"""The entry point. It lives outside `simrobot_lekiwi`, whose import loads Gymnasium to register the environments."""

from pathlib import Path

from simrobot.hooks import CommandEntry, ProfileEntry, TaskEntry, hookimpl, lazy

SIMROBOT_HOOK_VERSION = 1


@hookimpl
def simrobot_profiles() -> list[ProfileEntry]:
    return [
        ProfileEntry(
            "lekiwi",
            "A three-wheeled omnidirectional base with an SO-100 arm",
            document=Path(__file__).with_name("simrobot_lekiwi") / "data" / "lekiwi-v1.json",
            build=lazy("simrobot_lekiwi.model:build"),
            cad=lazy("simrobot_lekiwi.visuals:swap_in_cad"),
        )
    ]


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
    return [CommandEntry("lekiwi", "Tools for the LeKiwi", lazy("simrobot_lekiwi.cli:main"))]
