"""What the wheels carry, and what the manual tells people to install."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECTS = {
    canonicalize_name(tomllib.loads(file.read_text())["project"]["name"]): file.parent
    for file in sorted(ROOT.glob("packages/*/pyproject.toml"))
}
DATA = {
    "simrobot-bridge": ["*/page/index.html", "*/page/licenses.txt", "*/page/assets/*.js", "*/page/assets/*.wasm"],
    "simrobot-profile-lekiwi": [
        "*/lekiwi-v2.json",
        "*/lekiwi-collisions.json",
        "*/so101-collisions.json",
        "licenses/NOTICE",
    ],
    "simrobot-go2-controllers": ["*/go2-v1.json", "*/*.onnx", "licenses/NOTICE"],
}


@pytest.mark.parametrize("name", PROJECTS)
def test_a_wheel_carries_its_data_licences_and_types(wheels, name):
    files = wheels[name].dist.files
    for pattern in ["*/py.typed", "*.dist-info/licenses/LICENSE", *DATA.get(name, [])]:
        assert any(file.match(pattern) for file in files), pattern
    assert wheels[name].dist.metadata["License-Expression"]
    assert not [
        file for file in files if file.suffix.lower() in (".pyc", ".stl", ".obj", ".pkl") or "tests" in file.parts
    ]
    tracked = subprocess.run(
        ["git", "ls-files"], cwd=PROJECTS[name] / "src", capture_output=True, text=True, check=True
    )
    assert set(tracked.stdout.splitlines()) <= set(map(str, files))


def test_the_bridges_sdist_builds_without_node(uv, wheels, tmp_path):
    (sdist,) = wheels["simrobot-bridge"].path.parent.glob("simrobot_bridge-*.tar.gz")
    command = [uv, "build", "--wheel", "--python", sys.executable, "--out-dir", tmp_path, sdist]
    subprocess.run(command, env=os.environ | {"PATH": str(tmp_path)}, cwd=tmp_path, check=True)
    assert next(tmp_path.glob("*.whl")).stat().st_size == wheels["simrobot-bridge"].path.stat().st_size


def test_no_install_line_in_the_manual_can_take_a_strangers_package(wheels):
    """Our names are unclaimed on PyPI, so a line must give each by its place, with every sibling that it needs."""
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")]
    text = "\n".join(page.read_text() for page in pages).replace("\\\n", " ")
    lines = re.findall(r"\b(?:pip install|uv add|uv tool install) ([^`\n]*)", text)
    assert any("packages/" in line for line in lines)
    for line in lines:
        words = [word.strip("\"'") for word in line.split()]
        assert not {canonicalize_name(re.split(r"[\[=<>]", word)[0]) for word in words} & PROJECTS.keys(), line
        if "--no-deps" in words or any(word.endswith(("packages/*", "/*.whl")) for word in words):
            continue
        named = {name for name, path in PROJECTS.items() if f"packages/{path.name}" in line}
        named |= {name for name in PROJECTS if re.search(rf"/{name.replace('-', '_')}-\S*\.whl", line)}
        needed = {canonicalize_name(Requirement(need).name) for name in named for need in wheels[name].dist.requires}
        needed |= {"simrobot-sdk"} if "examples/" in line else set()
        assert needed & PROJECTS.keys() <= named, line
