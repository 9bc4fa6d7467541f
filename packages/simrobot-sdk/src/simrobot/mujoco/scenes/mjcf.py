"""A user's MJCF file as a scene."""

from __future__ import annotations

from pathlib import Path

import mujoco
from pydantic import ValidationError

from simrobot.errors import IncompatibleModelError
from simrobot.importer import read_mjcf
from simrobot.mujoco.copying import copy_settings
from simrobot.mujoco.scenes.ground import Ground
from simrobot.mujoco.scenes.parts import PREFIX
from simrobot.mujoco.scenes.terrain import Floor
from simrobot.protocol import MAX_IMAGE_SIDE, Camera
from simrobot.scene import Scene

_CAMERA_SIZE = (640, 480)  # px, for a camera that states no resolution
_SIZES = ("memory", "nuserdata", "njmax", "nconmax")


class MjcfScene(Scene):
    """The file's bodies, lights and cameras. The time step, gravity and the solver stay the robot's.

    Its names get the prefix `scene/`, but for its cameras'. A file with nothing under the origin is put on `floor`.
    """

    def __init__(self, path: Path) -> None:
        self.files = [path]
        self._spec = read_mjcf(path)
        self._has_ground = Ground(self._spec.compile()).height(0, 0) is not None
        try:
            self.cameras = [_describe(camera) for camera in self._spec.cameras if camera.name]
        except ValidationError:
            raise IncompatibleModelError(
                f"{path} has a camera with over {MAX_IMAGE_SIDE} pixels a side, or over 200 letters in its name; "
                "reduce that."
            ) from None

    def build(self, spec: mujoco.MjSpec) -> None:
        scene = self._spec.copy()
        for key in scene.keys:
            scene.delete(key)
        scene.nkey = 0
        if self._has_ground:
            copy_settings(scene.visual.headlight, spec.visual.headlight)
            # The nearest that a camera sees is a share of the model's extent, which a large scene would push out.
            spec.stat.extent = 1
            spec.visual.map.znear = 0.006
            spec.visual.map.zfar = 100
        else:
            Floor().build(spec)
        # MuJoCo would warn of each setting in which the two differ.
        copy_settings(spec.option, scene.option)
        copy_settings(spec.visual, scene.visual)
        for size in _SIZES:
            largest = max(getattr(spec, size), getattr(scene, size))
            setattr(spec, size, largest)
            setattr(scene, size, largest)
        spec.attach(scene, prefix=PREFIX, frame=spec.worldbody.add_frame())
        for camera in self.cameras:
            if spec.camera(camera.name) is None:
                spec.camera(PREFIX + camera.name).name = camera.name


def _describe(camera: mujoco.MjsCamera) -> Camera:
    width, height = camera.resolution.tolist() if camera.resolution.min() > 1 else _CAMERA_SIZE
    return Camera(name=camera.name, width=width, height=height)
