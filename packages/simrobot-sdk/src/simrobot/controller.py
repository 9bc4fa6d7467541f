"""What a controller must do."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

from simrobot.errors import PluginError
from simrobot.plugins import registry

if TYPE_CHECKING:
    from simrobot.adapter import Vector


class Controller(Protocol):
    """Turns its profile's observation and a command into an action.

    It may also have `status`, a mapping from names to numbers whose keys never change. Each entry is published as
    the observation channel `controller.NAME`.

    On a robot whose motor drivers take gains, such as the Go2, it may also have `gains`: a pair (kp, kd) of numbers,
    or of vectors in the order of the action channels. They are read after each `act`. None means the robot's own.
    """

    period: float
    """Seconds between calls of `act`: a whole number of the model's time steps."""

    def reset(self, observation: Vector) -> None: ...

    def act(self, observation: Vector, command: Vector) -> Vector: ...


def make_controller(profile: str, name: str, **options: object) -> Controller:
    """Make a controller from the `simrobot_controllers` hook. `options` are its own, such as `policy=FILE`."""
    try:
        return registry().controller(profile, name).make(**options)
    except TypeError as error:
        if not options:
            raise
        raise PluginError(
            f"The controller {name!r} does not take {sorted(options)} ({error}); leave it out."
        ) from error
