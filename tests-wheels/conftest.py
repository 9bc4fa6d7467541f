"""Clean environments outside the checkout, made from the wheels in the folder `SIMROBOT_DIST`: see `nox -s wheels`."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import PathDistribution
from pathlib import Path

import pytest
from packaging.utils import canonicalize_name

HERE = Path(__file__).parent
ROOT = HERE.parent


def pytest_collection_modifyitems(items):
    for item in (item for item in items if HERE in item.path.parents):
        item.add_marker(pytest.mark.timeout(1800))  # With a cold cache, one of them downloads torch.


def run(*command, status=0, **options):
    done = subprocess.run(list(map(str, command)), stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == status, f"{command}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done


class Wheel:
    def __init__(self, path):
        self.path, self.zip = path, zipfile.Path(path)
        self.dist = PathDistribution(next(entry for entry in self.zip.iterdir() if entry.name.endswith(".dist-info")))
        self.name = canonicalize_name(self.dist.name)


@pytest.fixture(scope="session")
def uv():
    """The program itself. What PATH holds may be a version manager's shim, which works only in the checkout."""
    ask = "import os; print(os.environ['UV'])"
    return run("uv", "run", "--no-project", "--python", sys.executable, "python", "-c", ask, cwd=ROOT).stdout.strip()


@pytest.fixture(scope="session")
def wheels():
    """By distribution name."""
    assert "SIMROBOT_DIST" in os.environ, "Run `nox -s wheels`, or set SIMROBOT_DIST to a folder of built wheels."
    return {
        wheel.name: wheel for wheel in map(Wheel, sorted(Path(os.environ["SIMROBOT_DIST"]).resolve().glob("*.whl")))
    }


@pytest.fixture(scope="session")
def examples(uv, tmp_path_factory):
    """The wheels of whatever distributions lie under examples/."""
    folder = tmp_path_factory.mktemp("examples")
    for project in sorted(ROOT.glob("examples/*/pyproject.toml")):
        run(uv, "build", "--wheel", "--out-dir", folder, project.parent)
    return sorted(folder.glob("*.whl"))


@pytest.fixture(scope="session")
def strangers(wheels, tmp_path_factory):
    """A folder of newer, empty wheels with our names, such as anyone could publish. Every install here can see it."""
    folder = tmp_path_factory.mktemp("strangers")
    for wheel in wheels.values():
        version = wheel.dist.version + ".post1"
        stem = f"{wheel.name.replace('-', '_')}-{version}"
        with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as fake:
            fake.writestr(
                f"{stem}.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {wheel.name}\nVersion: {version}\n"
            )
            fake.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            fake.writestr(f"{stem}.dist-info/RECORD", "")
    return folder


class Environment:
    """Its commands run in a scratch folder, and their PATH holds the environment alone: no Node, no checkout."""

    def __init__(self, folder, uv, python, strangers):
        self.folder, self.bin, self._uv, self._strangers = folder, folder / "venv/bin", uv, strangers
        self._outer = {key: value for key, value in os.environ.items() if not key.startswith(("PYTHON", "VIRTUAL_ENV"))}
        # uv finds this Python, or downloads it. pyenv, where it is used, shows only the version that is asked for.
        run(uv, "venv", "--python", python, "venv", cwd=folder, env=self._outer | {"PYENV_VERSION": python})
        shutil.copytree(HERE / "jobs", folder, dirs_exist_ok=True)

    def install(self, *requirements, tool="uv"):
        python = self.bin / "python"
        command = [self._uv, "pip", "install", "--python", python]
        if tool == "pip":
            run(*command, "pip", cwd=self.folder, env=self._outer)
            command = [python, "-m", "pip", "install", "--no-compile"]
        run(*command, "--find-links", self._strangers, *requirements, cwd=self.folder, env=self._outer)

    def versions(self):
        """Of all that is installed, by name."""
        listed = run(self._uv, "pip", "list", "--python", self.bin / "python", "--format=json").stdout
        return {canonicalize_name(entry["name"]): entry["version"] for entry in json.loads(listed)}

    def run(self, program, *arguments, status=0):
        inner = {key: value for key, value in self._outer.items() if key not in ("SIMROBOT_ASSETS", "DISPLAY")}
        inner |= {"PATH": str(self.bin), "HF_HOME": str(self.folder), "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1"}
        return run(self.bin / program, *arguments, status=status, cwd=self.folder, env=inner)


@pytest.fixture
def environment(uv, strangers, tmp_path):
    """`environment("3.11")` is empty, and is deleted when the test ends."""
    yield lambda python: Environment(tmp_path, uv, python, strangers)
    shutil.rmtree(tmp_path / "venv", ignore_errors=True)
