"""Steps a simulation for a judge, and keeps what the plant did. Nothing here reads what the controller saw."""

from __future__ import annotations

import math

import numpy as np
from scipy.spatial.transform import Rotation

from simrobot.adapter import Vector
from simrobot_go2.simulation import Simulation, to_steps

SAMPLE = 0.01  # s between a judge's looks at the plant
STANDING_HEIGHT = 0.20  # m of the centre of mass above the ground
STANDING_TILT = math.radians(20)
_SAMPLE_STEPS = to_steps(SAMPLE)
_RESIDUAL_EVERY = 7  # samples: a prime, so as to meet every phase of a gait


def to_samples(seconds: float) -> int:
    return round(seconds / SAMPLE)


class Recording:
    """The base's state after each sample.

    Attributes:
        residual: The largest force error of the physics solver so far, in N or N·m.
        on_rl: Whether the controller's status `rl` was high, for each sample.
    """

    def __init__(self) -> None:
        self.residual = 0.0
        self.on_rl: list[bool] = []
        self._quaternions: list[list[float]] = []
        self._velocities_w: list[list[float]] = []

    def advance(self, sim: Simulation, command: Vector) -> None:
        """Step to the end of the present sample, and record it."""
        sim.step(command, _SAMPLE_STEPS - sim.steps % _SAMPLE_STEPS)
        if len(self.on_rl) % _RESIDUAL_EVERY == 0:
            self.residual = max(self.residual, sim.force_residual())
        self.on_rl.append(sim.status.get("rl", 0) > 0.5)
        self._quaternions.append(sim.data.qpos[3:7].tolist())
        self._velocities_w.append(sim.data.qvel[:3].tolist())

    def attitudes(self) -> Rotation:
        return Rotation.from_quat(np.array(self._quaternions), scalar_first=True)

    def velocities_b(self) -> Vector:
        """In m/s, shape (samples, 3)."""
        return np.asarray(self.attitudes().apply(np.array(self._velocities_w), inverse=True))

    def mean_twist(self, first: int) -> tuple[float, float, float]:
        """The forward and leftward speed in m/s and the turning rate in rad/s, from the sample `first` on."""
        forward, left, _ = self.velocities_b()[first:].mean(axis=0).tolist()
        yaw = np.unwrap(self.attitudes()[first:].as_euler("xyz")[:, 2])
        return forward, left, float(np.diff(yaw).mean()) / SAMPLE

    def tilts(self) -> Vector:
        """The larger of roll and pitch in rad, shape (samples,)."""
        return np.asarray(np.abs(self.attitudes().as_euler("xyz")[:, :2]).max(axis=1))

    def changes_of_driver(self) -> list[int]:
        """The samples at which the status `rl` rose or fell. It starts low, so the first is a rise."""
        return list(np.flatnonzero(np.diff(self.on_rl, prepend=False)).tolist())

    @property
    def handovers(self) -> int:
        return math.ceil(len(self.changes_of_driver()) / 2)


def lean(sim: Simulation) -> float:
    """The angle in rad between the trunk's Z axis and the vertical: 0 when level, and π on its back."""
    _, x, y, _ = sim.data.qpos[3:7].tolist()
    return 2 * math.asin(min(math.hypot(x, y), 1))


def is_standing(sim: Simulation) -> bool:
    return lean(sim) < STANDING_TILT and STANDING_HEIGHT < sim.height < math.inf
