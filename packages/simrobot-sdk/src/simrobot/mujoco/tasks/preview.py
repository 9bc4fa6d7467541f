"""A sheet of a task's start states."""

from __future__ import annotations

import io
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.mujoco.rendering.cameras import CameraRig, View
from simrobot.mujoco.tasks.source import Source
from simrobot.options import YAML_SUFFIXES
from simrobot.protocol import Camera
from simrobot.robots import RobotOptions, open_physics

_HEIGHT = 240  # px
_CAPTION = 26  # px


def draw_sheet(robot: str, task: str, scene: str | None, randomize: str, seeds: range) -> bytes:
    """A PNG with a row for each seed: an overview, and then what each camera sees. `task` may be a scene file."""
    is_scene = Path(task).suffix.lower() in YAML_SUFFIXES and not Source.read(Path(task)).files[-1][1].goals
    parts = RobotOptions(robot, scene=task) if is_scene else RobotOptions(robot, task, scene=scene)
    physics = open_physics(replace(parts, randomize=randomize))
    cameras = [
        Camera(
            name=camera.name, width=max(1, min(4 * _HEIGHT, _HEIGHT * camera.width // camera.height)), height=_HEIGHT
        )
        for camera in physics.profile.cameras
    ]
    rows = []
    with closing(CameraRig(physics.model, physics.profile.tints)) as rig:
        for seed in seeds:
            physics.reset(seed)
            pictures = rig.render(physics.data, [_overview(physics), *cameras], effects=physics.effects)
            sentence = physics.task.sentence(physics.read_task()) if physics.task else ""
            rows.append(_row(pictures, ["overview", *(camera.name for camera in cameras)], f"Seed {seed}. {sentence}"))
    sheet = io.BytesIO()
    Image.fromarray(np.vstack(rows)).save(sheet, "PNG")
    return sheet.getvalue()


def _overview(physics: MujocoAdapter) -> View:
    """It takes in the robot and every object."""
    model = physics.model
    places = physics.data.xpos[(model.body_geomnum > 0) & (np.arange(model.nbody) > 0)]
    low, high = places.min(axis=0, initial=0), places.max(axis=0, initial=0)
    x, y, z = (low + high) / 2
    distance = 0.25 + 1.3 * float(np.linalg.norm(high - low))
    return View(_HEIGHT * 4 // 3, _HEIGHT, lookat=(x, y, z), distance=distance, azimuth=140, elevation=-35)


def _row(pictures: list[np.ndarray], names: list[str], caption: str) -> np.ndarray:
    strip = np.hstack(pictures)
    row = Image.fromarray(np.pad(strip, ((_CAPTION, 0), (0, 0), (0, 0)), constant_values=255))
    draw = ImageDraw.Draw(row)
    draw.text((6, 5), " ".join(caption.split()), fill="black", font_size=15)
    left = 0
    for name, picture in zip(names, pictures, strict=True):
        draw.text((left + 6, _CAPTION + 4), name, fill="white", font_size=13, stroke_width=1, stroke_fill="black")
        left += picture.shape[1]
    return np.asarray(row)
