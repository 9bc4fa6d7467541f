"""`simrobot export`, short of running a site: that takes Chromium."""

import json
import subprocess
import sys

import mujoco
import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot.plugins import registry
from simrobot.robots import RobotOptions, open_physics
from simrobot_bridge.cli import export


def marks(folder):
    return {text.name: text.data for text in mujoco.MjSpec.from_file(str(folder / "model.xml")).texts}


def drive(physics):
    physics.apply_action(physics.validate_action(0.3 * physics.actions.high + 0.7 * physics.read_observation()[:9]))
    physics.step(400)
    return physics.read_observation()


def test_the_export_names_its_origin_and_moves_exactly_like_it(tmp_path):
    assert main(["export", "lekiwi", str(tmp_path / "out")]) == 0
    original = open_physics(RobotOptions("lekiwi"))
    found = marks(tmp_path / "out")
    assert found["platform_robot_profile"] == "lekiwi"
    assert found["platform_robot_profile_version"] == "2"
    assert found["platform_robot_source_fingerprint"] == original.describe().model_fingerprint
    assert len(found["platform_robot_source_sha256"]) == len(found["platform_lekiwi_collision_recipe_sha256"]) == 64
    assert "LeKiwi" in (tmp_path / "out" / "NOTICE").read_text()
    exported = open_physics(RobotOptions(str(tmp_path / "out" / "profile.json")))
    assert exported.describe().action_channels == original.describe().action_channels
    assert np.array_equal(drive(exported), drive(original))


def test_meshes_come_along_and_an_export_can_be_exported(tmp_path):
    (tmp_path / "parts").mkdir()
    corners = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\n"
    (tmp_path / "parts" / "tip.obj").write_text(corners + "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    (tmp_path / "arm.xml").write_text(
        '<mujoco><compiler meshdir="parts"/><asset><mesh file="tip.obj"/></asset>'
        '<worldbody><body><joint name="j"/><geom type="mesh" mesh="tip"/></body></worldbody></mujoco>'
    )
    (tmp_path / "LICENSE").write_bytes(b"\xa9 the maker\r\n")
    first, second = tmp_path / "first", tmp_path / "second"
    second.mkdir()
    assert main(["export", str(tmp_path / "arm.xml"), str(first)]) == 0
    (tmp_path / "parts" / "tip.obj").unlink()
    assert main(["export", str(first / "profile.json"), str(second)]) == 0
    assert mujoco.MjModel.from_xml_path(str(second / "model.xml")).mesh_vertnum.tolist() == [4]
    assert (second / "LICENSE").read_bytes() == b"\xa9 the maker\r\n"
    fingerprint = open_physics(RobotOptions(str(first / "profile.json"))).describe().model_fingerprint
    assert marks(second)["platform_robot_source_fingerprint"] == fingerprint


def test_a_site_holds_start_states_and_claims_nothing_that_needs_python(tmp_path):
    assert main(["export", "lekiwi", str(tmp_path / "site"), "--site", "--task", "reach"]) == 0
    manifest = json.loads((tmp_path / "site" / "site.json").read_text())
    physics = open_physics(RobotOptions("lekiwi", "reach"))
    physics.reset(5)
    assert manifest["starts"][5] == physics.get_state().tolist() != manifest["starts"][4]
    assert not any(manifest["descriptor"]["capabilities"][name] for name in ("task", "pose", "lockstep"))


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["nobody"], "use one of"),
        (["one-joint"], "not a MuJoCo robot"),
        (["one-joint", "--site"], "only MuJoCo robots"),
        (["go2", "--controller", "statue"], "add --site"),
        (["go2", "--controller", "statue", "--site"], "is Python code"),
    ],
)
def test_a_refused_export_leaves_nothing(tmp_path, capsys, arguments, advice):
    assert main(["export", arguments[0], str(tmp_path / "out"), *arguments[1:]]) == 1
    assert advice in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


KILLED = """
import os, sys
from simrobot._cli.main import main
from simrobot_bridge.cli import export

export._credit = lambda *arguments: os._exit(9)
main(sys.argv[1:])
"""


@pytest.mark.parametrize("exists", [True, False])
def test_a_killed_export_blocks_no_retry_and_the_retry_carries_its_scene(tmp_path, exists):
    folder = tmp_path / "out"
    if exists:
        folder.mkdir()
    arguments = ["export", "go2", str(folder), "--scene", "stairs"]
    assert subprocess.run([sys.executable, "-c", KILLED, *arguments]).returncode == 9
    assert list(tmp_path.rglob(".partial-*"))
    assert main(arguments) == 0
    assert not list(tmp_path.rglob(".partial-*"))
    exported = open_physics(RobotOptions(str(folder / "profile.json"))).model
    original = open_physics(RobotOptions("go2", scene="stairs")).model
    assert np.array_equal(exported.geom_pos, original.geom_pos)
    assert np.array_equal(exported.tex_data, original.tex_data)


def test_a_folder_with_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "model.xml").write_text("mine")
    assert main(["export", "go2", str(tmp_path)]) == 1
    assert "not an empty folder" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("exists", [True, False])
def test_a_file_that_appears_during_the_export_is_left_alone(tmp_path, monkeypatch, capsys, exists):
    folder = tmp_path / "out"
    if exists:
        folder.mkdir()

    def meanwhile(*arguments):
        # An existing folder is the one place that is known to be writable, and on the right file system.
        assert (list(tmp_path.iterdir()) == [folder]) == exists
        folder.mkdir(exist_ok=True)
        (folder / "model.xml").write_text("mine")

    monkeypatch.setattr(export, "_credit", meanwhile)
    assert main(["export", "go2", str(folder)]) == 1
    assert "not an empty folder" in capsys.readouterr().err
    assert set(tmp_path.rglob("*")) == {folder, folder / "model.xml"}
    assert (folder / "model.xml").read_text() == "mine"


@pytest.mark.parametrize("name", ["loop", "loop/out"])
def test_a_loop_of_links_is_refused(tmp_path, capsys, name):
    (tmp_path / "loop").symlink_to("loop")
    assert main(["export", "go2", str(tmp_path / name)]) == 1
    assert "folder" in capsys.readouterr().err


def raising(*arguments):
    raise KeyError("no such body")


def not_finite(task, model, data, rng):
    data.mocap_pos[:] = np.nan


@pytest.mark.parametrize(
    ("method", "fault", "advice"), [("build", raising, "KeyError: 'no such body'"), ("start", not_finite, "not finite")]
)
def test_a_faulty_task_is_told_in_one_line(tmp_path, monkeypatch, capsys, method, fault, advice):
    monkeypatch.setattr(type(registry().task("lekiwi", "reach").make()), method, fault)
    assert main(["export", "lekiwi", str(tmp_path / "out"), "--site", "--task", "reach"]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert advice in line
    assert not list(tmp_path.iterdir())
