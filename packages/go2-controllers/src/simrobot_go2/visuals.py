"""The default look, from primitives. Nothing here has mass or collides."""

from __future__ import annotations

from typing import Any

import mujoco

from simrobot_go2.layout import LEGS, SIDES

VISUAL_GROUP = 2
_COLOURS = {"shell": (0.74, 0.77, 0.82, 1), "metal": (0.42, 0.45, 0.5, 1), "rubber": (0.07, 0.07, 0.08, 1)}


def dress(spec: mujoco.MjSpec) -> None:
    """Add the robot's visible parts and its cameras."""
    for name, rgba in _COLOURS.items():
        spec.add_material(name=name, rgba=rgba, specular=0.3)
    base = spec.body("base")
    _add_cameras(base)
    add_part(base, "body", "box", "shell", size=(0.15, 0.06, 0.055))
    add_part(base, "spine", "box", "shell", size=(0.27, 0.04, 0.016), pos=(0.025, 0, 0.042))
    add_part(base, "neck", "box", "shell", size=(0.26, 0.03, 0.04), pos=(0.02, 0, 0))
    add_part(base, "face", "ellipsoid", "shell", size=(0.065, 0.056, 0.058), pos=(0.275, 0, 0.005))
    add_part(base, "lens", "sphere", "rubber", size=(0.016, 0, 0), pos=(0.325, 0, 0.025))
    add_part(base, "scanner", "sphere", "rubber", size=(0.038, 0, 0), pos=(0.29, 0, -0.058))
    for side, y in (("left", 0.052), ("right", -0.052)):
        add_part(base, f"{side}_flank", "ellipsoid", "shell", size=(0.145, 0.045, 0.056), pos=(0, y, 0))
    for leg, (front, left) in zip(LEGS, SIDES, strict=True):
        hip, thigh, calf = (spec.body(f"{leg}_{part}") for part in ("hip", "thigh", "calf"))
        add_part(hip, f"{leg}_roll", "cylinder", "metal", 0.042, fromto=(-0.045 * front, 0, 0, 0.035 * front, 0, 0))
        add_part(hip, f"{leg}_pitch", "cylinder", "metal", 0.044, fromto=(0, 0.02 * left, 0, 0, 0.075 * left, 0))
        add_part(thigh, f"{leg}_shoulder", "cylinder", "shell", 0.049, fromto=(0, -0.022, 0, 0, 0.02, 0))
        add_part(thigh, f"{leg}_upper", "ellipsoid", "shell", size=(0.034, 0.019, 0.13), pos=(0, 0, -0.095))
        add_part(calf, f"{leg}_knee", "cylinder", "metal", 0.02, fromto=(0, -0.017, 0, 0, 0.017, 0))
        add_part(calf, f"{leg}_lower", "capsule", "shell", 0.0125, fromto=(0, 0, 0, 0.02, 0, -0.125))
        add_part(calf, f"{leg}_sock", "capsule", "rubber", 0.011, fromto=(0.02, 0, -0.125, 0.008, 0, -0.2))
        add_part(calf, f"{leg}_paw", "sphere", "rubber", 0.022, pos=spec.geom(f"{leg}_foot").pos)


def add_part(body: mujoco.MjsBody, name: str, kind: str, material: str, radius: float = 0, **rest: Any) -> None:
    """Add a geom that is only seen. `kind` is a geom type of MJCF."""
    geom_type = getattr(mujoco.mjtGeom, f"mjGEOM_{kind.upper()}")
    settings = {"size": (radius, 0, 0), "contype": 0, "conaffinity": 0, "density": 0, "group": VISUAL_GROUP} | rest
    body.add_geom(name=name, type=geom_type, material=material, **settings)


def _add_cameras(base: mujoco.MjsBody) -> None:
    follow = mujoco.mjtCamLight.mjCAMLIGHT_TRACK
    base.add_camera(name="front", pos=(0.345, 0, 0.025), xyaxes=(0, -1, 0, 0, 0, 1), fovy=70)
    base.add_camera(name="chase", mode=follow, pos=(0.6, -1.2, 0.4), xyaxes=(2, 1, 0, -0.16, 0.32, 1))
