"""Turns the keys and the gamepad into actions, for the bridge's terminal, `simrobot teleop` and LeRobot."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from simrobot.manual.steering import steer
from simrobot.protocol import Descriptor, Input, Observation, Values

MAX_STEP = 0.1  # s; after a stall, a held key must not make a joint jump

Steer = Callable[[Input, Values, float], Values]
"""Gives the action that follows from what is held down, the last action, and the seconds between the two."""


class ManualDriver:
    """Moves targets in simulated time. After a stop or a reset it carries on from those that the runtime holds.

    Args:
        descriptor: The robot, with its key and gamepad bindings.
        move: Replaces `simrobot.manual.steering.steer`, to move a gripper in space for instance.
    """

    def __init__(self, descriptor: Descriptor, move: Steer | None = None) -> None:
        self._move = move or partial(steer, descriptor)
        self._epoch: tuple[str, int] | None = None
        self._time = 0.0  # s, simulated
        self._action: Values = {}

    def action(self, held: Input, observation: Observation) -> Values:
        """The next action, with every channel, given what is held down and a fresh observation."""
        epoch = observation.session_id, observation.model_epoch
        if observation.paused or epoch != self._epoch:
            self._epoch = epoch
            self._time = observation.sim_time
            self._action = observation.targets
        elapsed = min(observation.sim_time - self._time, MAX_STEP)
        self._time = observation.sim_time
        self._action = self._move(held, self._action, elapsed)
        return self._action
