"""Reads the triangles, colours and textures of a mesh file with trimesh, which gets no way to the disk."""

from __future__ import annotations

import io
import json
import logging
import posixpath
import re
from functools import cache, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Files, folders_above, suffix
from simrobot.importer.formats.document import Element, parse
from simrobot.mujoco.meshes import Surface, join

if TYPE_CHECKING:
    import PIL.Image
    import trimesh

_MAX_TEXTURE_SIDE = 1024  # px
# Pillow has more, and would hand an EPS file, which is a program, to Ghostscript.
_IMAGE_FORMATS = ("PNG", "JPEG", "MPO", "BMP", "TGA", "TIFF", "GIF", "WEBP", "DDS", "PPM")
_INSTANCE_COST = 100  # triangles. A small file can draw one shape very many times.


class UnreadableError(IncompatibleModelError):
    """A mesh or an image is damaged, or in a format that is not read. A model can do without one that is only drawn."""


class _Neighbours:
    """The materials, images and buffers that a mesh file names, for trimesh to ask for."""

    def __init__(self, files: Files, path: str, with_materials: bool) -> None:
        self._files = files
        self._with_materials = with_materials
        above = folders_above(path)
        # Gazebo's models keep their images in ../materials/textures.
        self._folders = [above[0], *(posixpath.join(folder, "materials/textures") for folder in above[:2])]
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        written = unquote(name.strip()).replace("\\", "/").removeprefix("file://")
        if not self._with_materials and suffix(written) != ".bin":
            raise KeyError(name)
        # Exporters write the path that the image had on the author's machine.
        found = self._files.first(self._folders, written) or self._files.first(
            self._folders, posixpath.basename(written)
        )
        if not found:
            self.missing.append(name)
            raise KeyError(name)
        return self._files.read(found)

    __getitem__ = get


def read(files: Files, path: str, data: bytes, kind: str, warnings: list[str] | None) -> list[Surface]:
    """One surface for each colour or texture. With no list for `warnings`, no texture is read."""
    label = files.label(path)
    neighbours = _Neighbours(files, path, with_materials=warnings is not None)
    try:
        if kind == ".msh":
            return [_from_msh(data)]
        found = _surfaces(_load(data, kind, neighbours), kind, with_textures=warnings is not None)
    except IncompatibleModelError:
        raise
    except Exception as error:  # Its readers fail in many ways on a damaged file.
        if neighbours.missing and kind == ".gltf":
            raise IncompatibleModelError(f"{label} needs {neighbours.missing[0][:300]!r}; put it beside it.") from None
        raise UnreadableError(f"{label} is damaged ({type(error).__name__}); export it again.") from error
    if not found:
        raise UnreadableError(f"{label} holds no triangles that can be read; export it again.")
    images = [name for name in neighbours.missing if suffix(name) != ".mtl"]
    if warnings is not None and images:
        warnings.append(f"{label} is drawn without its texture {images[0][:300]!r}; put that file beside it.")
    return found


def says_y_up(data: bytes, kind: str) -> bool:
    return kind in (".glb", ".gltf") or (kind == ".dae" and bool(re.search(rb"<up_axis>\s*Y_UP", data)))


def to_png(image: PIL.Image.Image) -> bytes:
    """A texture in the one format that MuJoCo reads, and no larger than a picture needs."""
    if image.format not in _IMAGE_FORMATS:
        raise UnreadableError(f"A texture is in the format {image.format}, which is not read; save it as PNG or JPEG.")
    limits.require(image.width * image.height, limits.MAX_CELLS, "A texture", "pixels")
    small = image.convert("RGB")
    small.thumbnail((_MAX_TEXTURE_SIDE, _MAX_TEXTURE_SIDE))
    png = io.BytesIO()
    small.save(png, "PNG", compress_level=1)
    return png.getvalue()


def _load(data: bytes, kind: str, neighbours: _Neighbours) -> trimesh.Scene:
    import trimesh

    # It logs a traceback for each image that it is not given.
    logging.getLogger("trimesh").propagate = False
    resolver: Any = neighbours  # which has all that its readers use of a resolver
    load = partial(trimesh.load_scene, file_type=kind[1:], resolver=resolver, process=False)
    if kind != ".dae":
        return load(io.BytesIO(data))
    data = _without(b"bump", data)  # Bump maps are not drawn, so a missing one is nothing to report.
    try:
        return load(io.BytesIO(data), ignore_broken=False)
    except Exception:
        # Told to ignore faults, pycollada drops each shape whose material is broken. Drop the materials instead.
        return load(io.BytesIO(_without(b"bind_material", data)))


def _without(tag: bytes, xml: bytes) -> bytes:
    return re.sub(rb"(?s)<%s(?:\s[^<>]*)?(?<!/)>.*?(?:</%s>|\Z)" % (tag, tag), b"", xml)


