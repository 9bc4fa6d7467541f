"""CoACD behind a cache: the one slow step of the generator."""

import json
import signal
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import coacd
import numpy as np
import trimesh
from numpy.typing import NDArray

from simrobot.errors import SimRobotError
from simrobot_lekiwi.files import json_sha256, write_atomically

CACHE_VERSION = 1


def decompose(
    mesh: trimesh.Trimesh, sha256: str, scale: float, parameters: Mapping[str, object], cache: Path
) -> list[NDArray[np.float64]]:
    """Return the vertices of convex pieces that together cover `mesh`, in its frame and in m.

    `sha256` and `scale` say which file the mesh came from and how it was turned into metres.
    """
    key = {"format": CACHE_VERSION, "source": sha256, "scale": scale, "coacd": version("coacd"), **parameters}
    path = cache / f"{json_sha256(key)}.json"
    if not path.exists():
        cache.mkdir(parents=True, exist_ok=True)  # fails now, not minutes from now
        coacd.set_log_level("error")
        # Python would hold Ctrl-C back until the call returns.
        handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
        try:
            pieces = coacd.run_coacd(coacd.Mesh(mesh.vertices, mesh.faces), **parameters)
        finally:
            signal.signal(signal.SIGINT, handler)
        write_atomically(path, json.dumps([vertices.tolist() for vertices, _ in pieces]))
    try:
        return [np.array(piece, dtype=np.float64).reshape(-1, 3) for piece in json.loads(path.read_bytes())]
    except (ValueError, TypeError) as error:
        raise SimRobotError(f"The cache file {path} is damaged ({error}); delete it and run again.") from None
