"""What pictures show of the arm: the outer surface of its hulls, or else the makers' meshes."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot_lekiwi.arm.files import RobotFiles
from simrobot_lekiwi.arm.generated import UNIT, Collisions, Links, Part
from simrobot_lekiwi.arm.sources import fetch

VISUAL_GROUP = 2

_COLOURS = {
    "arm": (0.95, 0.94, 0.9),
    "chassis": (0.36, 0.68, 0.22),
    "servo": (0.13, 0.13, 0.14),
    "battery": (0.15, 0.35, 0.7),
    "metal": (0.7, 0.71, 0.73),
    "rubber": (0.2, 0.2, 0.21),
}
# Every other kind of part is printed, in the colour of the arm or of the chassis.
_MATERIALS = {"servo": "servo", "motor": "servo", "camera": "servo", "battery": "battery"}
_MATERIALS |= dict.fromkeys(["standoff", "horn", "hub", "computer", "computer_lid"], "metal")


def add_assets(spec: mujoco.MjSpec, collisions: Collisions) -> None:
    """Add the materials, and a mesh for each of the arm's shapes."""
    for name, rgb in _COLOURS.items():
        spec.add_material(name=name, rgba=[*rgb, 1], specular=0.2)
    for shape in collisions.shapes:
        vertices = np.reshape(shape.look_vertices, (-1, 3)) * UNIT
        add_mesh(spec, shape.name, vertices[shape.look_faces])


def draw_arm(spec: mujoco.MjSpec, links: Links, collisions: Collisions, prefix: str = "") -> None:
    meshes = {file: shape.name for shape in collisions.shapes for file in shape.files}
    for part in links.parts:
        if part.file in meshes:
            draw_part(spec, part, meshes[part.file], prefix)


def draw_part(spec: mujoco.MjSpec, part: Part, mesh: str, prefix: str = "") -> None:
    material = _MATERIALS.get(part.kind, "arm" if part.in_arm else "chassis")
    geom = draw(spec.body(prefix + part.link), prefix + part.name, mesh, material)
    geom.pos = part.pos
    geom.quat = part.quat


def draw(body: mujoco.MjsBody, name: str, mesh: str, material: str) -> mujoco.MjsGeom:
    """Add a geom that pictures show, and that touches nothing."""
    return body.add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=mesh,
        material=material,
        contype=0,
        conaffinity=0,
        group=VISUAL_GROUP,
    )


def add_mesh(spec: mujoco.MjSpec, name: str, triangles: NDArray[np.float64]) -> None:
    # No vertex is shared, so that every renderer shades the faces flat.
    spec.add_mesh(
        name=name,
        uservert=triangles.ravel().tolist(),
        userface=list(range(triangles.size // 3)),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )


def swap_in_cad(spec: mujoco.MjSpec, robot: RobotFiles) -> None:
    """Draw every part, of each arm in the model, with the makers' mesh."""
    parts = robot.links().parts
    files = fetch(robot, (part.file for part in parts))
    scale = robot.recipe().scale
    visuals = {geom.name: geom for geom in spec.geoms if geom.group == VISUAL_GROUP}
    prefixes = [name.removesuffix("jaw_finger") for name in visuals if name.endswith("jaw_finger")]
    for name in {visuals[prefixes[0] + part.name].meshname for part in parts}:
        spec.delete(spec.mesh(name))
    # Copies of one file share a mesh.
    names: dict[bytes, str] = {}
    for part in parts:
        if (stl := files[part.file]) not in names:
            names[stl] = part.name
            spec.assets[f"{part.name}.stl"] = stl
            spec.add_mesh(name=part.name, file=f"{part.name}.stl", scale=[scale] * 3)
        for prefix in prefixes:
            visuals[prefix + part.name].meshname = names[stl]
