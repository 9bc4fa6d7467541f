"""All of the walking controller except its network: what it sees, what it remembers and how it moves the servos.

Each function takes its array library as `xp`. Training passes `jax.numpy`, and the export passes an ONNX graph
builder, so the policy file holds the very arithmetic that was trained. Every array is one-dimensional.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from simrobot_go2 import layout
from simrobot_go2.plant import FOOT_RADIUS
from simrobot_go2.train import mirror
from simrobot_go2.train.mirror import Layout

PERIOD = 0.02  # s between actions
GAINS = (35.0, 0.8)  # N·m/rad and N·m·s/rad
GRAVITY = 9.81  # m/s²
STANCE = np.array([0.04, 0.8, -1.55, -0.04, 0.8, -1.55] * 2)  # rad: the targets for an action of zero
ACTION_SCALE = 0.3  # rad for an action of 1
STEP_ON = 0.5  # s for which the legs go on stepping after the last reason to

# The targets stay within 0.1 rad of the joints' ranges.
_LOWEST = (np.array([-1.04, -1.2, -2.8] * 2 + [-1.04, -0.6, -2.8] * 2) - STANCE) / ACTION_SCALE
_HIGHEST = (np.array([1.04, 3.0, -0.74] * 4) - STANCE) / ACTION_SCALE
_STILL_COMMAND = 0.02  # m/s or rad/s
_SHOVED_SPEED = 0.35  # m/s
_SLOWEST_GAIT = 2.1  # strides a second, at rest
_GAIT_RISE = 0.11  # more strides a second, for each (m/s)² of the command
_HURRIED_SPEED = 0.7  # m/s
_MOST_HURRY = 12.0  # (m/s)²
_FULL_LOAD = 40.0  # N on a foot, past which the policy is told no more
_ACCELEROMETER_RANGE = 100.0  # m/s²
_DRIFT_LIMIT = 0.6  # m/s or rad/s, so that a shove does not wind the drift up
_LINK = 0.213  # m, of a thigh and of a calf
_FEET_X, _FEET_Y = (np.array(layout.SIDES) * [0.1934, 0.142]).T  # m, with the legs straight down
_FAST, _SLOW, _SLOWEST = 0.4, 0.08, 0.03  # the share of each moving average that a period renews


class Senses(NamedTuple):
    """What a real Go2 measures, and so all that the policy reads."""

    quaternion: Any
    angles: Any  # rad
    spin_b: Any  # rad/s
    speeds: Any  # rad/s
    foot_forces: Any  # N
    acceleration_b: Any  # m/s², as an accelerometer reads it


SENSED = Senses(layout.QUATERNION, layout.ANGLES, layout.SPIN, layout.SPEEDS, layout.FOOT_FORCES, layout.ACCELERATION)
"""Where each is in the Go2's observation."""

ESTIMATES = Layout(
    {
        "velocity": (1.0, mirror.VECTOR),
        "height": (12.0, mirror.even(1)),
        "clearance": (10.0, mirror.LEGS),
        "near step": (6.0, mirror.LEGS),
        "far step": (6.0, mirror.LEGS),
        "roughness": (8.0, mirror.even(1)),
    }
)
"""What the actor is taught to guess beside its action. It sees its last guess, which makes that its memory."""

OUTPUTS = Layout({"action": (1.0, mirror.JOINTS), "estimate": (1.0, ESTIMATES.mirror)})

_RECENT = Layout(
    {
        "servo error": (4.0, mirror.JOINTS),
        "spin": (0.6, mirror.AXIAL),
        "acceleration": (0.06, mirror.VECTOR),
        "loads": (1.0, mirror.LEGS),
        "odometry": (1.2, mirror.TWIST),
    }
)
_LONGER = Layout(
    {
        "servo error": (6.0, mirror.JOINTS),
        "angles": (3.0, mirror.JOINTS),
        "up": (4.0, mirror.VECTOR),
        "acceleration": (0.2, mirror.VECTOR),
        "odometry": (3.0, mirror.TWIST),
    }
)

FEATURES = Layout(
    {
        "clock": (1.4, mirror.odd(2)),
        "stepping": (1.0, mirror.even(1)),
        "command": (1.2, mirror.TWIST),
        "up": (4.0, mirror.VECTOR),
        "spin": (0.5, mirror.AXIAL),
        "acceleration": (0.03, mirror.VECTOR),
        "angles": (2.5, mirror.JOINTS),
        "speeds": (0.12, mirror.JOINTS),
        "loads": (1.0, mirror.LEGS),
        "action": (0.5, mirror.JOINTS),
        "estimate": (0.8, ESTIMATES.mirror),
        "recent": (1.0, _RECENT.mirror),
        "longer": (1.0, _LONGER.mirror),
        "drift": (10.0, mirror.TWIST),
    }
)
"""The actor's input."""


class Memory(NamedTuple):
    """What the controller keeps from one period to the next. All zeros is a robot at rest.

    Attributes:
        phase: Of the gait, from 0 to 1. FL and RR swing from 0, FR and RL from 0.5.
        step_for: Seconds of stepping left. At zero the clock stops.
        action: The last action.
        estimate: The actor's last guess of `ESTIMATES`.
        recent: A moving average of the senses over about 50 ms.
        longer: One over about 250 ms.
        drift: The legs' measure of the error in x.vel, y.vel and theta.vel over about 0.7 s, to cancel a steady one.
    """

    phase: Any
    step_for: Any
    action: Any
    estimate: Any
    recent: Any
    longer: Any
    drift: Any


MEMORY_SIZES = Memory(1, 1, len(STANCE), ESTIMATES.size, _RECENT.size, _LONGER.size, 3)


