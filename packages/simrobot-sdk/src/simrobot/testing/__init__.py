"""Does a robot keep the contract? `simrobot check NAME` prints the answer, and the `check_` functions raise it."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from simrobot.errors import SimRobotError
from simrobot.robots import RobotOptions, open_robot

if TYPE_CHECKING:
    import mujoco

    from simrobot.adapter import Adapter

__all__ = ["ContractError", "check_adapter", "check_profile", "check_robot"]

Results = Iterator[tuple[str, str | None]]
"""Each promise, and how it was broken if it was."""


class ContractError(SimRobotError, AssertionError):
    """`broken` maps each promise that was broken to what went wrong."""

    def __init__(self, broken: dict[str, str]) -> None:
        super().__init__("\n".join(f"{promise}: {fault}" for promise, fault in broken.items()))
        self.broken = broken


def check_adapter(make: Callable[[], Adapter]) -> None:
    """Check a back end. `make` gives a new adapter each time, and need not be registered."""
    _raise(_results(make))


def check_profile(document: Path, build: Callable[[], mujoco.MjSpec]) -> None:
    """Check a profile JSON against the model that `build` makes. Neither need be registered."""
    from simrobot.mujoco.adapter import MujocoAdapter
    from simrobot.profile import Profile

    check_adapter(lambda: MujocoAdapter(Profile.load(document), build()))


def check_robot(name: str | Path, *, task: str | None = None, floating: bool = False) -> None:
    """Check a registered robot, a model file or a profile JSON."""
    check_adapter(lambda: open_robot(RobotOptions(str(name), task=task, floating=floating)).adapter)


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="simrobot check", description="Check that a robot keeps the contract.")
    parser.add_argument("name", help="a registered robot, or an MJCF, URDF, zip or profile JSON file")
    parser.add_argument("--task", help="check it in this task's scene")
    parser.add_argument("--floating", action="store_true", help="give a URDF a free base")
    args = parser.parse_args(argv)
    options = RobotOptions(args.name, task=args.task, floating=args.floating)
    broken = 0
    for promise, fault in _results(lambda: open_robot(options).adapter):
        print(f"FAILED  {promise}\n        {fault}" if fault else f"ok      {promise}", flush=True)
        broken += bool(fault)
    print(f"{args.name} fails {broken} of the checks." if broken else f"{args.name} keeps the contract.")
    return 1 if broken else 0


def _raise(results: Results) -> None:
    if broken := {promise: fault for promise, fault in results if fault}:
        raise ContractError(broken)


def _results(make: Callable[[], Adapter]) -> Results:
    from simrobot.testing.adapter_checks import ADAPTER, LAST, Subject

    try:
        subject = Subject(make)
    except Exception as error:
        yield "It opens and describes itself", _told(error)
        return
    yield "It opens and describes itself", None
    promises = list(ADAPTER)
    if subject.is_mujoco:
        from simrobot.testing.profile_checks import PROFILE

        promises += PROFILE
    for promise in (*promises, LAST):
        try:
            subject.adapter.reset(0)
            fault = next(promise(subject), None)
        except Exception as error:
            fault = _told(error)
        yield (promise.__doc__ or promise.__name__).rstrip("."), fault


def _told(error: Exception) -> str:
    return str(error) if isinstance(error, SimRobotError) else f"It raised {type(error).__name__}: {error}"
