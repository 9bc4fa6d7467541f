"""Ways to make a run harder: changes to the plant, and to what the controller is told."""

from __future__ import annotations

from collections import deque
from typing import Annotated, Any, Literal

import mujoco
import numpy as np
from pydantic import Field

from simrobot.adapter import Vector
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.protocol.wire import Message
from simrobot_go2 import layout, plant

_PAYLOAD_SIZE = np.array([0.2, 0.1, 0.04])  # m
_PAYLOAD_HEIGHT = 0.08  # m above the base's origin
_ATTITUDE_NOISE = 0.01  # rad about each axis
_NOISE = np.zeros(layout.OBSERVATION_SIZE)
_NOISE[layout.ANGLES] = 0.01  # rad
_NOISE[layout.SPEEDS] = 0.5  # rad/s
_NOISE[layout.SPIN] = 0.1  # rad/s
_NOISE[layout.VELOCITY] = 0.05  # m/s
_NOISE[layout.ACCELERATION] = 0.3  # m/s²


class Conditions(Message):
    """What a benchmark's run is given to cope with.

    Attributes:
        plant: Whose figures the motors have: see `plant.build`.
        payload: A load on the back, in kg.
        friction: The feet's sliding friction. None is the plant's own, 0.8.
        soft_feet: Whether the feet have MuJoCo Menagerie's soft contacts.
        delay: The age of the observation that the controller gets, in s.
        noise: Whether that observation has white Gaussian noise.
    """

    plant: Literal["fitted", "unitree"] = "fitted"
    payload: Annotated[float, Field(ge=0, le=30)] = 0
    friction: Annotated[float, Field(ge=0.01, le=5)] | None = None
    soft_feet: bool = False
    delay: Annotated[float, Field(ge=0, le=0.5)] = 0
    noise: bool = False

    def build(self) -> mujoco.MjSpec:
        """The robot's model under these conditions, not yet in a scene."""
        spec = plant.build(self.plant)
        for leg in layout.LEGS:
            foot = spec.geom(f"{leg}_foot")
            if self.friction is not None:
                foot.friction[0] = self.friction
            if self.soft_feet:
                foot.solimp[:3] = plant.SOFT_FEET
        if self.payload:
            box = spec.body("base").add_body(name="payload", pos=(0, 0, _PAYLOAD_HEIGHT))
            shape = {"type": mujoco.mjtGeom.mjGEOM_BOX, "size": _PAYLOAD_SIZE / 2}
            box.add_geom(name="payload", mass=self.payload, contype=0, conaffinity=0, **shape)
        return spec

    def wrap(self, physics: MujocoAdapter, period: float, seed: int) -> MujocoAdapter | Sensors:
        """The physics as a controller with this period, in s, is to see it. `seed` is for the noise."""
        if not self.delay and not self.noise:
            return physics
        rng = np.random.default_rng(seed) if self.noise else None
        return Sensors(physics, round(period / plant.TIMESTEP), round(self.delay / plant.TIMESTEP), rng)


class Sensors:
    """An adapter whose observation, read every `period` steps, is `delay` steps old, and noisy if there is an `rng`.

    All else passes through to the physics.
    """

    def __init__(self, physics: MujocoAdapter, period: int, delay: int, rng: np.random.Generator | None) -> None:
        self._physics = physics
        self._period = period
        self._delay = delay
        self._rng = rng
        self._due_in = 0  # steps until the next reading
        self._forget()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._physics, name)

    def step(self, substeps: int = 1) -> None:
        while substeps:
            count = min(substeps, self._due_in)
            self._physics.step(count)
            substeps -= count
            self._due_in -= count
            if not self._due_in:
                self._readings.append(self._physics.read_observation())
                self._due_in = self._period

    def read_observation(self) -> Vector:
        return with_noise(self._readings[0], self._rng) if self._rng else self._readings[0].copy()

    def reset(self, seed: int | None = None) -> None:
        self._physics.reset(seed)
        self._forget()

    def _forget(self) -> None:
        """Start from the present reading. The next ones are taken `delay` steps before each is read."""
        self._readings = deque([self._physics.read_observation()], maxlen=self._delay // self._period + 1)
        self._due_in = self._period - self._delay % self._period


def with_noise(observation: Vector, rng: np.random.Generator) -> Vector:
    """A copy of the observation with white Gaussian sensor noise."""
    noisy = observation + _NOISE * rng.standard_normal(len(observation))
    mujoco.mju_quatIntegrate(noisy[layout.QUATERNION], rng.standard_normal(3), _ATTITUDE_NOISE)
    return noisy
