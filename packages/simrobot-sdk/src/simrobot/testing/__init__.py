"""Does a robot keep the contract? `simrobot check NAME` prints the answer, and the `check_` functions raise it."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simrobot.errors import SimRobotError
from simrobot.robots import RobotOptions, compose
from simrobot.testing.runner import Results, check_all, check_options

if TYPE_CHECKING:
    import mujoco

    from simrobot.adapter import Adapter

__all__ = ["ContractError", "check_adapter", "check_profile", "check_robot"]


class ContractError(SimRobotError, AssertionError):
    """`broken` maps each promise that was broken to what went wrong."""

    def __init__(self, broken: dict[str, str]) -> None:
        super().__init__("\n".join(f"{promise}: {fault}" for promise, fault in broken.items()))
        self.broken = broken


def check_adapter(make: Callable[[], Adapter]) -> None:
    """Check a back end. `make` gives a new adapter each time, and need not be registered."""
    _raise(check_all(make))


def check_profile(document: Path, build: Callable[[], mujoco.MjSpec]) -> None:
    """Check a profile JSON against the model that `build` makes. Neither need be registered."""
    from simrobot.profile import Profile

    check_adapter(lambda: compose(Profile.load(document), build()).adapter)


def check_robot(name: str | Path, **options: Any) -> None:
    """Check a registered robot, a model file or a profile JSON.

    Args:
        name: The robot's name or file.
        options: Those of `simrobot.robots.RobotOptions`, such as `scene`, `task`, `controller` and `floating`.
    """
    _raise(check_options(RobotOptions(str(name), **options)))


def _raise(results: Results) -> None:
    if broken := {promise: fault for promise, fault in results if fault}:
        raise ContractError(broken)
