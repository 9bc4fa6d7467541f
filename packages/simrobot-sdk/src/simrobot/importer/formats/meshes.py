"""Mesh files as people have them, turned into what MuJoCo reads."""

from __future__ import annotations

import codecs
import re
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import islice

import numpy as np

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Files, suffix
from simrobot.importer.formats import surfaces
from simrobot.importer.formats.surfaces import UnreadableError
from simrobot.mujoco.meshes import Points, Surface, join

FORMATS = (".stl", ".obj", ".dae", ".ply", ".glb", ".gltf", ".msh")
MUJOCO_STL_FACES = 200_000
Y_UP_TO_Z_UP = np.array([[1.0, 0, 0], [0, 0, -1], [0, 1, 0]])
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
_SAMPLE = 100  # vertices or triangles that are enough to tell that most meshes are not flat
_THICKNESS = 0.005  # of a flat mesh, as a share of its length


class Use(Enum):
    SOLID = auto()
    """One part that has a volume: an MJCF's mesh, or a URDF's collision."""
    AS_WRITTEN = auto()
    """One part, which may be flat."""
    COLOURED = auto()
    """One part for each colour or texture: a URDF's visual."""


@dataclass(frozen=True)
class Part:
    """A mesh file in a format of MuJoCo's, and what else the original said."""

    data: bytes
    suffix: str
    triangles: int
    rgba: tuple[float, ...] | None = None
    texture: bytes | None = None
    y_up: str | None = None
    """The original's format, if it says that Y is up."""
    thickened: bool = False


def read_parts(files: Files, path: str, kind: str, use: Use, warnings: list[str]) -> list[Part]:
    """Read the mesh at `path`, whose format is the suffix `kind`. What MuJoCo reads well is handed on unchanged."""
    data, triangles = _read_checked(files, path, kind)
    if _mujoco_reads(data, kind, triangles, use):
        # MuJoCo keeps an OBJ's normals and texture coordinates, but reads only its first object or group.
        if kind == ".obj":
            data = re.sub(rb"\n[ \t]*(?:[og][ \t]|mtllib)[^\n]*", b"", b"\n" + data.replace(b"\r", b"\n"))
        return [Part(data, kind, triangles)]
    found = surfaces.read(files, path, data, kind, warnings if use is Use.COLOURED else None)
    y_up = kind[1:].upper() if surfaces.says_y_up(data, kind) else None
    if use is Use.COLOURED:
        return [_part(surface, y_up) for surface in found]
    whole = replace(join(found), rgba=None, texture=None)
    if use is Use.SOLID and _is_flat(whole.vertices):
        return [replace(_part(_thickened(whole), y_up), thickened=True)]
    return [_part(whole, y_up)]


def read_upright(files: Files, path: str, warnings: list[str]) -> list[Surface]:
    """The surfaces of a mesh that stands by itself, so that its own up axis is all there is to go by."""
    kind = suffix(path)
    data, _ = _read_checked(files, path, kind)
    found = surfaces.read(files, path, data, kind, warnings)
    if surfaces.says_y_up(data, kind):
        found = [replace(surface, vertices=surface.vertices @ Y_UP_TO_Z_UP.T) for surface in found]
    return [(surface if surface.texture else replace(surface, uv=None)).welded() for surface in found]


def _read_checked(files: Files, path: str, kind: str) -> tuple[bytes, int]:
    """The file's content, cleaned of padding and of other encodings, and about how many triangles it has."""
    label = files.label(path)
    if kind not in FORMATS:
        raise UnreadableError(f"{label} is not a mesh format that can be read; export it as STL, OBJ, DAE or GLB.")
    data = files.read(path)
    if data.startswith(b"version https://git-lfs"):
        raise IncompatibleModelError(f"{label} is only a Git LFS pointer; run `git lfs pull` to get the mesh.")
    if kind == ".stl" and (triangles := _binary_stl_triangles(data)):
        data = data[: 84 + _STL_TRIANGLE.itemsize * triangles]  # Some exporters pad it.
    else:
        triangles = surfaces.count_triangles(data, kind, label)
        if kind in (".stl", ".obj"):
            # Only names and comments can hold other characters.
            data = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace").encode()
    limits.require(triangles, limits.MAX_TRIANGLES, label, "triangles")
    return data, triangles


def _binary_stl_triangles(data: bytes) -> int:
    """Zero for an ASCII file, four of whose letters, read as the count, ask for gigabytes."""
    stated = int.from_bytes(data[80:84], "little")
    return stated if 84 + _STL_TRIANGLE.itemsize * stated <= len(data) else 0


def _mujoco_reads(data: bytes, kind: str, triangles: int, use: Use) -> bool:
    if kind == ".stl" and 4 <= _binary_stl_triangles(data) <= MUJOCO_STL_FACES:
        every = np.frombuffer(data, _STL_TRIANGLE, offset=84)
        sample = every[:: max(1, triangles // _SAMPLE)]["corners"].reshape(-1, 3).astype(np.float64)
        return use is not Use.SOLID or not _is_flat(sample)
    if kind == ".obj" and not (use is Use.COLOURED and b"mtllib" in data):
        lines = re.finditer(rb"(?m)(?:^|\r)[ \t]*v\s+(\S+)\s+(\S+)\s+(\S+)", data)
        try:
            sample = np.array([line.groups() for line in islice(lines, 10 * _SAMPLE)], dtype=np.float64)
        except ValueError:
            return False
        return len(sample) >= 4 and (use is not Use.SOLID or not _is_flat(sample))
    return kind == ".msh"


def _is_flat(points: Points) -> bool:
    if not np.isfinite(points).all():
        return False
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return bool(spread[-1] <= 1e-5 * spread[0])


def _thickened(sheet: Surface) -> Surface:
    """A front and a back, a little apart, whose hull has a volume."""
    normal = np.linalg.svd(sheet.vertices - sheet.vertices.mean(axis=0), full_matrices=False).Vh[-1]
    offset = normal * _THICKNESS * np.ptp(sheet.vertices, axis=0).max() / 2
    first, second, third = sheet.vertices[sheet.faces[0]]
    if np.cross(second - first, third - first) @ normal < 0:
        offset = -offset
    front = replace(sheet, vertices=sheet.vertices + offset)
    back = replace(sheet, vertices=sheet.vertices - offset, faces=sheet.faces[:, ::-1])
    return join([front, back])


def _part(surface: Surface, y_up: str | None) -> Part:
    return Part(surface.welded().to_msh(), ".msh", len(surface.faces), surface.rgba, surface.texture, y_up)
