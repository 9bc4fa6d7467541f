"""The high level: what the robot does under its own controller."""

from __future__ import annotations

import itertools
import logging
import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.adapter import Vector
from simrobot.controller import Controller
from simrobot.errors import SimRobotError
from simrobot_go2 import layout
from simrobot_go2.host import legs
from simrobot_go2.sdk2 import motions
from simrobot_go2.sdk2.api import Code, RefusedError, SportMode
from simrobot_go2.sdk2.motions import Body, Drive, Motion

MOVE_LIFE = 1.0  # s
EULER_LIMITS = np.array([0.75, 0.75, 0.6])  # rad of roll, pitch and yaw
_STILL = (0.0, 0.0, 0.0)
_TURN_RATE = 1.0  # rad/s at which the body goes to a new attitude
_LIE_TIME = 1.0  # s
_UPRIGHT = math.radians(45)
_TOPPLED = math.radians(70)
_STRUGGLE_TIME = 8.0  # s that it may spend toppled before it gives up
_SETTLE_TIME = 2.0  # s that it waits, at most, for its feet to stop
_QUIET_TIME = 0.1  # s with slow joints, after which they have stopped
_QUIET_SPEED = 1.0  # rad/s

log = logging.getLogger(__name__)


class Sport:
    """Each call of the SDK sets a goal and returns. `drive` works towards it, and finishes a posture once begun.

    Args:
        body: Its owner keeps it up to date.
        controller: Stands and walks.
        recovery: Gets up after a fall.
    """

    def __init__(self, body: Body, controller: Controller, recovery: Controller) -> None:
        self._body = body
        self._controller = controller
        self._recovery = recovery
        self.sticks: tuple[float, ...] = _STILL
        """The velocity that the remote asks for. It counts while no `move` does."""
        self._move: tuple[float, ...] = _STILL
        self._move_ends = -math.inf
        self._attitude = np.zeros(3)
        self._should_stand = True
        self.mode = SportMode.BALANCE_STAND
        self.is_lying_down = False
        """Whether a `stand_down` has yet to finish."""
        self._motion = self._stand_and_lie(is_standing=True)

    def drive(self) -> Drive:
        """What the motors are to do in the next step."""
        try:
            return next(self._motion)
        except SimRobotError as error:
            log.error("%s The motors are damped.", error)
            self.damp()
            return motions.DAMPING

    def damp(self) -> None:
        self.stop_move()
        self._should_stand = False
        self.is_lying_down = False
        self.mode = SportMode.DAMPING
        self._motion = itertools.repeat(motions.DAMPING)

    def stop_move(self) -> None:
        self._move_ends = -math.inf
        self._attitude = np.zeros(3)

    def stand_up(self) -> None:
        if self._body.tilt > _TOPPLED and not self._should_stand:
            raise RefusedError(Code.NOT_READY, "the robot has fallen over; call RecoveryStand")
        self.recovery_stand()

    def balance_stand(self) -> None:
        """Like `stand_up`, but it keeps the attitude, since the SDK's examples call it after each `euler`."""
        attitude = self._attitude
        self.stand_up()
        self._attitude = attitude

    def recovery_stand(self) -> None:
        self.stop_move()
        self._should_stand = True
        self.is_lying_down = False
        if self.mode == SportMode.DAMPING:
            self.mode = SportMode.RECOVERY_STAND
            self._motion = self._stand_and_lie(is_standing=False)

    def stand_down(self) -> None:
        if self._body.tilt > _TOPPLED:
            raise RefusedError(Code.NOT_READY, "the robot has fallen over; call RecoveryStand or Damp")
        self.stop_move()
        self._should_stand = False
        self.is_lying_down = self.mode not in (SportMode.DAMPING, SportMode.LIE_DOWN) or self.is_lying_down

    def move(self, velocity: Vector) -> None:
        """Walk forward and left in m/s, and turn left in rad/s, for `MOVE_LIFE`. Walking levels the body."""
        self._require_standing()
        self._move = tuple(velocity.tolist())
        self._move_ends = self._body.time + MOVE_LIFE

    def euler(self, attitude: Vector) -> None:
        """Roll, pitch and yaw the body over its feet, in rad."""
        if (np.abs(attitude) > EULER_LIMITS).any():
            raise RefusedError(Code.BAD_PARAMETER, f"roll, pitch and yaw must be within ±{EULER_LIMITS.tolist()} rad")
        self._require_standing()
        if attitude.any() and any(self._velocity):
            raise RefusedError(Code.NOT_READY, "the body stays level while it walks; call StopMove first")
        self._attitude = attitude

    @property
    def _velocity(self) -> tuple[float, ...]:
        if not self._should_stand:
            return _STILL
        return self._move if self._body.time < self._move_ends else self.sticks

    def _require_standing(self) -> None:
        if not self._should_stand:
            raise RefusedError(Code.NOT_READY, "the robot is not standing; call StandUp or RecoveryStand")

    def _stand_and_lie(self, *, is_standing: bool) -> Motion:
        if not is_standing:
            yield from self._get_up()
        while True:
            yield from self._walk()
            if self._should_stand:
                yield from self._lean()
                continue
            self.mode = SportMode.LIE_DOWN
            yield from motions.ramp(self._body, motions.FOLDED, _LIE_TIME)
            self.is_lying_down = False
            while not self._should_stand:
                yield motions.posture(motions.FOLDED)
            yield from self._get_up()

    def _get_up(self) -> Motion:
        body = self._body
        self.mode = SportMode.RECOVERY_STAND
        if body.tilt < _UPRIGHT:
            yield from motions.rise(body)
            return
        body.velocity = _STILL
        start = body.time
        for drive, is_quiet in zip(motions.controlled(body, self._recovery), self._quietness(), strict=False):
            if is_quiet and body.tilt < _UPRIGHT and not body.is_lying:
                return
            if body.time > start + _STRUGGLE_TIME:
                raise SimRobotError("The robot could not get up; press Reset.")
            yield drive

    def _walk(self) -> Motion:
        """Run the controller, until a posture is wanted and the feet have stopped."""
        body = self._body
        last_upright = last_wanted = body.time
        body.velocity = _STILL
        for drive, is_quiet in zip(motions.controlled(body, self._controller), self._quietness(), strict=False):
            body.velocity = self._velocity
            is_moving = any(body.velocity)
            self.mode = SportMode.LOCOMOTION if is_moving else SportMode.BALANCE_STAND
            if is_moving and self._attitude.any():
                self._attitude = np.zeros(3)
            if self._should_stand and not self._attitude.any():
                last_wanted = body.time
            elif is_quiet or body.time > last_wanted + _SETTLE_TIME:
                return
            if body.tilt < _TOPPLED:
                last_upright = body.time
            elif body.time > last_upright + _STRUGGLE_TIME:
                raise SimRobotError("The robot has fallen; call RecoveryStand.")
            yield drive

    def _lean(self) -> Motion:
        """Turn the body over feet that stay where they are, and end level."""
        self.mode = SportMode.POSE
        feet = legs.feet_at(self._body.angles)
        attitude = np.zeros(3)
        drive = motions.posture(self._body.angles)
        last_time = self._body.time
        while True:
            goal = np.zeros(3) if any(self._velocity) else self._attitude
            if not (goal.any() or attitude.any()):
                return
            if self._body.tilt > _TOPPLED:
                self.stop_move()
                return
            if (attitude != goal).any():
                reach = _TURN_RATE * (self._body.time - last_time)
                attitude = goal.clip(attitude - reach, attitude + reach)
                drive = motions.posture(legs.angles_for(Rotation.from_euler("xyz", attitude).apply(feet, inverse=True)))
            last_time = self._body.time
            yield drive

    def _quietness(self) -> Iterator[bool]:
        """At each step, whether the joints have been slow for a while."""
        body = self._body
        last_fast = body.time
        while True:
            if max(map(abs, body.observation[layout.SPEEDS].tolist())) > _QUIET_SPEED:
                last_fast = body.time
            yield body.time > last_fast + _QUIET_TIME
