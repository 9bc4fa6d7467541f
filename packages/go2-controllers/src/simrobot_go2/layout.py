"""Where things are in the Go2's action, command and observation vectors."""

import numpy as np

LEGS = ("FL", "FR", "RL", "RR")
SIDES = ((1, 1), (1, -1), (-1, 1), (-1, -1))
"""For each leg: +1 at the front, +1 on the left."""
JOINTS = tuple(f"{leg}_{part}" for leg in LEGS for part in ("hip", "thigh", "calf"))
HOME = np.tile([0.0, 0.9, -1.8], 4)  # rad
HOME.flags.writeable = False

# The command is x.vel and y.vel (m/s, body frame), theta.vel (rad/s) and trot. The observation is:
QPOS, QVEL = slice(0, 19), slice(19, 37)
POSITION = slice(0, 3)  # m, world frame
QUATERNION = slice(3, 7)  # w, x, y, z
ANGLES = slice(7, 19)  # rad
VELOCITY = slice(19, 22)  # m/s, world frame
SPIN = slice(22, 25)  # rad/s, body frame
SPEEDS = slice(25, 37)  # rad/s
FOOT_FORCES = slice(37, 41)  # N
ACCELERATION = slice(41, 44)  # m/s², body frame, as an accelerometer reads it: +9.81 upward at rest
OBSERVATION_SIZE = ACCELERATION.stop
