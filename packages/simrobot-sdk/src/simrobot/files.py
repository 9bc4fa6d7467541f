"""Writes files and folders so that they appear whole or not at all, and never replace the user's own."""

from __future__ import annotations

import errno
import glob
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from simrobot.errors import SimRobotError

STDOUT = Path("-")
_PREFIX = ".partial-"
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def check_new(path: Path) -> None:
    """Refuse a path that is taken or cannot be written. Call it before long work, so that none is wasted."""
    if path == STDOUT:
        return
    _refuse_taken(path)
    with _naming(path), _scratch_folder(path):
        pass


def write_new(path: Path, content: bytes) -> None:
    """Write a file that must not exist yet."""
    with writing(path) as draft:
        draft.write_bytes(content)


def write_over(path: Path, content: bytes) -> None:
    """Write a file of our own, such as a checkpoint. A reader sees the old content or the new, never a mix."""
    with writing(path, replace=True) as draft:
        draft.write_bytes(content)


def write_output(path: Path, content: bytes) -> None:
    """Write a command's result to a new file, or to the standard output if the path is `-`."""
    if path == STDOUT:
        sys.stdout.flush()
        sys.stdout.buffer.write(content)
    else:
        write_new(path, content)


@contextmanager
def writing(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Give a path at which to make a file or a folder. It moves to `path` when the block ends without an error.

    Args:
        path: Where the result belongs. The draft has the same name, in a private folder beside it.
        replace: Whether a file at `path` may be replaced.

    Raises:
        SimRobotError: `path` is taken, or writing failed. The message names `path`, not the draft.
    """
    if not replace:
        _refuse_taken(path)
    with _naming(path), _scratch_folder(path) as folder:
        draft = folder / path.name
        yield draft
        if not replace:
            _refuse_taken(path)  # The work may have been long enough for another run to take the name.
        draft.replace(path)


def _refuse_taken(path: Path) -> None:
    if path.exists() or path.is_symlink():
        raise SimRobotError(f"{path} exists; remove it or choose another name.")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_FULL and _PREFIX not in str(error.filename):
            raise  # It comes from the caller's own work.
        raise SimRobotError(f"Cannot write {path}: {error.strerror or error}. Choose another place.") from error


@contextmanager
def _scratch_folder(path: Path) -> Iterator[Path]:
    """A hidden folder beside `path`. Its lock tells a live writer's folder from one that a killed writer left."""
    if not path.parent.is_dir():
        raise SimRobotError(f"There is no folder {path.parent} for {path.name}; create it.")
    prefix = f"{_PREFIX}{path.name[:64]}-"
    for lock in path.parent.glob(f"{glob.escape(prefix)}*/lock"):
        with suppress(Timeout, OSError):
            with FileLock(lock, blocking=False):
                pass
            shutil.rmtree(lock.parent)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=prefix) as name, FileLock(Path(name, "lock")):
        drafts = Path(name, "draft").absolute()
        drafts.mkdir()
        yield drafts
