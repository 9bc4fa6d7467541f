"""The experts of pick-cube and pick-place.

Each call works out its stage from what it sees, so a dropped cube is simply picked up again.
"""

from __future__ import annotations

import cmath
import math

from simrobot_lekiwi.tasks.cube import BIN, BIN_HALF, BIN_HEIGHT, BIN_WALL, CUBE, CUBE_HALF, CUBE_QUAT, GRIPPER, LIFTED
from simrobot_lekiwi.tasks.motion import STILL, ReactiveExpert, Robot, drive

STANDOFF = 0.30  # m from the base's centre to where the arm works
HOVER = 0.06  # m: the gripper's height on the way to the cube
CARRY = LIFTED + 0.02  # m
GRASP_ABOVE = 0.008  # m over the cube's centre: any lower, the slanted jaw meets its top edge and turns it
CLEARANCE = 0.006  # m between the fixed finger and the cube while the jaw is open
SHUT, OPEN = 0.0, 0.35  # the gripper channel
GRIPPING = 0.225  # the most that it reads on the cube
QUARTER = math.pi / 2


class PickExpert(ReactiveExpert):
    def decide(self, robot: Robot, task: list[float]) -> list[float]:
        gap = math.dist(task[CUBE], task[GRIPPER])
        stalled = robot.opening < GRIPPING and abs(robot.jaw_speed) < 0.1
        if gap < CUBE_HALF + 0.003 and (stalled or task[CUBE][2] > CUBE_HALF + 0.002):
            return self.carry(robot, task)
        return self.fetch(robot, task)

    def fetch(self, robot: Robot, task: list[float]) -> list[float]:
        """Drive up to the cube, line the fingers up with its faces, come down and close."""
        cube = robot.locate(*task[CUBE][:2])
        if abs(cube - STANDOFF) > 0.04:
            return [*self.move(robot, STANDOFF, HOVER), OPEN, *self.approach(cube)]
        jaw_bearing = QUARTER - robot.joints[0] + robot.joints[4] - self.arm.level_roll
        twist = math.remainder(_face_bearing(task[CUBE_QUAT]) - robot.yaw - jaw_bearing, QUARTER)
        if abs(spin := robot.joints[4] + twist - self.arm.level_roll) > 1.1:
            twist -= math.copysign(QUARTER, spin)
        # Only one finger moves, so the other closes in by moving the arm.
        clearance = CLEARANCE * max(robot.opening - GRIPPING, 0) / (OPEN - GRIPPING)
        spot = cube - cmath.rect(clearance, jaw_bearing + twist)
        miss = abs(spot - robot.locate(*task[GRIPPER][:2])) + CUBE_HALF * abs(twist)
        grasp_height, height = task[CUBE][2] + GRASP_ABOVE, task[GRIPPER][2]
        around = height < grasp_height + 0.003 and miss < 0.01
        ready = around or robot.opening > OPEN - 0.03
        goal_height = grasp_height if ready and _may_descend(miss, height) else HOVER
        joints = self.move(robot, spot, goal_height, robot.joints[4] + twist)
        return [*joints, SHUT if around else OPEN, *self.approach(cube)]

    def carry(self, robot: Robot, task: list[float]) -> list[float]:
        return [*self.lift(robot, task), SHUT, *STILL]

    def lift(self, robot: Robot, task: list[float]) -> list[float]:
        """Rise straight up until clear of the floor and the bin, then go to the carrying pose."""
        if task[GRIPPER][2] < BIN_HEIGHT + 2 * CUBE_HALF:
            return self.move(robot, robot.locate(*task[GRIPPER][:2]), CARRY, robot.joints[4])
        return self.move(robot, STANDOFF, CARRY, robot.joints[4])

    def move(self, robot: Robot, spot_b: complex, height: float, roll: float | None = None) -> list[float]:
        """Joint targets that take the gripper, pointing down, towards a point."""
        return robot.towards(self.arm.solve(spot_b, height, QUARTER, self.arm.level_roll if roll is None else roll))

    @staticmethod
    def approach(point_b: complex) -> tuple[float, float, float]:
        """Face a point and stop `STANDOFF` from it."""
        bearing = cmath.phase(point_b)
        return drive(point_b - cmath.rect(STANDOFF, bearing), bearing)


class PlaceExpert(PickExpert):
    def decide(self, robot: Robot, task: list[float]) -> list[float]:
        if math.dist(task[CUBE][:2], task[BIN]) > BIN_HALF or _underside(task) > BIN_WALL + 0.005:
            return super().decide(robot, task)
        joints = self.lift(robot, task) if robot.opening > GRIPPING + 0.045 else robot.joints
        return [*joints, OPEN - 0.03, *STILL]

    def carry(self, robot: Robot, task: list[float]) -> list[float]:
        bin_b = robot.locate(*task[BIN])
        if abs(bin_b - STANDOFF) < 0.03:
            bottom = BIN_WALL + 0.002 + task[GRIPPER][2] - _underside(task)
            height = bottom if math.dist(task[GRIPPER][:2], task[BIN]) < BIN_HALF / 2 else CARRY
            joints = self.move(robot, bin_b, height, robot.joints[4])
            return [*joints, SHUT, *self.approach(bin_b)]
        high = task[CUBE][2] > BIN_HEIGHT + CUBE_HALF
        return [*self.lift(robot, task), SHUT, *(self.approach(bin_b) if high else STILL)]


def _may_descend(miss: float, height: float) -> bool:
    """The gripper sets off from `HOVER` once it is lined up, and on its way down turns back only for a wide miss."""
    return miss < (0.012 if height < HOVER - 0.01 else 0.004)


def _underside(task: list[float]) -> float:
    """The height of the cube's lowest corner: it may sit askew between the fingers."""
    w, x, y, z = task[CUBE_QUAT]
    slopes = 2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    return task[CUBE][2] - CUBE_HALF * sum(map(abs, slopes))


def _face_bearing(quat: list[float]) -> float:
    """The direction in the world of a side of the cube, whichever face it lies on."""
    w, x, y, z = quat
    x_axis = complex(1 - 2 * (y * y + z * z), 2 * (x * y + w * z))
    y_axis = complex(2 * (x * y - w * z), 1 - 2 * (x * x + z * z))
    return cmath.phase(max(x_axis, y_axis, key=abs))
