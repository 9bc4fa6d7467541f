"""The makers' own files, from `SIMROBOT_ASSETS`, as generic robots."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from simrobot import IncompatibleModelError
from simrobot.importer import pose
from simrobot.robots import RobotOptions, open_physics
from simrobot.testing import check_robot

pytestmark = pytest.mark.assets

EXAMPLE = Path(__file__).parents[3] / "examples/so101.json"
JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]


def test_so101s_urdf_and_mjcf_reach_the_same_poses(assets):
    targets = np.array([0.8, -0.6, 0.5, 0.7, -1.0, 1.2])
    places = []
    for file, jaw in [("so101_new_calib.urdf", "moving_jaw_so101_v1_link"), ("scene.xml", "moving_jaw_so101_v1")]:
        physics = open_physics(RobotOptions(str(assets / "so101" / file)))
        assert [channel.id for channel in physics.profile.actions] == [f"{joint}.pos" for joint in JOINTS]
        assert [joint.name for joint in pose.joints(physics.model)] == JOINTS
        physics.apply_action(targets)
        physics.step(500)
        assert physics.read_observation() == pytest.approx([*targets, *[0] * 6], abs=0.01)
        places.append(physics.data.body(jaw).xpos.copy())
    assert places[0] == pytest.approx(places[1], abs=0.003)


def test_so101_is_the_same_robot_from_a_zip(assets, tmp_path):
    archive = shutil.make_archive(tmp_path / "so101", "zip", assets, "so101")
    scene = open_physics(RobotOptions(str(assets / "so101/scene.xml")))
    assert open_physics(RobotOptions(archive)).describe() == scene.describe()


@pytest.mark.parametrize("model", ["so101_new_calib.urdf", "scene.xml"])
def test_the_guides_profile_keeps_the_contract(assets, tmp_path, model):
    text = EXAMPLE.read_text().replace("so101_new_calib.urdf", (assets / "so101" / model).as_posix())
    (tmp_path / "so101.json").write_text(text)
    check_robot(tmp_path / "so101.json")


def test_a_go2_file_is_a_torque_robot_and_not_the_registered_one(assets):
    profile = open_physics(RobotOptions(str(assets / "unitree_go2/go2.xml"))).profile
    assert (profile.id, profile.base, profile.keyframe) == ("generic-go2", "base", "home")
    assert [(channel.unit, channel.stop) for channel in profile.actions] == [("N*m", "zero")] * 12


def test_lekiwis_urdf_without_its_wheel_meshes_names_the_first(assets, tmp_path):
    folder = shutil.copytree(assets / "lekiwi/URDF", tmp_path / "URDF", ignore=shutil.ignore_patterns("4-Omni*"))
    with pytest.raises(
        IncompatibleModelError, match=r"LeKiwi\.urdf, line \d+, <mesh>: there is no file 'meshes/4-Omni"
    ):
        open_physics(RobotOptions(str(folder / "LeKiwi.urdf")))
