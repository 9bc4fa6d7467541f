"""An export is refused once it is edited so that it is no longer the robot that it names."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot.errors import IncompatibleModelError
from simrobot.robots import RobotOptions, open_physics

RELEASED = Path(__file__).with_name("released") / "lekiwi-export.tar.xz"  # `simrobot export lekiwi` of version 0.1.0
EDITS = {
    "gain of": (r'(name="(arm_)?elbow_flex"[^>]*gainprm=")[\d.]+', r"\g<1>50"),
    "force range of": (r'(name="(arm_)?gripper"[^>]*forcerange=")[^"]+', r"\g<1>-9 9"),
    "recipe_sha256": (r'(recipe_sha256" data=").', r"\g<1>x"),
}


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    shutil.unpack_archive(RELEASED, folder / "released", filter="data")
    variant = folder / "mine.json"
    variant.write_text('{"formatVersion": 1, "extends": "so101", "parameters": {"servo": {"kp": 9}}}')
    assert main(["export", "lekiwi", str(folder / "lekiwi")]) == 0
    assert main(["export", str(variant), str(folder / "variant"), "--scene", "floor"]) == 0
    return folder


def edited(export, folder, edit):
    shutil.copytree(export, folder, dirs_exist_ok=True)
    text, count = re.subn(*EDITS[edit], (folder / "model.xml").read_text())
    assert count == 1
    (folder / "model.xml").write_text(text)
    return folder / "profile.json"


def test_the_release_s_export_still_drives(exports):
    physics = open_physics(RobotOptions(str(exports / "released" / "profile.json")))
    physics.apply_action(np.r_[physics.read_observation()[:6], 0.1, 0, 0])
    physics.step(840)
    assert physics.data.body("base").xpos[0] == pytest.approx(0.09, abs=0.005)


def test_a_variant_s_export_keeps_its_figures_and_its_credit(exports):
    physics = open_physics(RobotOptions(str(exports / "variant" / "profile.json")))
    assert physics.model.actuator("elbow_flex").gainprm[0] == 9
    assert "SO-ARM100" in (exports / "variant" / "NOTICE").read_text()


@pytest.mark.parametrize(
    ("export", "edit"), [*(("lekiwi", edit) for edit in EDITS), ("released", "gain of"), ("variant", "force range of")]
)
def test_an_edited_export_is_refused_with_what_differs(exports, tmp_path, export, edit):
    with pytest.raises(IncompatibleModelError, match=f'{edit}.*an "id" of your own'):
        open_physics(RobotOptions(str(edited(exports / export, tmp_path, edit))))


def test_an_edited_export_runs_under_another_id(exports, tmp_path):
    profile = edited(exports / "lekiwi", tmp_path, "gain of")
    profile.write_text(json.dumps(json.loads(profile.read_bytes()) | {"id": "mine"}))
    assert open_physics(RobotOptions(str(profile))).model.actuator("arm_elbow_flex").gainprm[0] == 50
