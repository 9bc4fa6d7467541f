"""`simrobot go2 demos`, `clone` and `train`, as a user runs them but small. Needs the extra [train]."""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot_go2.controllers import rl
from simrobot_go2.simulation import Setup
from simrobot_go2.train import folder, migration
from simrobot_go2.train.recipe import WALK
from simrobot_go2.walking import measure_walk

RELEASED = Path(__file__).parents[1] / "released"
SMALL = ("--envs", 16, "--trials", 1)
ITERATION = 16 * 24  # policy steps

pytestmark = [pytest.mark.jax, pytest.mark.timeout(600)]


def go2(*arguments):
    return main(["go2", *map(str, arguments)])


def as_process(*arguments):
    return [sys.executable, "-m", "simrobot", "go2", *map(str, arguments)]


@pytest.fixture(scope="module")
def cloned(tmp_path_factory):
    """A folder with `demos.npz` and `clone`."""
    path = tmp_path_factory.mktemp("cloned")
    assert go2("demos", "--out", path / "demos.npz", "--episodes", 16) == 0
    assert go2("clone", "--demos", path / "demos.npz", "--out", path / "clone", "--updates", 3000, *SMALL) == 0
    return path


def test_the_clone_walks_in_the_plant(cloned):
    walk = measure_walk(Setup("rl", cloned / "clone/policy.onnx"), (0.5, 0, 0))
    assert not walk.fell
    assert walk.error < 0.3


def test_the_clones_critic_has_learned_and_its_actor_was_left_alone(cloned):
    record, arrays = folder.load(cloned / "clone")
    assert record.curves[0]["kl"] < 1e-6
    assert np.abs(arrays["walking.params.critic.0.bias"]).max() > 1e-3


def test_a_killed_run_resumes_to_the_very_same_weights(cloned, tmp_path, until, capsys):
    flags = ["train", "--init", cloned / "clone", "--demos", cloned / "demos.npz", *SMALL]
    flags += ["--steps", 40 * ITERATION, "--checkpoints", 2]
    killed, whole = tmp_path / "killed", tmp_path / "whole"
    with subprocess.Popen(as_process(*flags, "--out", killed), stderr=subprocess.DEVNULL) as process:
        try:
            until((killed / "curves.csv").exists, timeout=300)
            assert go2(*flags, "--out", killed) == 1
        finally:
            process.kill()
    assert "Another run is using" in capsys.readouterr().err
    assert folder.load(killed)[0].steps == 20 * ITERATION

    for other in (("--seed", 1), ("--trials", 2), ("--init", whole), ("--demos", "other.npz"), ("--envs", 32)):
        assert go2(*flags, "--out", killed, *other) == 1
        assert "Repeat that command to resume it" in capsys.readouterr().err
    assert go2(*flags, "--out", killed) == 0
    assert go2(*flags, "--out", whole) == 0
    (record, resumed), (_, expected), (_, first) = map(folder.load, (killed, whole, cloned / "clone"))
    assert [row["steps"] for row in record.curves] == [20 * ITERATION, 40 * ITERATION]
    for name, array in expected.items():
        np.testing.assert_array_equal(resumed[name], array, err_msg=name)

    kernel = "walking.params.actor.0.even"
    assert not np.array_equal(resumed[kernel], first[kernel])
    assert np.corrcoef(resumed[kernel].ravel(), first[kernel].ravel())[0, 1] > 0.8
    steps = rl.Policy(killed / "policy.onnx").metadata["training_command"].split("; ")
    assert [step.split()[2] for step in steps] == ["demos", "clone", "train"]


def test_a_released_run_starts_a_new_one_and_is_left_as_it_was(tmp_path, capsys):
    old = shutil.copytree(RELEASED / "run", tmp_path / "old")
    before = {path: path.read_bytes() for path in old.iterdir()}
    (tmp_path / "mine.yaml").write_text("formatVersion: 1\nwalk: {rewards: {slip: 0}}\n")
    flags = ["--demos", RELEASED / "demos.npz", "--recipe", tmp_path / "mine.yaml", "--steps", ITERATION, *SMALL]
    assert go2("train", "--init", old, "--out", tmp_path / "new", *flags) == 0
    assert "Dropped: its weights on the velocity's drift" in capsys.readouterr().out
    assert {path: path.read_bytes() for path in old.iterdir()} == before

    record, arrays = folder.load(tmp_path / "new")
    migrated = migration.migrate_actor(folder.load(old)[1], [16, 16])
    assert np.corrcoef(arrays["walking.params.actor.1.even"].ravel(), migrated[1]["even"].ravel())[0, 1] > 0.95
    [row] = csv.DictReader((tmp_path / "new/curves.csv").read_text().splitlines())
    assert {name for name in row if name.startswith("reward/")} == {f"reward/{name}" for name in WALK.rewards}
    assert float(row["reward/slip"]) == 0
    assert float(row["reward/power"]) < 0
    assert record.command.startswith("simrobot go2 train; simrobot go2 train --out")

    assert go2("train", "--out", old) == 1
    assert f"--init {old}" in capsys.readouterr().err
    assert all(path.read_bytes() == content for path, content in before.items())


def test_the_policy_kept_is_the_best_on_the_plant_whatever_its_reward(tmp_path):
    record = folder.Record(settings={}, hidden=[8], command="")
    for number, score in enumerate([0.2, 0.9, 0.5]):
        row = {"steps": float(number), "reward": float(number), "score": score}
        record = record.model_copy(update={"curves": [*record.curves, row]})
        folder.keep(tmp_path, record, b"policy %d" % number, None, None)
    assert (tmp_path / "policy.onnx").read_bytes() == b"policy 1"


def test_other_peoples_files_are_refused_and_kept(cloned, tmp_path, capsys):
    (tmp_path / "policy.onnx").write_text("mine")
    np.savez(tmp_path / "pickled.npz", header=np.array([{}], dtype=object))
    for arguments, message in (
        (("train", "--out", tmp_path), "holds other files"),
        (("train", "--out", cloned / "clone"), "choose a new --out"),
        (("train", "--out", tmp_path / "a", "--init", tmp_path), "Cannot read"),
        (("train", "--out", tmp_path / "b", "--demos", tmp_path / "policy.onnx"), "Cannot read"),
        (("clone", "--out", tmp_path / "c", "--demos", tmp_path / "pickled.npz"), "Cannot read"),
        (("clone", "--out", cloned / "clone", "--demos", cloned / "demos.npz"), "choose a new --out"),
        (("train", "--out", tmp_path / "policy.onnx/run"), "Cannot write"),
    ):
        assert go2(*arguments) == 1
        assert message in capsys.readouterr().err
    assert (tmp_path / "policy.onnx").read_text() == "mine"
