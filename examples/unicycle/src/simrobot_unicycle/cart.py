"""A cart on a plane, whose two speeds follow their targets with a lag."""

import hashlib
import math

import numpy as np

from simrobot.adapter import Vector
from simrobot.protocol import ActionChannel, Channel, Descriptor, KeyBinding

TIMESTEP = 1 / 300  # s
LAG = 0.1  # s

DESCRIPTOR = Descriptor(
    profile_id="unicycle",
    profile_version=1,
    # Whatever changes how the cart moves must change its fingerprint.
    model_fingerprint=hashlib.sha256(f"unicycle {TIMESTEP} {LAG}".encode()).hexdigest(),
    timestep=TIMESTEP,
    action_channels=[
        ActionChannel(id="x.vel", unit="m/s", mode="velocity", min=-1, max=1, stop="zero"),
        ActionChannel(id="theta.vel", unit="rad/s", mode="velocity", min=-2, max=2, stop="zero"),
    ],
    observation_channels=[
        Channel(id="x.vel", unit="m/s", mode="velocity"),
        Channel(id="theta.vel", unit="rad/s", mode="velocity"),
        Channel(id="base.x", unit="m", mode="position"),
        Channel(id="base.y", unit="m", mode="position"),
        Channel(id="base.yaw", unit="rad", mode="position"),
    ],
    keys=[
        KeyBinding(key="KeyW", channel="x.vel", value=0.5),
        KeyBinding(key="KeyS", channel="x.vel", value=-0.5),
        KeyBinding(key="KeyA", channel="theta.vel", value=1),
        KeyBinding(key="KeyD", channel="theta.vel", value=-1),
    ],
)


class Cart:
    def __init__(self) -> None:
        self.reset()

    def describe(self) -> Descriptor:
        return DESCRIPTOR

    def validate_action(self, action: Vector) -> Vector:
        return action

    def apply_action(self, action: Vector) -> None:
        self._targets = action.copy()

    def step(self, substeps: int = 1) -> None:
        for _ in range(substeps):
            self._speeds += (self._targets - self._speeds) * TIMESTEP / LAG
            (forward, turn), yaw = self._speeds, self._pose[2]
            self._pose += TIMESTEP * np.array([forward * math.cos(yaw), forward * math.sin(yaw), turn])

    def read_observation(self) -> Vector:
        return np.concatenate([self._speeds, self._pose])

    def safe_stop(self) -> None:
        self._targets = np.zeros(2)

    def reset(self, seed: int | None = None) -> None:
        self._speeds, self._pose = np.zeros(2), np.zeros(3)
        self.safe_stop()

    def dispose(self) -> None:
        """It holds nothing. A real back end would close its connection or its engine here."""
