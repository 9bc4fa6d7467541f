"""The programs that ours are timed against. Each has an environment of its own, which `uv` makes on first use."""

import io
import os
import subprocess
import sys
import tarfile
from functools import cache

from report import BUILD

RELEASE = "bcccc18"  # the commit of simrobot 0.1.0
RELEASE_FOLDER = BUILD / "peers" / "release"
NEXUS = "so101-nexus==0.10.0"


@cache
def release_python() -> list[str]:
    """The command of a Python that has the first release at its locked versions, without its bridge."""
    folder = RELEASE_FOLDER
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=BUILD.parent)
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    sync = ["uv", "sync", "--quiet", "--frozen", "--no-dev", "--no-compile-bytecode", "--python", sys.executable]
    environment = os.environ | {"UV_PROJECT_ENVIRONMENT": str(folder / ".venv")}  # nox sets it to its own
    subprocess.run([*sync, "--no-install-package", "simrobot-bridge"], cwd=folder, env=environment, check=True)
    return [str(folder / ".venv" / "bin" / "python")]


@cache
def nexus_python() -> list[str]:
    """The command of a Python that has so101-nexus."""
    folder = BUILD / "peers" / "nexus"
    python = str(folder / "bin" / "python")
    uv = ["uv", "--quiet", "--no-config"]
    subprocess.run([*uv, "venv", "--no-project", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run([*uv, "pip", "install", "--python", python, NEXUS], check=True)
    return [python, "-Wignore"]


def take_turns(ours: str, theirs: str, their_python: list[str], rounds: int) -> tuple[list[float], list[float]]:
    """Run two programs that each print a line of speeds. Return the best of each speed, ours and then theirs."""
    our_runs, their_runs = [], []
    for _ in range(rounds):
        our_runs.append(_speeds([sys.executable], ours))
        their_runs.append(_speeds(their_python, theirs))
    return _best(our_runs), _best(their_runs)


def _speeds(python: list[str], program: str) -> list[float]:
    last_line = subprocess.check_output([*python, "-c", program], text=True).splitlines()[-1]
    return [float(word) for word in last_line.split()]


def _best(runs: list[list[float]]) -> list[float]:
    return [max(speeds) for speeds in zip(*runs, strict=True)]
