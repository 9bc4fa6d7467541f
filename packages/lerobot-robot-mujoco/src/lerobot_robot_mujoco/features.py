"""What a robot looks like to LeRobot. The robot, the env and the demonstrations all take it from here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from simrobot.errors import InvalidMessageError
from simrobot.lerobot_units import Calibration, LeRobotUnits
from simrobot.protocol import MAX_IMAGE_SIDE, Camera, Descriptor
from simrobot_lerobot.dataset import ROBOT_TYPES

MIN_VIDEO_SIDE = 32  # px; LeRobot's encoder, SVT-AV1, can crash the process on smaller pictures


@dataclass
class CameraSize:
    """In pixels. A side that is left out is the profile's."""

    width: int | None = None
    height: int | None = None


class Features(LeRobotUnits):
    """A robot's keys, units, cameras and robot type.

    Args:
        descriptor: The robot.
        cameras: Chooses among its cameras and sizes them. None is all of them at full size.
        calibration: The joints' units. Left out, they are degrees.

    Attributes:
        sizes: Each camera's (width, height), by its name in the model.
        cameras: Each camera's name in the model, by its key in LeRobot.
        image_shapes: Each camera's (height, width, 3), by its key.
    """

    def __init__(
        self, descriptor: Descriptor, cameras: Mapping[str, CameraSize] | None, calibration: Calibration | None = None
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
