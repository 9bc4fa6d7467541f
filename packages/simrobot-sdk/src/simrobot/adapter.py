"""What a back end must do. The runtime, Gymnasium and the benchmarks all step a robot through this."""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from simrobot.protocol import Descriptor

Vector = NDArray[np.float64]
"""Channel values in the descriptor's order, in SI units."""


class Adapter(Protocol):
    def describe(self) -> Descriptor:
        """The same descriptor for the adapter's whole life."""

    def validate_action(self, action: Vector) -> Vector:
        """Return the targets that this action would give, or raise `InvalidMessageError`. Changes nothing.

        The action is already complete, finite and within each channel's range.
        """

    def apply_action(self, action: Vector) -> None:
        """Make a validated action the target of the steps that follow."""

    def step(self, substeps: int = 1) -> None:
        """Advance by this many of the descriptor's time steps."""

    def read_observation(self) -> Vector:
        """Measure the present state, into a new array."""

    def safe_stop(self) -> None:
        """Zero the `zero` channels, and hold the `hold` channels where they are measured.

        The runtime may then apply the target of a `hold` channel again, to keep a grip: see `simrobot.stopping`.
        """

    def reset(self, seed: int | None = None) -> None:
        """Go to a start state, the same one for the same seed."""

    def dispose(self) -> None:
        """Free what the adapter holds. Safe to call twice."""
