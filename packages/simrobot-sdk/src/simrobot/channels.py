"""Between values keyed by channel id and vectors in channel order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from simrobot.adapter import Vector
from simrobot.errors import InvalidMessageError
from simrobot.protocol import ActionChannel, Channel, Values


def to_values(channels: Sequence[Channel], vector: Vector) -> Values:
    return dict(zip([channel.id for channel in channels], vector.tolist(), strict=True))


def to_vector(channels: Sequence[Channel], values: Mapping[str, float]) -> Vector:
    return np.array([values[channel.id] for channel in channels], dtype=np.float64)


def check_action(channels: Sequence[ActionChannel], values: Mapping[str, float]) -> None:
    """Refuse an action unless it gives every channel, and nothing else, a value within its range."""
    ids = {channel.id for channel in channels}
    if values.keys() != ids:
        if unknown := sorted(str(key)[:80] for key in values.keys() - ids):
            raise InvalidMessageError(f"No action channel {unknown[:10]}; use {sorted(ids)}.")
        raise InvalidMessageError(f"The action lacks {sorted(ids - values.keys())}; give every channel.")
    for channel in channels:
        if not channel.min <= values[channel.id] <= channel.max:
            raise InvalidMessageError(
                f"{channel.id} is {values[channel.id]}; keep it from {channel.min} to {channel.max} {channel.unit}."
            )


def at_rest(channels: Sequence[ActionChannel], held: Mapping[str, float]) -> Values:
    """The action that stops: `hold` channels take their value in `held`, brought into range, and the others zero."""
    return {c.id: min(max(held[c.id], c.min), c.max) if c.stop == "hold" else 0.0 for c in channels}
