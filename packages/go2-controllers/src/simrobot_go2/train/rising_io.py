"""The part of the controller that gets up from a fall, but for its network, and the rule for when it is in charge.

As in `policy_io.py`, each function takes its array library as `xp`, and every array is one-dimensional.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from simrobot_go2.train import mirror, policy_io
from simrobot_go2.train.mirror import Layout
from simrobot_go2.train.policy_io import PERIOD, Senses

_REACH = 2.5  # times the walking actor's, since a leg must swing far to roll the body over
_EASE = 0.25  # of the way to what the actor asks for, each period
_TUCKED = np.tile([0, 0.5, -0.9], 4) / policy_io.ACTION_SCALE
_SWUNG = np.tile([0, 0.8, 0], 4) / policy_io.ACTION_SCALE
_TOPPLED = 0.25  # the cosine of the tilt past which walking has failed
_UPRIGHT = 0.75
_CROUCHED = -2.55  # rad: a mean knee angle at which the belly is on the ground
_SETTLE = 0.9  # s upright before walking takes over again

OUTPUTS = Layout({"action": (1.0, mirror.JOINTS)})
FEATURES = Layout(
    {
        "up": (1.5, mirror.VECTOR),
        "side": (0.5, mirror.odd(1)),
        "spin": (0.4, mirror.AXIAL),
        "angles": (1.2, mirror.JOINTS),
        "speeds": (0.12, mirror.JOINTS),
        "action": (0.35, mirror.JOINTS),
    }
)


def sense(xp: Any, senses: Senses, action: Any) -> Any:
    """The actor's input. `action` is the last one, on the walking actor's scale."""
    up_b = policy_io.up_in_body(senses.quaternion)
    values = {
        "up": up_b,
        # Flat on its back, a symmetric network could not choose which way to roll.
        "side": xp.where(up_b[1:2] > 0.0, 1.0, -1.0),
        "spin": senses.spin_b,
        "angles": senses.angles - policy_io.STANCE,
        "speeds": senses.speeds,
        "action": action,
    }
    return FEATURES.join(xp, values)


def wanted(xp: Any, output: Any, features: Any) -> Any:
    """What the actor asks for, on the walking actor's scale.

    For an output of zero, the legs tuck in as the robot tips, and swing back towards the floor when it is on its back.
    Without that start, random actions never touch the floor from there, and so never find a way over.
    """
    up_z = (features * (1 / FEATURES.factors))[FEATURES.slice("up")][2:3]
    tipped = xp.clip((up_z - 0.9) * -2.0, 0.0, 1.0)
    inverted = xp.clip(up_z * -1.0, 0.0, 1.0)
    return output * _REACH + tipped * _TUCKED + inverted * _SWUNG


def move(xp: Any, asked: Any, action: Any) -> Any:
    """The next action: eased from the last, towards what is `wanted`."""
    return action + (policy_io.limit(xp, asked) - action) * _EASE


def count_down(xp: Any, senses: Senses, rising_for: Any) -> Any:
    """The seconds for which getting up is still in charge, given the last such figure. At zero the robot walks."""
    tipped = policy_io.up_in_body(senses.quaternion)[2:3] * -1.0
    bent = senses.angles @ np.tile([[0], [0], [-0.25]], (4, 1))
    is_down = (tipped > -_TOPPLED) | (bent > -_CROUCHED)
    while_rising = xp.where(tipped > -_UPRIGHT, _SETTLE, rising_for - PERIOD)
    return xp.where(is_down, _SETTLE, xp.where(rising_for > PERIOD / 2, while_rising, 0.0))
