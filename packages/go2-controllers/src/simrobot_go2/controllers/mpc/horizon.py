"""Looks ahead from the measured motion: where the feet will land, and the problem for the forces until then."""

from __future__ import annotations

import cmath
import math
from dataclasses import dataclass

import numpy as np

from simrobot_go2.controllers.mpc.gait import PAIRS, Gait
from simrobot_go2.controllers.mpc.qp import Problem
from simrobot_go2.controllers.mpc.reference import Motion, Reference
from simrobot_go2.controllers.mpc.robot import Robot
from simrobot_go2.controllers.mpc.tuning import Tuning

_STANDING_KNOTS = (0.02, 0.04, 0.08, 0.16)  # s
_THIS_STEP = (0.2, 0.3, 0.5)  # shares of what is left of it
_LATER_STEPS = ((0.3, 0.7), (0.5, 0.5))
_SHORTEST = 0.03  # s: the least that the rest of a step counts for, so that no knot is too short to matter


@dataclass(frozen=True)
class Horizon:
    """Positions are in the heading frame of now, from the centre of mass. Times are in s from now."""

    robot: Robot
    motion: Motion
    reference: Reference
    gait: Gait
    tuning: Tuning

    def course(self, time: float) -> tuple[complex, complex, complex]:
        """The reference's displacement, velocity and turn."""
        half_turn = cmath.rect(1, self.reference.turn_rate * time / 2)
        velocity = self.reference.velocity_h * half_turn
        return velocity * time, velocity * half_turn, half_turn * half_turn

    def excess(self, time: float) -> tuple[complex, complex]:
        """The displacement and velocity beyond the reference's, as the robot brakes after a push."""
        error = self.motion.velocity_h - self.reference.velocity_h
        rate = self.tuning.braking / max(abs(error), 1.0)
        left = math.exp(-rate * time)
        return error * (1 - left) / rate, error * left

    def footholds(self, legs: tuple[int, ...], time: float) -> list[complex]:
        """Where these feet land at this time: under the hip at mid-stance, and further out to catch any excess."""
        tuning, stance = self.tuning, self.gait.step_time / 2
        (moved, velocity, turn), (drifted, excess) = self.course(time), self.excess(time)
        acceleration = self.reference.acceleration_h * turn + 1j * self.reference.turn_rate * velocity
        lean = -acceleration * self.reference.height / self.robot.gravity
        correction = tuning.capture_gain * excess + tuning.drift_gain * self.reference.drift_h
        offset = ((velocity + excess) * stance + correction + lean) / turn
        if abs(offset) > tuning.reach:
            offset *= tuning.reach / abs(offset)
        ahead = cmath.rect(1, self.reference.turn_rate * stance)
        points = []
        for leg in legs:
            shoulder = self.robot.shoulders_h[leg]
            left = math.copysign(1, shoulder.imag)
            outward = max(left * offset.imag, -tuning.inward_reach)
            points.append(moved + drifted + turn * (shoulder * ahead + complex(offset.real, left * outward)))
        return points

    def problem(self) -> Problem:
        """Its first contacts are those of the standing legs, in order."""
        motion, reference = self.motion, self.reference
        standing = [motion.feet_h[leg] for leg in self.gait.standing]
        durations, knots, levers, waypoints, time = [], [], [], [], 0.0
        for knot, (duration, feet) in enumerate(self._knots(standing)):
            centre = self.course(time + duration / 2)[0] + self.excess(time + duration / 2)[0]
            for foot in feet:
                knots.append(knot)
                levers.append((foot.real - centre.real, foot.imag - centre.imag, -motion.height))
            time += duration
            moved, velocity, _ = self.course(time)
            durations.append(duration)
            waypoints.append((moved.real, moved.imag, velocity.real, velocity.imag))

        spans, course = np.array(durations), np.array(waypoints)
        drift, rise = reference.drift_h, motion.height - reference.height
        pose = np.array([motion.roll, motion.pitch, reference.yaw_drift, drift.real, drift.imag, rise])
        spin = motion.spin_h
        rate = [spin[0], spin[1], spin[2] - reference.turn_rate, motion.velocity_h.real, motion.velocity_h.imag]
        rate_errors = np.array([[*rate, motion.climb]] * len(spans))
        pose_errors = pose + spans.cumsum()[:, None] * rate_errors
        pose_errors[:, 3:5] -= course[:, :2]
        rate_errors[:, 3:5] -= course[:, 2:]
        gravity = self.robot.gravity + reference.sag
        return Problem(spans, np.array(knots), np.array(levers), pose_errors, rate_errors, gravity)

    def _knots(self, standing: list[complex]) -> list[tuple[float, list[complex]]]:
        """Each knot's duration and feet on the ground. Knots end where steps do, so no contact is rounded off."""
        gait = self.gait
        if gait.pair is None:
            return [(duration, standing) for duration in _STANDING_KNOTS]
        knots = [(share * max(gait.remaining, _SHORTEST), standing) for share in _THIS_STEP]
        for step, shares in enumerate(_LATER_STEPS):
            feet = self.footholds(PAIRS[(gait.pair + step) % 2], gait.remaining + step * gait.step_time)
            knots += [(share * gait.step_time, feet) for share in shares]
        return knots
