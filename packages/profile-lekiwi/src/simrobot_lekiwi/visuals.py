"""What pictures show: the arm from its hulls, the chassis and wheels from simple solids, or else the makers' meshes."""

import mujoco
import numpy as np

from simrobot_lekiwi import solids
from simrobot_lekiwi.generated import UNIT, Collisions, Links, load_links
from simrobot_lekiwi.parameters import Wheel, load
from simrobot_lekiwi.sources import fetch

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
# Every other part without hulls is a box.
_SIDES = {"plate": 32, "standoff": 6, "hub": 12}


def add_look(spec: mujoco.MjSpec, links: Links, collisions: Collisions, wheel: Wheel) -> None:
    for name, rgb in _COLOURS.items():
        spec.add_material(name=name, rgba=[*rgb, 1], specular=0.2)
    meshes = {}
    for shape in collisions.shapes:
        vertices = np.reshape(shape.look_vertices, (-1, 3)) * UNIT
        _add_mesh(spec, shape.name, vertices[shape.look_faces])
        meshes.update(dict.fromkeys(shape.files, shape.name))
    for part in links.parts:
        if part.file not in meshes:
            _add_mesh(spec, part.name, solids.prism(part.low, part.high, _SIDES.get(part.kind, 4)))
        material = _MATERIALS.get(part.kind, "arm" if part.in_arm else "chassis")
        geom = _add_geom(spec.body(part.link), part.name, meshes.get(part.file, part.name), material)
        geom.pos, geom.quat = part.pos, part.quat
    for name, solid in zip(["spokes", "rollers"], solids.omni_wheel(wheel.radius, wheel.width), strict=True):
        _add_mesh(spec, name, solid)
    for link in links.wheels:
        for name, material in [("spokes", "metal"), ("rollers", "rubber")]:
            geom = _add_geom(spec.body(link.name), f"{link.name}_{name}", name, material)
            mujoco.mju_quatZ2Vec(geom.quat, np.array(link.axis))


def swap_in_cad(spec: mujoco.MjSpec) -> None:
    """The wheels stay as they are: their meshes have more faces than MuJoCo takes."""
    parameters = load()[1]
    parts = load_links(parameters).parts
    files = fetch(part.file for part in parts)
    for name in {spec.geom(part.name).meshname for part in parts}:
        spec.delete(spec.mesh(name))
    # Copies of one file share a mesh.
    names: dict[bytes, str] = {}
    for part in parts:
        if (stl := files[part.file]) not in names:
            names[stl] = part.name
            spec.assets[f"{part.name}.stl"] = stl
            spec.add_mesh(name=part.name, file=f"{part.name}.stl", scale=[parameters.assembly.scale] * 3)
        spec.geom(part.name).meshname = names[stl]


def _add_mesh(spec: mujoco.MjSpec, name: str, triangles: solids.Triangles) -> None:
    # No vertex is shared, so that every renderer shades the faces flat.
    spec.add_mesh(
        name=name,
        uservert=triangles.ravel().tolist(),
        userface=list(range(triangles.size // 3)),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,
    )


def _add_geom(body: mujoco.MjsBody, name: str, mesh: str, material: str) -> mujoco.MjsGeom:
    return body.add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_MESH,
        meshname=mesh,
        material=material,
        contype=0,
        conaffinity=0,
        group=VISUAL_GROUP,
    )
