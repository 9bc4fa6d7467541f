"""A camera's place and intrinsics as task files and profiles give them, and the MuJoCo camera that has them."""

from __future__ import annotations

import math
from typing import Annotated, Self

import mujoco
import numpy as np
from numpy.typing import NDArray
from pydantic import Field, field_validator, model_validator

from simrobot.protocol import Intrinsics
from simrobot.protocol.wire import Message, Name

Triple = Annotated[list[Annotated[float, Field(ge=-1000, le=1000)]], Field(min_length=3, max_length=3)]
_Part = Annotated[float, Field(ge=-1, le=1)]
_ROUNDING = 0.02  # how far a rotation that was typed with few digits may be from one
_PIXEL = 1e-5  # m on the sensor, where only ratios count
_OPTICAL_TO_MUJOCO = np.diag([1, -1, -1])  # MuJoCo's camera has Y up, and looks along -Z.


class Quaternion(Message):
    """With named parts, since tools differ on their order."""

    w: _Part
    x: _Part
    y: _Part
    z: _Part


class CameraPlace(Message):
    """Where a camera is, in m: in the frame of `body`, or in the world's.

    It looks at `lookAt`, with `up` towards the top of its picture. Or it has a calibration's `rotation`, of OpenCV's
    camera frame (X right, Y down, Z forward): a quaternion, or the rows of the matrix whose columns are those axes.
    """

    body: Name | None = None
    position: Triple
    look_at: Triple | None = None
    up: Triple | None = None
    rotation: Annotated[list[Triple], Field(min_length=3, max_length=3)] | Quaternion | None = None
    intrinsics: Intrinsics | None = None

    @model_validator(mode="after")
    def _is_turned_somehow(self) -> Self:
        self._axes()
        return self

    @field_validator("intrinsics")
    @classmethod
    def _are_in_pixels(cls, given: Intrinsics | None) -> Intrinsics | None:
        if given:
            for focal, centre, side in ((given.fx, given.cx, given.width), (given.fy, given.cy, given.height)):
                if not (side / 20 <= focal <= 1000 * side and 0 <= centre <= side):
                    raise ValueError("fx, fy, cx and cy do not fit this width and height; give them all in px")
        return given

    def add_to(self, body: mujoco.MjsBody, name: str, fovy: float) -> None:
        """`fovy` is the vertical field of view in degrees, unless there are `intrinsics`."""
        right, up, _ = (self._axes() @ _OPTICAL_TO_MUJOCO).T
        camera = body.add_camera(name=name, pos=self.position, xyaxes=[*right, *up], fovy=fovy)
        if given := self.intrinsics:
            camera.resolution = [given.width, given.height]
            camera.sensor_size = [given.width * _PIXEL, given.height * _PIXEL]
            camera.focal_pixel = [given.fx, given.fy]
            camera.principal_pixel = [(given.width - 1) / 2 - given.cx, (given.height - 1) / 2 - given.cy]
            coefficients = given.distortion or []
            camera.distortion[: len(coefficients)] = coefficients

    def _axes(self) -> NDArray[np.float64]:
        """The columns are right, down and forward."""
        if isinstance(self.rotation, Quaternion):
            return _axes_of(self.rotation)
        if self.rotation:
            axes = np.array(self.rotation)
            if not np.allclose(axes.T @ axes, np.eye(3), atol=_ROUNDING) or np.linalg.det(axes) < 0:
                raise ValueError("this matrix is not a rotation; give three rows of length 1, with no mirroring")
            return axes
        if self.look_at is None:
            raise ValueError("give lookAt or rotation")
        forward = np.subtract(self.look_at, self.position)
        looks_straight_down_or_up = math.hypot(*forward[:2]) < 1e-9
        usual_up = [-np.sign(forward[2]), 0, 0] if looks_straight_down_or_up else [0, 0, 1]
        right = np.cross(forward, self.up or usual_up)
        if not np.linalg.norm(right) > 1e-9:
            raise ValueError("it looks along its `up`, or at its own position; move lookAt")
        return np.column_stack([right, np.cross(forward, right), forward])


def _axes_of(rotation: Quaternion) -> NDArray[np.float64]:
    quat = np.array([rotation.w, rotation.x, rotation.y, rotation.z])
    if abs(np.linalg.norm(quat) - 1) > _ROUNDING:
        raise ValueError("this quaternion is not a rotation; give one of length 1")
    axes = np.empty(9)
    mujoco.mju_quat2Mat(axes, quat / np.linalg.norm(quat))
    return axes.reshape(3, 3)
