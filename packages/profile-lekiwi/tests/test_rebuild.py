import shutil
from dataclasses import replace

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot.errors import SimRobotError
from simrobot.robots import RobotOptions, open_physics
from simrobot_lekiwi import parameters
from simrobot_lekiwi.arm.files import RobotFiles
from simrobot_lekiwi.arm.generated import UNIT
from simrobot_lekiwi.generator import collisions
from simrobot_so101.model import FILES as SO101

pytestmark = pytest.mark.assets

ROBOTS = {"lekiwi": parameters.FILES, "so101": SO101}


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_links_are_what_the_urdf_gives(assets, robot):
    assert main([robot, "measure", "--check", "--source", str(assets / ROBOTS[robot].assets_folder)]) == 0


def test_check_reports_a_difference_and_only_a_rebuild_writes(assets, tmp_path, monkeypatch, capsys):
    shutil.copytree(parameters.PROFILE.parent, tmp_path, dirs_exist_ok=True)
    monkeypatch.setattr(parameters, "FILES", replace(parameters.FILES, profile=tmp_path / parameters.PROFILE.name))
    links = tmp_path / "lekiwi-links.json"
    shipped = links.read_text()
    links.write_text(edited := shipped.replace('"mass":', '"mass":1', 1))
    assert main(["lekiwi", "measure", "--check"]) == 1
    assert "differs" in capsys.readouterr().err
    assert links.read_text() == edited
    assert main(["lekiwi", "measure"]) == 0
    assert links.read_text() == shipped


def test_one_changed_byte_of_a_mesh_is_refused_before_any_work(assets, tmp_path, capsys):
    source = shutil.copytree(assets / "lekiwi/URDF", tmp_path / "URDF", copy_function=shutil.copyfile)
    mesh = source / "meshes/Moving_Jaw_08d-v1.stl"
    mesh.write_bytes(mesh.read_bytes()[:-1] + b"\x7f")
    assert main(["lekiwi", "collisions", "--check", "--source", str(source), "--cache", str(tmp_path / "cache")]) == 1
    assert "Moving_Jaw_08d-v1.stl has changed" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists()


@pytest.fixture
def regenerate(assets, monkeypatch):
    """Runs the generator with the shipped hulls standing in for the slow step that made them."""

    def run(robot, **change):
        links = robot.links()
        shipped = robot.collisions(links)
        hulls = {f: [np.reshape(h, (-1, 3)) * UNIT for h in s.hulls] for s in shipped.shapes for f in s.files}
        monkeypatch.setattr(collisions, "make_hulls", lambda part, *args: hulls[part.file])
        recipe = robot.recipe()
        recipe = recipe.model_copy(update={"collisions": recipe.collisions.model_copy(update=change)})
        monkeypatch.setattr(RobotFiles, "recipe", lambda self: recipe)
        return collisions.generate(robot, None, None) == shipped

    return run


@pytest.mark.parametrize("robot", ROBOTS)
def test_the_pieces_pairs_and_look_follow_from_the_hulls(regenerate, robot):
    assert regenerate(ROBOTS[robot])


@pytest.mark.parametrize(("change", "message"), [({"max_hulls": 100}, "maxHulls"), ({"max_pairs": 5}, "maxPairs")])
def test_a_blown_budget_is_refused(regenerate, change, message):
    with pytest.raises(SimRobotError, match=f"over the budget.*{message}"):
        regenerate(ROBOTS["so101"], **change)


@pytest.mark.parametrize(
    ("robot", "jaw", "file"),
    [
        ("lekiwi", "jaw_finger", "lekiwi/URDF/meshes/Moving_Jaw_08d-v1.stl"),
        ("bi-so101", "right_jaw_finger", "so101/assets/moving_jaw_so101_v1.stl"),
    ],
)
def test_cad_changes_the_look_and_not_one_bit_of_the_motion(assets, robot, jaw, file):
    plain, cad = open_physics(RobotOptions(robot)), open_physics(RobotOptions(robot, cad=True))
    stl = (assets / file).read_bytes()
    assert cad.model.mesh_facenum[cad.model.geom(jaw).dataid[0]] == int.from_bytes(stl[80:84], "little")
    assert cad.describe().model_fingerprint != plain.describe().model_fingerprint
    for action in np.random.default_rng(0).uniform(plain.actions.low, plain.actions.high, (6, len(plain.actions.low))):
        for physics in plain, cad:
            physics.apply_action(physics.validate_action(action))
            physics.step(400)
        assert np.array_equal(plain.read_observation(), cad.read_observation())
