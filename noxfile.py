"""`uv run nox` runs the default sessions. `.ci/run` adds those that need LeRobot, JAX or the source meshes."""

from __future__ import annotations

import ctypes.util
import os
import shutil
import sys
import tempfile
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
TORCH = "torch==2.11.0"  # Every session takes this one, so it is downloaded once.
BENCHMARKS = sorted(path.stem.removeprefix("bench_") for path in ROOT.glob("benchmarks/bench_*.py"))
WINDOWS_TESTS = "tests-wheels/windows"
PARALLEL = ["-q", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
WORKSPACE = [package for package in sorted(PACKAGES.glob("*/")) if package != LEROBOT]


def each(folder: str) -> list[str]:
    return [str(package / folder) for package in WORKSPACE if (package / folder).is_dir()]


TRAINING_TESTS = str(PACKAGES / "go2-controllers" / "tests" / "train")  # they cannot be imported without JAX
SDK2_TESTS = str(PACKAGES / "go2-controllers" / "tests" / "sdk2")  # they need the right to make network namespaces
SUITES = ["tests-integration", *each("tests"), f"--ignore={TRAINING_TESTS}", f"--ignore={SDK2_TESTS}"]


def system_packages(session: nox.Session) -> None:
    """Browsers and a web server for the page's tests, and Mesa for pictures on a machine with no screen."""
    missing = [] if shutil.which("chromium") else ["chromium"]
    if session.name == "slow":
        missing += [] if shutil.which("firefox-esr") or shutil.which("firefox") else ["firefox-esr"]
        missing += [] if shutil.which("nginx") or Path("/usr/sbin/nginx").exists() else ["nginx-light"]
    if sys.platform == "linux" and not ctypes.util.find_library("EGL_mesa"):
        missing += ["libegl1", "libegl-mesa0", "libgl1-mesa-dri", "libopengl0"]
    if missing:
        apt_install(session, missing)


def apt_install(session: nox.Session, missing: list[str]) -> None:
    if not shutil.which("apt-get"):
        session.error(f"The tests need {', '.join(missing)} (Debian's names); install them, and put them on PATH.")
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


def install_lerobot(session: nox.Session, version: str) -> None:
    """The built wheels beside real LeRobot."""
    wheels = [str(wheel) for wheel in built_wheels() if "go2" not in wheel.name]
    lerobot = [f"lerobot[dataset,training,hardware,lekiwi]=={version}", TORCH, "torchcodec==0.11.1"]
    tools = ["mypy", "types-psutil", "types-PyYAML", "types-tqdm"]
    tools += ["playwright", "psutil", "pytest", "pytest-timeout", "pytest-xdist", "websockets"]
    session.install("--no-config", *wheels, *lerobot, *tools)


def install_locked(session: nox.Session, *extras: str) -> None:
    """The locked environment, with these extras of the Go2's package."""
    sync = ["uv", "sync", "-q", "--locked", "--no-compile-bytecode"]
    env = {"UV_PROJECT_ENVIRONMENT": session.virtualenv.location}
    session.run_install(*sync, env=env)
    for extra in extras:
        session.run_install(*sync, "--inexact", "--package", "simrobot-go2-controllers", "--extra", extra, env=env)


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff on everything, and the import rules."""
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("lint-imports", "--no-logo", env={"PYTHONPATH": str(LEROBOT / "src")})


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy on the source. The LeRobot plugin's is checked in lekiwi_compat, where LeRobot is."""
    build_hook = str(PACKAGES / "simrobot-bridge" / "hatch_build.py")
    scripts = [build_hook, "noxfile.py", "web-runtime/src/runtime/harness.py"]
    session.run("mypy", *each("src"), *map(str, ROOT.glob("examples/*/src")), *scripts)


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
    session.run("pytest", *PARALLEL, "-m", "not slow and not assets and not torch", *(session.posargs or SUITES))


@nox.session(default=False)
def slow(session: nox.Session) -> None:
    """The longer integration tests: load, fuzzing, the browser's physics and the manual's samples."""
    system_packages(session)
    session.run("pytest", *PARALLEL, "-m", "slow and not assets", *(session.posargs or SUITES))


@nox.session(default=False)
def assets(session: nox.Session) -> None:
    """The tests that read the makers' models from SIMROBOT_ASSETS."""
    system_packages(session)
    session.run("pytest", *PARALLEL, "-m", "assets", *(session.posargs or SUITES), env=assets_folder(session))


@nox.session(default=False)
def collisions(session: nox.Session) -> None:
    """Decompose LeKiwi's arm from scratch, and compare the result with the package's. Takes minutes."""
    with tempfile.TemporaryDirectory() as cache_dir:
        session.run("simrobot", "lekiwi", "collisions", "--check", "--cache", cache_dir, env=assets_folder(session))


@nox.session(default=False)
def wheels(session: nox.Session) -> None:
    """Install the built wheels in clean environments, and run a real job in each."""
    system_packages(session)
    built_wheels()
    session.run(
        "pytest",
        "-q",
        "-n",
        "2",
        "tests-wheels",
        f"--ignore={WINDOWS_TESTS}",
        *session.posargs,
        env={"SIMROBOT_DIST": str(DIST)},
    )


@nox.session(default=False)
def windows(session: nox.Session) -> None:
    """Install the built wheels in Windows' own Python under Wine, and drive each robot."""
    if not shutil.which("micromamba"):
        session.error("Put micromamba on PATH; it fetches Windows' Python from conda-forge.")
    if not (shutil.which("wine") and shutil.which("x86_64-w64-mingw32-ld")):
        apt_install(session, ["wine", "wine64", "binutils-mingw-w64-x86-64"])
    built_wheels()
    session.run("pytest", "-q", WINDOWS_TESTS, *session.posargs, env={"SIMROBOT_DIST": str(DIST)})


@nox.session(default=False, venv_backend="uv")
@nox.parametrize("version", LEROBOT_VERSIONS, ids=LEROBOT_VERSIONS)
def lekiwi_compat(session: nox.Session, version: str) -> None:
    """LeRobot's stock commands on the built wheels."""
    system_packages(session)
    env = assets_folder(session)
    install_lerobot(session, version)
    if version == LEROBOT_VERSIONS[-1]:
        session.run("mypy", "--cache-dir", ".mypy_cache/lerobot", str(LEROBOT / "src"))
    session.run("pytest", *PARALLEL, str(LEROBOT / "tests"), *session.posargs, env=env)


@nox.session(default=False, venv_backend="uv")
def go2_train(session: nox.Session) -> None:
    """Cloning, both training back ends, resuming and export, briefly."""
    install_locked(session, "train")
    session.run("pytest", *PARALLEL, *(session.posargs or [TRAINING_TESTS]))


@nox.session(default=False, venv_backend="uv")
def go2_torch(session: nox.Session) -> None:
    """Public TorchScript policies, by their presets and with each usual mistake."""
    system_packages(session)
    install_locked(session)
    session.install("--no-config", TORCH)
    tests = str(PACKAGES / "go2-controllers" / "tests" / "test_public_policies.py")
    session.run("pytest", "-q", "-n", "2", "-m", "torch", *(session.posargs or [tests]), env=assets_folder(session))


@nox.session(default=False)
def go2_compat(session: nox.Session) -> None:
    """Unitree's own client and examples, unchanged, on `simrobot go2 host`. Each test has a network of its own."""
    env = assets_folder(session) | {"PATH": f"{os.environ['PATH']}:/usr/sbin"}
    if not shutil.which("ip", path=env["PATH"]):
        apt_install(session, ["iproute2"])
    # The client pins this Cyclone DDS, which has no wheel for a later Python. uv downloads one if pyenv has none.
    uv = os.environ.get("UV", "uv")
    venv = ROOT / "build" / "sdk2"
    session.run(uv, "venv", "-q", "--no-project", "--clear", "--python", "3.10", venv, env={"PYENV_VERSION": "3.10"})
    session.run(uv, "pip", "install", "-q", "--no-config", "--python", venv, "cyclonedds==0.10.2", "numpy", "pygame")
    env["SIMROBOT_SDK2_PYTHON"] = str(venv / "bin" / "python")
    tests = session.posargs or ["-n", "2", SDK2_TESTS]
    session.run("unshare", "--map-root-user", "--net", "pytest", "-q", *tests, env=env)


@nox.session(default=False, venv_backend="uv")
@nox.parametrize("topic", BENCHMARKS, ids=BENCHMARKS)
def bench(session: nox.Session, topic: str) -> None:
    """Speed and memory, each beside its baseline. Run it on an idle machine. `-- --quick` only tries each one out."""
    system_packages(session)
    env = assets_folder(session) if topic in ("commands", "importer", "lerobot") else {}
    if topic == "lerobot":
        install_lerobot(session, LEROBOT_VERSIONS[-1])
    elif topic == "go2_train":
        install_locked(session, "train")
    elif topic == "go2_host" and not (shutil.which("ip") or Path("/usr/sbin/ip").exists()):
        apt_install(session, ["iproute2"])
    python = "python" if topic in ("lerobot", "go2_train") else sys.executable
    session.run(python, f"benchmarks/bench_{topic}.py", *session.posargs, env=env, external=True)
