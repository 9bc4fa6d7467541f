"""`--cad`: Unitree's meshes from MuJoCo Menagerie in place of the primitives. Looks only."""

from __future__ import annotations

import os
from pathlib import Path

import mujoco

from simrobot.errors import SimRobotError
from simrobot_go2 import visuals

_MODEL = "unitree_go2"


def swap_in(spec: mujoco.MjSpec) -> None:
    folder = _folder()
    try:
        source = mujoco.MjSpec.from_file(str(folder / "go2.xml"))
        files = {mesh.file: (folder / source.meshdir / mesh.file).read_bytes() for mesh in source.meshes}
    except (OSError, ValueError) as error:
        raise SimRobotError(
            f"{folder} does not hold Menagerie's Go2 ({str(error).strip()}). "
            f"SIMROBOT_ASSETS, if set, must be a folder with {_MODEL}/go2.xml and its meshes."
        ) from None
    for geom in [geom for geom in spec.geoms if geom.group == visuals.VISUAL_GROUP]:
        spec.delete(geom)
    spec.assets = files
    for file in files:
        spec.add_mesh(name=Path(file).stem, file=file)
    for material in source.materials:
        spec.add_material(name=f"cad_{material.name}", rgba=material.rgba)
    for body in source.bodies:
        for geom in (geom for geom in body.geoms if geom.meshname):
            place = {"meshname": geom.meshname, "pos": geom.pos, "quat": geom.quat}
            visuals.add_part(
                spec.body(body.name), f"{body.name}_{geom.meshname}", "mesh", f"cad_{geom.material}", **place
            )


def _folder() -> Path:
    if assets := os.environ.get("SIMROBOT_ASSETS"):
        return Path(assets, _MODEL)
    way_out = f"set SIMROBOT_ASSETS to a folder that holds Menagerie's {_MODEL}/"
    try:
        import mujoco_menagerie
    except ModuleNotFoundError:
        raise SimRobotError(f"--cad needs the Go2 package's extra [cad]; install it, or {way_out}.") from None
    try:
        return Path(mujoco_menagerie.get(_MODEL).path())  # downloaded once, and checked against its SHA-256
    except mujoco_menagerie.MenagerieError as error:
        raise SimRobotError(f"Cannot fetch the Go2's meshes ({error}); try again online, or {way_out}.") from None
