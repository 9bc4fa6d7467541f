"""The MPC's free choices. Whatever can be read from the model is in `robot.py` instead.

The values come from an evolution strategy on 48 N·s pushes and fast command changes, then rounded. The joints'
damping caps a foot's speed, so steps much quicker than these are shorter and catch less.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # The QP. Weights are for roll, pitch, yaw, x, y and z, for each second of the horizon.
    pose_weights: tuple[float, ...] = (350, 200, 40, 60, 60, 700)
    rate_weights: tuple[float, ...] = (0.3, 0.45, 1.3, 2, 2, 2.2)
    force_weight: float = 1e-4  # on the distance in N from an even share of the weight
    friction: float = 0.7
    max_force: float = 220.0  # N on one foot

    # The gait. A step is one diagonal pair's swing.
    step_time: float = 0.18  # s
    shortest_step: float = 0.17  # s
    longest_step: float = 0.19  # m that the body travels in a step before steps quicken
    recovery_step: float = 0.15  # s, while tilted in place

    # The swing.
    lift: float = 0.048  # m
    press: float = 0.003  # m below the floor at which it aims
    leash: float = 0.04  # m along the ground that its target may be from the foot
    swing_speed: float = 4.6  # m/s over the ground, at most
    swing_stiffness: float = 58.0  # N·m/rad on top of the servo's
    lookahead: float = 0.026  # s over which joint speeds are fed forward, which also leads the legs' inertia
    spin_feedforward: float = 0.3  # share of the trunk's roll and pitch rates that the legs follow; the rest is damped

    # The footholds.
    capture_gain: float = 0.072  # m for each m/s off the reference
    drift_gain: float = 0.16  # m for each m of drift
    reach: float = 0.28  # m from under the hip
    inward_reach: float = 0.19  # m
    braking: float = 2.3  # m/s² expected after a push

    # The reference.
    rise: float = 0.018  # m above the home pose while stepping, for room to swing
    acceleration: float = 1.5  # m/s²
    angular_acceleration: float = 6.0  # rad/s²
    top_speed: complex = 1.5 + 0.6j  # m/s: the half-axes of an ellipse
    top_centripetal: float = 1.2  # m/s²
    max_drift: float = 0.06  # m of position error that is remembered
    max_yaw_drift: float = 0.25  # rad
