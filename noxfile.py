"""`uv run nox` runs the default sessions. `.ci/run` adds those that need LeRobot, JAX or the source meshes."""

from __future__ import annotations

import ctypes.util
import os
import shutil
import sys
from functools import cache
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"  # the workspace's own environment, which `uv run` has just synced
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start hundreds of processes, which would each compile anew

ROOT = Path(__file__).parent
PACKAGES = ROOT / "packages"
DIST = ROOT / "build" / "dist"
LEROBOT = PACKAGES / "lerobot-robot-mujoco"
LEROBOT_VERSIONS = ["0.6.1", "0.7.1"]
PARALLEL = ["-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
WORKSPACE = [package for package in sorted(PACKAGES.iterdir()) if package != LEROBOT]


def each(folder: str) -> list[str]:
    return [str(package / folder) for package in WORKSPACE if (package / folder).is_dir()]


def system_packages(session: nox.Session) -> None:
    """Chromium for the page's tests, and Mesa for pictures on a machine with no screen."""
    missing = [] if shutil.which("chromium") else ["chromium"]
    if sys.platform == "linux" and not ctypes.util.find_library("EGL_mesa"):
        missing += ["libegl1", "libegl-mesa0", "libgl1-mesa-dri", "libopengl0"]
    if not missing:
        return
    if not shutil.which("apt-get"):
        session.error(f"The tests need {', '.join(missing)} (Debian's names); install them, with chromium on PATH.")
    apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
    session.run(*apt, "update", "-qq", external=True)
    session.run(*apt, "install", "-y", "-qq", "--no-install-recommends", *missing, external=True, silent=True)


def assets_folder(session: nox.Session) -> dict[str, str]:
    folder = os.environ.get("SIMROBOT_ASSETS")
    if not (folder and Path(folder).is_dir()):
        session.error("Set SIMROBOT_ASSETS to the folder of the makers' models; see docs/development.md.")
    return {"SIMROBOT_ASSETS": str(Path(folder).resolve())}


@cache
def built_wheels() -> list[Path]:
    """Built once a run, through the sdists, as a release would be."""
    shutil.rmtree(DIST, ignore_errors=True)
    nox.command.run(["uv", "build", "-q", "--all-packages", "--out-dir", str(DIST)], external=True)
    return sorted(DIST.glob("*.whl"))


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff on everything, and the import rules."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports")


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the source."""
    session.run("mypy", *each("src"), "noxfile.py")


@nox.session
def page(session: nox.Session) -> None:
    """The page's type check, linter and unit tests."""
    session.chdir("web-runtime")
    if not Path("node_modules").is_dir():
        session.run("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund")
    session.run("npm", "run", "check")
    session.run("npm", "test")


@nox.session
def tests(session: nox.Session) -> None:
    """Each package's unit tests, and the integration tests in Chromium."""
    system_packages(session)
    session.run(
        "pytest",
        *PARALLEL,
        "--ignore=tests-integration/slow",
        *(session.posargs or ["tests-integration", *each("tests")]),
    )


@nox.session(default=False)
def slow(session: nox.Session) -> None:
    """The longer integration tests: load, fuzzing, the browser's physics and the manual's samples."""
    system_packages(session)
    session.run("pytest", "-q", "tests-integration/slow", *session.posargs)


@nox.session(default=False)
def assets(session: nox.Session) -> None:
    """The tests that read the makers' models from SIMROBOT_ASSETS."""
    system_packages(session)
    session.run("uv", "sync", "-q", "--inexact", "--package", "simrobot-profile-lekiwi", "--all-extras")
    session.run("pytest", *PARALLEL, *each("tests_assets"), *session.posargs, env=assets_folder(session))
