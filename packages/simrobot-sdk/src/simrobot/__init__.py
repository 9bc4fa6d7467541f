"""Control a simulated robot as if it were a real one."""

from importlib import import_module
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from simrobot._client.client import SimRobotClient
    from simrobot._client.launch import launch
    from simrobot._client.lease import Control
    from simrobot.controller import make_controller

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

# Imported on use, so that the command line and plugin discovery load neither httpx, pydantic nor numpy.
_LAZY = {
    "Control": "_client.lease",
    "SimRobotClient": "_client.client",
    "launch": "_client.launch",
    "make_controller": "controller",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'simrobot' has no attribute {name!r}")
    return getattr(import_module(f"simrobot.{_LAZY[name]}"), name)
