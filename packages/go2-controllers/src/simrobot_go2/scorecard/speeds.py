"""Top speed, tracking and cost of transport on level ground."""

from __future__ import annotations

import math
from collections.abc import Sequence

from simrobot.protocol.wire import Message
from simrobot_go2.simulation import ControllerError, Setup
from simrobot_go2.walking import Twist, measure_walk

FORWARD: Sequence[Twist] = [(speed, 0.0, 0.0) for speed in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0)]
OTHERS: dict[str, Twist] = {
    "0.5 m/s backward": (-0.5, 0.0, 0.0),
    "0.4 m/s sideways": (0.0, 0.4, 0.0),
    "turning at 1 rad/s": (0.0, 0.0, 1.0),
}
_ACCELERATION = 2.0  # m/s² at which the command rises


class Run(Message):
    """One command, held on level ground. A run with a `fault` has no figures.

    Attributes:
        command: Forward and leftward speed in m/s, and turning rate in rad/s.
        fault: That it fell, or what the controller did wrong.
        velocity: The mean, in the same form as the command.
        error: How far the velocity along the command is off, as a share of the command.
        slip: The mean speed of the loaded feet on the ground, in m/s.
        cost_of_transport: The motors' positive work per weight and distance.
        residual: The largest force error of the physics solver, in N or N·m.
    """

    command: list[float]
    fault: str | None = None
    velocity: list[float] | None = None
    error: float | None = None
    slip: float | None = None
    cost_of_transport: float | None = None
    residual: float = 0


def run_command(setup: Setup, command: Twist, seed: int) -> Run:
    """`command` must have one part that is not zero."""
    axis, wanted = next((axis, part) for axis, part in enumerate(command) if part)
    try:
        walk = measure_walk(setup, command, ramp=abs(wanted) / _ACCELERATION, seed=seed)
    except ControllerError as error:
        return Run(command=list(command), fault=str(error)[:500])
    if walk.fell:
        return Run(command=list(command), fault="fell", residual=walk.residual)
    return Run(
        command=list(command),
        velocity=[round(part, 4) for part in walk.velocity],
        error=_figure(abs(walk.velocity[axis] / wanted - 1)),
        slip=_figure(walk.slip),
        cost_of_transport=_figure(walk.cost_of_transport),
        residual=walk.residual,
    )


def _figure(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 4)
