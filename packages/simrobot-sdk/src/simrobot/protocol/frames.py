"""Camera frames on the wire: a little-endian uint32 length, that much `FramesHeader` JSON, then each camera's pixels.

Pixels are 8-bit RGB, top row first. They are not compressed: on loopback, that would cost more than it saves.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simrobot.protocol import FramesHeader, Observation

Image = NDArray[np.uint8]
"""Shape (height, width, 3)."""


@dataclass(frozen=True)
class Frames:
    """Images by camera name, with the observation of the instant that they show."""

    images: dict[str, Image]
    observation: Observation


def pack(header: FramesHeader, images: Sequence[Image]) -> memoryview:
    text = header.model_dump_json().encode()
    start = np.frombuffer(len(text).to_bytes(4, "little") + text, np.uint8)
    # Unlike a join of bytes, NumPy lets other threads run while it copies.
    return np.concatenate([start, *(image.reshape(-1) for image in images)]).data


def unpack(body: bytes | memoryview) -> Frames:
    offset = 4 + int.from_bytes(body[:4], "little")
    header = FramesHeader.model_validate_json(bytes(body[4:offset]))
    images = {}
    for camera in header.cameras:
        shape = (camera.height, camera.width, 3)
        images[camera.name] = np.ndarray(shape, np.uint8, body, offset).copy()
        offset += images[camera.name].nbytes
    return Frames(images, header.observation)
