"""One exception tree. The command line prints any `SimRobotError` as one message, with no traceback."""

from traceback import walk_tb
from typing import ClassVar, Literal

ErrorCode = Literal[
    "INVALID_MESSAGE",
    "INCOMPATIBLE_MODEL",
    "UNSUPPORTED",
    "UNAUTHORIZED",
    "CONFLICT",
    "STALE",
    "PAUSED",
    "TIMEOUT",
    "SUPERSEDED",
    "DISCONNECTED",
]


class SimRobotError(Exception):
    """A failure whose message gives the cause and the way out."""


class PluginError(SimRobotError):
    """A name is unknown or claimed twice, or its plugin is broken."""


class ProtocolError(SimRobotError):
    """A failure with a code on the wire."""

    code: ClassVar[ErrorCode]
    status: ClassVar[int]


class InvalidMessageError(ProtocolError):
    """The request is malformed, out of range or past a limit."""

    code, status = "INVALID_MESSAGE", 400


class IncompatibleModelError(ProtocolError):
    """The model is not the expected one, or does not fit its profile."""

    code, status = "INCOMPATIBLE_MODEL", 409


class UnsupportedError(ProtocolError):
    """This back end lacks the capability."""

    code, status = "UNSUPPORTED", 422


class UnauthorizedError(ProtocolError):
    """The token is wrong, or nobody has granted control."""

    code, status = "UNAUTHORIZED", 401


class ConflictError(ProtocolError):
    """Someone else is in control."""

    code, status = "CONFLICT", 409


class StaleError(ProtocolError):
    """The lease has ended, or the identity or sequence number is an old one."""

    code, status = "STALE", 409


class PausedError(ProtocolError):
    """A person pressed Stop or Pause and has not granted control since."""

    code, status = "PAUSED", 409


class RequestTimeoutError(ProtocolError):
    """No answer came in time. The request may still have taken effect."""

    code, status = "TIMEOUT", 504


class SupersededError(ProtocolError):
    """A newer action replaced this one before a physics step could apply it."""

    code, status = "SUPERSEDED", 409


class DisconnectedError(ProtocolError):
    """The bridge, or the simulation behind it, is gone."""

    code, status = "DISCONNECTED", 503


BY_CODE: dict[ErrorCode, type[ProtocolError]] = {error.code: error for error in ProtocolError.__subclasses__()}
_CALLERS = {"simrobot", "simrobot_bridge", "contextlib", "importlib", "pkgutil", "pluggy", "functools"}


def describe_error(error: BaseException) -> str:
    """A plugin's exception in one line: its type, its message, and the plugin's last file and line on the way to it."""
    place = ""
    plugin = None
    for frame, line in walk_tb(error.__traceback__):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        plugin = plugin or (None if package in _CALLERS else package)
        if package == plugin:
            place = f" ({frame.f_code.co_filename}, line {line})"
    return f"{type(error).__name__}: {error}{place}"
