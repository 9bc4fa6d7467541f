"""The synthetic robot `one-joint`: a rate-limited joint with no physics engine, for tests of the protocol."""

from __future__ import annotations

import hashlib

import numpy as np

from simrobot.adapter import Vector
from simrobot.protocol import ActionChannel, Channel, Descriptor, KeyBinding

TIMESTEP = 1 / 600  # s
TOP_SPEED = 2.0  # rad/s


class OneJoint:
    def __init__(self) -> None:
        self.reset()

    def describe(self) -> Descriptor:
        return Descriptor(
            profile_id="one-joint",
            profile_version=1,
            model_fingerprint=hashlib.sha256(f"one-joint {TIMESTEP} {TOP_SPEED}".encode()).hexdigest(),
            timestep=TIMESTEP,
            action_channels=[ActionChannel(id="joint.pos", unit="rad", mode="position", min=-3, max=3, stop="hold")],
            observation_channels=[
                Channel(id="joint.pos", unit="rad", mode="position", min=-3, max=3),
                Channel(id="joint.vel", unit="rad/s", mode="velocity"),
            ],
            keys=[
                KeyBinding(key="KeyW", channel="joint.pos", value=1),
                KeyBinding(key="KeyS", channel="joint.pos", value=-1),
            ],
        )

    def validate_action(self, action: Vector) -> Vector:
        return action

    def apply_action(self, action: Vector) -> None:
        self._target = float(action[0])

    def step(self, substeps: int = 1) -> None:
        for _ in range(substeps):
            self._speed = min(max((self._target - self._angle) / TIMESTEP, -TOP_SPEED), TOP_SPEED)
            self._angle += self._speed * TIMESTEP

    def read_observation(self) -> Vector:
        return np.array([self._angle, self._speed])

    def safe_stop(self) -> None:
        self._target = self._angle

    def reset(self, seed: int | None = None) -> None:
        self._angle = self._target = 0.0 if seed is None else float(np.random.default_rng(seed).uniform(-1, 1))
        self._speed = 0.0

    def dispose(self) -> None:
        """It holds nothing."""
