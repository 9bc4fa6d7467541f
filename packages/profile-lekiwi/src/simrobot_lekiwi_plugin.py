"""The entry point. It lives outside `simrobot_lekiwi`, whose import loads Gymnasium to register the environments."""

from functools import partial
from pathlib import Path

from simrobot.commands import command_entry
from simrobot.hooks import CommandEntry, ProfileEntry, TaskEntry, hookimpl, lazy, task_file_entry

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
        *_tasks(
            "lekiwi",
            "simrobot_lekiwi",
            {
                "reach": "Bring the gripper to a floating ball",
                "navigate": "Drive round an obstacle and park on a disc",
                "pick-cube": "Drive to a cube and lift it",
                "pick-place": "Carry a cube to a bin",
                "fetch": "Bring a can from the table to a tray, in the room",
                "tidy": "Gather three toys into a bin, in the room",
            },
        ),
        *_tasks(
            "so101",
            "simrobot_so101",
            {
                "reach": "Bring the gripper to a floating ball",
                "pick-cube": "Lift a cube",
                "pick-place": "Put a cube in a bin",
                "stack": "Put one block on another",
                "sort": "Put each block in the bowl that the sentence names",
                "push": "Push a puck onto a spot",
                "open-drawer": "Pull a drawer open",
                "clear-table": "Put three things in a bin",
            },
        ),
        *_tasks("bi-so101", "simrobot_so101", {"hand-over": "Pass a bar from the right arm to the left"}),
    ]


def _tasks(robot: str, package: str, summaries: dict[str, str]) -> list[TaskEntry]:
    folder = Path(__file__).with_name(package) / "tasks"
    return [task_file_entry(folder / f"{name}.yaml", summary, robot) for name, summary in summaries.items()]


@hookimpl
def simrobot_commands() -> list[CommandEntry]:
    return [
        command_entry("lekiwi", "Tools for the LeKiwi", "simrobot_lekiwi.cli:lekiwi"),
        command_entry("so101", "Tools for the SO-101", "simrobot_so101.cli:so101"),
    ]
