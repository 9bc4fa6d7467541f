"""Rewrites MJCF so that it names no file but those of its bundle."""

from __future__ import annotations

import posixpath
from pathlib import PurePosixPath

from simrobot.importer import limits
from simrobot.importer.files import suffix
from simrobot.importer.formats import sizes
from simrobot.importer.formats.bundle import Bundle
from simrobot.importer.formats.document import Element
from simrobot.importer.formats.meshes import Use

_MAX_NESTED_FILES = 16
_CONTENT_TYPES = {
    "model/stl": ".stl",
    "model/obj": ".obj",
    "model/vnd.mujoco.msh": ".msh",
    "image/png": ".png",
    "image/ktx": ".ktx",
}
# MuJoCo picks a decoder by the suffix, and some decoders open files of their own. These do not.
_PLAIN = (".png", ".ktx", ".skn", ".stl", ".obj", ".msh")


def rewrite(bundle: Bundle, root: Element, path: str, parents: tuple[str, ...] = ()) -> sizes.Size:
    """Spell out the includes, and move every asset and attached model into the bundle."""
    main = posixpath.dirname(path)
    folders = {root.source: main}
    _include(bundle, root, folders, main, (*parents, path), 1)
    settings = take_paths(root)
    models: dict[str, sizes.Size] = {}
    for element in root.walk():
        if element.tag == "text" and element.text:
            element.attributes.setdefault("data", element.text)
        stated = _CONTENT_TYPES.get(element.attributes.pop("content_type", ""))
        for key in [key for key in element.attributes if key.lower().startswith("file")]:
            written = element.attributes.pop(key)
            if not written:
                continue
            own = [main, folders[element.source]]
            if element.tag == "model":
                found = bundle.locate(element, written, own)
                element.attributes[key] = _attached(bundle, element, found, (*parents, path), models)
                continue
            name = PurePosixPath(written.replace("\\", "/"))
            below = settings.get("texturedir" if element.tag == "texture" else "meshdir", "")
            search = [*(posixpath.join(folder, below) for folder in own), own[1]]
            found = bundle.locate(element, written, search, name.name if settings.get("strippath") == "true" else None)
            if key == "file" and element.tag != "flexcomp":
                element.attributes.setdefault("name", name.stem)
            element.attributes[key] = _asset(bundle, element, found, stated or suffix(found))
    return sizes.measure(root, models, bundle)


def take_paths(root: Element) -> dict[str, str]:
    """Remove the compiler's settings for paths, and return them."""
    settings: dict[str, str] = {}
    for compiler in root.all("compiler"):
        if "assetdir" in compiler.attributes:
            settings["meshdir"] = settings["texturedir"] = compiler.attributes.pop("assetdir")
        for key in compiler.attributes.keys() & {"meshdir", "texturedir", "strippath"}:
            settings[key] = compiler.attributes.pop(key)
        compiler.attributes.pop("passthrough", None)
    return settings


def _include(
    bundle: Bundle, parent: Element, folders: dict[str, str], main: str, chain: tuple[str, ...], depth: int
) -> None:
    limits.require(depth, limits.MAX_DEPTH, parent.place, "levels of nesting")
    children = []
    for child in parent.children:
        if child.tag != "include":
            _include(bundle, child, folders, main, chain, depth + 1)
            children.append(child)
            continue
        path = bundle.locate(child, child.get("file"), [main, folders[child.source]])
        included = _nested(bundle, child, path, chain)
        folders[included.source] = posixpath.dirname(path)
        _include(bundle, included, folders, main, (*chain, path), depth)
        children += included.children
    parent.children = children


def _nested(bundle: Bundle, element: Element, path: str, chain: tuple[str, ...]) -> Element:
    if path in chain or len(chain) > _MAX_NESTED_FILES:
        raise element.fault(
            f"{element.get('file', path)!r} leads back to itself, or more than {_MAX_NESTED_FILES} files deep; "
            "remove this element."
        )
    root = bundle.xml(path)
    if root.tag == "robot":
        raise element.fault(f"{root.source} is URDF, which cannot be part of an MJCF model; serve it by itself.")
    return root


def _attached(
    bundle: Bundle, element: Element, path: str, chain: tuple[str, ...], models: dict[str, sizes.Size]
) -> str:
    root = _nested(bundle, element, path, chain)
    if root.tag != "mujoco":
        raise element.fault(f"{root.source} is not MJCF; name a file whose top element is <mujoco>.")
    models[element.get("name") or root.get("model", "MuJoCo Model")] = rewrite(bundle, root, path, chain)
    return bundle.add(path, bundle.writer.write(root).encode(), ".xml", parsed=True)


def _asset(bundle: Bundle, element: Element, path: str, kind: str) -> str:
    if element.tag == "mesh":
        use = Use.AS_WRITTEN if element.get("inertia") == "shell" else Use.SOLID
        ((name, _),) = bundle.mesh(element, path, kind, element, use)
        return name
    if element.tag == "texture" and kind in (".jpg", ".jpeg", ".bmp", ".tga", ".tif", ".tiff", ".webp"):
        raise element.fault(f"MuJoCo cannot read {bundle.files.label(path)}; convert it to PNG, and name that.")
    return bundle.add(
        path, bundle.files.read(path), kind if kind in _PLAIN else ".bin", parsed=element.tag == "flexcomp"
    )
