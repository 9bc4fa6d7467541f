"""Adds the parts of a scene to a model: light, surfaces and simple solids. Lengths are in m, in the world frame."""

from __future__ import annotations

import hashlib
import io
import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import mujoco
import numpy as np
from PIL import Image

from simrobot.mujoco.scenes.textures import Pattern

PREFIX = "scene/"
"""Goes before the names of a scene's parts, which then cannot clash with a robot's or a task's."""
Span = tuple[float, float]
"""From where to where a box reaches along one axis."""
Color = Sequence[float]
"""Red, green and blue, from 0 to 1."""

_GEOM = mujoco.mjtGeom
_SHOWS_MATERIAL = (0.5, 0.5, 0.5, 1)  # MuJoCo shows a material's colour only on a geom of this one.


class Parts:
    """A `surface` is the name that `add_surface` returned. A part that is not `solid` is only seen."""

    def __init__(self, spec: mujoco.MjSpec) -> None:
        self._spec = spec

    def add_light(self, overhead: Color, horizon: Color) -> None:
        """A sun, some light from all round, and a background that fades between two colours."""
        spec = self._spec
        # The clipping planes are multiples of the extent, which would otherwise change with whatever a task adds.
        spec.stat.extent = 0.6
        spec.stat.center = [0, 0, 0.12]
        spec.visual.map.znear = 0.01
        spec.visual.map.zfar = 60
        spec.visual.map.haze = 0.001  # None at all would leave specks on the horizon.
        spec.visual.headlight.ambient = [0.35] * 3
        spec.visual.headlight.diffuse = [0.3] * 3
        spec.visual.headlight.specular = [0] * 3
        spec.visual.global_.azimuth = 140
        spec.visual.global_.elevation = -20
        spec.add_texture(
            name=f"{PREFIX}sky",
            type=mujoco.mjtTexture.mjTEXTURE_SKYBOX,
            builtin=mujoco.mjtBuiltin.mjBUILTIN_GRADIENT,
            rgb1=overhead,
            rgb2=horizon,
            width=32,
            height=32,
        )
        self._add_lamp("sun", direction=(-1, -0.6, -3), brightness=0.55)

    def add_daylight(self) -> None:
        self.add_light(overhead=(0.55, 0.7, 0.9), horizon=(1, 1, 1))

    def add_room_light(self) -> None:
        """With a white background for a ceiling, and more light that reaches the walls."""
        self.add_light(overhead=(0.93, 0.92, 0.9), horizon=(0.86, 0.85, 0.82))
        self._add_lamp("lamp", direction=(3, 1.5, -0.3), brightness=0.2)
        self._spec.visual.headlight.ambient = [0.48] * 3
        self._spec.light(f"{PREFIX}sun").diffuse = [0.42] * 3

    def add_surface(
        self, name: str, color: Color, pattern: Pattern | None = None, tile: float | None = None, glow: float = 0
    ) -> str:
        """A material. Its pattern repeats every `tile` m, or covers each part's top once."""
        material = self._spec.add_material(name=PREFIX + name, rgba=[*color, 1], specular=0, emission=glow)
        if pattern:
            file, content = picture_of(pattern)
            self._spec.assets[file] = content
            self._spec.add_texture(name=material.name, type=mujoco.mjtTexture.mjTEXTURE_2D, file=file)
            material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = material.name
        if tile:
            material.texuniform = True
            material.texrepeat = [2 / tile] * 2  # MuJoCo counts repeats over 2 m.
        return str(material.name)

    def add_floor(self, surface: str, height: float = 0) -> None:
        """An endless plane, named `floor`."""
        self._add(_GEOM.mjGEOM_PLANE, surface, size=[0, 0, 5], pos=[0, 0, height]).name = "floor"

    def add_box(self, surface: str, x: Span, y: Span, z: Span, *, name: str = "", solid: bool = True) -> None:
        low, high = np.sort([x, y, z]).T
        self._add(_GEOM.mjGEOM_BOX, surface, name, solid, size=(high - low) / 2, pos=(high + low) / 2)

    def add_turned_box(
        self, surface: str, centre: Sequence[float], size: Sequence[float], angles: Sequence[float], name: str = ""
    ) -> None:
        """`size` is the full size, and `angles` are roll, pitch and yaw in rad."""
        quat = np.empty(4)
        mujoco.mju_euler2Quat(quat, angles, "XYZ")
        self._add(_GEOM.mjGEOM_BOX, surface, name, size=np.divide(size, 2), pos=centre, quat=quat)

    def add_ramp(self, surface: str, foot: float, top: float, y: Span, height: float, name: str = "") -> None:
        """Rises from the floor at x = `foot` to `height` at x = `top`, where something must stand behind it."""
        run = top - foot
        pitch = -math.atan(height / run)
        up = np.array([math.sin(pitch), 0, math.cos(pitch)])
        thickness = height * math.cos(pitch)  # Its sides then reach the floor all along.
        middle_of_top = np.array([(foot + top) / 2, sum(y) / 2, height / 2])
        width = abs(y[1] - y[0]) - 0.002  # Sides flush with what stands behind it would flicker.
        size = (math.hypot(run, height), width, thickness)
        self.add_turned_box(surface, (middle_of_top - up * thickness / 2).tolist(), size, (0, pitch, 0), name)

    def add_post(self, surface: str, x: float, y: float, z: Span, diameter: float, *, solid: bool = True) -> None:
        """An upright cylinder."""
        size = [diameter / 2, (z[1] - z[0]) / 2, 0]
        self._add(_GEOM.mjGEOM_CYLINDER, surface, "", solid, size=size, pos=[x, y, sum(z) / 2])

    def add_foliage(self, surface: str, centre: Sequence[float], width: float, height: float) -> None:
        size = [width / 2, width / 2, height / 2]
        self._add(_GEOM.mjGEOM_ELLIPSOID, surface, "", False, size=size, pos=centre)

    def add_table(self, surface: str, x: Span, y: Span, z: Span, *, name: str, thickness: float = 0.03) -> None:
        """A top on four legs."""
        underside = z[1] - thickness
        self.add_box(surface, x, y, (underside, z[1]), name=name)
        leg = 1.5 * thickness
        for leg_x in (x[0] + leg, x[1] - 2 * leg):
            for leg_y in (y[0] + leg, y[1] - 2 * leg):
                self.add_box(surface, (leg_x, leg_x + leg), (leg_y, leg_y + leg), (z[0], underside))

    def _add_lamp(self, name: str, direction: Sequence[float], brightness: float) -> None:
        self._spec.worldbody.add_light(
            name=PREFIX + name,
            type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL,
            pos=np.negative(direction),
            dir=direction,
            diffuse=[brightness] * 3,
            specular=[0.1] * 3,
        )

    def _add(self, kind: Any, surface: str, name: str = "", solid: bool = True, **shape: Any) -> mujoco.MjsGeom:
        # The robot's defaults reach these geoms. That is wanted for the softness of contacts, but not for the rest.
        settings = {"contype": int(solid), "conaffinity": int(solid), "group": 0, "rgba": _SHOWS_MATERIAL}
        name = name and PREFIX + name
        return self._spec.worldbody.add_geom(name=name, type=kind, material=surface, meshname="", **settings, **shape)


@cache
def picture_of(pattern: Pattern) -> tuple[str, bytes]:
    """A PNG file, since MJCF cannot hold bare pixels. Its name follows its content, and so does the fingerprint."""
    pixels = (255 * pattern(np.random.default_rng(0)).clip(0, 1)).round().astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).convert("RGB").save(file, "PNG", compress_level=1)
    return f"{pattern.__name__}-{hashlib.sha256(pixels.tobytes()).hexdigest()[:8]}.png", file.getvalue()
