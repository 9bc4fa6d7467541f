"""What the results of all the Go2's benchmarks share: who was scored, pass rates, and the check on the physics."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import mujoco
from pydantic import JsonValue

from simrobot.protocol.wire import Message, Version1
from simrobot_go2.candidate import Candidate
from simrobot_go2.conditions import Conditions

MAX_RESIDUAL = 0.5  # N or N·m: a third of a percent of the robot's weight
_FAULTS_SHOWN = 3

Failure = Literal["fell", "tumbled", "unsettled", "off-command", "stuck", "strayed", "slow", "controller"]
"""The kind of a trial's failure. `controller` is a fault of its code, and the others are what the robot did."""


class Verdict(Message):
    """What the outcome of any trial has.

    Attributes:
        failure: The kind of its failure, and `reason` the same in words.
        handovers: How often the controller's status `rl` rose.
        residual: The largest force error of the physics solver, in N or N·m.
    """

    passed: bool
    failure: Failure | None = None
    reason: str | None = None
    handovers: int = 0
    residual: float = 0


class Rate(Message):
    """A count of passes, with Wilson's 95% interval of their share."""

    passed: int
    total: int
    low: float
    high: float

    @classmethod
    def of(cls, outcomes: Sequence[Verdict]) -> Rate:
        from scipy.stats import binomtest  # slow to import, and of no use to a worker

        passed = sum(outcome.passed for outcome in outcomes)
        low, high = binomtest(passed, len(outcomes)).proportion_ci(method="wilson")
        return cls(passed=passed, total=len(outcomes), low=round(float(low), 4), high=round(float(high), 4))

    @property
    def share(self) -> float:
        return self.passed / self.total

    @property
    def count(self) -> str:
        return f"{self.passed}/{self.total}"

    @property
    def interval(self) -> str:
        return f"{self.low:.0%} to {self.high:.0%}"


class Scored(Message):
    """The fields that begin every report: what ran, and under which conditions."""

    format_version: Version1 = 1
    controller: str
    policy: str | None
    policy_sha256: str | None
    policy_description: dict[str, JsonValue] | None = None
    seed: int
    conditions: Conditions
    mujoco_version: str

    @staticmethod
    def fields_of(candidate: Candidate, seed: int) -> dict[str, Any]:
        setup = candidate.setup
        return {
            "controller": setup.controller,
            "policy": setup.policy.name if setup.policy else None,
            "policy_sha256": candidate.sha256,
            "policy_description": candidate.description,
            "seed": seed,
            "conditions": setup.conditions,
            "mujoco_version": mujoco.__version__,
        }

    def circumstances(self) -> str:
        """The seed, the policy, and the conditions that are not the default ones."""
        parts = [f"seed {self.seed}"]
        if self.policy:
            parts.append(
                f"policy {self.policy}" + (f" (SHA-256 {self.policy_sha256:.12})" if self.policy_sha256 else "")
            )
        return ", ".join(parts + self.changed_conditions())

    def changed_conditions(self) -> list[str]:
        changed = self.conditions.model_dump(exclude_defaults=True)
        return [name if value is True else f"{name} {value}" for name, value in changed.items()]


def always_faulty(outcomes: Sequence[Verdict]) -> bool:
    """Whether the controller's code failed in every trial, so that nothing was measured."""
    return all(outcome.failure == "controller" for outcome in outcomes)


def fault_lines(outcomes: Iterable[Verdict], kinds: Sequence[Failure] = ("controller",)) -> list[str]:
    """A sentence for each of the commonest reasons for these kinds of failure."""
    faults = Counter((outcome.reason or "").rstrip(".") for outcome in outcomes if outcome.failure in kinds)
    return [f"{count} of the trials failed because {reason}." for reason, count in faults.most_common(_FAULTS_SHOWN)]


def solver_line(residual: float) -> str:
    verdict = "converged" if residual <= MAX_RESIDUAL else "DID NOT CONVERGE, so the table is not evidence"
    return f"Control, physics solver: {verdict} (largest force residual {residual:.2g} N)."
