"""Procedural patterns that repeat without a seam. Each is a grey picture, which a material's colour tints."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

SIDE = 128  # px
Shades = NDArray[np.float64]
"""Brightness from 0 to 1, of shape (SIDE, SIDE)."""
Pattern = Callable[[np.random.Generator], Shades]

_Y, _X = np.mgrid[:SIDE, :SIDE] / SIDE


def noise(rng: np.random.Generator, width: float, height: float) -> Shades:
    """Blotches of about this size in px, with a mean of 0 and a standard deviation of 1."""
    across = np.fft.rfftfreq(SIDE)[None, :] * width
    down = np.fft.fftfreq(SIDE)[:, None] * height
    blur = np.exp(-4 * (across**2 + down**2))
    blur[0, 0] = 0
    blotches = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((SIDE, SIDE))) * blur)
    return np.asarray(blotches / blotches.std())


def chequers(rng: np.random.Generator) -> Shades:
    return np.where((_X < 0.5) == (_Y < 0.5), 1.0, 0.8)


def wood(rng: np.random.Generator) -> Shades:
    """Grain along X."""
    return 0.88 + 0.03 * noise(rng, 60, 2) + 0.02 * noise(rng, 90, 14)


def planks(rng: np.random.Generator) -> Shades:
    """Eight boards along X, with staggered ends."""
    count = 8
    board = (_Y * count).astype(int)
    along = (_X + rng.random(count)[board]) % 1
    joints = (_Y * count % 1 < count / SIDE) | (along < 1 / SIDE)
    return np.asarray(wood(rng) * rng.uniform(0.88, 1.05, count)[board] * np.where(joints, 0.72, 1))


def slabs(rng: np.random.Generator) -> Shades:
    """Four by four paving stones."""
    count = 4
    tones = rng.uniform(0.82, 0.95, (count, count))[(_Y * count).astype(int), (_X * count).astype(int)]
    joints = (_X * count % 1 < count / SIDE) | (_Y * count % 1 < count / SIDE)
    return np.asarray((tones + 0.015 * noise(rng, 2, 2)) * np.where(joints, 0.7, 1))


def stone(rng: np.random.Generator) -> Shades:
    return 0.86 + 0.025 * noise(rng, 14, 14) + 0.02 * noise(rng, 2, 2)


def plaster(rng: np.random.Generator) -> Shades:
    return 0.97 + 0.004 * noise(rng, 8, 8)


def grass(rng: np.random.Generator) -> Shades:
    return 0.8 + 0.04 * noise(rng, 20, 20) + 0.06 * noise(rng, 2, 2)


def rug(rng: np.random.Generator) -> Shades:
    """A whole rug: diamonds inside a striped border."""
    from_edge = np.minimum(np.minimum(_X, 1 - _X), np.minimum(_Y, 1 - _Y))
    border = np.where((from_edge > 0.04) & (from_edge < 0.08), 1.0, 0.55)
    diamonds = np.abs(_X * 4 % 1 - 0.5) + np.abs(_Y * 4 % 1 - 0.5)
    middle = np.where(diamonds * 4 % 1 < 0.35, 0.95, 0.7)
    return np.where(from_edge < 0.125, border, middle) + 0.02 * noise(rng, 1, 1)
