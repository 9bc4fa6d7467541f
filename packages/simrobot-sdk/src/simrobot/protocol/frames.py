"""Camera frames on the wire: a little-endian uint32 length, that much `FramesHeader` JSON, then the pictures.

First come each camera's 8-bit RGB pixels, then the depths as float32, then the segmentations as int32. Each is in the
order of its list in the header, little-endian, and top row first. They are not compressed: on loopback, that would
cost more than it saves.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simrobot.errors import InvalidMessageError
from simrobot.protocol import FramesHeader, Intrinsics, Observation

Image = NDArray[np.uint8]
"""Shape (height, width, 3)."""
Depth = NDArray[np.float32]
"""Shape (height, width): the distance along the camera's axis in m, or 0 where there is nothing."""
Segmentation = NDArray[np.int32]
"""Shape (height, width): the id of what each pixel shows, or 0 where there is nothing."""


@dataclass(frozen=True)
class Frames:
    """Pictures by camera name, with the observation of the instant that they show."""

    images: dict[str, Image]
    observation: Observation
    depth: dict[str, Depth] = field(default_factory=dict)
    segmentation: dict[str, Segmentation] = field(default_factory=dict)
    intrinsics: dict[str, Intrinsics] = field(default_factory=dict)
    """Of the cameras that have depth."""
    labels: list[str] = field(default_factory=list)
    """The name of each id of a segmentation."""


def chosen_cameras(option: str, choice: bool | Iterable[str], taken: Sequence[str]) -> list[str]:
    """Those of the `taken` cameras that an option such as `depth` asks for: True is all of them."""
    if isinstance(choice, bool):
        return list(taken) if choice else []
    names = [choice] if isinstance(choice, str) or not isinstance(choice, Iterable) else list(choice)
    if unknown := [name for name in names if name not in taken]:
        raise InvalidMessageError(f"{option} names {str(unknown[0])[:80]!r}; give True, or some of {list(taken)}.")
    return [name for name in taken if name in names]


def pack(header: FramesHeader, pictures: Sequence[NDArray[Any]]) -> memoryview:
    text = header.model_dump_json().encode()
    start = np.frombuffer(len(text).to_bytes(4, "little") + text, np.uint8)
    # Unlike a join of bytes, NumPy lets other threads run while it copies.
    return np.concatenate([start, *(picture.reshape(-1).view(np.uint8) for picture in pictures)]).data


def unpack(body: bytes | memoryview) -> Frames:
    offset = 4 + int.from_bytes(body[:4], "little")
    header = FramesHeader.model_validate_json(bytes(body[4:offset]))
    shapes = {camera.name: (camera.height, camera.width) for camera in header.cameras}

    def read(shape: tuple[int, ...], dtype: str) -> NDArray[Any]:
        nonlocal offset
        picture = np.ndarray(shape, dtype, body, offset).copy()
        offset += picture.nbytes
        return picture

    images = {name: read((*shape, 3), "u1") for name, shape in shapes.items()}
    depth = {name: read(shapes[name], "<f4") for name in header.depth}
    segmentation = {name: read(shapes[name], "<i4") for name in header.segmentation}
    return Frames(images, header.observation, depth, segmentation, header.intrinsics, header.labels)
