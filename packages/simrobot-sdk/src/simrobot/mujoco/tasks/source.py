"""Reads a task file and the files that it builds on, and remembers where each part was written."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from simrobot.errors import IncompatibleModelError, PluginError
from simrobot.mujoco.tasks.file import TaskFile
from simrobot.options import YAML_SUFFIXES
from simrobot.plugins import registry
from simrobot.yaml_files import line_of, read_yaml

MAX_NESTING = 8


@dataclass(frozen=True)
class Place:
    """Where something is written: a file, or None for a task made in Python, and the keys that lead to it."""

    path: Path | None
    keys: tuple[str | int, ...] = ()

    def at(self, *keys: str | int) -> Place:
        return Place(self.path, (*self.keys, *keys))

    def resolve(self, relative: str) -> Path:
        """A path that was written here. Windows' backslashes work everywhere."""
        return (self.path.parent if self.path else Path()) / relative.replace("\\", "/")

    def fault(self, remedy: str) -> IncompatibleModelError:
        where = f"{self.path}, line {line_of(self.path, self.keys)}" if self.path else "In the task"
        return IncompatibleModelError(f"{where}: {'.'.join(map(str, self.keys))}: {remedy}")


@dataclass(frozen=True)
class Source:
    """A task's files, from the innermost scene file to its own, and the name or path of the scene under them."""

    files: list[tuple[Place, TaskFile]]
    scene: str | None

    @classmethod
    def read(cls, given: Path | TaskFile) -> Source:
        place, file = (Place(given), read_yaml(given, TaskFile)) if isinstance(given, Path) else (Place(None), given)
        files = [(place, file)]
        while file.scene and Path(file.scene).suffix.lower() in YAML_SUFFIXES:
            if len(files) > MAX_NESTING:
                raise place.at("scene").fault(f"scene files name each other, or nest over {MAX_NESTING} deep.")
            path = _existing(place, file.scene)
            place, file = Place(path), read_yaml(path, TaskFile)
            files.insert(0, (place, file))
        if file.scene and Path(file.scene).suffix:
            return cls(files, str(_existing(place, file.scene)))
        return cls(files, _registered(place, file.scene))


def _existing(place: Place, scene: str) -> Path:
    path = place.resolve(scene)
    if not path.is_file():
        raise place.at("scene").fault(f"there is no file {path}; give a path from this file's folder.")
    return path


def _registered(place: Place, scene: str | None) -> str | None:
    try:
        return scene and registry().scene(scene).name
    except PluginError as error:
        raise place.at("scene").fault(str(error)) from None
