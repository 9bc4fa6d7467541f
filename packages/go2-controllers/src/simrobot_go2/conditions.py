"""Ways to make a run harder: changes to the plant, and to what the controller is told."""

from __future__ import annotations

from typing import Annotated

import mujoco
import numpy as np
from pydantic import Field

from simrobot.adapter import Vector
from simrobot.protocol.wire import Message
from simrobot_go2 import layout, plant

_PAYLOAD_SIZE = np.array([0.2, 0.1, 0.04])  # m
_PAYLOAD_HEIGHT = 0.08  # m above the base's origin
_ATTITUDE_NOISE = 0.01  # rad about each axis
_NOISE = np.zeros(layout.FOOT_FORCES.stop)
_NOISE[layout.ANGLES], _NOISE[layout.SPEEDS], _NOISE[layout.SPIN], _NOISE[layout.VELOCITY] = 0.01, 0.5, 0.1, 0.05


class Conditions(Message):
    """`payload` in kg, the feet's sliding `friction` (None: the plant's own), and the observation's `delay` in s."""

    payload: Annotated[float, Field(ge=0, le=30)] = 0
    friction: Annotated[float, Field(ge=0.01, le=5)] | None = None
    soft_feet: bool = False
    delay: Annotated[float, Field(ge=0, le=0.5)] = 0
    noise: bool = False

    def build(self) -> mujoco.MjSpec:
        """The plant under these conditions."""
        spec = plant.build()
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


def with_noise(observation: Vector, rng: np.random.Generator) -> Vector:
    """A copy of the observation with white Gaussian sensor noise."""
    noisy = observation + _NOISE * rng.standard_normal(len(observation))
    mujoco.mju_quatIntegrate(noisy[layout.QUATERNION], rng.standard_normal(3), _ATTITUDE_NOISE)
    return noisy
