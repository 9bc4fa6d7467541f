"""Runs the editor's controller in Pyodide. Each call takes JSON and gives JSON: a `result`, or an `error`."""

import inspect
import json
import math
import sys
import traceback
from collections.abc import Callable, Mapping
from numbers import Real
from types import ModuleType
from typing import Any

FILE = "<controller>"
DEFAULT_PERIOD = 1 / 30  # s
MAX_PERIOD = 10  # s


class UsageError(Exception):
    def __init__(self, message: str, culprit: object = None) -> None:
        super().__init__(message)
        self.line = getattr(getattr(culprit, "__code__", None), "co_firstlineno", None)


class Harness:
    def load(self, source: str, channels: list[str], timestep: float) -> int:
        """Run the source, and give the period in steps."""
        self.channels, self.started = channels, False
        module = sys.modules["controller"] = ModuleType("controller")  # dataclasses look their module up
        self.names = vars(module)
        exec(compile(source, FILE, "exec"), self.names)
        if not callable(self.names.get("act")):
            raise UsageError("Define a function act(observation, command) that returns a dict of targets.")
        check_signature(self.names["act"], "act", "observation", "command")
        if "reset" in self.names:
            check_signature(self.names["reset"], "reset", "observation")
        period = self.names.get("period", DEFAULT_PERIOD)
        if not (is_number(period) and 0 < period <= MAX_PERIOD):
            raise UsageError(f"period is {period!r:.80}; give a number of seconds above 0, up to {MAX_PERIOD}.")
        steps: int = max(1, round(period / timestep))
        self.names["period"] = steps * timestep
        return steps

    def act(self, observation: dict[str, float], command: dict[str, float]) -> dict[str, float]:
        if not self.started and "reset" in self.names:
            self.names["reset"](dict(observation))
        self.started, act = True, self.names["act"]
        action = act(observation, command)
        if not isinstance(action, Mapping):
            raise UsageError(f"act returned {action!r:.80}; return a dict of targets by channel id.", act)
        for channel, value in action.items():
            if channel not in self.channels:
                raise UsageError(f"No action channel {channel!r:.80}; use one of {self.channels}.", act)
            if not is_number(value):
                raise UsageError(f"act gave {channel} the value {value!r:.80}; give a finite number.", act)
        return {channel: float(value) for channel, value in action.items()}


def check_signature(function: Callable[..., object], name: str, *parameters: str) -> None:
    """A call that does not fit would fail outside the function, where the error has no line of the editor's."""
    try:
        inspect.signature(function).bind(*parameters)
    except (TypeError, ValueError):
        raise UsageError(f"Define it as {name}({', '.join(parameters)}).", function) from None


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def describe(error: BaseException) -> dict[str, object]:
    if isinstance(error, UsageError):
        return {"error": str(error), "line": error.line}
    if isinstance(error, SyntaxError) and error.filename == FILE:
        return {"error": f"{type(error).__name__}: {error.msg}", "line": error.lineno}
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == FILE]
    text = traceback.format_exception_only(error)[0].strip()
    if isinstance(error, SyntaxError):  # from eval, say; its first line would be only a place
        text = f"{type(error).__name__}: {error}"
    if isinstance(error, ModuleNotFoundError):
        text += ". A controller in the tab has Python's standard library only."
    return {"error": text[:2000], "line": lines[-1] if lines else None}


HARNESS = Harness()


def call(method: str, arguments: str) -> str:
    work: Callable[..., Any] = getattr(HARNESS, method)
    try:
        return json.dumps({"result": work(**json.loads(arguments, parse_int=float))})
    except BaseException as error:
        return json.dumps(describe(error))
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
