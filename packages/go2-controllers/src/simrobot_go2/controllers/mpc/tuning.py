"""The MPC's free choices. Whatever can be read from the model is in `dynamics.py` instead.

The values come from an evolution strategy on pushes, command changes, steps and slopes, on both plants, with and
without noise and delay. They were then rounded, and the sideways and turning ones stiffened to track within 3%.
"""

from dataclasses import dataclass
from typing import TypeVar

Number = TypeVar("Number", float, complex)


@dataclass(frozen=True)
class Tuning:
    # The estimator. A rate is the share of an error that is corrected in a second.
    attitude_rate: float = 10.0
    velocity_rate: float = 14.0
    bias_rate: float = 10.0  # m/s² a second, for each m/s of error
    slope_rate: float = 15.0
    loaded: float = 20.0  # N on a foot that is taken to stand still
    slipping: float = 0.7  # m/s at which such a foot is only half believed

    # The QP. Weights are for roll, pitch, yaw, x, y and z, for each second of the horizon.
    pose_weights: tuple[float, ...] = (390, 110, 32, 55, 55, 590)
    rate_weights: tuple[float, ...] = (0.4, 0.32, 2.2, 4, 3.1, 2.2)
    force_weight: float = 5.5e-5  # on the distance in N from an even share of the weight
    friction: float = 0.5
    max_force: float = 175.0  # N on one foot

    # The gait. A step is one diagonal pair's swing.
    step_time: float = 0.2  # s
    shortest_step: float = 0.15  # s
    longest_step: float = 0.245  # m that the body travels in a step before steps quicken
    recovery_step: float = 0.17  # s, while tilted in place
    touching: float = 14.0  # N on a swinging foot that ends its swing,
    descending: float = 0.67  # after this share of the step
    patience: float = 0.15  # share of a step that it waits for a foot to land

    # The swing.
    lift: float = 0.09  # m
    arch: float = 1.55  # the power of the sine that it follows: lower lifts it sooner
    press: float = 0.004  # m below the ground at which it aims
    probe: float = 0.2  # m for each step's time that it goes on down if nothing is there
    leash: float = 0.14  # m on the level that its target may be from the foot

    # The joints.
    lead: float = 0.009  # s from an observation to the middle of its action
    sample_gap: float = 0.025  # s between the samples of a path
    inertia_share: float = 0.75  # of the torque for a leg's acceleration that is fed forward
    damping: float = 0.27  # N·m·s/rad on top of the drivers'
    rocking_share: float = 0.5  # of the trunk's roll and pitch rates that the legs follow

    # The footholds.
    capture_gain: float = 0.06  # m for each m/s off the reference
    drift_gain: float = 0.26  # m for each m of drift
    reach: float = 0.26  # m from under the hip
    inward_reach: float = 0.12  # m
    braking: float = 1.9  # m/s² expected after a push

    # The reference.
    rise: float = 0.028  # m above the home pose while stepping, for room to swing
    acceleration: float = 1.5  # m/s²
    angular_acceleration: float = 6.0  # rad/s²
    top_forward: float = 1.5  # m/s
    top_backward: float = 1.0  # m/s
    top_sideways: float = 0.6  # m/s
    top_turn_rate: float = 2.0  # rad/s
    top_centripetal: float = 1.2  # m/s²
    max_drift: float = 0.06  # m of position error that is remembered
    max_yaw_drift: float = 0.25  # rad


def within(value: Number, limit: float) -> Number:
    """The value, shrunk if need be to this magnitude."""
    return value if abs(value) <= limit else value * (limit / abs(value))
