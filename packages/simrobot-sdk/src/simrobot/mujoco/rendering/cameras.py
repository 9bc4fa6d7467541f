"""Pictures of a MuJoCo model: its own cameras at any size, and free views."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np

from simrobot.errors import UnsupportedError
from simrobot.mujoco.interpreter import find
from simrobot.mujoco.rendering.effects import Effects, Prop
from simrobot.mujoco.rendering.gl import Context, open_context, refuse_if_forked
from simrobot.profile import Tint
from simrobot.protocol import Camera
from simrobot.protocol.frames import Image

_LARGEST_REPAINTED = 1024**2  # px: each picture first looks whether these have changed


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
    """Loads OpenGL at the first `render`. Render and close from one thread; the GIL is free while it draws.

    Shadows, reflections and anti-aliasing are off: in software they cost many times the picture itself.
    """

    def __init__(self, model: mujoco.MjModel, tints: Sequence[Tint] = ()) -> None:
        self._model = model
        self._tints = [(tint, find(model, "body", tint.body)) for tint in tints]
        self._gl: Context | None = None
        self._free: Callable[[], None]

    def render(
        self,
        data: mujoco.MjData,
        cameras: Sequence[Camera | View],
        values: Mapping[str, float] | None = None,
        effects: Effects | None = None,
    ) -> list[Image]:
        """Draw `data`, whose positions must be computed.

        Args:
            values: The observation, which switches the tints.
            effects: Those of a randomised episode: `physics.effects`.
        """
        if not cameras:
            return []
        refuse_if_forked()
        eyes = [self._eye(camera, data) for camera in cameras]
        tints = {body: tint.rgba for tint, body in self._tints if _is_on(tint, data, values or {})}
        with (self._gl or self._open()).as_current():
            size = max(camera.width for camera in cameras), max(camera.height for camera in cameras)
            if size != (self._context.offWidth, self._context.offHeight):
                mujoco.mjr_resizeOffscreen(*size, self._context)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
            self._upload_changed_textures()
            props = effects.props if effects else ()
            images = [self._draw(data, eye, c, tints, props) for eye, c in zip(eyes, cameras, strict=True)]
        for index, camera in enumerate(cameras):
            if effects and isinstance(camera, Camera) and camera.name in effects.flaws:
                images[index] = effects.flaws[camera.name].apply(images[index], data.time)
        return images

    def close(self) -> None:
        """Safe to call twice."""
        if self._gl:
            self._gl = None
            self._free()

    def _open(self) -> Context:
        model, quality = self._model, self._model.vis.quality
        _, gl = open_context()
        settings = quality.offsamples, quality.shadowsize
        quality.offsamples = quality.shadowsize = 0
        try:
            with gl.as_current():
                self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        except mujoco.FatalError as error:
            gl.free()
            raise UnsupportedError(f"MuJoCo cannot draw with this OpenGL ({error}); update the driver.") from None
        finally:
            quality.offsamples, quality.shadowsize = settings
        self._uploaded = {texture: texture_pixels(model, texture).copy() for texture in scene_textures(model)}
        self._scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 1000)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False
        # Left to itself, MjrContext would delete its buffers in whichever context is current: perhaps another rig's.
        self._gl, self._free = gl, weakref.finalize(self, _free, gl, self._context)
        return gl

    def _upload_changed_textures(self) -> None:
        for texture, uploaded in self._uploaded.items():
            pixels = texture_pixels(self._model, texture)
            if not np.array_equal(pixels, uploaded):
                uploaded[:] = pixels
                mujoco.mjr_uploadTexture(self._model, self._context, texture)

    def _eye(self, camera: Camera | View, data: mujoco.MjData) -> mujoco.MjvCamera:
        eye = mujoco.MjvCamera()
        if isinstance(camera, View):
            eye.lookat = data.xpos[find(self._model, "body", camera.body)] if camera.body else camera.lookat
            eye.distance, eye.azimuth, eye.elevation = camera.distance, camera.azimuth, camera.elevation
        else:
            eye.type, eye.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, find(self._model, "camera", camera.name)
        return eye

    def _draw(
        self,
        data: mujoco.MjData,
        eye: mujoco.MjvCamera,
        size: Camera | View,
        tints: Mapping[int, list[float]],
        props: Sequence[Prop],
    ) -> Image:
        model, scene = self._model, self._scene
        viewport = mujoco.MjrRect(0, 0, size.width, size.height)
        mujoco.mjv_updateScene(model, data, self._options, None, eye, mujoco.mjtCatBit.mjCAT_ALL, scene)
        if tints:
            for geom in scene.geoms[: scene.ngeom]:
                if geom.objtype == int(mujoco.mjtObj.mjOBJ_GEOM) and model.geom_bodyid[geom.objid] in tints:
                    geom.rgba = tints[model.geom_bodyid[geom.objid]]
        for prop in props:
            geom = scene.geoms[scene.ngeom]
            mujoco.mjv_initGeom(geom, prop.kind, prop.size, prop.position, prop.rotation, prop.rgba)
            scene.ngeom += 1
        mujoco.mjr_render(viewport, scene, self._context)
        pixels = np.empty((size.height, size.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, viewport, self._context)
        return pixels[::-1].copy()


def scene_textures(model: mujoco.MjModel) -> list[int]:
    """The ids of the sky, and of the colour pictures on the world body's geoms. An episode may repaint these."""
    materials = model.geom_matid[(model.geom_bodyid == 0) & (model.geom_matid >= 0)]
    on_scenery = np.isin(np.arange(model.ntex), model.mat_texid[materials, mujoco.mjtTextureRole.mjTEXROLE_RGB])
    is_sky = model.tex_type == int(mujoco.mjtTexture.mjTEXTURE_SKYBOX)
    is_small = model.tex_width * model.tex_height <= _LARGEST_REPAINTED
    return list(np.flatnonzero((on_scenery | is_sky) & is_small & (model.tex_nchannel >= 3)).tolist())


def texture_pixels(model: mujoco.MjModel, texture: int) -> Image:
    """A view of shape (height, width, channels)."""
    shape = model.tex_height[texture], model.tex_width[texture], model.tex_nchannel[texture]
    pixels: Image = model.tex_data[model.tex_adr[texture] :][: math.prod(shape)].reshape(shape)
    return pixels


def _is_on(tint: Tint, data: mujoco.MjData, values: Mapping[str, float]) -> bool:
    level = data.body(tint.switch).xpos[2] if tint.switch else values.get(tint.channel, 0)
    return bool(level > 0.5)


def _free(gl: Context, context: mujoco.MjrContext) -> None:
    with gl.as_current():
        context.free()
    gl.free()
