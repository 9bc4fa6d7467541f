"""Programs and plugins that follow the released manual run on today's code."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import simrobot

pytestmark = pytest.mark.slow

RELEASED = (Path(__file__).parents[1] / "released/0.1.0.md").read_text()
BLOCKS = dict(re.findall(r"(?ms)^\*\*([\w./-]+)\*\*\n\n```\w+\n(.*?)^```", RELEASED))
SAMPLES = [name for name in BLOCKS if "." not in name]


@pytest.mark.parametrize("name", SAMPLES)
def test_a_sample_runs(name, serve, tmp_path):
    if "SimRobotClient()" in BLOCKS[name]:
        serve("lekiwi")
    (tmp_path / "sample.py").write_text(BLOCKS[name])
    result = subprocess.run([sys.executable, "sample.py"], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.fixture
def plugins(install_plugin, tmp_path):
    for name, text in BLOCKS.items():
        if name in SAMPLES:
            continue
        module, *inside = name.removesuffix(".py").split("/")
        if name.endswith(".py") and inside in ([], ["__init__"]):
            install_plugin(module, text)  # A package of the same name, below, comes before this module.
        file = tmp_path / "site" / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(text)


def command(*arguments, status=(0,)):
    done = subprocess.run([sys.executable, "-m", "simrobot", *arguments], capture_output=True, text=True)
    assert done.returncode in status, done.stdout + done.stderr
    return done.stdout


def test_the_plugins_keep_the_contract(plugins):
    assert "keeps the contract" in command("check", "dial", "--task", "aim", "--controller", "spinner")
    assert "keeps the contract" in command("check", "tank")
    assert "keeps the contract" in command("check", "unicycle")
    assert command("channels", "dial") == "turn.pos rad\n"


def test_a_robot_that_brings_its_own_floor_stands_in_a_scene(plugins):
    with simrobot.launch("dial", scene="room", task="aim", controller="spinner", lockstep=True) as robot:
        with robot.control() as control:
            for _ in range(30):
                control.step({"turn.vel": 0.5})
        assert robot.observe().values["turn.pos"] == pytest.approx(0.45, abs=0.05)


def test_the_example_controller_is_scored(plugins):
    report = json.loads(command("go2", "push", "--controller", "lean", "--random", "2", "--json", "-", status=(0, 1)))
    assert report["controller"] == "lean"
    failures = [outcome["failure"] for outcome in report["outcomes"]]
    assert failures
    assert "controller" not in failures
