"""ROS's packages and xacro files, with no ROS installed."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote
from xml.dom import minidom

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Disk, Files, folders_above
from simrobot.importer.formats.document import Element, parse


def locate(files: Files, element: Element, urdf_path: str, meshdir: str | None = None) -> str:
    """Find the `filename` of a URDF's mesh or texture. `meshdir` is that of a URDF that was written for MuJoCo."""
    written = element.get("filename")
    above = folders_above(urdf_path)
    name = written.strip().replace("\\", "/").removeprefix("file://")
    own_folder = posixpath.join(above[0], meshdir or "")
    folders = [own_folder, *above[:2]]
    if package := re.fullmatch(r"(?:package|model):/+([^/]+)/+(.*)", name):
        name = package[2]
        folders = list(_package_folders(files, package[1], urdf_path))
    found = files.first(folders, name) or files.first(folders, unquote(name))
    if not found and meshdir is not None:  # MuJoCo long dropped the folders of a URDF's mesh.
        found = files.first([own_folder], posixpath.basename(name))
    if found:
        return found
    remedy = f"put it under {files.label(own_folder)}, or correct the path."
    if package:
        remedy = (
            f"put the package's folder {package[1][:80]!r}, with that file, beside the URDF or in a folder above it."
        )
    raise element.fault(f"there is no file {written[:300]!r}; {remedy}")


def _package_folders(files: Files, package: str, path: str) -> Iterator[str]:
    """Where a package may be, likeliest first, as seen from the file at `path`."""
    above = folders_above(path)
    yield from (posixpath.join(folder, package) for folder in above + files.package_roots())
    # Downloads and clones seldom keep the package's name as their folder's.
    yield from (folder for folder in above[:4] if _package_name(files, folder) in (package, None))


def _package_name(files: Files, folder: str) -> str | None:
    manifest = files.first([folder], "package.xml")
    if not manifest:
        return None
    root = parse(files.read(manifest, limits.MAX_XML_BYTES), files.label(manifest))
    return "".join(name.text for name in root.all("name"))


class _Arguments(dict[str, str]):
    """Notes which of its arguments a xacro asks for, since it would pass over a misspelt one in silence."""

    def __init__(self, assignments: Sequence[str]) -> None:
        super().__init__()
        self.asked: set[object] = set()
        for assignment in assignments:
            parts = re.fullmatch(r"(?s)([^:=]+):?=(.*)", assignment)
            if not parts:
                raise IncompatibleModelError(f"The xacro argument {assignment!r} has no value; write NAME:=VALUE.")
            self[parts[1]] = parts[2]

    def __contains__(self, name: object) -> bool:
        self.asked.add(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        return super().__getitem__(name)


def expand_xacro(path: Path, assignments: Sequence[str]) -> bytes:
    """The URDF that a xacro file stands for. This runs the file's code, so `path` must be one that the user typed."""
    from unittest.mock import patch

    import xacro
    from xacro import substitution_args

    absent: list[str] = []

    def find(package: str) -> str:
        if folder := _find_package(package, path.absolute().as_posix()):
            return folder
        absent.append(package)
        return f"package://{package}"  # Many are named only for Gazebo's plugins, which are not read.

    arguments = _Arguments(assignments)
    given = set(arguments)
    # It offers no way to find packages but ROS's own index.
    with patch.object(substitution_args, "_eval_find", find), patch.dict(substitution_args._eval_dict, find=find):
        try:
            document = xacro.process_file(str(path.absolute()), mappings=arguments, verbosity=0)
        except Exception as error:  # It evaluates Python, which can raise anything.
            where = xacro.filestack[-1] if xacro.filestack else path
            cause = " ".join(str(error).split())[:600]
            remedy = "Correct it there, or give a missing argument with --xacro-arg NAME:=VALUE."
            if absent and f"package://{absent[-1]}" in cause:
                cause = f"there is no package {absent[-1]!r}"
                remedy = f"Put the package's folder {absent[-1]!r} beside this file or in a folder above it."
            raise IncompatibleModelError(f"{where} cannot be expanded: {cause}. {remedy}") from None
    if unknown := sorted(given - arguments.asked):
        known = sorted(map(str, arguments.asked))
        raise IncompatibleModelError(f"{path} has no argument {unknown[0]!r}; use one of {known}.")
    text: bytes = document.toprettyxml(indent="  ", encoding="utf-8")
    return text


def expand_for_folder(path: Path, assignments: Sequence[str], folder: Path) -> bytes:
    """Like `expand_xacro`, for a URDF that is to be saved in `folder`: it names its files relative to that."""
    document = minidom.parseString(expand_xacro(path, assignments))
    for node in (*document.getElementsByTagName("mesh"), *document.getElementsByTagName("texture")):
        element = Element(node.tagName, {"filename": node.getAttribute("filename")})
        with suppress(IncompatibleModelError):  # such as one of Gazebo's, which is not read
            found = locate(Disk(), element, path.absolute().as_posix())
            node.setAttribute("filename", Path(os.path.relpath(Path(found).resolve(), folder.resolve())).as_posix())
    return document.toxml(encoding="utf-8")


def _find_package(package: str, path: str) -> str | None:
    disk = Disk()
    candidates = [folder for folder in _package_folders(disk, package, path) if Path(folder).is_dir()]
    for folder in candidates:
        if package in (posixpath.basename(folder), _package_name(disk, folder)):
            return folder
    # In a workspace, a package may lie in a sibling repository, under any folder name.
    for folder in folders_above(path)[:4]:
        if folder == Path(folder).anchor:
            break
        for manifest in sorted([*Path(folder).glob("*/package.xml"), *Path(folder).glob(f"*/{package}/package.xml")]):
            if _package_name(disk, manifest.parent.as_posix()) == package:
                return manifest.parent.as_posix()
    # A copy under another name, and with no package.xml, is known by a file that the xacro wants from it.
    wanted = re.search(rf"\$\(find {re.escape(package)}\)/([^\"'$]+)", Path(path).read_text("utf-8", "replace"))
    return next((folder for folder in candidates if wanted and disk.first([folder], wanted[1])), None)
