"""The plugin guide's samples, installed as they stand, do what the guide says."""

import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

import simrobot

pytestmark = pytest.mark.slow

GUIDE = Path(__file__).parents[2] / "docs/plugins.md"


@pytest.fixture(autouse=True)
def _installed(install_plugin, tmp_path):
    for name, text in re.findall(r"(?ms)^\*\*([\w.]+)\*\*\n\n```\w+\n(.*?)^```", GUIDE.read_text()):
        if name.endswith(".py"):
            install_plugin(name.removesuffix(".py"), text)
        else:
            (tmp_path / "site" / name).write_text(text)


def command(*arguments):
    done = subprocess.run([sys.executable, "-m", "simrobot", *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_robot_and_the_back_end_keep_the_contract():
    assert "dial keeps the contract" in command("check", "dial", "--task", "aim", "--scene", "stage")
    assert "tank keeps the contract" in command("check", "tank")


def test_the_command_runs():
    assert command("channels", "dial") == "turn.pos rad\n"


def test_the_controller_solves_the_task():
    with simrobot.launch("dial", task="aim", controller="spinner", lockstep=True) as robot, robot.control() as control:
        task = robot.task()
        assert not task.success
        angle = math.atan2(task.values["ball.y"], task.values["ball.x"])
        for index in range(90):
            control.step({"turn.vel": angle / 2 if index < 60 else 0}, substeps=17 - (index % 3 == 0))
        assert robot.task().success
