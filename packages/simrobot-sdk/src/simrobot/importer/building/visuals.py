"""What is drawn: a URDF's visuals with their textures, and lighter copies of heavy meshes."""

from __future__ import annotations

import io
from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.typing import NDArray

from simrobot.importer.building import shapes, tree
from simrobot.mujoco.meshes import add_surface, add_texture, simplify

TRIANGLES = 40_000
"""What a model's meshes are simplified to, all together."""
_LEAST_SHARE = 1 / 20  # of a model's triangles, so that a very rich one stays recognisable
_FEWEST = 200  # triangles in one mesh
_VISUAL_GROUP = 2
_HIDDEN_GROUP = 3  # MuJoCo draws the groups 0 to 2.
_CUBE_SIDE = 512  # px


def show_visuals(spec: mujoco.MjSpec, textures: Mapping[str, bytes]) -> None:
    """Draw a URDF's visuals, or if it has none at all, its collision shapes. `textures` has PNG files by geom."""
    geoms = tree.geoms(spec)
    solid_meshes = {geom.meshname for geom in geoms if geom.contype}
    for mesh in spec.meshes:
        if mesh.name not in solid_meshes:
            mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL  # or MuJoCo would refuse a flat one
    if all(geom.contype for geom in geoms):
        return
    materials: dict[tuple[bytes, bool], str] = {}
    for geom in geoms:
        geom.group = _HIDDEN_GROUP if geom.contype else _VISUAL_GROUP
        if png := textures.get(geom.name):
            key = png, geom.type == mujoco.mjtGeom.mjGEOM_MESH
            if key not in materials:
                materials[key] = _add_material(spec, f"simrobot texture {len(materials)}", *key)
            geom.material = materials[key]


def _add_material(spec: mujoco.MjSpec, name: str, png: bytes, on_mesh: bool) -> str:
    if on_mesh:
        add_texture(spec, name, png)
        return name
    from PIL import Image

    # A box or a ball has no texture coordinates, so it shows the image once on each of a cube's sides.
    square = io.BytesIO()
    Image.open(io.BytesIO(png)).resize((_CUBE_SIDE, _CUBE_SIDE)).save(square, "PNG", compress_level=1)
    add_texture(spec, name, square.getvalue())
    spec.texture(name).type = mujoco.mjtTexture.mjTEXTURE_CUBE
    return name


def lighten(spec: mujoco.MjSpec, model: mujoco.MjModel) -> None:
    """Draw simplified copies of heavy meshes. No mass and no contact changes. `model` is `spec`, compiled."""
    drawn = np.flatnonzero(shapes.is_a(model, shapes.Geom.mjGEOM_MESH) & (model.geom_group < _HIDDEN_GROUP))
    drawn = drawn[model.geom_rgba[drawn, 3] > 0]
    counts = model.mesh_facenum[model.geom_dataid[drawn]]
    if counts.sum() <= TRIANGLES:
        return
    allowed = _share_out(max(TRIANGLES, _LEAST_SHARE * counts.sum()), counts, model.geom_rbound[drawn])
    targets = {int(geom): int(n) for geom, n, count in zip(drawn, allowed, counts, strict=True) if n < 0.8 * count}
    solid = shapes.colliding(model)
    always_from_geoms = spec.compiler.inertiafromgeom == int(mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_TRUE)
    copies: dict[tuple[int, bool], str] = {}
    replaced = set()
    for geom, index in [(geom, geom.id) for geom in tree.geoms(spec) if geom.id in targets]:
        material = model.geom_matid[index]
        textured = bool(material >= 0 and (model.mat_texid[material] >= 0).any())
        key = int(model.geom_dataid[index]), textured
        if key not in copies:
            copies[key] = f"{geom.meshname} (light {len(copies)})"
            add_surface(spec, copies[key], simplify(shapes.surface(model, key[0], with_uv=textured), targets[index]))
        weightless = geom.mass == 0 or (geom.density == 0 and np.isnan(geom.mass))
        if solid[index] or not (weightless or (geom.parent.explicitinertial and not always_from_geoms)):
            _draw_in_place_of(spec, model, geom, index, copies[key])
        else:
            replaced.add(geom.meshname)
            geom.meshname = copies[key]
    _delete_meshes(spec, replaced - {geom.meshname for geom in tree.geoms(spec)})


def _share_out(total: float, counts: NDArray[np.int32], sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """Give each mesh triangles in proportion to its size, so that a screw gets few however many it has."""
    allowed = counts.astype(np.float64)
    per_metre = (counts / sizes).max()
    while allowed.sum() > total and per_metre * sizes.max() > _FEWEST:
        per_metre *= 0.95
        allowed = np.minimum(counts, np.maximum(_FEWEST, per_metre * sizes))
    return allowed


def _draw_in_place_of(spec: mujoco.MjSpec, model: mujoco.MjModel, geom: mujoco.MjsGeom, index: int, mesh: str) -> None:
    pos, quat = shapes.mesh_frame(model, index)
    copy = geom.parent.add_geom(spec.default, type=geom.type, meshname=mesh, pos=pos, quat=quat, mass=0)
    copy.contype = copy.conaffinity = 0
    copy.group = geom.group
    copy.material = geom.material
    copy.rgba = geom.rgba
    geom.rgba = [0, 0, 0, 0]  # Another group could put it outside those that give the body its mass.


def _delete_meshes(spec: mujoco.MjSpec, names: set[str]) -> None:
    files = {mesh.file for mesh in spec.meshes if mesh.name in names}
    for name in sorted(names):
        spec.delete(spec.mesh(name))
    for file in files - {mesh.file for mesh in spec.meshes}:
        spec.assets.pop(file, None)
