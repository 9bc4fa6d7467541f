"""Builds the web page into the package. An sdist carries the result, so a wheel built from it needs no Node."""

from __future__ import annotations

import hashlib
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

STAMP = "sources.sha256"


class PageBuildHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root).resolve()
        sources, page = root.parent.parent / "web-runtime", root / "src" / "simrobot_bridge" / "page"
        if (sources / "package-lock.json").is_file():
            build_page(sources, page)
        elif not (page / "index.html").is_file():
            raise SystemExit(f"{page} lacks the web page; build from the sdist or a whole checkout of the repository.")


def build_page(sources: Path, page: Path) -> None:
    """Do nothing if `page` was built from these very sources. A failed build leaves the old page in place."""
    files = [*sources.iterdir(), *(sources / "src").rglob("*"), *(sources / "licenses").glob("*")]
    digest = _digest(sources, (path for path in files if not path.name.endswith(".test.ts")))
    if _holds(page / STAMP, digest):
        return
    lock, installed = _digest(sources, [sources / "package-lock.json"]), sources / "node_modules" / STAMP
    if not _holds(installed, lock):
        _npm(sources, "install", "--no-save", "--include=dev", "--ignore-scripts", "--no-audit", "--no-fund")
        installed.write_text(lock)
    with tempfile.TemporaryDirectory(dir=page.parent.parent, prefix=".page-") as scratch:
        built = Path(scratch, "new")
        _npm(sources, "run", "build", "--", "--outDir", str(built))
        (built / STAMP).write_text(digest)
        if page.exists():
            page.rename(Path(scratch, "old"))
        built.rename(page)


def _digest(root: Path, paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(filter(Path.is_file, paths)):
        digest.update(path.relative_to(root).as_posix().encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()


def _holds(stamp: Path, digest: str) -> bool:
    return stamp.is_file() and stamp.read_text() == digest


def _npm(folder: Path, *arguments: str) -> None:
    npm = shutil.which("npm")
    if not npm:
        raise SystemExit("Building the web page needs npm; install Node.js 20.19 or later, or use a built wheel.")
    if subprocess.run([npm, *arguments], cwd=folder, check=False).returncode:
        raise SystemExit(f"`npm {' '.join(arguments[:2])}` failed in {folder}. The page needs Node.js 20.19 or later.")
