"""All of the learned controller except its network: what it sees, what it remembers and how it moves the servos.

Each function takes its array library as `xp`. Training passes `jax.numpy`, and the export passes an ONNX graph
builder, so the policy file holds the very arithmetic that was trained. Every array is one-dimensional.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from simrobot_go2.layout import ANGLES, HOME, QUATERNION, SPEEDS, SPIN, VELOCITY
from simrobot_go2.train import mirror

PERIOD = 0.02  # s between actions
GAIT_PERIOD = 0.36  # s
ACTION_SCALE, ACTION_LIMIT = 0.4, 3.5  # rad for an action of 1, and the largest action
STEP_ON = 0.7  # s for which the legs go on stepping after the last reason to
STATE_SIZE = 17

_DRIFT_TIME, _DRIFT_LIMIT = 0.4, 0.3  # s; m/s or rad/s, so that a shove does not wind the drift up
_EASE = 0.8  # of the last action, each period
_STILL_COMMAND, _SHOVED_SPEED, _TIPPED = 0.02, 0.35, 0.25  # m/s or rad/s; m/s; the sine of the tilt

FEATURES = {
    "clock": (1.0, mirror.odd(2)),
    "stepping": (1.0, mirror.even(1)),
    "command": (0.8, mirror.TWIST),
    "drift": (8.0, mirror.TWIST),
    "up": (3.0, mirror.VECTOR),
    "velocity": (0.8, mirror.VECTOR),
    "spin": (0.4, mirror.AXIAL),
    "angles": (2.5, mirror.JOINTS),
    "speeds": (0.15, mirror.JOINTS),
    "action": (0.7, mirror.JOINTS),
}
"""The actor's inputs in order, each with the factor that normalises it and the way that it reflects."""


class Memory(NamedTuple):
    """The policy file's `state`, in order. All zeros is a robot at rest."""

    phase: Any
    """Of the gait, from 0 to 1. FL and RR swing from 0, FR and RL from 0.5."""
    step_for: Any
    """Seconds of stepping left. At zero the clock stops and the robot stands."""
    drift: Any
    """The low-passed error in x.vel, y.vel and theta.vel, which lets the policy cancel a steady offset."""
    action: Any
    """The last action."""

    @classmethod
    def unpack(cls, state: Any) -> Memory:
        return cls(state[0:1], state[1:2], state[2:5], state[5:STATE_SIZE])


def _rotation_form() -> np.ndarray:
    """The (16, 9) matrix that takes the products of a unit quaternion's parts to its rotation matrix, row by row."""
    eye = np.eye(3)
    form = np.zeros((4, 4, 3, 3))
    form[0, 0] = eye
    for i in range(3):
        form[0, i + 1] = 2 * np.cross(eye, eye[i])
        for j in range(3):
            form[i + 1, j + 1] = 2 * np.outer(eye[i], eye[j]) - eye[i, j] * eye
    return form.reshape(16, 9)


def rotation(quaternion: Any) -> Any:
    """The body-to-world matrix, row by row: shape (9,). Its last row is the world's up in the body frame."""
    return (quaternion[np.repeat(range(4), 4)] * quaternion[np.tile(range(4), 4)]) @ _rotation_form()


def to_body(matrix: Any, vector_w: Any) -> Any:
    return (matrix * vector_w[np.repeat(range(3), 3)]) @ np.tile(np.eye(3), (3, 1))


def sense(xp: Any, observation: Any, command: Any, memory: Memory) -> tuple[Any, Memory]:
    """Advance the memory by one period, and give the actor's normalised input."""
    matrix = rotation(observation[QUATERNION])
    up_b, velocity_b, spin_b = matrix[6:9], to_body(matrix, observation[VELOCITY]), observation[SPIN]
    twist = command[0:3]

    must_step = (
        (command[3:4] > 0.5)
        | (_squared(twist, 3) > _STILL_COMMAND**2)
        | (_squared(velocity_b[0:2], 2) > _SHOVED_SPEED**2)
        | (_squared(up_b[0:2], 2) > _TIPPED**2)
    )
    step_for = xp.where(must_step, STEP_ON, xp.clip(memory.step_for - PERIOD, 0.0, STEP_ON))
    stepping = xp.where(step_for > PERIOD / 2, 1.0, 0.0)
    phase = (memory.phase + PERIOD / GAIT_PERIOD) * stepping
    phase = phase - xp.floor(phase)
    error = xp.clip(xp.concatenate([velocity_b[0:2], spin_b[2:3]]) - twist, -_DRIFT_LIMIT, _DRIFT_LIMIT)
    drift = memory.drift + (error - memory.drift) * (PERIOD / _DRIFT_TIME)

    features = {
        "clock": xp.sin(phase * (2 * np.pi) + np.array([0, np.pi / 2])) * stepping,
        "stepping": stepping,
        "command": twist,
        "drift": drift,
        "up": up_b - np.array([0, 0, 1]),
        "velocity": velocity_b,
        "spin": spin_b,
        "angles": observation[ANGLES] - HOME,
        "speeds": observation[SPEEDS],
        "action": memory.action,
    }
    return mirror.normalise(xp, FEATURES, features), Memory(phase, step_for, drift, memory.action)


def move(xp: Any, action: Any, memory: Memory) -> tuple[Any, Memory]:
    """Turn the actor's output into servo targets in rad, and remember it."""
    action = xp.clip(action, -ACTION_LIMIT, ACTION_LIMIT)
    return action * ACTION_SCALE + HOME, memory._replace(action=action)


def stand(xp: Any, action: Any, memory: Memory) -> Any:
    """While the clock is stopped, ease into the home pose whatever the actor says. Only the policy file does this.

    Under training's action noise, stepping pays better than standing, so an actor may learn to lurch and restart it.
    """
    return xp.where(memory.step_for > PERIOD / 2, action, memory.action * _EASE)


def _squared(vector: Any, size: int) -> Any:
    return (vector * vector) @ np.ones((size, 1))