def sense(xp: Any, senses: Senses, command: Any, memory: Memory) -> tuple[Any, Memory]:
    """Advance the memory by one period, and give the actor's input. `command` is x.vel, y.vel, theta.vel and trot."""
    speed_squared = squared(memory.estimate[ESTIMATES.slice("velocity")][0:2], 2)
    shoved = speed_squared > _SHOVED_SPEED**2
    step_for = xp.where(asks_for_steps(command) | shoved, STEP_ON, xp.clip(memory.step_for - PERIOD, 0.0, STEP_ON))
    stepping = xp.where(step_for > PERIOD / 2, 1.0, 0.0)
    # A robot that is shoved well past its command takes the quick steps of a run, or its feet could only skid.
    hurry = xp.clip(speed_squared - squared(command[0:2], 2) - _HURRIED_SPEED**2, 0.0, _MOST_HURRY) * _GAIT_RISE
    phase = (memory.phase + (strides_a_second(command) + hurry) * PERIOD) * stepping
    phase = phase - xp.floor(phase)

    up_b = up_in_body(senses.quaternion)
    angles = senses.angles - STANCE
    loads = xp.clip(senses.foot_forces * (1 / _FULL_LOAD), 0.0, 1.0)
    odometry = odometry_error(xp, senses, loads, command)
    values = {
        "clock": xp.sin(phase * (2 * np.pi) + np.array([0, np.pi / 2])) * stepping,
        "stepping": stepping,
        "command": command[0:3],
        "up": up_b - np.array([0, 0, 1]),
        "spin": senses.spin_b,
        "acceleration": xp.clip(senses.acceleration_b - up_b * GRAVITY, -_ACCELEROMETER_RANGE, _ACCELEROMETER_RANGE),
        "angles": angles,
        "speeds": senses.speeds,
        "loads": loads - 0.5,
        "odometry": odometry,
        "servo error": memory.action * ACTION_SCALE - angles,
        "action": memory.action,
        "estimate": memory.estimate,
    }
    recent = memory.recent + (_RECENT.join(xp, values) - memory.recent) * _FAST
    longer = memory.longer + (_LONGER.join(xp, values) - memory.longer) * _SLOW
    drift = memory.drift + (xp.clip(odometry, -_DRIFT_LIMIT, _DRIFT_LIMIT) - memory.drift) * _SLOWEST
    features = FEATURES.join(xp, values | {"recent": recent, "longer": longer, "drift": drift})
    return features, memory._replace(phase=phase, step_for=step_for, recent=recent, longer=longer, drift=drift)


def odometry_error(xp: Any, senses: Senses, loads: Any, command: Any) -> Any:
    """The error in x.vel, y.vel and theta.vel, if the loaded feet do not slide and the hips are nearly straight.

    Each foot counts by its load, from 0 to 1, and two of them give the whole error. Without this the actor guesses
    its speed from its command, and never sees that it is slow.
    """
    thigh = senses.angles[np.arange(1, 12, 3)]
    calf = thigh + senses.angles[np.arange(2, 12, 3)]
    hip_rate, thigh_rate, knee_rate = (senses.speeds[np.arange(part, 12, 3)] for part in range(3))
    roll_rate, pitch_rate, turn_rate = (senses.spin_b[axis : axis + 1] for axis in range(3))
    # From the knee and from the hip down to the ground, which the foot's ball rolls on.
    below_knee = xp.sin(calf + np.pi / 2) * _LINK + FOOT_RADIUS
    below_hip = xp.sin(thigh + np.pi / 2) * _LINK + below_knee
    ahead = (xp.sin(thigh) + xp.sin(calf)) * -_LINK + _FEET_X
    forward = below_hip * (thigh_rate + pitch_rate) + below_knee * knee_rate + turn_rate * _FEET_Y
    left = below_hip * (hip_rate + roll_rate) * -1.0 - turn_rate * ahead
    errors = [
        ((speed - command[axis : axis + 1]) * loads) @ np.full((4, 1), 0.5)
        for axis, speed in enumerate((forward, left))
    ]
    return xp.concatenate([*errors, turn_rate - command[2:3]])


def move(xp: Any, output: Any, memory: Memory) -> tuple[Any, Memory]:
    """Turn the actor's output into servo targets in rad, and remember it."""
    action = limit(xp, output[OUTPUTS.slice("action")])
    estimate = xp.clip(output[OUTPUTS.slice("estimate")], -10.0, 10.0)
    return to_targets(action), memory._replace(action=action, estimate=estimate)


def limit(xp: Any, action: Any) -> Any:
    return xp.clip(action, _LOWEST, _HIGHEST)


def to_targets(action: Any) -> Any:
    return action * ACTION_SCALE + STANCE


def asks_for_steps(command: Any) -> Any:
    return (command[3:4] > 0.5) | (squared(command[0:3], 3) > _STILL_COMMAND**2)


def strides_a_second(command: Any) -> Any:
    return squared(command[0:2], 2) * _GAIT_RISE + _SLOWEST_GAIT


def up_in_body(quaternion: Any) -> Any:
    """The world's up in the body frame: the last row of the quaternion's rotation matrix. It knows no heading."""
    w, x, y, z = range(4)
    # (2 (x z - w y), 2 (y z + w x), 1 - 2 (x x + y y))
    first = quaternion[np.array([x, y, x])] * quaternion[np.array([z, z, x])] * np.array([2, 2, -2])
    second = quaternion[np.array([w, w, y])] * quaternion[np.array([y, x, y])] * np.array([-2, 2, -2])
    return first + second + np.array([0, 0, 1])


def squared(vector: Any, size: int) -> Any:
    """The squared length, with shape (1,)."""
    return (vector * vector) @ np.ones((size, 1))
