"""The build hook, with real npm on a page of one file."""

import json
import runpy
from pathlib import Path

import pytest

HOOK = runpy.run_path(str(Path(__file__).parents[1] / "hatch_build.py"))
BUILD = """
const fs = require("fs"), out = process.argv.at(-1), text = fs.readFileSync("src/page.txt", "utf8");
fs.mkdirSync(out);
if (text === "broken") process.exit(1);
fs.writeFileSync(out + "/index.html", text);
"""


def test_the_page_is_built_only_when_stale_and_survives_a_failed_build(tmp_path, monkeypatch):
    sources, page = tmp_path / "web", tmp_path / "src" / "package" / "page"
    for folder in (sources / "src", sources / "node_modules", page.parent):
        folder.mkdir(parents=True)
    (sources / "package.json").write_text(json.dumps({"scripts": {"build": "node build.cjs"}}))
    (sources / "package-lock.json").write_text('{"lockfileVersion": 3, "packages": {}}')
    (sources / "build.cjs").write_text(BUILD)

    def build(text):
        (sources / "src" / "page.txt").write_text(text)
        HOOK["build_page"](sources, page)

    build("first")
    with pytest.raises(SystemExit, match="npm run build"):
        build("broken")
    assert (page / "index.html").read_text() == "first"
    build("second")
    monkeypatch.setenv("PATH", "")
    build("second")
    with pytest.raises(SystemExit, match=r"install Node\.js"):
        build("third")
    assert (page / "index.html").read_text() == "second"
    assert [path.name for path in (tmp_path / "src").iterdir()] == ["package"]


def test_a_package_with_neither_page_nor_sources_does_not_build(tmp_path):
    hook = HOOK["PageBuildHook"](str(tmp_path / "a" / "b"), {}, None, None, "", "wheel")
    with pytest.raises(SystemExit, match="lacks the web page"):
        hook.initialize("standard", {})
