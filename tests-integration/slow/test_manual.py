"""The manual's samples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import simrobot

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLES = {
    f"{page.name}-{number}": code
    for page in PAGES
    if not page.name.startswith("tutorial-")  # Each of those has a test that follows it in order.
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE), 1)
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_runs(name, serve, tmp_path):
    if "SimRobotClient()" in SAMPLES[name]:
        serve("lekiwi")
    (tmp_path / "sample.py").write_text(SAMPLES[name])
    result = subprocess.run([sys.executable, "sample.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_tutorial_for_your_own_robot(tutorial, serve):
    page = tutorial("tutorial-own-robot.md")
    with simrobot.SimRobotClient(serve(*page.take("simrobot serve")).link) as robot:
        keys = {binding.key.removeprefix("Key"): binding.channel for binding in robot.describe().keys}
    assert [keys[key] for key in "WSZXAD"] == ["x.vel"] * 2 + ["theta.vel"] * 2 + ["mast.pos"] * 2
    page.run("simrobot check")
    assert "1 of 1 episodes succeeded" in page.run("simrobot expert", "--episodes=1")
    assert Path("park.mp4").exists()
    page.run("simrobot profile init")
    page.run("simrobot check")
    measured = {channel: float(value) for channel, value in re.findall(r"(\S+) is (\S+)", page.run("python"))}
    assert measured == pytest.approx({"x.vel": 0.2, "theta.vel": 0, "mast.pos": 0.5}, abs=0.03)
    assert not page.steps


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings]
