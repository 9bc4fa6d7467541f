"""The sizes and the task channels of the cube and the bin, which the tasks and their experts share."""

from simrobot_lekiwi.tasks.sensing import Reading

CUBE_HALF = 0.015  # m
LIFTED = 0.10  # m: the height of the cube's centre that counts as a lift
BIN_HALF, BIN_HEIGHT, BIN_WALL = 0.07, 0.04, 0.004  # m: the inner half-width, the rim's height, the thickness
IN_BIN = BIN_WALL + CUBE_HALF  # m: the height of the cube's centre when it rests in the bin

CUBE_READINGS = [
    Reading("gripper", "position"),
    Reading("gripper", "velocity"),
    Reading("cube", "position"),
    Reading("cube", "velocity"),
    Reading("cube", "orientation"),
]
BIN_READINGS = [Reading("bin", "position")]
GRIPPER, GRIPPER_VELOCITY, CUBE, CUBE_VELOCITY = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 12)
CUBE_QUAT, BIN = slice(12, 16), slice(16, 18)
