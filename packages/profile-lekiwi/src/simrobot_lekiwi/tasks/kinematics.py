"""The arm's inverse kinematics in closed form: a pan, three parallel hinges and a roll.

A point in a plane is a complex number: x + iy seen from above, and reach + i·height in the arm's own plane.
"""

from __future__ import annotations

import cmath
import math
from functools import cache

from simrobot_lekiwi.arm.parameters import joint_ranges
from simrobot_lekiwi.parameters import FILES, load


class Arm:
    """Lengths come from the model's own data. Positions are in the body frame, with heights from the floor."""

    def __init__(self) -> None:
        profile, parameters = load()
        links = {link.name: link for link in FILES.links().links}
        chain = [links[name].pos for name in ("upper_arm", "lower_arm", "wrist", "gripper")]
        x, y, z = links["shoulder"].pos
        self.pan_axis = complex(x, y)
        self._shoulder, self._upper, self._lower, self._wrist = (complex(x, z) for x, _, z in chain)
        self._shoulder += 1j * (z + parameters.wheel.radius)
        self._sideways = sum(y for _, y, _ in chain)
        self._grasp = parameters.grasp_point
        _, jaw_y, jaw_z = links["jaw"].axis
        self.level_roll = math.pi / 2 + math.atan2(-jaw_z, -jaw_y)
        """The roll at which the jaw opens to the left, with the wrist camera on top."""
        self._ranges = list(joint_ranges(profile).values())[:5]

    def solve(self, xy: complex, height: float, pitch: float, roll: float) -> list[float]:
        """The five joint angles that put the site `gripper` at a point, with the fingers `pitch` rad below level.

        For a point out of reach, the arm stretches towards it.
        """
        along, y, z = self._grasp
        offset = complex(y, z) * cmath.rect(1, -roll)
        sideways, ray = self._sideways + offset.real, xy - self.pan_axis
        reach = math.sqrt(max(abs(ray) ** 2 - sideways**2, 0))
        pan = math.atan2(sideways, reach) - cmath.phase(ray)
        tool = (self._wrist + complex(along, offset.imag)) * cmath.rect(1, -pitch)
        wrist = complex(reach, height) - self._shoulder - tool
        upper, lower = abs(self._upper), abs(self._lower)
        bend = math.acos(clamp((abs(wrist) ** 2 - upper**2 - lower**2) / (2 * upper * lower), 1))
        elbow = bend - cmath.phase(self._upper / self._lower)
        lift = cmath.phase((self._upper + self._lower * cmath.rect(1, -elbow)) * wrist.conjugate())
        angles = pan, lift, elbow, pitch - lift - elbow, roll
        return [min(max(angle, low), high) for angle, (low, high) in zip(angles, self._ranges, strict=True)]


@cache
def arm() -> Arm:
    return Arm()


def clamp(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
