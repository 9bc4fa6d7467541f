"""Any MJCF or URDF model as a robot.

MuJoCo never opens a file here. Every path in a model is looked up through `files.Files`, and MuJoCo gets the contents
in memory under names made from their hashes. So a zip can read nothing outside itself, and the fingerprint does not
depend on where the files lie.
"""

from __future__ import annotations

import logging
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits

if TYPE_CHECKING:
    import mujoco

    from simrobot.mujoco.meshes import Surface
    from simrobot.profile import Profile

__all__ = ["load", "read_mesh", "read_mjcf", "receive"]

log = logging.getLogger(__name__)


def load(path: str | Path, floating: bool = False) -> tuple[Profile, mujoco.MjSpec]:
    """Read an MJCF file, a URDF file, a profile JSON that names one of those, or a zip that holds any of them."""
    from simrobot.importer.choice import choose
    from simrobot.importer.files import Archive, Disk
    from simrobot.importer.loader import read

    path = _existing(path)
    if path.suffix.lower() != ".zip":
        return read(Disk(), path.absolute().as_posix(), floating)
    with Archive(path) as archive:
        return read(archive, choose(archive), floating)


def read_mjcf(path: str | Path) -> mujoco.MjSpec:
    """Read an MJCF file as it is written, with its includes and assets in memory. It gets no floor and no profile.

    Raises:
        IncompatibleModelError: The file is missing, is not MJCF, or MuJoCo refuses it.
    """
    from simrobot.importer.files import Disk
    from simrobot.importer.loader import read_plain_mjcf

    return read_plain_mjcf(Disk(), _existing(path).absolute().as_posix())


def read_mesh(path: str | Path) -> list[Surface]:
    """Read an STL, OBJ, DAE, PLY, GLB, glTF or MSH file, as one surface for each of its colours and textures.

    Lengths are the file's own, but a DAE's unit is applied. A file whose up axis is Y is turned so that Z is up.

    Raises:
        IncompatibleModelError: The file is missing, damaged, too large or in another format.
    """
    from simrobot.importer.files import Disk
    from simrobot.importer.formats.meshes import read_upright

    warnings: list[str] = []
    surfaces = read_upright(Disk(), _existing(path).absolute().as_posix(), warnings)
    for warning in warnings:
        log.warning("%s", warning)
    return surfaces


def _existing(path: str | Path) -> Path:
    if not Path(path).is_file():
        raise IncompatibleModelError(f"There is no file {path}; check the path.")
    return Path(path)


def receive(data: bytes, folder: Path) -> Path:
    """Store an uploaded zip somewhere new under `folder`, and return the path to serve. Nothing is extracted."""
    from simrobot.importer.files import Archive

    limits.require(len(data), limits.MAX_ZIP_BYTES, "The upload", "bytes")
    path = Path(tempfile.mkdtemp(dir=folder), "upload.zip")
    path.write_bytes(data)
    try:
        with Archive(path):
            return path
    except IncompatibleModelError:
        path.unlink()
        path.parent.rmdir()
        raise
