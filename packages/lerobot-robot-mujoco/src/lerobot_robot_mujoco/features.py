"""What a robot looks like to LeRobot. The robot, the env and the demonstrations all take it from here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast, get_args

import numpy as np
from numpy.typing import NDArray

from simrobot.errors import InvalidMessageError
from simrobot.lerobot_units import Calibration, LeRobotUnits
from simrobot.protocol import MAX_IMAGE_SIDE, Camera, Descriptor, Quality
from simrobot.protocol.frames import Depth
from simrobot_lerobot.dataset import ROBOT_TYPES

DEPTH = "_depth"
"""Follows a camera's key in that of its depth."""
MIN_VIDEO_SIDE = 32  # px; LeRobot's encoder, SVT-AV1, can crash the process on smaller pictures


@dataclass
class CameraSize:
    """In pixels. A side that is left out is the profile's.

    `use_depth` adds the feature NAME_depth. In `mm` it is uint16, as from LeRobot's RealSense; in `m` it is float32.
    """

    width: int | None = None
    height: int | None = None
    use_depth: bool = False
    depth_unit: str = "mm"


class Features(LeRobotUnits):
    """A robot's keys, units, cameras and robot type.

    Args:
        descriptor: The robot.
        cameras: Chooses among its cameras and sizes them. None is all of them at full size.
        calibration: The joints' units. Left out, they are degrees.
        quality: Of the colour pictures: `fast` or `high`.

    Attributes:
        sizes: Each camera's (width, height), by its name in the model.
        cameras: Each camera's name in the model, by its key in LeRobot.
        image_shapes: Each camera's (height, width, 3), by its key, and each depth's (height, width, 1).
        depth_units: Those of the cameras that give depth, by their names in the model.
    """

    def __init__(
        self,
        descriptor: Descriptor,
        cameras: Mapping[str, CameraSize] | None,
        calibration: Calibration | None = None,
        quality: str = "fast",
    ) -> None:
        super().__init__(descriptor, calibration)
        # LeRobot merges or resumes datasets only of one robot type.
        self.robot_type = ROBOT_TYPES.get(descriptor.profile_id, [descriptor.profile_id])[0]
        own = {camera.name: camera for camera in descriptor.cameras}
        if cameras is None:
            cameras = dict.fromkeys(own, CameraSize())
        if unknown := [name for name in cameras if name not in own]:
            raise InvalidMessageError(f"{descriptor.profile_id} has no camera {unknown[0]!r}; it has {list(own)}.")
        self.sizes = {name: _size(own[name], size) for name, size in cameras.items()}
        self.cameras = {camera_key(name): name for name in self.sizes}
        if len(self.cameras) < len(self.sizes):
            raise InvalidMessageError(f"LeRobot takes / for _, so two of {list(self.sizes)} are alike; rename one.")
        self.image_shapes = {camera_key(name): (height, width, 3) for name, (width, height) in self.sizes.items()}
        self.depth_units = {name: camera.depth_unit for name, camera in cameras.items() if camera.use_depth}
        for name, unit in self.depth_units.items():
            key = camera_key(name)
            if unit not in ("mm", "m"):
                raise InvalidMessageError(f"The depth_unit of {name!r} is {unit!r}; give mm or m.")
            if key + DEPTH in self.cameras:
                raise InvalidMessageError(f"The depth of {name!r} has the key of another camera; leave one out.")
            self.image_shapes[key + DEPTH] = (*self.image_shapes[key][:2], 1)
        if quality not in get_args(Quality):
            raise InvalidMessageError(f"No quality {quality!r}; use one of {list(get_args(Quality))}.")
        self.quality = cast(Quality, quality)

    def depths(self, metres: Mapping[str, Depth]) -> dict[str, NDArray[Any]]:
        """Each depth feature by its key, from the pictures by camera name. LeRobot tells the unit by the type."""
        depths: dict[str, NDArray[Any]] = {}
        for name, unit in self.depth_units.items():
            depth = metres[name][..., None]
            in_unit = depth if unit == "m" else np.rint(1000 * depth).clip(0, 2**16 - 1).astype(np.uint16)
            depths[camera_key(name) + DEPTH] = in_unit
        return depths

    @property
    def of_action(self) -> dict[str, type]:
        return dict.fromkeys(self.action_keys, float)

    @property
    def of_observation(self) -> dict[str, type | tuple[int, ...]]:
        return {**dict.fromkeys(self.state_keys, float), **self.image_shapes}

    def check_video_sizes(self, images_flag: str) -> None:
        """Refuse cameras that are too small to encode. `images_flag` is the flag that stores images instead."""
        for name, size in self.sizes.items():
            if min(size) < MIN_VIDEO_SIDE:
                raise InvalidMessageError(
                    f"The camera {name!r} is too small for video; give each side {MIN_VIDEO_SIDE} pixels, "
                    f"or {images_flag}."
                )


def camera_arguments(sizes: Mapping[str, tuple[int, int]], depth_units: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    """The fields of each camera's `CameraSize`."""
    arguments: dict[str, dict[str, Any]] = {name: {"width": w, "height": h} for name, (w, h) in sizes.items()}
    for name, unit in depth_units.items():
        arguments[name] |= {"use_depth": True, "depth_unit": unit}
    return arguments


def camera_key(name: str) -> str:
    """MJCF's <attach> puts a slash in names, and LeRobot refuses one in a key."""
    return name.replace("/", "_")


def _size(camera: Camera, size: CameraSize) -> tuple[int, int]:
    width = camera.width if size.width is None else size.width
    height = camera.height if size.height is None else size.height
    if not (1 <= width <= MAX_IMAGE_SIDE and 1 <= height <= MAX_IMAGE_SIDE):
        raise InvalidMessageError(
            f"The camera {camera.name!r} is {width}x{height}; keep each side from 1 to {MAX_IMAGE_SIDE} pixels."
        )
    return width, height
