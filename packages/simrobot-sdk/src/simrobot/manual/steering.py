"""From keys and a gamepad to an action, by the descriptor's bindings."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from simrobot.protocol import Descriptor, Input, Values

DEAD_ZONE = 0.15  # of a stick's travel
BUTTON_AXES = {4: (15, 14), 5: (13, 12), 6: (5, 4), 7: (7, 6), 8: (1, 2), 9: (0, 3)}  # (plus, minus)


def steer(descriptor: Descriptor, input: Input, held: Mapping[str, float], dt: float) -> Values:
    """The complete action after `dt` seconds of this input. `held` gives the `hold` channels' targets so far."""
    demand: dict[str, float] = defaultdict(float)
    for key in descriptor.keys:
        if key.key in input.keys:
            demand[key.channel] += key.value
    for stick in descriptor.gamepad:
        if abs(travel := _axis(input, stick.axis)) > DEAD_ZONE:
            demand[stick.channel] += stick.value * travel
    return {
        c.id: min(max(held[c.id] + demand[c.id] * dt if c.stop == "hold" else demand[c.id], c.min), c.max)
        for c in descriptor.action_channels
    }


def _axis(input: Input, axis: int) -> float:
    if axis in BUTTON_AXES:
        plus, minus = (dict(enumerate(input.buttons)).get(button, 0.0) for button in BUTTON_AXES[axis])
        return plus - minus
    return dict(enumerate(input.axes)).get(axis, 0.0)
