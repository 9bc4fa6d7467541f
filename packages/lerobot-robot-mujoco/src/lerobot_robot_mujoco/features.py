"""What a robot looks like to LeRobot. The robot, the env and the demonstrations all take it from here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from simrobot.errors import InvalidMessageError
from simrobot.lerobot_units import LeRobotUnits
from simrobot.protocol import MAX_IMAGE_SIDE, Descriptor

# LeRobot merges or resumes datasets only of one robot type, and a real LeKiwi is recorded through its client.
_ROBOT_TYPES = {"lekiwi": "lekiwi_client"}


@dataclass
class CameraSize:
    """In pixels. A side that is left out is the profile's."""

    width: int | None = None
    height: int | None = None


class Features(LeRobotUnits):
    """`cameras` chooses among the robot's cameras and sizes them; `None` is all of them at full size."""

    def __init__(self, descriptor: Descriptor, cameras: Mapping[str, CameraSize] | None) -> None:
        super().__init__(descriptor)
        self.robot_type = _ROBOT_TYPES.get(descriptor.profile_id, descriptor.profile_id)
        own = {camera.name: camera for camera in descriptor.cameras}
        self.sizes: dict[str, tuple[int, int]] = {}
        """Each camera's (width, height)."""
        for name, size in (dict.fromkeys(own, CameraSize()) if cameras is None else cameras).items():
            if name not in own:
                raise InvalidMessageError(f"{descriptor.profile_id} has no camera {name!r}; it has {list(own)}.")
            width = own[name].width if size.width is None else size.width
            height = own[name].height if size.height is None else size.height
            if not (1 <= width <= MAX_IMAGE_SIDE and 1 <= height <= MAX_IMAGE_SIDE):
                raise InvalidMessageError(
                    f"The camera {name!r} is {width}x{height}; keep each side from 1 to {MAX_IMAGE_SIDE} pixels."
                )
            self.sizes[name] = width, height
        # MJCF's <attach> puts a slash in names, and LeRobot refuses one in a key.
        self.cameras = {name.replace("/", "_"): name for name in self.sizes}
        """Each camera's name in the model, by its key in LeRobot."""
        if len(self.cameras) < len(self.sizes):
            raise InvalidMessageError(f"LeRobot takes / for _, so two of {list(self.sizes)} are alike; rename one.")
        self.image_shapes = {key: (*self.sizes[name][::-1], 3) for key, name in self.cameras.items()}

    @property
    def of_action(self) -> dict[str, type]:
        return dict.fromkeys(self.action_keys, float)

    @property
    def of_observation(self) -> dict[str, type | tuple[int, ...]]:
        return {**dict.fromkeys(self.state_keys, float), **self.image_shapes}
