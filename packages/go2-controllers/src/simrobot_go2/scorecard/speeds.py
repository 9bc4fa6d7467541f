"""Top speed, tracking and cost of transport on level ground."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from simrobot.protocol.wire import Message
from simrobot_go2.simulation import ControllerError, Setup
from simrobot_go2.walking import Twist, measure_walk

FORWARD: Sequence[Twist] = [(speed, 0.0, 0.0) for speed in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 3.5, 4.0)]
OTHERS: dict[str, Twist] = {
    "0.5 m/s backward": (-0.5, 0.0, 0.0),
    "0.4 m/s sideways": (0.0, 0.4, 0.0),
    "turning at 1 rad/s": (0.0, 0.0, 1.0),
}
_CLOSE = 0.05  # m/s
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


def command_for(speed: float, runs: Sequence[Run]) -> float:
    """The forward command at which a controller really walks at `speed`, in m/s, going by its two slowest runs.

    It is `speed` itself for a controller that tracks it closely, and for one that cannot reach it.
    """
    commands = [0.0, *(run.command[0] for run in runs[:2])]
    reached = [0.0, *(run.velocity[0] if run.velocity else math.nan for run in runs[:2])]
    if not (np.diff(reached) > 0).all() or reached[-1] < speed:
        return speed
    command = round(float(np.interp(speed, reached, commands)), 3)
    return speed if abs(command - speed) < _CLOSE else command


def _figure(value: float) -> float | None:
    return None if math.isnan(value) else round(value, 4)
