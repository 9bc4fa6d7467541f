"""Control a simulated robot as if it were a real one."""

# Nothing is imported here, not even `typing`: until this module has run, a Ctrl-C prints a traceback.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from simrobot._client.client import SimRobotClient
    from simrobot._client.launch import launch
    from simrobot._client.lease import Control
    from simrobot.controller import make_controller
    from simrobot.errors import (
        ConflictError,
        DisconnectedError,
        IncompatibleModelError,
        InvalidMessageError,
        PausedError,
        PluginError,
        RequestTimeoutError,
        SimRobotError,
        StaleError,
        SupersededError,
        UnauthorizedError,
        UnsupportedError,
    )
    from simrobot.hooks import hookimpl

__all__ = [
    "ConflictError",
    "Control",
    "DisconnectedError",
    "IncompatibleModelError",
    "InvalidMessageError",
    "PausedError",
    "PluginError",
    "RequestTimeoutError",
    "SimRobotClient",
    "SimRobotError",
    "StaleError",
    "SupersededError",
    "UnauthorizedError",
    "UnsupportedError",
    "hookimpl",
    "launch",
    "make_controller",
]

# Imported on use, so that the command line and plugin discovery load neither pydantic nor numpy.
_MODULES = dict.fromkeys(__all__, "errors") | {
    "Control": "_client.lease",
    "SimRobotClient": "_client.client",
    "hookimpl": "hooks",
    "launch": "_client.launch",
    "make_controller": "controller",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in ("errors", "hooks"):
        return import_module(f"simrobot.{name}")
    if name not in _MODULES:
        raise AttributeError(f"module 'simrobot' has no attribute {name!r}")
    return getattr(import_module(f"simrobot.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
