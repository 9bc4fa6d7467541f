"""Recipes and demonstrations, which need no JAX."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from simrobot._cli.main import main
from simrobot.errors import SimRobotError
from simrobot_go2 import layout
from simrobot_go2.train import demos
from simrobot_go2.train.recipe import read_recipe

RELEASED = Path(__file__).with_name("released")


def test_a_recipe_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "my recipe.yaml"
    text = "formatVersion: 1\r\nlike: quick\r\nwalk:\r\n  actor: [64, 64]\r\n  rewards: {slip: -1}\r\n"
    path.write_bytes(text.encode("utf-8-sig"))
    quick = read_recipe("quick", "native")
    walk = quick.walk.model_copy(update={"actor": [64, 64], "rewards": quick.walk.rewards | {"slip": -1}})
    assert read_recipe(str(path), "native") == quick.model_copy(update={"walk": walk})


def test_the_second_half_adds_the_polish_to_the_weights(tmp_path):
    (tmp_path / "mine.yaml").write_text("formatVersion: 1\nwalk: {rewards: {slip: -1}, polish: {slip: -2}}\n")
    walk = read_recipe(str(tmp_path / "mine.yaml"), "native").walk
    assert (walk.rewards["slip"], walk.polished().rewards["slip"]) == (-1, -3)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ("walk: {rewards: {slipp: 1}}", "no 'slipp'; use one of .*'slip'"),
        ("rise: {actor: [63]}", "rise.actor.0.*multiple of 2"),
        ("walk: {stepz: 5}", "walk.stepz"),
        ("walk: {rewards: 0, polish: {slip: -1}}", "walk.rewards is 0; give it names"),
        ("walk: {exercises: {pushes: 0, running: 0, stairs: 0, rubble: 0, slope: 0}}", "all 0"),
    ],
)
def test_a_wrong_recipe_is_refused_by_name(tmp_path, change, named):
    (tmp_path / "mine.yaml").write_text(f"formatVersion: 1\n{change}\n")
    with pytest.raises(SimRobotError, match=f"mine.yaml.*{named}"):
        read_recipe(str(tmp_path / "mine.yaml"), "native")


def test_released_demonstrations_open_whole_and_gain_an_accelerometer():
    recorded = demos.load(RELEASED / "demos.npz")
    with np.load(RELEASED / "demos.npz") as stored:
        np.testing.assert_array_equal(recorded.lessons["observation"][..., :41], stored["lessons.observation"])
        np.testing.assert_array_equal(recorded.starts["qpos"], stored["starts.qpos"])
    felt = recorded.lessons["observation"][0, :, layout.ACCELERATION]
    np.testing.assert_allclose(felt.mean(axis=0), [0, 0, 9.81], atol=0.5)


@pytest.mark.parametrize("name", ["taken.npz", "no folder/demos.npz", "taken.npz/demos.npz"])
def test_demos_refuses_an_unwritable_output_before_it_records(tmp_path, monkeypatch, capsys, name):
    (tmp_path / "taken.npz").write_text("mine")
    monkeypatch.setattr(demos, "record", lambda *_: pytest.fail("It recorded first."))
    assert main(["go2", "demos", "--out", str(tmp_path / name)]) == 1
    assert Path(name).name in capsys.readouterr().err
    assert (tmp_path / "taken.npz").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="POSIX signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL"])
def test_a_killed_demos_leaves_no_worker_and_no_file(tmp_path, until, name):
    command = [sys.executable, "-m", "simrobot", "go2", "demos", "--episodes", "2000"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        try:
            children = psutil.Process(process.pid).children
            until(lambda: sum("LokyProcess" in " ".join(child.cmdline()) for child in children()) >= 1, timeout=60)
            os.kill(process.pid, getattr(signal, name))
            process.communicate(timeout=60)  # A worker that lived on would hold the output open.
        finally:
            process.kill()
    assert not list(tmp_path.iterdir())
