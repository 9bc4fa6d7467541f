"""The ground as the feet have found it. The robot sees nothing ahead."""

from __future__ import annotations

from simrobot_go2.controllers.mpc.tuning import Tuning, within
from simrobot_go2.plant import FOOT_RADIUS

_STEEPEST = 0.6  # rise for each metre
_SMALLEST_SPREAD = 0.04  # m²: feet that are huddled or crossed say nothing of a slope. A stance has 0.2.


def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


class Ground:
    """The plane through the places where the four feet last stood.

    Attributes:
        slope_w: The rise for each metre along X, and along Y.
        roughness: How far in m those places have lately been from any one plane.
    """

    def __init__(self, feet_w: list[list[float]], tuning: Tuning) -> None:
        self._tuning = tuning
        self._places = [0j] * 4
        self._heights = [0.0] * 4
        self.slope_w = 0j
        self.roughness = 0.0
        self.update(1 / tuning.slope_rate, feet_w, [0, 1, 2, 3])

    def update(self, seconds: float, feet_w: list[list[float]], planted: list[int]) -> None:
        """Take in where the centres of the feet are, and which of them stand."""
        for leg in planted:
            x, y, z = feet_w[leg]
            self._places[leg] = complex(x, y)
            self._heights[leg] = z - FOOT_RADIUS
        self._middle = sum(self._places) / 4
        self._middle_height = sum(self._heights) / 4

        # The slope s that fits both diagonals d, which rise by r: s·d₁ = r₁ and s·d₂ = r₂.
        front_left, front_right, rear_left, rear_right = range(4)
        diagonal_1 = self._places[front_right] - self._places[rear_left]
        diagonal_2 = self._places[front_left] - self._places[rear_right]
        rise_1 = self._heights[front_right] - self._heights[rear_left]
        rise_2 = self._heights[front_left] - self._heights[rear_right]
        spread = dot(1j * diagonal_1, diagonal_2)
        if spread > _SMALLEST_SPREAD:
            slope = within(1j * (rise_2 * diagonal_1 - rise_1 * diagonal_2) / spread, _STEEPEST)
            self.slope_w += seconds * self._tuning.slope_rate * (slope - self.slope_w)

        off_plane = abs(self._heights[front_left] - self.height_at(self._places[front_left]))
        self.roughness = max(off_plane, self.roughness * (1 - seconds))

    def height_at(self, place_w: complex) -> float:
        return self._middle_height + dot(self.slope_w, place_w - self._middle)
