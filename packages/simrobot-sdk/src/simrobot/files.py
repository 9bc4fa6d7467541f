"""Output files that appear whole and never replace the user's own."""

import tempfile
from pathlib import Path

from simrobot.errors import SimRobotError


def check_new(path: Path) -> None:
    """Refuse a path that is taken or has no folder. Call it before long work, too."""
    if path.exists():
        raise SimRobotError(f"{path} exists; remove it or choose another name.")
    if not path.parent.is_dir():
        raise SimRobotError(f"There is no folder {path.parent} for {path.name}; create it.")


def write_new(path: Path, content: bytes) -> None:
    check_new(path)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".partial-") as folder:
        partial = Path(folder, "file")
        partial.write_bytes(content)
        partial.replace(path)
