"""Runs the checks that apply to a robot, and says how each went."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from simrobot import importer
from simrobot.errors import SimRobotError, describe_error
from simrobot.robots import RobotOptions, open_robot

if TYPE_CHECKING:
    from simrobot.adapter import Adapter
    from simrobot.testing.adapter_checks import Faults, Subject

Results = Iterator[tuple[str, str | None]]
"""Each promise, and how it was broken if it was."""


def check_options(options: RobotOptions) -> Results:
    """The robot with its task, and then the same with its controller in the loop."""
    from simrobot.testing.adapter_checks import CONTROLLER

    bare = replace(options, controller=None, policy=None)
    with _each_warning_once():
        yield from check_all(lambda: open_robot(bare).adapter)
        if options != bare:
            for promise, fault in _run(lambda: open_robot(options).adapter, lambda subject: CONTROLLER):
                yield f"With its controller: {promise[0].lower()}{promise[1:]}", fault


@contextmanager
def _each_warning_once() -> Iterator[None]:
    """The checks open a model several times, and the importer warns each time."""
    seen: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = record.getMessage() in seen
        seen.add(record.getMessage())
        return not known

    importer.log.addFilter(is_new)
    try:
        yield
    finally:
        importer.log.removeFilter(is_new)


def check_all(make: Callable[[], Adapter]) -> Results:
    return _run(make, _checks_for)


def _checks_for(subject: Subject) -> Sequence[Callable[[Subject], Faults]]:
    from simrobot.testing.adapter_checks import ADAPTER, LAST

    checks: list[Callable[[Subject], Faults]] = list(ADAPTER)
    if subject.is_mujoco:
        from simrobot.testing import model_checks
        from simrobot.testing.profile_checks import PROFILE
        from simrobot.testing.task_checks import TASK

        checks += PROFILE
        checks += model_checks.checks_for(subject)
        if subject.descriptor.capabilities.task:
            checks += TASK
    return [*checks, LAST]


def _run(make: Callable[[], Adapter], choose: Callable[[Subject], Sequence[Callable[[Subject], Faults]]]) -> Results:
    from simrobot.testing.adapter_checks import Subject

    try:
        subject = Subject(make)
    except Exception as error:
        yield "It opens and describes itself", _told(error)
        return
    yield "It opens and describes itself", None
    for check in choose(subject):
        try:
            subject.adapter.reset(0)
            fault = next(check(subject), None)
        except Exception as error:
            fault = _told(error)
        yield (check.__doc__ or check.__name__).rstrip("."), fault


def _told(error: Exception) -> str:
    return str(error) if isinstance(error, SimRobotError) else f"It raised {describe_error(error)}"