def _surfaces(scene: trimesh.Scene, kind: str, with_textures: bool) -> list[Surface]:
    import trimesh

    pngs: dict[int, bytes] = {}
    groups: dict[object, list[Surface]] = {}
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        if not isinstance(mesh, trimesh.Trimesh) or not len(mesh.faces):
            continue
        unit = trimesh.units.unit_conversion(mesh.units or "meters", "meters") if kind == ".dae" else 1
        placed = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        placed.apply_transform(np.diag([unit, unit, unit, 1]) @ transform)
        uv = getattr(mesh.visual, "uv", None)
        if uv is not None:
            uv = np.column_stack([uv[:, 0], 1 - uv[:, 1]]) if len(uv) == len(mesh.vertices) else None
        material = getattr(mesh.visual, "material", None)
        if _is_stand_in(material):
            material = None
        image = _image(material) if with_textures and uv is not None else None
        if image and id(image) not in pngs:
            pngs[id(image)] = to_png(image)
        texture = pngs[id(image)] if image else None
        # In an OBJ, an image takes the colour's place.
        rgba = None if image and kind == ".obj" else _colour(material)
        surface = Surface(np.asarray(placed.vertices), np.asarray(placed.faces), uv, rgba, texture)
        groups.setdefault((rgba, texture), []).append(surface)
    return [join(group) for group in groups.values()]


def _is_stand_in(material: Any) -> bool:
    """trimesh gives texture coordinates that have no material a grey one, with an image of four pixels."""
    image = getattr(material, "image", None)
    return image is not None and image.format is None and image.size == (2, 2)


def _image(material: Any) -> PIL.Image.Image | None:
    return getattr(material, "baseColorTexture", getattr(material, "image", None))


def _colour(material: Any) -> tuple[float, ...] | None:
    rgba = getattr(material, "baseColorFactor", getattr(material, "diffuse", None))
    # Exporters disagree on whether 1 is opaque or invisible, so every part is opaque.
    return None if rgba is None else (*(round(channel / 255, 3) for channel in rgba[:3].tolist()), 1.0)


def _from_msh(data: bytes) -> Surface:
    vertices, normals, coordinates, faces = np.frombuffer(data, "<i4", 4).tolist()
    numbers = np.frombuffer(data, "<f4", 3 * vertices + 3 * normals + 2 * coordinates, offset=16)
    places, _, uv = np.split(numbers.astype(np.float64), [3 * vertices, 3 * (vertices + normals)])
    corners = np.frombuffer(data, "<i4", 3 * faces, offset=16 + numbers.nbytes).astype(np.int64)
    return Surface(places.reshape(-1, 3), corners.reshape(-1, 3), uv.reshape(-1, 2) if coordinates else None).welded()


def count_triangles(data: bytes, kind: str, label: str) -> int:
    """About how many triangles reading the file would make, found at little cost. It is not for a binary STL."""
    if kind == ".dae":
        return _count_collada(data, label)
    if kind in (".glb", ".gltf"):
        return _count_gltf(data, kind, label)
    if kind == ".msh":
        return int.from_bytes(data[12:16], "little")
    if kind == ".ply":
        return sum(map(int, re.findall(rb"element face (\d{1,18})", data[:4096])))
    return data.count(b"\nf ") if kind == ".obj" else data.count(b"endfacet") + data.count(b"ENDFACET")


def _count_collada(data: bytes, label: str) -> int:
    root = parse(data, label)
    by_url = {f"#{element.get('id')}": element for element in root.walk()}

    @cache
    def size(element: Element) -> int:
        if element.tag in ("triangles", "polylist", "polygons"):
            return max(0, int(min(element.number("count"), 1e18)))
        if element.tag.startswith("instance_") and element.get("url") in by_url:
            return _INSTANCE_COST + size(by_url[element.get("url")])
        return sum(map(size, element.children))

    try:
        return min(sum(map(size, root.all("scene"))), 10**18)
    except (RecursionError, ValueError, OverflowError):
        raise root.fault("its nodes contain themselves, or its counts are not numbers; export it again.") from None


def _count_gltf(data: bytes, kind: str, label: str) -> int:
    if kind == ".glb":  # A header of 12 bytes, then the length and the type of the JSON that follows.
        data = data[20 : 20 + int.from_bytes(data[12:16], "little")]
    try:
        document = json.loads(data)
        counts = [int(accessor["count"]) for accessor in document["accessors"]]
        corners = [
            sum(counts[shape.get("indices", shape["attributes"]["POSITION"])] for shape in mesh["primitives"])
            for mesh in document["meshes"]
        ]
        compressed = {"KHR_draco_mesh_compression", "EXT_meshopt_compression"} & {*document.get("extensionsUsed", [])}
        drawn = sum(_INSTANCE_COST + corners[node["mesh"]] // 3 for node in document["nodes"] if "mesh" in node)
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise UnreadableError(f"{label} is damaged ({type(error).__name__}); export it again.") from None
    if compressed:
        raise UnreadableError(f"{label} uses {min(compressed)}, which is not read; export it with no compression.")
    return int(max(drawn, max(counts, default=0) // 3))
