"""Which of a zip's files is the model."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Archive, suffix
from simrobot.importer.formats.document import parse
from simrobot.profile import MAX_PROFILE_BYTES


def choose(archive: Archive) -> str:
    """A profile, or else MJCF, or else URDF. Of those that no other uses, `scene.xml`, or else the topmost."""
    documents = [path for path in archive if suffix(path) in (".urdf", ".mjcf", ".xml")]
    limits.require(sum(map(archive.size, documents)), 4 * limits.MAX_XML_BYTES, f"The XML in {archive.name}", "bytes")
    mjcf: list[str] = []
    urdf: list[str] = []
    parts: set[str | None] = set()
    for path in documents:
        data = archive.read(path)
        # A damaged file stays a candidate, so that its fault is told and no lesser model takes its place.
        tag = "robot" if b"<robot" in data or suffix(path) == ".urdf" else "mujoco" if b"<mujoco" in data else ""
        with suppress(IncompatibleModelError):
            root = parse(data, archive.label(path))
            used = (element.get("file") for element in root.walk() if element.tag in ("include", "model"))
            parts |= {archive.first([posixpath.dirname(path)], name) for name in used} - {path}
            tag = root.tag
        if tag in ("mujoco", "robot"):
            (mjcf if tag == "mujoco" else urdf).append(path)
    profiles = [path for path in archive if _is_profile(archive, path)]
    xacros = [path for path in archive if suffix(path) == ".xacro"]
    found = profiles or [path for path in mjcf if path not in parts] or urdf or mjcf or xacros[:1]
    if not found:
        raise IncompatibleModelError(f"{archive.name} holds no model; put an MJCF (.xml) or URDF file in it.")
    ranks = {path: (posixpath.basename(path).lower() != "scene.xml", path.count("/")) for path in found}
    first = min(ranks.values())
    best = [path for path in found if ranks[path] == first]
    if len(best) > 1:
        raise IncompatibleModelError(
            f"{archive.name} holds several models, {[path[1:] for path in best[:10]]}; keep one, or add a profile "
            "that names one (`simrobot profile init MODEL`)."
        )
    return best[0]


def _is_profile(archive: Archive, path: str) -> bool:
    if suffix(path) != ".json" or archive.size(path) > MAX_PROFILE_BYTES:
        return False
    text = archive.read(path)
    return all(key in text for key in (b'"formatVersion"', b'"actuators"', b'"model"'))
