"""Which of a zip's files is the model."""

from __future__ import annotations

import posixpath
from contextlib import suppress

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Archive, suffix
from simrobot.importer.formats.document import parse
from simrobot.profile import MAX_PROFILE_BYTES, Variant


def rank_models(archive: Archive) -> list[list[str]]:
    """The zip's models, likeliest first, in groups that are equally likely.

    Profiles come first, then MJCF that no other file uses, then URDF, then the other MJCF. Of one kind, `scene.xml`
    comes first, and then the topmost.
    """
    mjcf, urdf, included = _sort_documents(archive)
    profiles = [path for path in archive if _is_profile(archive, path)]
    kinds = [profiles, [path for path in mjcf if path not in included], urdf, [p for p in mjcf if p in included]]
    if not any(kinds):  # Reading one says why it cannot be used.
        kinds = [[path for path in archive if suffix(path) == ".xacro"][:1]]
    groups: dict[tuple[int, bool, int], list[str]] = {}
    for kind, paths in enumerate(kinds):
        for path in paths:
            rank = kind, posixpath.basename(path).lower() != "scene.xml", path.count("/")
            groups.setdefault(rank, []).append(path.removeprefix("/"))
    if not groups:
        raise IncompatibleModelError(f"{archive.name} holds no model; put an MJCF (.xml) or URDF file in it.")
    return [groups[rank] for rank in sorted(groups)]


def find_variants(archive: Archive) -> dict[str, Variant]:
    """The zip's profile files that extend a registered robot, by their paths within it."""
    variants = {}
    for path in archive:
        text = _read_json(archive, path)
        is_ours = b'"formatVersion"' in text  # Other programs' files have `extends` too.
        if is_ours and (variant := Variant.from_json(text, archive.label(path))):
            variants[path.removeprefix("/")] = variant
    return variants


def _sort_documents(archive: Archive) -> tuple[list[str], list[str], set[str | None]]:
    """The MJCF files, the URDF files, and the files that another one includes or attaches."""
    documents = [path for path in archive if suffix(path) in (".urdf", ".mjcf", ".xml")]
    limits.require(sum(map(archive.size, documents)), 4 * limits.MAX_XML_BYTES, f"The XML in {archive.name}", "bytes")
    by_tag: dict[str, list[str]] = {"mujoco": [], "robot": []}
    included: set[str | None] = set()
    for path in documents:
        data = archive.read(path)
        # A damaged file stays a candidate, so that its fault is told and no lesser model takes its place.
        tag = "mujoco" if b"<mujoco" in data else ""
        if b"<robot" in data or suffix(path) == ".urdf":
            tag = "robot"
        with suppress(IncompatibleModelError):
            root = parse(data, archive.label(path))
            used = (element.get("file") for element in root.walk() if element.tag in ("include", "model"))
            included |= {archive.first([posixpath.dirname(path)], name) for name in used} - {path}
            tag = root.tag
        by_tag.get(tag, []).append(path)
    return by_tag["mujoco"], by_tag["robot"], included


def _is_profile(archive: Archive, path: str) -> bool:
    text = _read_json(archive, path)
    return all(key in text for key in (b'"formatVersion"', b'"actuators"', b'"model"'))


def _read_json(archive: Archive, path: str) -> bytes:
    """The content of a file that could be a profile, or else nothing."""
    return archive.read(path) if suffix(path) == ".json" and archive.size(path) <= MAX_PROFILE_BYTES else b""
