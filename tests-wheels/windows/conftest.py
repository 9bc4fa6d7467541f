"""Windows' own Python under Wine, with the built wheels in it: see `nox -s windows`."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(__file__).parents[2] / "build" / "windows"
PYTHON = "3.11"  # From 3.12 on, Python asks WMI about the machine, and Wine 8 has no WMI.
# Rust, and so pydantic, takes random numbers from a library that Wine 8 lacks. This one forwards to an older call.
RANDOM_LIBRARY = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), input="", capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done.stdout


class Windows:
    """`python` is the start of a command line, and `env` its environment."""

    def __init__(self, site):
        self.python = ["wine", str(BUILD / "python" / "python.exe")]
        self.drive = BUILD / "wine" / "drive_c"
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "SIMROBOT"))} | {
            "PYTHONPATH": f"Z:{site}",
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=;ucrtbase,vcruntime140,vcruntime140_1,msvcp140=n,b",
            "WINEPATH": f"Z:{BUILD}/python/Library/bin",
            "WINEPREFIX": str(BUILD / "wine"),
        }

    def run(self, *arguments):
        """Run Python with these arguments, and return what it printed."""
        return run(*self.python, *arguments, env=self.env, cwd=BUILD, timeout=600)


@pytest.fixture(scope="session")
def windows(uv, wheels):
    """Python and Wine's drive are kept between runs. The wheels are installed anew."""
    python, site = BUILD / "python", BUILD / "site"
    if not (python / "bcryptprimitives.dll").exists():
        run("micromamba", "create", "-yq", "-p", python, "--platform=win-64", "-c", "conda-forge", f"python={PYTHON}")
        (BUILD / "random.def").write_text(RANDOM_LIBRARY)
        run("x86_64-w64-mingw32-ld", "--shared", "-e", "0", "-o", python / "bcryptprimitives.dll", BUILD / "random.def")
    shutil.rmtree(site, ignore_errors=True)
    ours = [wheel.path for name, wheel in wheels.items() if not name.startswith("lerobot")]
    target = ["--python-platform", "x86_64-pc-windows-msvc", "--python-version", PYTHON, "--target", site]
    run(uv, "pip", "install", "--no-config", "--only-binary", "mujoco", *target, *ours)
    machine = Windows(site)
    run("winecfg", "-v", "win10", env=machine.env)
    yield machine
    subprocess.run(["wineserver", "--kill"], env=machine.env)  # that of this drive alone
