"""The floor, the sky and the sun's shadows, where MuJoCo's own way of drawing them needs help."""

from __future__ import annotations

import math
from dataclasses import dataclass
from importlib import import_module

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.protocol.frames import Depth

SHADOW_MAP = 2048  # px
SHADOW_REACH = 1.5  # m from the middle of the shadow map to its edge

_PLANE = int(mujoco.mjtGeom.mjGEOM_PLANE)
_GEOM = int(mujoco.mjtObj.mjOBJ_GEOM)
_DIRECTIONAL = int(mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
_FLOOR_CELLS = 16  # along each side
_SHADOW_STRIDE = 0.25  # m
_SUN_DISTANCE = 10  # m
_SKY_RADIUS = 0.7  # of the distance to the far plane


@dataclass(frozen=True)
class CoarseFloor:
    """An endless plane that is drawn as a finite one, which MuJoCo still keeps under the camera.

    MuJoCo draws an endless plane as 80,000 triangles, which in software costs more than all the rest of a small
    picture. They serve only spot lights and highlights, which it computes at each corner.
    """

    geom: int
    half_sides: tuple[float, float]

    @classmethod
    def find(cls, model: mujoco.MjModel) -> CoarseFloor | None:
        is_endless = (model.geom_type == _PLANE) & (model.geom_size[:, :2] == 0).all(axis=1)
        if not is_endless.any() or (model.light_type != _DIRECTIONAL).any():
            return None
        geom = int(is_endless.argmax())
        material = model.geom_matid[geom]
        if material < 0 or model.mat_specular[material] or not (model.mat_texrepeat[material] > 0).all():
            return None
        # A whole number of tiles to each side leaves the pattern where it was.
        sight = model.vis.map.zfar * model.stat.extent
        tile_x, tile_y = (2 / model.mat_texrepeat[material]).tolist()
        return cls(geom, (tile_x * math.ceil(sight / tile_x + 1), tile_y * math.ceil(sight / tile_y + 1)))

    def resize(self, copy: mujoco.MjModel) -> None:
        """Make it finite in the copy of the model from which OpenGL gets its shapes."""
        copy.geom_size[self.geom] = (*self.half_sides, 2 * self.half_sides[0] / _FLOOR_CELLS)

    def adjust(self, scene: mujoco.MjvScene) -> None:
        """Keep the pattern's size, and spare it from the shadow map: nothing lies under it."""
        for geom in scene.geoms[: scene.ngeom]:
            if geom.objid == self.geom and geom.objtype == _GEOM:
                geom.texrepeat *= self.half_sides
                geom.castshadow = False
                return


def behind_the_sky(eye: mujoco.MjvGLCamera, depth: Depth) -> NDArray[np.bool_]:
    """Which pixels are of things that colour does not show. MuJoCo's sky is an upright cylinder round the camera."""
    height, width = depth.shape
    half_width = eye.frustum_width or (eye.frustum_top - eye.frustum_bottom) / 2 * width / height
    across = eye.frustum_center + half_width * ((2 * np.arange(width) + 1) / width - 1)
    upwards = eye.frustum_top + (eye.frustum_bottom - eye.frustum_top) * (np.arange(height) + 0.5) / height
    # Each direction's level part, as x + iy.
    right, up, forward = (complex(*axis[:2]) for axis in (np.cross(eye.forward, eye.up), eye.up, eye.forward))
    by_column = (forward + right * across / eye.frustum_near).astype(np.complex64)
    by_row = (up * upwards / eye.frustum_near).astype(np.complex64)
    return np.asarray(depth * np.abs(by_row[:, None] + by_column) > _SKY_RADIUS * eye.frustum_far)


def align_shadow_map() -> None:
    """Call it once, in a new context.

    MuJoCo draws the shadow map a pixel inside its edges, and then reads it as if it reached them. Far from the middle,
    a surface would shade itself in stripes. The matrix of the map's texture unit makes up the difference.
    """
    gl = import_module("OpenGL.GL")
    inner = (SHADOW_MAP - 2) / SHADOW_MAP
    gl.glActiveTexture(gl.GL_TEXTURE1)
    gl.glMatrixMode(gl.GL_TEXTURE)
    gl.glTranslatef(1 / SHADOW_MAP, 1 / SHADOW_MAP, 0)
    gl.glScalef(inner, inner, 1)
    gl.glMatrixMode(gl.GL_MODELVIEW)
    gl.glActiveTexture(gl.GL_TEXTURE0)


def aim_shadows(scene: mujoco.MjvScene) -> None:
    """Let one light cast shadows, since each costs another drawing, and put its shadow map before the camera."""
    casting = [light for light in scene.lights[: scene.nlight] if light.castshadow]
    for light in casting[1:]:
        light.castshadow = False
    if casting and casting[0].type == _DIRECTIONAL:
        eye = scene.camera[0]
        middle = eye.pos + eye.forward * SHADOW_REACH / 2
        # A map that slid along with the camera would make the shadows' edges crawl.
        middle = _SHADOW_STRIDE * np.round(middle / _SHADOW_STRIDE)
        casting[0].pos = middle - casting[0].dir * min(_SUN_DISTANCE, eye.frustum_far / 2)
