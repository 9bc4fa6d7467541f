"""ROOT.partial, in which `simrobot lerobot demos` keeps a run's settings and its finished episodes.

LeRobot's files are unreadable until a dataset is finalised, so a killed run would lose every episode. Each episode is
therefore a finished dataset of its own, named `seed-N`, and they are merged into ROOT at the end.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from simrobot.errors import ConflictError
from simrobot.files import write_over
from simrobot.lerobot_units import Calibration
from simrobot.protocol import Quality

FILE = "settings.json"


class Settings(BaseModel):
    """All that decides a run's episodes, in format version 2. Version 1 is read too.

    With n tasks, the seed `first_seed + i` is an attempt at task `i % n`. `cameras` holds (width, height).
    """

    model_config = ConfigDict(protected_namespaces=())

    format_version: Literal[2] = 2
    profile: str
    tasks: list[str]
    scene: str | None = None
    cameras: dict[str, tuple[int, int]]
    depth_units: dict[str, str] = {}
    quality: Quality = "fast"
    images: bool
    first_seed: int
    calibration: Calibration = Calibration()
    randomization: str | None = None
    perturb: bool = False
    rewards: bool = False
    robot_type: str | None = None
    model_fingerprints: list[str] | None = None
    """One for each task. A run that release 0.1 began has none that today's models could match."""
    old_gripper: bool = False

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, document: Any) -> Any:
        if not isinstance(document, dict) or document.get("format_version") != 1:
            return document
        old_gripper = document.get("profile") == "lekiwi"
        return document | {"format_version": 2, "tasks": [document.get("task")], "old_gripper": old_gripper}

    def task_of(self, seed: int) -> str:
        return self.tasks[(seed - self.first_seed) % len(self.tasks)]

    @classmethod
    def read(cls, partial: Path) -> Settings:
        try:
            return cls.model_validate_json((partial / FILE).read_bytes())
        except (OSError, ValidationError):
            raise ConflictError(f"{partial} is in the way, and is not a run of this command; move it.") from None

    def write(self, partial: Path) -> None:
        write_over(partial / FILE, self.model_dump_json().encode())


def episode_folder(partial: Path, seed: int) -> Path:
    return partial / f"seed-{seed}"


def finished_seeds(partial: Path) -> list[int]:
    return sorted(int(folder.name.removeprefix("seed-")) for folder in partial.glob("seed-*"))
