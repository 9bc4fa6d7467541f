"""The MPC's free choices. Whatever can be read from the model is in `robot.py` instead."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    # Weights for each second of the horizon: roll, pitch, yaw, x, y, z, and then their rates.
    pose_weights: tuple[float, ...] = (150, 150, 40, 30, 30, 600)
    rate_weights: tuple[float, ...] = (0.5, 0.7, 1.0, 4, 4, 4)
    force_weight: float = 2e-4  # 1/N², on the distance from an even share of the weight
    friction: float = 0.55
    max_force: float = 220.0  # N on one foot

    # A step is one diagonal pair's swing.
    step_time: float = 0.17  # s
    shortest_step: float = 0.11  # s
    longest_step: float = 0.19  # m that the body may travel in one step
    hurry: float = 0.5  # share by which steps quicken, for each m/s off the command
    recovery_hurry: float = 1.3  # the same factor, while tilted in place
    lift: float = 0.05  # m
    press: float = 0.005  # m below the floor at which a swing aims
    arrival: float = 0.9  # share of the swing by which the foot is over its foothold

    capture_gain: float = 0.1  # m of foothold for each m/s off the command
    reach: float = 0.24  # m from under the hip
    inward_reach: float = 0.17  # m
    stance_width: float = 0.0  # m further out than the hips
    crouch: float = 0.0  # m below the home pose
    braking: float = 4.0  # m/s² expected after a push

    swing_stiffness: float = 30.0  # N·m/rad on top of the servo's
    lookahead: float = 0.02  # s over which joint speeds are fed forward, which also leads the legs' inertia
    spin_feedforward: float = 0.5  # share of the trunk's roll and pitch rates that stance legs follow
    drift_feedforward: float = 1.0

    acceleration: float = 2.0  # m/s² of the reference
    angular_acceleration: float = 6.0  # rad/s²
    max_drift: float = 0.06  # m of position error that is remembered
    max_yaw_drift: float = 0.25  # rad
