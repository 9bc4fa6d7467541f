"""A camera's intrinsics and lens distortion, in OpenCV's model, which MuJoCo stores and its renderer leaves out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.protocol import MAX_IMAGE_SIDE, Intrinsics

_PERSPECTIVE = int(mujoco.mjtProjection.mjPROJ_PERSPECTIVE)
_ITERATIONS = 20
_MAX_TANGENT = 4  # of a ray's angle from the axis: 76°


def is_plain(model: mujoco.MjModel, camera: int) -> bool:
    """Whether the camera has square pixels, its axis in the middle and no distortion, so that `fovy` says it all."""
    fx, fy, shift_x, shift_y = model.cam_intrinsic[camera].tolist()
    return fx == fy and not (shift_x or shift_y or model.cam_distortion[camera].any())


def intrinsics_of(model: mujoco.MjModel, camera: int, width: int, height: int) -> Intrinsics | None:
    """For a picture of this size, which keeps the camera's vertical field of view. None if it has no perspective."""
    if model.cam_projection[camera] != _PERSPECTIVE:
        return None
    if model.cam_sensorsize[camera].all():
        in_pixels = model.cam_intrinsic[camera].astype(float) * height / model.cam_sensorsize[camera, 1]
        fx, fy, shift_x, shift_y = in_pixels.tolist()
    else:
        fx = fy = height / 2 / math.tan(math.radians(model.cam_fovy[camera]) / 2)
        shift_x = shift_y = 0
    distortion = model.cam_distortion[camera]
    return Intrinsics(
        width=width,
        height=height,
        fx=fx,
        fy=fy,
        cx=(width - 1) / 2 - shift_x,
        cy=(height - 1) / 2 - shift_y,
        distortion=distortion.tolist() if distortion.any() else None,
    )


@dataclass(frozen=True)
class Lens:
    """The pinhole picture to draw, and how to make the camera's picture of it.

    The pinhole picture's edges are tangents of their angles from the axis, with X to the right and Y down.
    """

    width: int
    height: int
    left: float
    right: float
    top: float
    bottom: float
    sources: NDArray[np.int32] | None = None
    """For each of the camera's pixels, the index of the drawn one that it shows, or -1 if no ray reaches it."""

    @classmethod
    def of(cls, camera: Intrinsics) -> Lens:
        straight = cls(
            camera.width,
            camera.height,
            left=(-0.5 - camera.cx) / camera.fx,
            right=(camera.width - 0.5 - camera.cx) / camera.fx,
            top=(-0.5 - camera.cy) / camera.fy,
            bottom=(camera.height - 0.5 - camera.cy) / camera.fy,
        )
        return _distorting(straight, tuple(camera.distortion)) if camera.distortion else straight

    def set_frustum(self, scene: mujoco.MjvScene) -> None:
        for eye in scene.camera:
            near = eye.frustum_near
            eye.frustum_center = near * (self.left + self.right) / 2
            eye.frustum_width = near * (self.right - self.left) / 2  # MuJoCo takes it for half the width.
            eye.frustum_top = -near * self.top
            eye.frustum_bottom = -near * self.bottom

    def bend(self, drawn: NDArray[Any]) -> NDArray[Any]:
        if self.sources is None:
            return drawn
        bent = resample(drawn, self.sources)
        bent[self.sources < 0] = 0
        return bent


def resample(picture: NDArray[Any], sources: NDArray[np.int32]) -> NDArray[Any]:
    """Each pixel takes the value of one other, unblended, so that depths and ids stay true."""
    return picture.reshape(-1, *picture.shape[2:]).take(sources, axis=0)


@lru_cache(maxsize=16)
def _distorting(straight: Lens, coefficients: tuple[float, ...]) -> Lens:
    pitch_x = (straight.right - straight.left) / straight.width
    pitch_y = (straight.bottom - straight.top) / straight.height
    rows, columns = np.indices((straight.height, straight.width), np.float32) + 0.5
    seen = straight.left + columns * pitch_x + 1j * (straight.top + rows * pitch_y)
    rays, is_reached = _undistort(seen, coefficients, tolerance=pitch_y / 2)
    rays[~is_reached] = 0
    left, right = float(rays.real.min() - pitch_x), float(rays.real.max() + pitch_x)
    top, bottom = float(rays.imag.min() - pitch_y), float(rays.imag.max() + pitch_y)
    # As fine as the camera's own pixels are in the middle, within bounds.
    width = min(round((right - left) / pitch_x), 2 * straight.width, 2 * MAX_IMAGE_SIDE)
    height = min(round((bottom - top) / pitch_y), 2 * straight.height, 2 * MAX_IMAGE_SIDE)
    source_columns = ((rays.real - left) / (right - left) * width).astype(np.int32)
    source_rows = ((rays.imag - top) / (bottom - top) * height).astype(np.int32)
    sources = np.where(is_reached, source_rows * width + source_columns, -1)
    return Lens(width, height, left, right, top, bottom, sources)


def _undistort(
    seen: NDArray[np.complex64], coefficients: tuple[float, ...], tolerance: float
) -> tuple[NDArray[np.complex64], NDArray[np.bool_]]:
    """The rays, as x + iy at a depth of 1, that the lens bends to `seen`, and for which points there is one."""
    k1, k2, p1, p2, k3, k4, k5, k6 = coefficients
    rays = seen.copy()
    with np.errstate(all="ignore"):  # Some calibrations fold over in the corners, where this diverges.
        for _ in range(_ITERATIONS):
            x, y = rays.real, rays.imag
            r2 = x * x + y * y
            radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            tangential_x = 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
            tangential_y = 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
            miss = seen - (rays * radial + tangential_x + 1j * tangential_y)
            rays += miss / radial
            if np.abs(miss).max() < tolerance / 2:
                break
        return rays, (np.abs(miss) < tolerance) & (np.abs(rays) < _MAX_TANGENT) & (radial > 0)
