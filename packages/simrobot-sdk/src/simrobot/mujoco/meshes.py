"""Triangle meshes for MuJoCo: lighter copies to draw, and convex pieces to collide with.

`simrobot.importer.read_mesh` reads a mesh file into the `Surface` that these functions take.
"""

from __future__ import annotations

import hashlib
import io
import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile

import mujoco
import numpy as np
import platformdirs
from numpy.typing import NDArray

from simrobot.errors import SimRobotError
from simrobot.files import write_over

Points = NDArray[np.float64]
T = TypeVar("T")
_GRIDS = (200, 100, 50)  # cells along a mesh's longest side


@dataclass(frozen=True)
class Surface:
    """Triangles of one colour or one texture.

    Attributes:
        vertices: Shape (n, 3), in the file's unit.
        faces: Indices of vertices, shape (m, 3), counter-clockwise when seen from outside.
        uv: Texture coordinates, shape (n, 2), from the image's top left corner as in MuJoCo.
        rgba: Each from 0 to 1. A texture is multiplied by it.
        texture: The bytes of a PNG file.
    """

    vertices: Points
    faces: NDArray[np.int64]
    uv: Points | None = None
    rgba: tuple[float, ...] | None = None
    texture: bytes | None = None

    def scaled(self, factor: float) -> Surface:
        return replace(self, vertices=self.vertices * factor)

    def welded(self) -> Surface:
        """The same triangles, sharing each vertex that has one place and one texture coordinate."""
        rows = self.vertices if self.uv is None else np.hstack([self.vertices, self.uv])
        corners = rows[self.faces.ravel()].astype(np.float32) + 0.0  # adding zero makes -0 equal 0
        as_bytes = np.ascontiguousarray(corners).view(f"V{corners.itemsize * corners.shape[1]}").ravel()
        _, first, faces = np.unique(as_bytes, return_index=True, return_inverse=True)
        kept = corners[first].astype(np.float64)
        uv = None if self.uv is None else kept[:, 3:]
        return replace(self, vertices=kept[:, :3], faces=faces.reshape(-1, 3), uv=uv)

    def to_msh(self) -> bytes:
        """MuJoCo's own binary format, which has no limit on faces."""
        padding = ((0, max(0, 4 - len(self.vertices))), (0, 0))  # MuJoCo wants four vertices, even of one triangle
        vertices = np.pad(self.vertices, padding, mode="edge")
        uv = np.empty((0, 2)) if self.uv is None else np.pad(self.uv, padding, mode="edge")
        counts = np.array([len(vertices), 0, len(uv), len(self.faces)], "<i4")
        arrays = counts, vertices.astype("<f4"), uv.astype("<f4"), self.faces.astype("<i4")
        return b"".join(array.tobytes() for array in arrays)


def join(surfaces: Sequence[Surface]) -> Surface:
    """One surface of them all, which looks like the first. It has texture coordinates if they all do."""
    starts = np.cumsum([0, *(len(surface.vertices) for surface in surfaces[:-1])])
    mapped = [surface.uv for surface in surfaces if surface.uv is not None]
    return replace(
        surfaces[0],
        vertices=np.vstack([surface.vertices for surface in surfaces]),
        faces=np.vstack([surface.faces + start for surface, start in zip(surfaces, starts, strict=True)]),
        uv=np.vstack(mapped) if len(mapped) == len(surfaces) else None,
    )


def simplify(surface: Surface, triangles: int) -> Surface:
    """A lighter copy, of about so many triangles. It has more where open edges or a texture's seams need them."""
    if len(surface.faces) <= triangles:
        return surface
    import fast_simplification

    surface = surface.welded()
    size = np.ptp(surface.vertices, axis=0).max()
    vertices = surface.vertices / size  # because the library's error thresholds are absolute
    if surface.uv is None:
        faces = surface.faces
        # It collapses no edge beside a sliver, and CAD exports are full of those. A grid, ever coarser, clears them.
        for cells in _GRIDS:
            vertices, faces = _snap_to_grid(vertices, faces, cells)
            if len(faces) > triangles:
                vertices, faces = fast_simplification.simplify(vertices, faces, target_count=triangles)
            if len(faces) <= 1.1 * triangles:
                break
        return replace(surface, vertices=vertices * size, faces=faces.astype(np.int64)) if len(faces) else surface
    _, _, collapses = fast_simplification.simplify(
        vertices, surface.faces, target_count=triangles, return_collapses=True, preserve_border=True
    )
    points, faces, merged_into = fast_simplification.replay_simplification(
        vertices.astype(np.float32), surface.faces, collapses
    )
    # Each new vertex takes the texture coordinate of the nearest of the old ones that it replaces.
    farthest_first = np.argsort(-np.linalg.norm(vertices - points[merged_into], axis=1))
    uv = np.zeros((len(points), 2))
    uv[merged_into[farthest_first]] = surface.uv[farthest_first]
    return replace(surface, vertices=points.astype(np.float64) * size, faces=faces.astype(np.int64), uv=uv)


