"""Any MJCF or URDF model as a robot.

MuJoCo never opens a file here. Every path in a model is looked up through `files.Files`, and MuJoCo gets the contents
in memory under names made from their hashes. So a zip can read nothing outside itself, and the fingerprint does not
depend on where the files lie.

`formats` reads the files, `building` makes a robot of the model, and `channels` gives it a profile. These functions
import them on use, since the bridge imports this package without MuJoCo.
"""

from __future__ import annotations

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from simrobot.errors import IncompatibleModelError, UnsupportedError
from simrobot.importer.options import Imported, ImportOptions

if TYPE_CHECKING:
    import mujoco

    from simrobot.mujoco.meshes import Surface
    from simrobot.profile import Profile

__all__ = ["ImportOptions", "Imported", "load", "read_mesh", "read_mjcf", "read_zip"]

log = logging.getLogger(__name__)


def load(path: str | Path, floating: bool | None = None, **options: Any) -> tuple[Profile, mujoco.MjSpec]:
    """Read an MJCF, URDF or xacro file, a profile JSON that names a model, or a zip that holds one.

    What may be wrong with the model is logged as warnings. A xacro file is code, and reading it runs that code.

    Args:
        path: The file.
        floating: Whether a URDF's base is free. Left out, it is if the robot stands on wheels.
        options: The other fields of `ImportOptions`, such as `self_collision=False` or `decompose=True`.

    Returns:
        The robot's profile, and its model with every asset in memory.

    Raises:
        IncompatibleModelError: A file is missing or cannot be used. The message gives the file, line and remedy.
        UnsupportedError: An option does not apply to this kind of file.
    """
    from simrobot.importer.files import Disk
    from simrobot.importer.formats.ros import expand_xacro
    from simrobot.importer.loader import read

    path = _existing(path)
    chosen = ImportOptions(floating, **options)
    is_xacro = path.suffix.lower() == ".xacro"
    if chosen.xacro_args and not is_xacro:
        raise UnsupportedError(f"{path} is not a .xacro file, so it takes no arguments; leave out --xacro-arg.")
    if path.suffix.lower() == ".zip":
        imported = read_zip(path, chosen)
    else:
        expanded = expand_xacro(path, chosen.xacro_args) if is_xacro else None
        imported = read(Disk(), path.absolute().as_posix(), chosen, expanded)
    for warning in imported.warnings:
        log.warning("%s", warning)
    return imported.profile, imported.spec


def read_zip(
    path: Path, options: ImportOptions, *, name: str | None = None, model: str | None = None, guess: bool = False
) -> Imported:
    """Read a model from a zip, which can reach nothing outside itself. Nothing is extracted, and no code is run.

    Args:
        path: The zip.
        options: The user's choices.
        name: What messages call the zip, if not its file's name.
        model: The path within it of the model to read. Left out, the likeliest is read.
        guess: Whether to read the first of several that are equally likely, and not to refuse.
    """
    from simrobot.importer.choice import rank_models
    from simrobot.importer.files import Archive
    from simrobot.importer.loader import read

    with Archive(path, name) as archive:
        groups = rank_models(archive)
        models = [found for group in groups for found in group]
        if model is not None and model not in models:
            raise IncompatibleModelError(f"{archive.name} holds no model {model[:300]!r}; use one of {models[:10]}.")
        if model is None and len(groups[0]) > 1 and not guess:
            raise IncompatibleModelError(
                f"{archive.name} holds several models, {groups[0][:10]}; keep one, or add a profile that names one "
                "(`simrobot profile init MODEL`)."
            )
        model = model or models[0]
        return replace(read(archive, f"/{model}", options), models=models, model=model)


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
