"""The makers' URDF and meshes, verified against the pinned hashes."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from simrobot.errors import SimRobotError
from simrobot_lekiwi.generated import Source

URL = "https://raw.githubusercontent.com/{repository}/{revision}/URDF/"


def fetch(names: Iterable[str], folder: Path | None = None) -> dict[str, bytes]:
    """Read files by their paths under the URDF folder: from `folder`, else `SIMROBOT_ASSETS`, else downloaded once."""
    source, names = Source.load(), sorted(set(names))
    if folder is None and (assets := os.environ.get("SIMROBOT_ASSETS")):
        folder = Path(assets, "lekiwi", "URDF")
    folder = folder or _download(source, names)
    pinned = f"the URDF folder of {source.repository} at {source.revision}"
    files = {}
    for name in names:
        if not (folder / name).is_file():
            raise SimRobotError(f"{folder / name} is missing; {folder} must be {pinned}.")
        files[name] = (folder / name).read_bytes()
        if hashlib.sha256(files[name]).hexdigest() != source.sha256[name]:
            raise SimRobotError(
                f"{folder / name} has changed: its SHA-256 is not the pinned one. Restore it from {pinned}."
            )
    return files


def _download(source: Source, names: list[str]) -> Path:
    import platformdirs
    import pooch
    from tqdm import tqdm

    folder = platformdirs.user_cache_path("simrobot") / "lekiwi" / source.revision
    url = URL.format(repository=source.repository, revision=source.revision)
    store = pooch.Pooch(folder, url, registry=source.sha256)
    pooch.get_logger().setLevel("WARNING")
    for name in tqdm(names, desc="Fetching the LeKiwi CAD", unit="file", delay=1, disable=None):
        try:
            store.fetch(name)
        except (OSError, ValueError) as error:
            raise SimRobotError(
                f"Cannot download {url}{name}: {error}\nTo work offline, clone {source.repository} at "
                f"{source.revision} as FOLDER/lekiwi and set SIMROBOT_ASSETS=FOLDER."
            ) from None
    return folder
