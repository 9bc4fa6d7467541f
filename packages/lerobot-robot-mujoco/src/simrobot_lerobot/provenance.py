"""meta/simrobot.json: what a dataset was recorded with, and each episode's seed and success."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from simrobot.errors import InvalidMessageError
from simrobot.files import write_over
from simrobot.lerobot_units import Calibration
from simrobot.protocol import Quality
from simrobot.protocol.wire import Count

FILE = Path("meta/simrobot.json")


@dataclass
class EpisodeInfo:
    """One episode. What is not known, as for one that a real robot recorded, is None."""

    seed: int | None = None
    success: bool | None = None
    task: str | None = None
    scene: str | None = None
    randomization: str | None = None


class Provenance(BaseModel):
    """The file, in format version 2. Version 1, which only `demos` wrote, is read too.

    The lists have one entry for each episode. Names and paths are as the user typed them.
    """

    model_config = ConfigDict(protected_namespaces=())

    format_version: Literal[2] = 2
    profile: str
    model_fingerprint: str | None = None
    calibration: Calibration = Calibration()
    quality: Quality = "fast"
    old_gripper: bool = False
    """Whether the gripper's 0 to 100 is LeKiwi's 62° of release 0.1."""
    seeds: list[Count | None] = []
    successes: list[bool | None] = []
    tasks: list[str | None] = []
    scenes: list[str | None] = []
    randomizations: list[str | None] = []

    @model_validator(mode="before")
    @classmethod
    def _from_version_1(cls, document: Any) -> Any:
        if not isinstance(document, dict) or document.get("format_version") != 1:
            return document
        count = len(document["seeds"]) if isinstance(document.get("seeds"), list) else 0
        return document | {
            "format_version": 2,
            "old_gripper": document.get("profile") == "lekiwi",
            "successes": [True] * count,
            "tasks": [document.get("task")] * count,
            "scenes": [None] * count,
            "randomizations": [None] * count,
        }

    @model_validator(mode="after")
    def _lists_are_alike(self) -> Self:
        if len({len(column) for column in self._columns()}) > 1:
            raise ValueError("seeds, successes, tasks, scenes and randomizations differ in length")
        return self

    def _columns(self) -> list[list[Any]]:
        return [self.seeds, self.successes, self.tasks, self.scenes, self.randomizations]

    @property
    def episodes(self) -> list[EpisodeInfo]:
        return [EpisodeInfo(*row) for row in zip(*self._columns(), strict=True)]

    def with_episodes(self, episodes: list[EpisodeInfo]) -> Provenance:
        columns = {
            "seeds": [episode.seed for episode in episodes],
            "successes": [episode.success for episode in episodes],
            "tasks": [episode.task for episode in episodes],
            "scenes": [episode.scene for episode in episodes],
            "randomizations": [episode.randomization for episode in episodes],
        }
        return self.model_copy(update=columns)

    @classmethod
    def read(cls, root: Path) -> Provenance | None:
        """That of the dataset at `root`, or None if it has none."""
        path = root / FILE
        if not path.exists():
            return None
        try:
            return cls.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
        except ValidationError as error:
            fault = error.errors()[0]
            where = ".".join(map(str, fault["loc"])) or "document"
            raise InvalidMessageError(
                f"{path} is damaged or from a later release ({where}: {fault['msg']}); mend it, or remove it."
            ) from None

    def write(self, root: Path) -> None:
        write_over(root / FILE, self.model_dump_json().encode())
