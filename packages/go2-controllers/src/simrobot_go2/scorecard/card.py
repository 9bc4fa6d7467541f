"""The scorecard's JSON document, format version 1."""

from __future__ import annotations

from pathlib import Path

from simrobot.errors import InvalidMessageError, SimRobotError
from simrobot.protocol.wire import Message, Version1, parse
from simrobot_go2.push import report as push
from simrobot_go2.push.trials import WALKING_SPEED
from simrobot_go2.results import MAX_RESIDUAL, Rate, Scored, fault_lines, solver_line
from simrobot_go2.scorecard.blindness import Blindness
from simrobot_go2.scorecard.speeds import Run
from simrobot_go2.terrain import report as terrain

MAX_REPORT_BYTES = 256 * 2**20
TRACKED_UP_TO = 2.5  # m/s


class PushRow(Message):
    """Pushes of one impulse, in N·s. It has no `rate` if it was skipped, after a total failure below it.

    `off_command` counts the failures in which the robot stayed up and only ended off its velocity.
    """

    impulse: float
    rate: Rate | None
    off_command: int


class Card(Scored):
    """One controller's results.

    Attributes:
        push_rows: The counts of `pushes`, which is a whole report as `simrobot go2 push` writes it.
        terrain: As `simrobot go2 terrain` writes it.
        runs: One for each command on level ground.
        top_speed: The highest mean forward speed of a run, in m/s.
        speed_error: The largest error of the forward runs up to `TRACKED_UP_TO`. None if one of them failed.
    """

    blindness: Blindness
    push_rows: list[PushRow]
    pushes: push.Report
    terrain: terrain.Report
    runs: list[Run]
    top_speed: float | None
    speed_error: float | None

    @property
    def name(self) -> str:
        if not self.policy:
            return self.controller
        return Path(self.policy).stem + ("" if self.controller == "rl" else f" in {self.controller}")

    @property
    def residual(self) -> float:
        return max(self.pushes.controls.residual, self.terrain.controls.residual, *(run.residual for run in self.runs))

    @property
    def is_evidence(self) -> bool:
        """Whether every control passed."""
        return self.pushes.is_evidence and self.terrain.is_evidence and self.residual <= MAX_RESIDUAL

    def notes(self) -> list[str]:
        """Sentences on its blindness, its faults and its controls."""
        command = self.pushes.outcomes[0].trial.command
        corrected = f"To walk at {WALKING_SPEED:g} m/s while it was pushed, it was told {command:g} m/s."
        return [
            self.blindness.reason,
            *([corrected] if command != WALKING_SPEED else []),
            *fault_lines([*self.pushes.outcomes, *self.terrain.outcomes]),
            *push.control_lines(self.pushes.controls),
            *terrain.control_lines(self.terrain.controls),
            solver_line(self.residual),
        ]


class Scorecards(Message):
    format_version: Version1 = 1
    cards: list[Card]

    @classmethod
    def load(cls, path: Path) -> Scorecards:
        with path.open("rb") as file:
            text = file.read(MAX_REPORT_BYTES + 1)
        if len(text) > MAX_REPORT_BYTES:
            raise SimRobotError(f"{path} is over {MAX_REPORT_BYTES >> 20} MiB, the limit for a report.")
        try:
            return parse(cls, text)
        except InvalidMessageError as error:
            raise SimRobotError(f"{path} is not the JSON that `simrobot go2 report` writes. {error}") from None
