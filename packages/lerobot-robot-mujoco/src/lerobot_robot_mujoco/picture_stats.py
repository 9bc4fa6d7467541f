"""A dataset's statistics of its pictures. LeRobot's own way takes longer than drawing a small picture does."""

from __future__ import annotations

from contextlib import AbstractContextManager
from typing import Any
from unittest.mock import patch

import numpy as np
from lerobot.datasets import compute_stats
from numpy.typing import NDArray

_LEVELS = np.arange(256.0)


class LevelCounts(compute_stats.RunningQuantileStats):
    """Counts how often each colour has each of its 256 levels. Anything but bytes is left to LeRobot."""

    _counts: NDArray[np.int64] | None = None

    def update(self, batch: NDArray[Any]) -> None:
        if batch.dtype != np.uint8:
            super().update(batch)
            return
        colours = batch.reshape(-1, batch.shape[-1]).T
        counts = np.array([np.bincount(colour, minlength=len(_LEVELS)) for colour in colours])
        self._counts = counts if self._counts is None else self._counts + counts

    def get_statistics(self) -> dict[str, NDArray[Any]]:
        if self._counts is None:
            return super().get_statistics()
        total = self._counts[0].sum()
        mean = self._counts @ _LEVELS / total
        variance = self._counts @ _LEVELS**2 / total - mean**2
        stats = {"mean": mean, "std": np.sqrt(variance.clip(0)), "count": np.array([total])}
        shares = {"min": 0.0, "max": 1.0} | dict(zip(self._quantile_keys, self._quantile_list, strict=True))
        for name, share in shares.items():
            is_reached = self._counts.cumsum(axis=1) >= max(1, share * total)
            stats[name] = _LEVELS[is_reached.argmax(axis=1)]
        return stats


def counting_levels() -> AbstractContextManager[object]:
    """In this block, LeRobot's video encoder uses `LevelCounts`."""
    return patch.object(compute_stats, "RunningQuantileStats", LevelCounts)
