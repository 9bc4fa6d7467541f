"""MuJoCo's classic renderer on an OpenGL context of its own: one pinhole picture at a time, top row first."""

from __future__ import annotations

import copy
import math
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import mujoco
import numpy as np

from simrobot.errors import UnsupportedError
from simrobot.mujoco.rendering.effects import Prop
from simrobot.mujoco.rendering.gl import Context, open_context
from simrobot.mujoco.rendering.scenery import (
    SHADOW_MAP,
    SHADOW_REACH,
    CoarseFloor,
    aim_shadows,
    align_shadow_map,
    behind_the_sky,
)
from simrobot.protocol.frames import Depth, Image, Segmentation

_LARGEST_REPAINTED = 1024**2  # px: each picture first looks whether these have changed
_SPARE_ROOM = 4
_SMALL_BUFFER = 2**21  # px
_FLAG = mujoco.mjtRndFlag


class Canvas:
    """Within `drawing`, `arrange` the scene and then draw it. `shadows` makes room for them, which takes memory."""

    def __init__(self, model: mujoco.MjModel, shadows: bool) -> None:
        self._model = model
        self.has_shadows = shadows
        self._has_sky = int(mujoco.mjtTexture.mjTEXTURE_SKYBOX) in model.tex_type
        self._floor = CoarseFloor.find(model)
        uploaded = copy.copy(model)
        uploaded.vis.quality.offsamples = 0
        uploaded.vis.quality.shadowsize = SHADOW_MAP if shadows else 0
        uploaded.vis.map.shadowclip = SHADOW_REACH / model.stat.extent
        if self._floor:
            self._floor.resize(uploaded)
        _, self._gl = open_context()
        try:
            with self._gl.as_current():
                self._context = mujoco.MjrContext(uploaded, mujoco.mjtFontScale.mjFONTSCALE_50)
                if shadows:
                    align_shadow_map()
        except mujoco.FatalError as error:
            self._gl.free()
            raise UnsupportedError(f"MuJoCo cannot draw with this OpenGL ({error}); update the driver.") from None
        # Left to itself, MjrContext would delete its buffers in whichever context is current: perhaps another rig's.
        self.close = weakref.finalize(self, _free, self._gl, self._context)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        self._textures = {texture: texture_pixels(uploaded, texture).copy() for texture in scene_textures(model)}
        self._viewport = mujoco.MjrRect(0, 0, 1, 1)
        self._size = (0, 0)
        self.scene = mujoco.MjvScene(model, model.ngeom + model.nsite + 1000)
        self.scene.flags[_FLAG.mjRND_REFLECTION] = False
        self.scene.flags[_FLAG.mjRND_IDCOLOR] = True
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._options.flags[mujoco.mjtVisFlag.mjVIS_RANGEFINDER] = False

    @contextmanager
    def drawing(self) -> Iterator[Self]:
        with self._gl.as_current():
            self._upload_changed_textures()
            yield self

    def arrange(self, data: mujoco.MjData, eye: mujoco.MjvCamera, props: Sequence[Prop]) -> None:
        """The props become the scene's last geoms."""
        scene = self.scene
        mujoco.mjv_updateCamera(self._model, data, eye, scene)  # or an endless floor goes under the last camera
        mujoco.mjv_updateScene(self._model, data, self._options, None, eye, mujoco.mjtCatBit.mjCAT_ALL, scene)
        if self._floor:
            self._floor.adjust(scene)
        for prop in props:
            geom = scene.geoms[scene.ngeom]
            mujoco.mjv_initGeom(geom, prop.kind, prop.size, prop.position, prop.rotation, prop.rgba)
            geom.category = mujoco.mjtCatBit.mjCAT_STATIC  # A decoration would cast no shadow.
            geom.castshadow = True
            scene.ngeom += 1

    def draw_colour(self, width: int, height: int, shadows: bool) -> Image:
        if shadows:
            aim_shadows(self.scene)
        self._draw(width, height, shadows=shadows, ids=False)
        return self._read_colour().copy()

    def draw_depth_and_ids(self, width: int, height: int) -> tuple[Depth, Segmentation]:
        """A geom's id is its `segid` plus 1."""
        self._draw(width, height, shadows=False, ids=True)
        red, green, blue = np.moveaxis(self._read_colour(), 2, 0).astype(np.int32, order="C")
        ids = np.asarray(red | green << 8 | blue << 16)
        depth = self._read_depth()
        if self._has_sky and not self.scene.camera[0].orthographic:
            hidden = behind_the_sky(self.scene.camera[0], depth)
            depth[hidden] = ids[hidden] = 0
        return depth, ids

    def _draw(self, width: int, height: int, shadows: bool, ids: bool) -> None:
        size = max(width, self._size[0]), max(height, self._size[1])
        # A buffer that is too large slows every picture, but a new one costs more than a small picture does.
        if math.prod(size) > _SPARE_ROOM * width * height + _SMALL_BUFFER:
            size = width, height
        if size != self._size:
            mujoco.mjr_resizeOffscreen(*size, self._context)
            mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
            self._size = size
        self.scene.flags[_FLAG.mjRND_SHADOW] = shadows
        self.scene.flags[_FLAG.mjRND_SEGMENT] = ids
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        mujoco.mjr_render(self._viewport, self.scene, self._context)

    def _read_colour(self) -> Image:
        pixels = np.empty((self._viewport.height, self._viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self._viewport, self._context)
        return pixels[::-1]

    def _read_depth(self) -> Depth:
        buffer = np.empty((self._viewport.height, self._viewport.width), np.float32)
        mujoco.mjr_readPixels(None, buffer, self._viewport, self._context)
        nearness = buffer[::-1]  # 1 at the near plane, and 0 at the far one
        eye = self.scene.camera[0]
        near, far = eye.frustum_near, eye.frustum_far
        depth = far - nearness * (far - near) if eye.orthographic else near * far / (near + nearness * (far - near))
        return np.where(nearness > 0, depth, 0)

    def _upload_changed_textures(self) -> None:
        for texture, uploaded in self._textures.items():
            pixels = texture_pixels(self._model, texture)
            if not np.array_equal(pixels, uploaded):
                uploaded[:] = pixels
                mujoco.mjr_uploadTexture(self._model, self._context, texture)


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


def _free(gl: Context, context: mujoco.MjrContext) -> None:
    with gl.as_current():
        context.free()
    gl.free()
