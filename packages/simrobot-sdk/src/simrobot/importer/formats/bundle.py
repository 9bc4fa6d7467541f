"""One model's files, gathered in memory for MuJoCo."""

from __future__ import annotations

import hashlib
import re
from pathlib import PurePosixPath

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits
from simrobot.importer.files import Files
from simrobot.importer.formats.document import Element, Writer, parse
from simrobot.importer.formats.meshes import Part, Use, read_parts


def png_pixels(image: bytes) -> int:
    """Width times height, from a PNG file's header. Zero for any other file."""
    return int.from_bytes(image[16:20]) * int.from_bytes(image[20:24]) if image.startswith(b"\x89PNG") else 0


class Bundle:
    def __init__(self, files: Files, path: str) -> None:
        self.files = files
        self.assets: dict[str, bytes] = {}
        self.while_parsing: dict[str, bytes] = {}
        self.writer = Writer(files.label(path))
        self._meshes: dict[tuple[str, str, Use], list[tuple[str, Part]]] = {}
        self._copies: set[tuple[str, object]] = set()
        self._elements = 0
        self._documents = 0
        self.triangles = 0
        self.parts: dict[str, Part] = {}
        """The meshes among the assets."""
        self.textures: dict[str, bytes] = {}
        """The PNG files of a URDF's visuals, by the visual's name."""
        self._distinct_textures: set[bytes] = set()
        self._pixels = 0
        self.warnings: list[str] = []

    def xml(self, path: str, expanded: bytes | None = None) -> Element:
        """Parse the file at `path`, or if it is a xacro, the URDF that it was `expanded` to."""
        self._documents += 1
        limits.require(self._documents, limits.MAX_XML_FILES, f"With {self.files.label(path)}, the model", "XML files")
        if expanded is None:
            root = parse(self.files.read(path, limits.MAX_XML_BYTES), self.files.label(path))
        else:
            root = parse(expanded, f"{self.files.label(path)}, once expanded")
        self._elements += sum(1 for _ in root.walk())
        limits.require(self._elements, limits.MAX_ELEMENTS, f"With {root.source}, the model", "elements")
        return root

    def locate(self, element: Element, written: str, folders: list[str], name: str | None = None) -> str:
        """Find the file that an element names as `written`, which stands for `name` in one of the folders."""
        if found := self.files.first(folders, name or written):
            return found
        raise element.fault(
            f"there is no file {written[:300]!r}; put it under {self.files.label(folders[0])}, or correct the path."
        )

    def add(self, path: str, data: bytes, suffix: str, *, parsed: bool = False) -> str:
        """Return the name by which MuJoCo finds `data`. It reads a `parsed` file before it compiles."""
        stem = re.sub(r"[^A-Za-z0-9_]+", "_", PurePosixPath(path).stem)[:60].lower()
        name = f"{stem}-{hashlib.sha256(data).hexdigest()[:16]}{suffix}"
        (self.while_parsing if parsed else self.assets)[name] = data
        return name

    def name_textured(self, png: bytes) -> str:
        """A new name for a visual, by which its texture is found once MuJoCo has parsed the URDF."""
        if png not in self._distinct_textures:
            self._distinct_textures.add(png)
            self._pixels += png_pixels(png)
            limits.require(self._pixels, limits.MAX_CELLS, "With its textures, the model", "pixels")
        name = f"simrobot visual {len(self.textures)}"
        self.textures[name] = png
        return name

    def mesh(self, element: Element, path: str, kind: str, copy: object, use: Use) -> list[tuple[str, Part]]:
        """Each part, after its name. MuJoCo stores a mesh again for each distinct `copy`, such as a scale."""
        key = path, kind, use
        if key not in self._meshes:
            try:
                parts = read_parts(self.files, path, kind, use, self.warnings)
            except IncompatibleModelError as error:
                raise type(error)(f"{element.place}: {error}") from None
            self._meshes[key] = [(self.add(path, part.data, part.suffix), part) for part in parts]
        for name, part in self._meshes[key]:
            self.parts[name] = part
            if (name, copy) not in self._copies:
                self._copies.add((name, copy))
                self.triangles += part.triangles
        limits.require(self.triangles, limits.MAX_TRIANGLES, f"{element.place}: with this, the model", "triangles")
        return self._meshes[key]