def _snap_to_grid(vertices: Points, faces: NDArray[np.int64], cells: int) -> tuple[Points, NDArray[np.int64]]:
    """Merge the vertices in each cell of a grid that has so many cells in a unit of length."""
    cell = np.floor((vertices - vertices.min(axis=0)) * cells).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cell.T), tuple(cell.max(axis=0) + 1))
    _, kept, merged_into = np.unique(keys, return_index=True, return_inverse=True)
    faces = merged_into[faces]
    return vertices[kept], faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def decompose(surface: Surface, label: str, *, cache: Path | None = None, **settings: Any) -> list[Points]:
    """Split a concave surface into convex pieces with CoACD, since MuJoCo collides a mesh as its convex hull.

    This takes from seconds to minutes, with progress on a terminal. The result is kept in the user's cache folder.

    Args:
        surface: What to split.
        label: Its name in the progress line.
        cache: Another folder to keep the result in.
        settings: Arguments of `coacd.run_coacd`, such as `threshold` (0.05), `max_convex_hull` and `max_ch_vertex`.

    Returns:
        The vertices of each piece, of shape (n, 3), in the surface's frame and unit.
    """
    solid = replace(surface, uv=None).welded()
    recipe = json.dumps({"coacd": version("coacd"), **settings}, sort_keys=True)
    key = hashlib.sha256(solid.to_msh() + recipe.encode()).hexdigest()
    path = (cache or platformdirs.user_cache_path("simrobot") / "convex") / f"{key}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), path.open("rb") as file, np.load(file) as stored:
        return list(stored.values())
    import coacd

    coacd.set_log_level("error")
    mesh = coacd.Mesh(solid.vertices, solid.faces)
    found = _with_progress(f"Splitting {label} into convex pieces", lambda: coacd.run_coacd(mesh, **settings))
    pieces = [np.array(vertices, dtype=np.float64) for vertices, _ in found]
    content = io.BytesIO()
    np.savez(content, *pieces)
    with suppress(OSError, SimRobotError):  # A read-only cache costs only time.
        path.parent.mkdir(parents=True, exist_ok=True)
        write_over(path, content.getvalue())
    return pieces


def _with_progress(title: str, work: Callable[[], T]) -> T:
    """Run a long call into C on another thread, so that this one can show the time and hear Ctrl-C."""
    from tqdm import tqdm

    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    with tqdm(desc=title, bar_format="{desc} (once only): {elapsed}", disable=None, leave=False) as progress:
        while not wait([result], timeout=0.5).done:
            progress.refresh()
    return result.result()


def add_surface(spec: mujoco.MjSpec, name: str, surface: Surface) -> None:
    """Add a mesh called `name`, for a geom that is only drawn. A texture comes with a material of the same name."""
    spec.add_mesh(
        name=name,
        file=_add_file(spec, surface.to_msh(), ".msh"),
        inertia=mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL,  # or MuJoCo would refuse a flat one
    )
    if surface.texture:
        add_texture(spec, name, surface.texture, surface.rgba)


def add_texture(spec: mujoco.MjSpec, name: str, png: bytes, rgba: Sequence[float] | None = None) -> None:
    """Add a texture, and a material that shows it, both called `name`."""
    spec.add_texture(name=name, type=mujoco.mjtTexture.mjTEXTURE_2D, file=_add_file(spec, png, ".png"))
    material = spec.add_material(name=name, rgba=rgba or (1, 1, 1, 1))
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name


def add_hull(spec: mujoco.MjSpec, name: str, points: Points) -> None:
    """Add a mesh called `name` that is the convex hull of these points, of shape (n, 3)."""
    spec.add_mesh(name=name, uservert=points.ravel())


def _add_file(spec: mujoco.MjSpec, content: bytes, suffix: str) -> str:
    name = hashlib.sha256(content).hexdigest()[:16] + suffix
    spec.assets[name] = content
    return name
