"""Pictures of a MuJoCo model: its own cameras at any size, and free views."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import mujoco
import numpy as np
from numpy.typing import NDArray
from PIL import Image as Pillow

from simrobot.mujoco.interpreter import find
from simrobot.mujoco.rendering.canvas import Canvas
from simrobot.mujoco.rendering.effects import CameraFlaws, Effects
from simrobot.mujoco.rendering.gl import refuse_if_forked
from simrobot.mujoco.rendering.lens import Lens, intrinsics_of
from simrobot.mujoco.rendering.segments import Segments
from simrobot.profile import Tint
from simrobot.protocol import Camera, Intrinsics, Quality
from simrobot.protocol.frames import Depth, Image, Segmentation

_SMOOTHING = 2  # A high quality is drawn this many times as wide and as high, and then shrunk.


@dataclass(frozen=True)
class View:
    """A camera that is not in the model. It looks at `body`, or at `lookat` (world frame, m) if there is none.

    `distance` is in m. Angles are in degrees: azimuth 0 looks along world X, and a negative elevation looks down.
    """

    width: int = 640
    height: int = 480
    body: str | None = None
    lookat: tuple[float, float, float] = (0, 0, 0)
    distance: float = 1.2
    azimuth: float = 135
    elevation: float = -25


class CameraRig:
    """Loads OpenGL at the first picture. Draw and close from one thread; the GIL is free while it draws."""

    def __init__(self, model: mujoco.MjModel, tints: Sequence[Tint] = ()) -> None:
        self._model = model
        self._tints = [(tint, find(model, "body", tint.body)) for tint in tints]
        self._canvas: Canvas | None = None

    @property
    def labels(self) -> list[str]:
        """The name of each id of a segmentation."""
        return self._segments.labels

    def intrinsics(self, camera: Camera) -> Intrinsics | None:
        """None for a camera with no perspective."""
        return intrinsics_of(self._model, find(self._model, "camera", camera.name), camera.width, camera.height)

    def render(
        self,
        data: mujoco.MjData,
        cameras: Sequence[Camera | View],
        values: Mapping[str, float] | None = None,
        effects: Effects | None = None,
        quality: Quality = "fast",
    ) -> list[Image]:
        """Draw `data`, whose positions must be computed.

        Args:
            values: The observation, which switches the tints.
            effects: Those of a randomised episode: `physics.effects`.
            quality: `"high"` adds shadows and smooth edges, which in software cost several times the picture itself.
        """
        if not cameras:
            return []
        is_high = quality == "high"
        scale = _SMOOTHING if is_high else 1
        tints = {body: tint.rgba for tint, body in self._tints if _is_on(tint, data, values or {})}
        effects = effects or Effects()
        images = []
        with self._open(shadows=is_high).drawing() as canvas:
            for camera in cameras:
                shot = self._set_up(canvas, data, camera, effects, scale)
                self._tint(canvas.scene, tints)
                image = shot.bend(canvas.draw_colour(*shot.size, shadows=is_high))
                if is_high:
                    image = np.array(Pillow.fromarray(image).reduce(scale))
                images.append(shot.flaws.spoil(image, data.time) if shot.flaws else image)
        return images

    def measure(
        self,
        data: mujoco.MjData,
        cameras: Sequence[Camera],
        depth: Collection[str],
        segmentation: Collection[str],
        effects: Effects | None = None,
    ) -> tuple[dict[str, Depth], dict[str, Segmentation]]:
        """The depths and the segmentations of the cameras so named. Each pixel is that of `render`'s picture."""
        depths: dict[str, Depth] = {}
        segmentations: dict[str, Segmentation] = {}
        effects = effects or Effects()
        for camera in cameras:
            if camera.name not in (*depth, *segmentation):
                continue
            with self._open(shadows=False).drawing() as canvas:
                shot = self._set_up(canvas, data, camera, effects, scale=1)
                self._segments.number(canvas.scene, len(effects.props))
                distances, ids = canvas.draw_depth_and_ids(*shot.size)
            if camera.name in depth:
                depths[camera.name] = shot.bend(distances)
            if camera.name in segmentation:
                segmentations[camera.name] = shot.bend(ids)
        return depths, segmentations

    def close(self) -> None:
        """Safe to call twice."""
        if self._canvas:
            self._canvas.close()
            self._canvas = None

    @cached_property
    def _segments(self) -> Segments:
        return Segments(self._model)

    def _open(self, shadows: bool) -> Canvas:
        refuse_if_forked()
        if shadows and self._canvas and not self._canvas.has_shadows:
            self.close()
        self._canvas = self._canvas or Canvas(self._model, shadows)
        return self._canvas

    def _set_up(
        self, canvas: Canvas, data: mujoco.MjData, camera: Camera | View, effects: Effects, scale: int
    ) -> _Shot:
        """Fill the canvas's scene with what the camera sees."""
        model, eye = self._model, mujoco.MjvCamera()
        size = scale * camera.width, scale * camera.height
        if isinstance(camera, View):
            eye.lookat = data.xpos[find(model, "body", camera.body)] if camera.body else camera.lookat
            eye.distance, eye.azimuth, eye.elevation = camera.distance, camera.azimuth, camera.elevation
            canvas.arrange(data, eye, effects.props)
            return _Shot(size)
        index = find(model, "camera", camera.name)
        eye.type, eye.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, index
        canvas.arrange(data, eye, effects.props)
        flaws = effects.flaws.get(camera.name)
        is_calibrated = model.cam_sensorsize[index].any() or model.cam_distortion[index].any()
        if is_calibrated and (intrinsics := intrinsics_of(model, index, *size)):
            lens = Lens.of(intrinsics)
            lens.set_frustum(canvas.scene)
            return _Shot((lens.width, lens.height), flaws, lens)
        return _Shot(size, flaws)

    def _tint(self, scene: mujoco.MjvScene, tints: Mapping[int, list[float]]) -> None:
        if tints:
            bodies = self._model.geom_bodyid
            for geom in scene.geoms[: scene.ngeom]:
                if geom.objtype == int(mujoco.mjtObj.mjOBJ_GEOM) and bodies[geom.objid] in tints:
                    geom.rgba = tints[bodies[geom.objid]]


@dataclass(frozen=True)
class _Shot:
    """The (width, height) to draw, and what then bends the drawing into the camera's picture."""

    size: tuple[int, int]
    flaws: CameraFlaws | None = None
    lens: Lens | None = None

    def bend(self, picture: NDArray[Any]) -> NDArray[Any]:
        if self.lens:
            picture = self.lens.bend(picture)
        return self.flaws.bend(picture) if self.flaws else picture


def _is_on(tint: Tint, data: mujoco.MjData, values: Mapping[str, float]) -> bool:
    level = data.body(tint.switch).xpos[2] if tint.switch else values.get(tint.channel, 0)
    return bool(level > 0.5)
