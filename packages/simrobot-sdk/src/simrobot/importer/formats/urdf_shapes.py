"""Rewrites the `<visual>` and `<collision>` elements of a URDF, with their meshes and textures in the bundle."""

from __future__ import annotations

import io
import re
from dataclasses import replace

from simrobot.errors import IncompatibleModelError
from simrobot.importer.files import suffix
from simrobot.importer.formats import ros
from simrobot.importer.formats.bundle import Bundle
from simrobot.importer.formats.document import Element
from simrobot.importer.formats.meshes import Use
from simrobot.importer.formats.surfaces import UnreadableError, to_png


class Shapes:
    """Rewrites the links of `robot`, which was read from `path`. `meshdir` is that of its `<mujoco>` element."""

    def __init__(self, bundle: Bundle, robot: Element, path: str, meshdir: str | None) -> None:
        self._bundle = bundle
        self._path = path
        self._meshdir = meshdir
        materials = [element for element in robot.walk() if element.tag == "material" and element.get("name")]
        self._named_textures = {m.get("name"): texture for m in materials for texture in m.all("texture")}
        self._images: dict[str, bytes | None] = {}

    def rewrite(self, link: Element) -> None:
        children = []
        lacks_a_visual = False
        for child in link.children:
            if child.tag not in ("visual", "collision"):
                # MuJoCo reads no mesh from these, and nothing here vouches for the files that they name.
                children += [child] if child.tag == "inertial" else []
                continue
            try:
                children += self._shape(child)
            except UnreadableError as error:
                if child.tag == "collision":
                    raise
                self._bundle.warnings.append(f"{error} Until then, the link is drawn without it.")
                lacks_a_visual = True
        link.children = children
        if lacks_a_visual and not link.all("visual"):
            link.children += [replace(shape, tag="visual", attributes={}) for shape in link.all("collision")]

    def _shape(self, shape: Element) -> list[Element]:
        """A visual of several colours becomes one visual for each."""
        inside = [child for geometry in shape.all("geometry") for child in geometry.children]
        # Some exporters close <geometry> too late.
        solids = [child for child in inside if child.tag not in ("material", "origin")]
        origin = shape.all("origin")
        material = shape.all("material") or shape.all("geometry", "material")
        if all(map(_is_placeholder, solids)):
            return []
        if len(solids) > 1:
            raise solids[-1].fault("a <visual> or <collision> holds one <geometry> with one shape; give it its own.")
        solid = solids[0]
        texture = self._texture(material[0]) if material and shape.tag == "visual" else None

        def make(geometry: Element, material: list[Element], texture: bytes | None) -> Element:
            attributes = {"name": self._bundle.name_textured(texture)} if texture else {}
            if not texture and geometry is solid:
                attributes = shape.attributes
            children = [*origin, Element("geometry", children=[geometry]), *material]
            return replace(shape, attributes=attributes, children=children)

        if solid.tag.lower() != "mesh":
            return [make(replace(solid, children=[]) if solid.children else solid, material, texture)]
        files = self._bundle.files
        found = ros.locate(files, solid, self._path, self._meshdir)
        if suffix(found) == ".stl" and files.size(found) in (80, 84) and not any(files.read(found)[80:]):
            return []  # only a header, which is how a CAD exporter writes a link that is just a frame
        scale = solid.get("scale", "1").split()[:3]
        if len(scale) == 1:
            scale *= 3
        use = Use.COLOURED if shape.tag == "visual" else Use.SOLID
        shapes = []
        for name, part in self._bundle.mesh(solid, found, suffix(found), tuple(scale), use):
            mesh = replace(solid, attributes={"filename": name, "scale": " ".join(scale)}, children=[])
            shapes.append(make(mesh, [_material(part.rgba)] if part.rgba else material, part.texture or texture))
            if part.thickened:
                self._bundle.warnings.append(f"{files.label(found)} is flat, so it collides as a thin plate.")
        return shapes

    def _texture(self, material: Element) -> bytes | None:
        element = next(iter(material.all("texture")), self._named_textures.get(material.get("name")))
        if element is None or not element.get("filename"):
            return None
        if element.get("filename") not in self._images:
            self._images[element.get("filename")] = self._read_image(element)
        return self._images[element.get("filename")]

    def _read_image(self, element: Element) -> bytes | None:
        from PIL import Image

        files = self._bundle.files
        try:
            return to_png(Image.open(io.BytesIO(files.read(ros.locate(files, element, self._path)))))
        except IncompatibleModelError as error:
            problem = str(error)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            problem = f"{element.place}: {element.get('filename')[:300]!r} cannot be read; save it as PNG or JPEG."
        self._bundle.warnings.append(f"{problem} Until then, the texture is not drawn.")
        return None


def _material(rgba: tuple[float, ...]) -> Element:
    return Element("material", {"name": ""}, [Element("color", {"rgba": " ".join(map(str, rgba))})])


def _is_placeholder(solid: Element) -> bool:
    """Whether a box, cylinder or sphere has no size at all, which is how some files mark a frame."""
    lengths = " ".join(map(solid.get, ("size", "radius", "length"))).split()
    zero = [bool(re.fullmatch(r"0*\.?0*", length)) for length in lengths]
    if any(zero) and not all(zero):
        raise solid.fault("one of its sizes is 0; give it a thickness, such as 0.001.")
    return any(zero)
