import shutil

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot.errors import SimRobotError
from simrobot.robots import RobotOptions, open_physics
from simrobot_lekiwi import generated, parameters
from simrobot_lekiwi.generator import collisions

pytestmark = pytest.mark.assets


def test_the_links_are_what_the_urdf_gives(assets):
    assert main(["lekiwi", "measure", "--check", "--source", str(assets / "lekiwi/URDF")]) == 0


def test_check_reports_a_difference_and_only_a_rebuild_writes(assets, tmp_path, monkeypatch, capsys):
    shipped = generated.LINKS.read_text()
    monkeypatch.setattr(generated, "LINKS", tmp_path / "links.json")
    generated.LINKS.write_text(edited := shipped.replace('"mass":', '"mass":1', 1))
    assert main(["lekiwi", "measure", "--check"]) == 1
    assert "differs" in capsys.readouterr().err
    assert generated.LINKS.read_text() == edited
    assert main(["lekiwi", "measure"]) == 0
    assert generated.LINKS.read_text() == shipped


def test_one_changed_byte_of_a_mesh_is_refused_before_any_work(assets, tmp_path, capsys):
    source = shutil.copytree(assets / "lekiwi/URDF", tmp_path / "URDF", copy_function=shutil.copyfile)
    mesh = source / "meshes/Moving_Jaw_08d-v1.stl"
    mesh.write_bytes(mesh.read_bytes()[:-1] + b"\x7f")
    assert main(["lekiwi", "collisions", "--check", "--source", str(source), "--cache", str(tmp_path / "cache")]) == 1
    assert "Moving_Jaw_08d-v1.stl has changed" in capsys.readouterr().err
    assert not (tmp_path / "cache").exists()


@pytest.fixture
def regenerate(assets, tmp_path, monkeypatch):
    """Runs the generator with the shipped hulls standing in for its two slow steps, which made them."""
    profile, settings = parameters.load()
    shipped = generated.load_collisions(profile, settings, generated.load_links(settings))
    hulls = {f: [np.reshape(h, (-1, 3)) * generated.UNIT for h in s.hulls] for s in shipped.shapes for f in s.files}
    monkeypatch.setattr(collisions, "decompose", lambda *args: [])
    monkeypatch.setattr(collisions, "finish_hulls", lambda file, *args: hulls[file])

    def run(**change):
        recipe = settings.collisions.model_copy(update=change)
        return (
            collisions.generate(profile, settings.model_copy(update={"collisions": recipe}), None, tmp_path) == shipped
        )

    return run


def test_the_pieces_pairs_and_look_follow_from_the_hulls(regenerate):
    assert regenerate()


@pytest.mark.parametrize(("change", "message"), [({"max_hulls": 100}, "maxHulls"), ({"max_pairs": 5}, "maxPairs")])
def test_a_blown_budget_is_refused(regenerate, change, message):
    with pytest.raises(SimRobotError, match=f"over the budget.*{message}"):
        regenerate(**change)


def test_cad_changes_the_look_and_not_one_bit_of_the_motion(assets):
    plain, cad = open_physics(RobotOptions("lekiwi")), open_physics(RobotOptions("lekiwi", cad=True))
    stl = (assets / "lekiwi/URDF/meshes/Moving_Jaw_08d-v1.stl").read_bytes()
    assert cad.model.mesh_facenum[cad.model.geom("jaw_finger").dataid[0]] == int.from_bytes(stl[80:84], "little")
    assert cad.describe().model_fingerprint != plain.describe().model_fingerprint
    for action in np.random.default_rng(0).uniform(plain.actions.low, plain.actions.high, (6, 9)):
        for robot in plain, cad:
            robot.apply_action(robot.validate_action(action))
            robot.step(400)
        assert np.array_equal(plain.read_observation(), cad.read_observation())
