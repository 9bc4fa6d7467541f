"""What an episode adds to its pictures alone: things that lie about, and the flaws of a cheap camera."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageFilter

from simrobot.adapter import Vector
from simrobot.mujoco.rendering.lens import resample
from simrobot.protocol.frames import Image

_GRAIN_SHIFTS = 2**16


@dataclass(frozen=True)
class Prop:
    """A primitive that is drawn, and is not in the model. Its fields are those of `mjv_initGeom`."""

    kind: mujoco.mjtGeom
    size: Vector
    position: Vector
    rotation: Vector
    rgba: NDArray[np.float32]


@dataclass(frozen=True)
class CameraFlaws:
    gains: tuple[float, ...]
    """Of red, green and blue: the exposure times the white balance."""
    noise: float
    """The standard deviation, in levels of 255."""
    blur: float
    """How far a point spreads each way, as a share of the picture's height."""
    distortion: float
    """The share by which the corners are drawn in. Positive is a barrel."""
    seed: int

    def bend(self, picture: NDArray[Any]) -> NDArray[Any]:
        """The lens distortion, which depth and segmentation get too."""
        height, width = picture.shape[:2]
        return resample(picture, _sources(width, height, self.distortion))

    def spoil(self, image: Image, time: float) -> Image:
        """All the rest. The noise follows from the simulated time, so that the same instant gives the same picture."""
        height, width, _ = image.shape
        blurred = np.asarray(Pillow.fromarray(image).filter(ImageFilter.BoxBlur(self.blur * height)))
        # NumPy is much faster along whole rows than along a pixel's three colours.
        levels = blurred.reshape(height, -1) * np.tile(np.array(self.gains, np.float32), width)
        shift = np.random.default_rng([self.seed, round(time * 1000)]).integers(_GRAIN_SHIFTS)
        levels += self.noise * _grain(image.size)[shift : shift + image.size].reshape(height, -1) + 0.5
        return np.asarray(levels.clip(0, 255), np.uint8).reshape(image.shape)


@dataclass(frozen=True)
class Effects:
    props: Sequence[Prop] = ()
    flaws: Mapping[str, CameraFlaws] = field(default_factory=dict)
    """By the camera's name."""


@lru_cache(maxsize=64)
def _sources(width: int, height: int, distortion: float) -> NDArray[np.int32]:
    """For each pixel, the index of the one that it shows. None lies outside the picture."""
    y, x = np.ogrid[-(height - 1) / 2 : height / 2, -(width - 1) / 2 : width / 2]
    squared_radius = (x**2 + y**2) / ((width / 2) ** 2 + (height / 2) ** 2)
    scale = (1 + distortion * squared_radius) / max(1, 1 + distortion)
    rows = np.rint(y * scale + (height - 1) / 2)
    columns = np.rint(x * scale + (width - 1) / 2)
    return np.asarray(rows * width + columns, np.int32)


@lru_cache(maxsize=4)
def _grain(size: int) -> NDArray[np.float32]:
    """Drawing new noise would cost more than the picture, so each frame takes another stretch of this."""
    return np.random.default_rng(0).standard_normal(size + _GRAIN_SHIFTS, dtype=np.float32)
