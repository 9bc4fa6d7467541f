"""How the robot ought to move."""

from __future__ import annotations

import cmath
import math

from simrobot_go2.controllers.mpc.estimator import Motion
from simrobot_go2.controllers.mpc.ground import dot
from simrobot_go2.controllers.mpc.tuning import Tuning, within

_CLIMB = 0.15  # m/s at which it changes its height
_SAG_GAIN = 150.0  # 1/s³
_MAX_SAG = 4.0  # m/s²
_MAX_HEIGHT_ERROR = 0.01  # m that count towards the sag
_LAG = 0.15  # m/s behind the reference at which it starts to wait; at twice this it stops
_FORESIGHT = 0.15  # s before it reaches the command at which the feet stop leaning into the change


class Reference:
    """The command at bounded acceleration, and how far the robot has strayed from it.

    Attributes:
        drift_h: The sum of the velocity error, in m. It turns with the robot, so it removes steady errors in a turn
            too. It is bounded, so a push is not walked back.
        yaw_drift: The same for the heading, in rad. It is summed from changes, so no angle ever wraps.
        sag: The extra gravity in m/s² that explains a low height, as under a load.
    """

    def __init__(self, motion: Motion, tuning: Tuning, standing_height: float) -> None:
        self._tuning = tuning
        self._last = motion
        self._standing_height = standing_height
        self.height = motion.height
        self.velocity_h = 0j
        self.acceleration_h = 0j
        self.turn_rate = 0.0
        self.drift_h = 0j
        self.yaw_drift = 0.0
        self.sag = 0.0

    def advance(self, seconds: float, motion: Motion, velocity_h: complex, turn_rate: float) -> None:
        """Move on by this much time, towards the commanded velocity and turning rate."""
        tuning = self._tuning
        turned = motion.heading / self._last.heading
        moved_h = (motion.centre_w - self._last.centre_w) / motion.heading * cmath.sqrt(turned)
        self._last = motion
        self.drift_h = within(self.drift_h + moved_h - self.velocity_h * seconds, tuning.max_drift)
        self.yaw_drift = within(self.yaw_drift + cmath.phase(turned) - self.turn_rate * seconds, tuning.max_yaw_drift)

        turn_rate = within(turn_rate, tuning.top_turn_rate)
        change = _feasible(velocity_h, turn_rate, tuning) - self.velocity_h
        lag = dot(self.velocity_h - motion.velocity_h, change) / abs(change) if change else 0.0
        limit = tuning.acceleration * min(max(2 - lag / _LAG, 0.0), 1.0)
        self.acceleration_h = within(change / _FORESIGHT, limit)
        self.velocity_h += within(change, limit * seconds)
        self.turn_rate += within(turn_rate - self.turn_rate, tuning.angular_acceleration * seconds)

    def centre_over_feet(self, motion: Motion) -> None:
        """While it stands, the feet say where the body belongs. The estimated position would slowly wander off them."""
        middle_h = sum(place for place, _ in motion.soles_h) / 4
        self.drift_h = within(-middle_h, self._tuning.max_drift)

    def adjust_height(self, seconds: float, motion: Motion, *, stepping: bool) -> None:
        wanted = self._standing_height + self._tuning.rise * stepping
        self.height += within(wanted - self.height, _CLIMB * seconds)
        too_low = within(self.height - motion.height, _MAX_HEIGHT_ERROR)
        self.sag = within(self.sag + _SAG_GAIN * too_low * seconds, _MAX_SAG)


def _feasible(velocity_h: complex, turn_rate: float, tuning: Tuning) -> complex:
    """Slow a command that is too fast, or whose parts the legs can manage one by one but not together."""
    top_speed = tuning.top_forward if velocity_h.real > 0 else tuning.top_backward
    effort = math.hypot(velocity_h.real / top_speed, velocity_h.imag / tuning.top_sideways)
    return velocity_h / max(1.0, effort, abs(velocity_h * turn_rate) / tuning.top_centripetal)
