"""What a benchmark scores: a controller with its policy read once, so that a file that changes mid-run does no harm."""

from __future__ import annotations

import hashlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from simrobot.errors import IncompatibleModelError, SimRobotError
from simrobot.policy.controller import read_network_file
from simrobot_go2.descriptions import is_description
from simrobot_go2.simulation import ControllerError, Setup
from simrobot_go2.workers import Workers

Trial = TypeVar("Trial")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Candidate:
    """A setup and the contents of its policy. Each trial's controller gets a private copy, on any machine.

    Attributes:
        setup: As the user gave it.
        files: The policy's files by name, its own first. Empty if it has none, or if it is a folder.
        sha256: Of the policy file, or of a description's network.
        description: A description with its preset filled in.
    """

    setup: Setup
    files: dict[str, bytes] = field(default_factory=dict, repr=False)
    sha256: str | None = None
    description: dict[str, Any] | None = None

    @classmethod
    def read(cls, setup: Setup) -> Candidate:
        """Read the policy, and make the controller once.

        Raises:
            SimRobotError: The name is unknown or the policy is refused. A controller's own fault fails its trials.
        """
        path = setup.policy
        candidate = _read_policy(setup, path) if path and path.is_file() else cls(setup)
        with candidate.private_setup() as private, suppress(ControllerError):
            private.make_controller()
        return candidate

    def run(
        self, workers: Workers, judge: Callable[[Setup, Trial], Outcome], trials: Sequence[Trial], label: str = ""
    ) -> list[Outcome]:
        """Call `judge` on each trial. `label` is for the progress bar."""
        return workers.map(partial(self._judge, judge), trials, f"{self.name} {label}".strip())

    @property
    def name(self) -> str:
        """The controller's, with its policy's if it was given one."""
        return f"{self.setup.controller} {self.setup.policy.name}" if self.setup.policy else self.setup.controller

    def statue(self) -> Candidate:
        """The control that only holds the home pose, under the same conditions."""
        return Candidate(Setup("statue", conditions=self.setup.conditions))

    def _judge(self, judge: Callable[[Setup, Trial], Outcome], trial: Trial) -> Outcome:
        with self.private_setup() as setup:
            return judge(setup, trial)

    @contextmanager
    def private_setup(self) -> Iterator[Setup]:
        """The setup, with a copy of the policy that lasts for the `with` block."""
        if not (self.setup.policy and self.files):
            yield self.setup
            return
        with tempfile.TemporaryDirectory(prefix="simrobot-policy-") as folder:
            for name, content in self.files.items():
                Path(folder, name).write_bytes(content)
            try:
                yield replace(self.setup, policy=Path(folder, self.setup.policy.name))
            except SimRobotError as error:  # The user knows only the original.
                error.args = (str(error).replace(folder, str(self.setup.policy.parent)),)
                raise


def _read_policy(setup: Setup, path: Path) -> Candidate:
    if is_description(path):
        from simrobot_go2.descriptions.networks import Described

        # A plugin's controller may have YAML of its own. One of ours will refuse the plain copy, and say why.
        with suppress(IncompatibleModelError, ValueError):
            described = Described.read(path)
            copy = described.description.model_copy(update={"network": "network"})
            files = {path.name: copy.model_dump_json().encode(), "network": described.weights}
            return Candidate(setup, files, _sha256(described.weights), described.description.model_dump())
    try:
        content = read_network_file(path)
    except ValueError as error:
        raise IncompatibleModelError(f"Cannot read the policy {path}: {error}.") from None
    return Candidate(setup, {path.name: content}, _sha256(content))


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
