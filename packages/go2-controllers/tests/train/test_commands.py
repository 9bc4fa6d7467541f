"""`simrobot go2 demos`, `clone` and `train`, as a user runs them but small. Needs the extra [train]."""

import subprocess
import sys
from types import SimpleNamespace

import jax
import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot_go2.controllers import rl
from simrobot_go2.simulation import Setup
from simrobot_go2.train import folder, networks, selection
from simrobot_go2.walking import measure_walk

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
    assert record.curves[0]["action_noise"] == pytest.approx(0.3)
    assert np.abs(arrays[".params.value['params']['hidden_0']['bias']"]).max() > 1e-3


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

    kernel = ".params.policy['params']['Dense_0']['kernel']"
    assert not np.array_equal(resumed[kernel], first[kernel])
    assert np.corrcoef(resumed[kernel].ravel(), first[kernel].ravel())[0, 1] > 0.8
    steps = rl.Policy(killed / "policy.onnx").metadata["training_command"].split("; ")
    assert [step.split()[2] for step in steps] == ["demos", "clone", "train"]


def test_the_policy_kept_is_the_best_on_the_plant_whatever_its_reward(tmp_path, monkeypatch):
    scores, seen = iter([0.2, 0.9, 0.5]), []

    def score(policy, trials):
        seen.append(policy.read_bytes())
        return dict.fromkeys((*selection.RECOVERIES, "tracking_error", "score"), next(scores))

    monkeypatch.setattr(selection, "score", score)
    monkeypatch.setattr(folder, "save", lambda *_: None)
    record = folder.Record(settings={}, hidden=[8], command="")
    for number in range(3):
        progress = SimpleNamespace(
            params=networks.first_params(networks.make_networks([8]), jax.random.PRNGKey(number))
        )
        record = folder.review(tmp_path, record, progress, {"reward": float(number), "push_level": 0.0}, 1)
    assert len(set(seen)) == 3
    assert (tmp_path / "policy.onnx").read_bytes() == seen[1]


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
        (("demos", "--out", tmp_path / "policy.onnx"), "exists"),
    ):
        assert go2(*arguments) == 1
        assert message in capsys.readouterr().err
    assert (tmp_path / "policy.onnx").read_text() == "mine"
