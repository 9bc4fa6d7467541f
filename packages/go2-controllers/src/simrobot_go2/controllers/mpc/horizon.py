"""Looks ahead from the estimated motion: where the feet will land, and the problem for the forces until then."""

from __future__ import annotations

import cmath
import math

import numpy as np

from simrobot_go2.controllers.mpc.dynamics import Dynamics
from simrobot_go2.controllers.mpc.estimator import Motion
from simrobot_go2.controllers.mpc.gait import PAIRS, Gait
from simrobot_go2.controllers.mpc.ground import dot
from simrobot_go2.controllers.mpc.legs import Point
from simrobot_go2.controllers.mpc.qp import Problem
from simrobot_go2.controllers.mpc.reference import Reference
from simrobot_go2.controllers.mpc.tuning import Tuning, within

_STANDING_SPANS = (0.03, 0.07, 0.15)  # s
_THIS_STEP = (0.35, 0.65)  # shares of what is left of it
_LATER_STEPS = ((0.4, 0.6), (1.0,))  # shares of each
_SHORTEST = 0.03  # s: the least that the rest of a step counts for, so that no span is too short to matter


class Horizon:
    """Positions are in the heading frame of now, from the centre of mass. Times are in s from now."""

    def __init__(self, dynamics: Dynamics, motion: Motion, reference: Reference, gait: Gait, tuning: Tuning) -> None:
        self._dynamics = dynamics
        self._motion = motion
        self._reference = reference
        self._gait = gait
        self._tuning = tuning
        self._speed_error = motion.velocity_h - reference.velocity_h
        self._braking_rate = tuning.braking / max(abs(self._speed_error), 1.0)

    def footholds(self, legs: tuple[int, ...], time: float) -> list[complex]:
        """Where these feet land at this time: under the hip at mid-stance, and further out to catch any excess."""
        reference, tuning = self._reference, self._tuning
        moved, velocity, turn = self._course(time)
        drifted, excess = self._excess(time)
        half_stance = self._gait.step_time / 2

        under_hip = (velocity + excess) * half_stance
        catch = tuning.capture_gain * excess + tuning.drift_gain * reference.drift_h
        # To speed up or to turn, the body leans ahead of its feet.
        acceleration = reference.acceleration_h * turn + 1j * reference.turn_rate * velocity
        lean = acceleration * reference.height / self._dynamics.gravity
        offset = within((under_hip + catch - lean) / turn, tuning.reach)

        turn_by_mid_stance = cmath.rect(1, reference.turn_rate * half_stance)
        points = []
        for leg in legs:
            shoulder = self._dynamics.shoulders_h[leg]
            left = math.copysign(1, shoulder.imag)
            outward = max(left * offset.imag, -tuning.inward_reach)
            from_centre = shoulder * turn_by_mid_stance + complex(offset.real, left * outward)
            points.append(moved + drifted + turn * from_centre)
        return points

    def problem(self) -> Problem:
        """Its first contacts are those of the standing legs, in order."""
        motion, reference = self._motion, self._reference
        roll_rate, pitch_rate, yaw_rate = motion.spin_h
        yaw_rate -= reference.turn_rate
        spans = self._spans()
        levers, pose_errors, rate_errors = [], [], []
        time = 0.0
        for duration, soles in spans:
            middle = time + duration / 2
            centre = self._course(middle)[0] + self._excess(middle)[0]
            risen = dot(motion.slope_h, centre)
            levers += [(place.real - centre.real, place.imag - centre.imag, up - risen) for place, up in soles]

            time += duration
            moved, velocity, _ = self._course(time)
            drift = reference.drift_h + motion.velocity_h * time - moved
            speed_error = motion.velocity_h - velocity
            roll = motion.roll + roll_rate * time
            pitch = motion.pitch + pitch_rate * time
            yaw = reference.yaw_drift + yaw_rate * time
            too_high = motion.height - reference.height + motion.climb * time
            pose_errors.append((roll, pitch, yaw, drift.real, drift.imag, too_high))
            rate_errors.append((roll_rate, pitch_rate, yaw_rate, speed_error.real, speed_error.imag, motion.climb))
        return Problem(
            durations=np.array([duration for duration, _ in spans]),
            feet=tuple(len(soles) for _, soles in spans),
            levers=np.array(levers),
            errors=np.array([pose_errors, rate_errors]),
            gravity=self._dynamics.gravity + reference.sag,
        )

    def _course(self, time: float) -> tuple[complex, complex, complex]:
        """The reference's displacement, velocity and turn."""
        half_turn = cmath.rect(1, self._reference.turn_rate * time / 2)
        mean_velocity = self._reference.velocity_h * half_turn
        return mean_velocity * time, mean_velocity * half_turn, half_turn * half_turn

    def _excess(self, time: float) -> tuple[complex, complex]:
        """The displacement and velocity beyond the reference's, as the robot brakes after a push."""
        left = math.exp(-self._braking_rate * time)
        return self._speed_error * (1 - left) / self._braking_rate, self._speed_error * left

    def _spans(self) -> list[tuple[float, list[Point]]]:
        """Each span's duration and soles on the ground. Spans end where steps do, so no contact is rounded off."""
        gait, motion = self._gait, self._motion
        standing = [motion.soles_h[leg] for leg in gait.standing]
        if gait.pair is None:
            return [(duration, standing) for duration in _STANDING_SPANS]
        spans = [(share * max(gait.remaining, _SHORTEST), standing) for share in _THIS_STEP]
        for step, shares in enumerate(_LATER_STEPS):
            places = self.footholds(PAIRS[(gait.pair + step) % 2], gait.remaining + step * gait.step_time)
            soles = [(place, dot(motion.slope_h, place) - motion.height) for place in places]
            spans += [(share * gait.step_time, soles) for share in shares]
        return spans
