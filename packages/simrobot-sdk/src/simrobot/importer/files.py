"""Where a model's files come from: the disk, or a zip and nothing else. Paths are absolute and use `/`."""

from __future__ import annotations

import os
import posixpath
import stat
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import Self

from simrobot.errors import IncompatibleModelError
from simrobot.importer import limits


class Files(ABC):
    def __init__(self) -> None:
        self._bytes_read = 0

    @abstractmethod
    def find(self, path: str) -> str | None:
        """The regular file at this path or, as on Windows and macOS, the only one that is spelled like it."""

    @abstractmethod
    def size(self, path: str) -> int: ...

    @abstractmethod
    def _read(self, path: str) -> bytes: ...

    def label(self, path: str) -> str:
        """The path as messages give it."""
        return path

    def package_roots(self) -> list[str]:
        """Folders that hold installed ROS packages."""
        return []

    def first(self, folders: Iterable[str], name: str) -> str | None:
        """Look for `name`, as a model spells it, in each folder."""
        paths = (posixpath.join(folder, name).replace("\\", "/") for folder in folders)
        return next(filter(None, map(self.find, paths)), None)

    def read(self, path: str, limit: int = limits.MAX_BYTES) -> bytes:
        size = self.size(path)
        self._bytes_read += size
        limits.require(size, limit, self.label(path), "bytes")
        limits.require(self._bytes_read, limits.MAX_BYTES, f"With {self.label(path)}, the model", "bytes")
        return self._read(path)


class Disk(Files):
    def find(self, path: str) -> str | None:
        try:
            found = _respell(Path(path))
            return found.as_posix() if found and found.is_file() else None
        except OSError:  # such as a name that is too long, or a folder that may not be listed
            return None

    def size(self, path: str) -> int:
        return Path(path).stat().st_size

    def _read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def package_roots(self) -> list[str]:
        ros1, ros2 = (os.environ.get(name, "").split(os.pathsep) for name in ("ROS_PACKAGE_PATH", "AMENT_PREFIX_PATH"))
        return [*filter(None, ros1), *(f"{prefix}/share" for prefix in ros2 if prefix)]


def _respell(path: Path) -> Path | None:
    if path.exists():
        return path
    found = Path(path.anchor)
    for part in path.relative_to(path.anchor).parts:
        if not found.is_dir():
            return None
        alike = [found / part] if (found / part).exists() else [p for p in found.iterdir() if _alike(p.name, part)]
        if len(alike) != 1:
            return None
        found = alike[0]
    return found


def _fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _alike(a: str, b: str) -> bool:
    return _fold(a) == _fold(b)


class Archive(Files):
    """A zip, read in place. Its root is `/`, so neither `..` nor an absolute path leads out, and links are ignored."""

    def __init__(self, path: Path, name: str | None = None) -> None:
        """`name` is what messages call it. For a folder that was zipped on its way here, that is the folder's."""
        super().__init__()
        self.name = name or path.name
        limits.require(path.stat().st_size, limits.MAX_ZIP_BYTES, self.name, "bytes")
        try:
            self._zip = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, ValueError, NotImplementedError) as error:
            raise IncompatibleModelError(f"{self.name} is not a readable zip ({error}); make it again.") from None
        self._members: dict[str, zipfile.ZipInfo] = {}
        self._folded: dict[str, set[str]] = {}
        try:
            limits.require(len(self._zip.filelist), limits.MAX_ZIP_ENTRIES, self.name, "entries")
        except IncompatibleModelError:
            self._zip.close()
            raise
        for member in self._zip.filelist:
            if not member.is_dir() and not stat.S_ISLNK(member.external_attr >> 16):
                inner = _inside(member.filename)
                self._members[inner] = member
                # macOS writes UTF-8 names without saying so, and zipfile then reads them as cp437.
                for spelling in (inner, inner.encode("cp437", "replace").decode(errors="replace")):
                    self._folded.setdefault(_fold(spelling), set()).add(inner)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._zip.close()

    def __iter__(self) -> Iterator[str]:
        """The files, less hidden ones and macOS's resource forks."""
        return (name for name in sorted(self._members) if "/." not in name)

    def find(self, path: str) -> str | None:
        path = _inside(path)
        alike = {path} if path in self._members else self._folded.get(_fold(path), set())
        return next(iter(alike)) if len(alike) == 1 else None

    def size(self, path: str) -> int:
        return self._members[path].file_size

    def label(self, path: str) -> str:
        return path[1:] if path.startswith(f"/{self.name}/") else self.name + path

    def _read(self, path: str) -> bytes:
        member = self._members[path]
        try:
            # Only these two methods stop unpacking at the size that the zip states.
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise NotImplementedError("its compression method is not deflate")
            with self._zip.open(member) as file:
                return file.read(member.file_size + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
            raise IncompatibleModelError(
                f"{self.label(path)} cannot be unpacked ({error}); make a plain zip with no password."
            ) from None


def _inside(path: str) -> str:
    return posixpath.normpath("/" + path.replace("\\", "/").lstrip("/"))


def folders_above(path: str) -> list[str]:
    """The file's folder first, the root last."""
    return [folder.as_posix() for folder in PurePosixPath(posixpath.normpath(path)).parents]


def suffix(path: str) -> str:
    return PurePosixPath(path).suffix.lower()
