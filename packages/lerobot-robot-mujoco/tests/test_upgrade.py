"""Datasets of release 0.1, whose LeKiwi gripper had 62° from 0 to 100."""

import json

import numpy as np
import pyarrow.parquet as pq
import pytest

from simrobot._cli.main import main
from simrobot.robots import RobotOptions, open_physics
from simrobot_lerobot.dataset import Dataset
from simrobot_lerobot.upgrade import OLD_LEKIWI

pytestmark = pytest.mark.lerobot

GRIPPER = 5  # its column
EXPERT = ("--robot.type=mujoco", "--teleop.type=mujoco_expert", "--robot.lockstep=true")


def upgrade(root, output):
    return main(["lerobot", "upgrade", f"--root={root}", "-o", str(output)])


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["demos", "recorded"])
def test_the_copy_has_the_same_gripper_angles_and_matching_statistics(released, load, tmp_path, capsys, name):
    original = contents(released)
    assert upgrade(released / name, tmp_path / "new") == 0
    assert contents(released) == original
    (old,), (dataset, (new,)) = load(released / name)[1], load(tmp_path / "new")
    (jaw,) = [each for each in open_physics(RobotOptions("lekiwi")).profile.actuators if each.name == "arm_gripper"]
    table = pq.read_table(next((tmp_path / "new").glob("meta/episodes/*/*.parquet"))).to_pylist()[0]
    for feature in ("action", "observation.state"):
        angles = jaw.offset + jaw.terms["arm_gripper.pos"] * new[feature][:, GRIPPER] / 100
        assert angles == pytest.approx(-0.18 + 1.08 * old[feature][:, GRIPPER] / 100, abs=1e-6)
        assert np.array_equal(np.delete(new[feature], GRIPPER, 1), np.delete(old[feature], GRIPPER, 1))
        for statistic in ("min", "max", "mean", "std"):
            expected = pytest.approx(getattr(new[feature][:, GRIPPER], statistic)(), abs=0.05)
            assert dataset.meta.stats[feature][statistic][GRIPPER] == expected
            assert table[f"stats/{feature}/{statistic}"][GRIPPER] == expected
    assert upgrade(tmp_path / "new", tmp_path / "twice") == 1
    assert "needs no upgrade" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["demos", "recorded"])
def test_replay_and_resume_name_the_upgrade_and_resume_takes_its_copy(commands, run_here, released, tmp_path, name):
    with pytest.raises(ValueError, match="simrobot lerobot upgrade --root"):
        run_here(*commands.replay(released / name, "--robot.type=mujoco"))
    with pytest.raises(ValueError, match="simrobot lerobot upgrade --root"):
        run_here(*commands.record(released / name, *EXPERT, "--resume=true"))
    assert upgrade(released / name, tmp_path / "new") == 0
    run_here(*commands.record(tmp_path / "new", *EXPERT, "--resume=true", "--robot.seed=5", seconds=0.2))
    seeds = json.loads((tmp_path / "new/meta/simrobot.json").read_text())["seeds"]
    assert seeds == [5 if name == "demos" else None, 6]


def test_an_old_dataset_replays_as_it_is_on_a_gripper_of_62_degrees(commands, run_here, released, observed, tmp_path):
    (tmp_path / "old.json").write_text(OLD_LEKIWI)
    flags = ("--robot.type=mujoco", "--robot.lockstep=true", f"--robot.profile={tmp_path / 'old.json'}")
    run_here(*commands.replay(released / "recorded", *flags))
    recorded = Dataset(released / "recorded").episodes[0].states[:, GRIPPER]
    assert 100 * observed[0]["arm_gripper.pos"] == pytest.approx(recorded[0], abs=0.2)
    assert len(observed) == len(recorded)


def test_an_interrupted_run_goes_on_after_its_upgrade(released, load, tmp_path, capsys):
    demos = ["lerobot", "demos", "--task=pick-cube", "--episodes=2", "--seed=5", "--cameras={}"]
    assert main([*demos, f"--root={released / 'interrupted'}"]) == 1
    assert "simrobot lerobot upgrade --root" in capsys.readouterr().err
    assert upgrade(released / "interrupted.partial", tmp_path / "new") == 1
    assert "new.partial" in capsys.readouterr().err
    assert upgrade(released / "interrupted.partial", tmp_path / "new.partial") == 0
    assert main([*demos, f"--root={tmp_path / 'new'}"]) == 0
    assert upgrade(released / "demos", tmp_path / "whole") == 0
    first, _ = load(tmp_path / "new")[1]
    assert np.array_equal(first["action"], load(tmp_path / "whole")[1][0]["action"])
    assert not Dataset(tmp_path / "new").has_old_gripper
