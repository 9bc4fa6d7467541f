"""The makers' URDF and meshes, verified against the pinned hashes."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from simrobot.errors import SimRobotError
from simrobot_lekiwi.arm.files import RobotFiles

URL = "https://raw.githubusercontent.com/{repository}/{revision}/{folder}/"


def fetch(robot: RobotFiles, names: Iterable[str], folder: Path | None = None) -> dict[str, bytes]:
    """Read files by their paths from the URDF: from `folder`, else `SIMROBOT_ASSETS`, else downloaded once."""
    source = robot.source()
    names = sorted(set(names))
    if folder is None and (assets := os.environ.get("SIMROBOT_ASSETS")):
        folder = Path(assets, robot.assets_folder)
    folder = folder or _download(robot, names)
    pinned = f"the folder {robot.source_folder} of {source.repository} at {source.revision}"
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


def _download(robot: RobotFiles, names: list[str]) -> Path:
    import platformdirs
    import pooch
    from tqdm import tqdm

    source = robot.source()
    folder = platformdirs.user_cache_path("simrobot") / robot.name / source.revision
    url = URL.format(repository=source.repository, revision=source.revision, folder=robot.source_folder)
    store = pooch.Pooch(folder, url, registry=source.sha256)
    pooch.get_logger().setLevel("WARNING")
    for name in tqdm(names, desc=f"Fetching the CAD of {robot.name}", unit="file", delay=1, disable=None):
        try:
            store.fetch(name)
        except (OSError, ValueError) as error:
            raise SimRobotError(
                f"Cannot download {url}{name}: {error}\nTo work offline, copy the folder {robot.source_folder} of "
                f"{source.repository} at {source.revision} to FOLDER/{robot.assets_folder}, "
                "and set SIMROBOT_ASSETS=FOLDER."
            ) from None
    return folder
