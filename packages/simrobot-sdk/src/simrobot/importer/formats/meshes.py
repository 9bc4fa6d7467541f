"""Mesh files as people have them, turned into what MuJoCo reads."""

from __future__ import annotations

import codecs
import io
import posixpath
import re
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Files, suffix
from simrobot.importer.formats.document import Element, parse

if TYPE_CHECKING:
    import trimesh

FORMATS = (".stl", ".obj", ".dae", ".ply", ".msh")
MUJOCO_STL_FACES = 200_000
Colour = tuple[float, ...]


@dataclass(frozen=True)
class Part:
    data: bytes
    suffix: str
    triangles: int
    rgba: Colour | None = None


def read_mesh(files: Files, path: str, kind: str, *, by_colour: bool) -> list[Part]:
    """One part, or with `by_colour` one for each colour that the file gives."""
    label = files.label(path)
    if kind not in FORMATS:
        raise IncompatibleModelError(f"{label} is not a mesh format that can be read; export it as STL, OBJ or DAE.")
    data = files.read(path)
    if data.startswith(b"version https://git-lfs"):
        raise IncompatibleModelError(f"{label} is only a Git LFS pointer; run `git lfs pull` to get the mesh.")
    if kind == ".msh":
        return [Part(data, kind, int.from_bytes(data[12:16], "little"))]
    stated = int.from_bytes(data[80:84], "little")
    # Read as a count, four letters of an ASCII file ask for gigabytes. Some exporters pad a binary one.
    if binary_stl := kind == ".stl" and 84 < 84 + 50 * stated <= len(data):
        data = data[: 84 + 50 * stated]
    triangles = stated if binary_stl else _estimate(data, kind, label)
    limits.require(triangles, limits.MAX_TRIANGLES, label, "triangles")
    if binary_stl and 4 <= triangles <= MUJOCO_STL_FACES:
        return [Part(data, kind, triangles)]
    if not binary_stl and kind in (".stl", ".obj"):
        data = _utf8(data)
    colours = _materials(files, path, data) if kind == ".obj" and by_colour else {}
    if kind == ".obj" and not colours and re.search(rb"(?m)^\s?v\s", data):
        # MuJoCo keeps an OBJ's normals and texture coordinates, but reads only its first object or group.
        return [
            Part(
                re.sub(rb"\n[ \t]*(?:[og][ \t]|mtllib)[^\n]*", b"", b"\n" + data.replace(b"\r", b"\n")), kind, triangles
            )
        ]
    return _convert(data, kind, label, colours, by_colour)


def _utf8(text: bytes) -> bytes:
    """Only names and comments can hold other characters, and no result depends on those."""
    return text.removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()


def _estimate(data: bytes, kind: str, label: str) -> int:
    if kind == ".dae":
        return _collada_size(parse(data, label))
    if kind == ".ply":
        return sum(map(int, re.findall(rb"element face (\d{1,18})", data[:4096])))
    return data.count(b"\nf ") if kind == ".obj" else data.count(b"endfacet") + data.count(b"ENDFACET")


def _collada_size(root: Element) -> int:
    """A small file can draw one shape very many times, so each instance counts, and costs as a hundred triangles."""
    by_url = {f"#{element.get('id')}": element for element in root.walk()}

    @cache
    def size(element: Element) -> int:
        if element.tag in ("triangles", "polylist", "polygons"):
            return max(0, int(min(element.number("count"), 1e18)))
        if element.tag.startswith("instance_") and element.get("url") in by_url:
            return 100 + size(by_url[element.get("url")])
        return sum(map(size, element.children))

    try:
        return min(sum(map(size, root.all("scene"))), 10**18)
    except (RecursionError, ValueError, OverflowError):
        raise root.fault("its nodes contain themselves, or its counts are not numbers; export it again.") from None


def _materials(files: Files, path: str, obj: bytes) -> dict[str, bytes]:
    """The OBJ's material library, by the name that it uses. Textures are not read."""
    named = re.search(rb"mtllib([^\r\n]*)", obj)
    name = named[1].decode().strip() if named else ""
    found = files.first([posixpath.dirname(path)], name) if suffix(name) == ".mtl" else None
    return {name: _utf8(files.read(found))} if found else {}


def _convert(data: bytes, kind: str, label: str, side_files: dict[str, bytes], by_colour: bool) -> list[Part]:
    import trimesh

    groups: dict[Colour | None, list[trimesh.Trimesh]] = {}
    try:
        scene = _scene(data, kind, side_files)
        for node in scene.graph.nodes_geometry:
            transform, name = scene.graph[node]
            mesh = scene.geometry[name]
            if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
                # Like RViz, take a DAE's unit and ignore its up axis.
                unit = trimesh.units.unit_conversion(mesh.units or "meters", "meters") if kind == ".dae" else 1
                placed = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
                placed.apply_transform(np.diag([unit, unit, unit, 1]) @ transform)
                groups.setdefault(_colour(mesh.visual) if by_colour else None, []).append(placed)
        parts = [_msh(meshes, rgba) for rgba, meshes in groups.items()]
    except Exception as error:  # Its readers fail in many ways on a damaged file.
        raise IncompatibleModelError(f"{label} is damaged ({type(error).__name__}); export it again.") from error
    if not parts:
        raise IncompatibleModelError(f"{label} holds no triangles that can be read; export it again.")
    return parts


def _scene(data: bytes, kind: str, side_files: dict[str, bytes]) -> trimesh.Scene:
    import trimesh

    # With a mapping as its resolver, trimesh has no way to the disk.
    load = partial(trimesh.load_scene, file_type=kind[1:], resolver=side_files, process=False)
    if kind != ".dae":
        return load(io.BytesIO(data))
    try:
        return load(io.BytesIO(data), ignore_broken=False)
    except Exception:
        # Told to ignore faults, pycollada drops each shape whose material is broken. Drop the materials instead.
        return load(io.BytesIO(re.sub(rb"(?s)<bind_material>.*?(?:</bind_material>|\Z)", b"", data)))


def _colour(visual: Any) -> Colour | None:
    material = getattr(visual, "material", None)
    rgba = getattr(material, "baseColorFactor", getattr(material, "diffuse", None))
    # Exporters disagree on whether 1 is opaque or invisible, so every part is opaque.
    return None if rgba is None else (*(round(channel / 255, 3) for channel in rgba[:3].tolist()), 1.0)


def _msh(meshes: list[trimesh.Trimesh], rgba: Colour | None) -> Part:
    """MuJoCo's own binary format, which has no limit on faces."""
    import trimesh

    corners = np.concatenate([part.triangles for part in meshes]).reshape(-1, 3)
    mesh = trimesh.Trimesh(corners, np.arange(len(corners)).reshape(-1, 3))  # which merges equal corners
    spare = max(0, 4 - len(mesh.vertices))  # MuJoCo wants four, even of one triangle
    vertices = np.pad(mesh.vertices, ((0, spare), (0, 0)), mode="edge")
    arrays = np.array([len(vertices), 0, 0, len(mesh.faces)], "<i4"), vertices.astype("<f4"), mesh.faces.astype("<i4")
    return Part(b"".join(array.tobytes() for array in arrays), ".msh", len(mesh.faces), rgba)
