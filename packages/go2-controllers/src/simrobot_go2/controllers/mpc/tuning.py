"""The MPC's free choices. Whatever can be read from the model is in `dynamics.py` instead.

The values come from an evolution strategy on pushes, command changes, steps and slopes, on both plants, with and
without noise and delay. They were then rounded.
"""

from dataclasses import dataclass
from typing import TypeVar

Number = TypeVar("Number", float, complex)


@dataclass(frozen=True)
class Tuning:
    # The estimator. A rate is the share of an error that is corrected in a second.
    attitude_rate: float = 20.0
    velocity_rate: float = 15.0
    bias_rate: float = 15.0  # m/s² a second, for each m/s of error
    slope_rate: float = 8.0
    loaded: float = 20.0  # N on a foot that is taken to stand still
    slipping: float = 0.5  # m/s at which such a foot is only half believed

    # The QP. Weights are for roll, pitch, yaw, x, y and z, for each second of the horizon.
    pose_weights: tuple[float, ...] = (350, 200, 40, 60, 60, 700)
    rate_weights: tuple[float, ...] = (0.3, 0.45, 1.3, 2, 2, 2.2)
    force_weight: float = 1e-4  # on the distance in N from an even share of the weight
    friction: float = 0.6
    max_force: float = 180.0  # N on one foot

    # The gait. A step is one diagonal pair's swing.
    step_time: float = 0.2  # s
    shortest_step: float = 0.16  # s
    longest_step: float = 0.22  # m that the body travels in a step before steps quicken
    recovery_step: float = 0.15  # s, while tilted in place
    touching: float = 15.0  # N on a swinging foot that ends its swing,
    descending: float = 0.65  # after this share of the step
    patience: float = 0.2  # share of a step that it waits for a foot to land

    # The swing.
    lift: float = 0.08  # m
    arch: float = 1.6
    press: float = 0.005  # m below the ground at which it aims
    probe: float = 0.15  # m for each step's time that it goes on down if nothing is there
    leash: float = 0.07  # m on the level that its target may be from the foot

    # The joints.
    lead: float = 0.01  # s from an observation to the middle of its action
    sample_gap: float = 0.02  # s between the samples of a path
    inertia_share: float = 0.7  # of the torque for a leg's acceleration that is fed forward
    damping: float = 0.2  # N·m·s/rad on top of the drivers'
    rocking_share: float = 0.5  # of the trunk's roll and pitch rates that the legs follow

    # The footholds.
    capture_gain: float = 0.08  # m for each m/s off the reference
    drift_gain: float = 0.16  # m for each m of drift
    reach: float = 0.26  # m from under the hip
    inward_reach: float = 0.15  # m
    braking: float = 2.3  # m/s² expected after a push

    # The reference.
    rise: float = 0.025  # m above the home pose while stepping, for room to swing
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
