import json
import shutil
from dataclasses import replace

import mujoco
import numpy as np
import pytest

from simrobot.errors import IncompatibleModelError
from simrobot_lekiwi.model import build, build_robot
from simrobot_lekiwi.parameters import FILES

ARM = ["arm_shoulder_pan", "arm_shoulder_lift", "arm_elbow_flex", "arm_wrist_flex", "arm_wrist_roll", "arm_gripper"]
CHANNELS = [f"{joint}.pos" for joint in ARM] + ["x.vel", "y.vel", "theta.vel"]


def test_channels_cameras_and_time_step_are_the_public_ones(rig):
    described = rig.adapter.describe()
    pose = [f"base.{name}" for name in ["x", "y", "z", "qw", "qx", "qy", "qz"]]
    assert [channel.id for channel in described.action_channels] == CHANNELS
    assert [channel.id for channel in described.observation_channels][:16] == CHANNELS + pose
    assert [(c.name, c.height, c.width) for c in described.cameras] == [("front", 480, 640), ("wrist", 640, 480)]
    assert round(1 / 30 / described.timestep) * described.timestep == pytest.approx(1 / 30, abs=1e-15)


def test_every_channel_has_a_letter_each_way_and_a_gamepad_axis(rig):
    keys, gamepad = rig.profile.keys, rig.profile.gamepad
    assert sorted((key.channel, key.value > 0) for key in keys) == sorted((c, up) for c in CHANNELS for up in [0, 1])
    assert len({key.key for key in keys if key.key.startswith("Key")}) == len(keys)
    assert sorted(binding.channel for binding in gamepad) == sorted(CHANNELS)
    assert len({binding.axis for binding in gamepad}) == len(gamepad)


def test_the_arm_weighs_what_an_so101_does(rig):
    assert rig.model.body("shoulder").subtreemass[0] == pytest.approx(0.63 - 0.147 + 0.03, abs=0.02)  # with a camera
    assert 2.5 < rig.model.body("base").subtreemass[0] < 3.5


def test_cameras_are_upright_and_the_wrist_camera_sees_the_grasp_point(rig):
    right, up, back = rig.data.camera("front").xmat.reshape(3, 3).T
    assert right == pytest.approx([0, -1, 0], abs=1e-3)
    assert -back == pytest.approx([np.cos(np.radians(10)), 0, np.sin(np.radians(10))], abs=1e-3)
    camera = rig.data.camera("wrist")
    right, up, back = (rig.data.site("gripper").xpos - camera.xpos) @ camera.xmat.reshape(3, 3)
    assert abs(np.degrees(np.arctan2(right, -back))) < 10
    assert -rig.model.camera("wrist").fovy[0] / 2 < np.degrees(np.arctan2(up, -back)) < 0


def test_the_look_is_light_and_touches_nothing(rig):
    model = rig.model
    look = (model.geom_group < 3) & (model.geom_bodyid > 0)
    assert not (model.geom_contype[look] | model.geom_conaffinity[look]).any()
    assert model.mesh_facenum[model.geom_dataid[look]].sum() < 12_000
    assert all(mujoco.mj_id2name(model, mujoco.mjtObj.mjOBJ_GEOM, geom) for geom in range(model.ngeom))


def test_the_manual_s_build_gives_a_robot_on_a_floor_to_which_geoms_can_be_added():
    spec = build()
    spec.worldbody.add_geom(name="post", size=[0.05, 0, 0], pos=[1, 0, 0])
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    mujoco.mj_step(model, data, 300)
    assert data.body("base").xpos[2] == pytest.approx(0.0508, abs=0.001)
    assert len(build_robot().worldbody.geoms) == 0


@pytest.fixture
def copied(tmp_path):
    """The LeKiwi's data files, in a folder where a test may edit them."""
    shutil.copytree(FILES.profile.parent, tmp_path, dirs_exist_ok=True)
    return replace(FILES, profile=tmp_path / FILES.profile.name)


@pytest.mark.parametrize(
    ("part", "edit", "command"),
    [
        ("recipe", lambda recipe: recipe["collisions"]["coacd"].update(threshold=0.004), "collisions"),
        ("recipe", lambda recipe: recipe["collisions"]["bearingRadii"].update(arm_gripper=0.03), "collisions"),
        ("v2", lambda profile: profile["actions"][1].update(max=2.0), "collisions"),
        ("recipe", lambda recipe: recipe["assembly"].update(printedDensity=900), "measure"),
        ("collisions", lambda hulls: hulls.update(sourceSha256="0" * 64), "collisions"),
        ("collisions", lambda hulls: hulls.update(formatVersion=2), "collisions"),
        ("collisions", lambda hulls: hulls.update(shapes=None), "collisions"),
    ],
)
def test_data_of_another_recipe_source_or_format_is_refused_with_the_way_to_rebuild_it(copied, part, edit, command):
    copied.collisions(copied.links())
    document = json.loads(copied.path(part).read_bytes())
    edit(document)
    copied.path(part).write_text(json.dumps(document))
    with pytest.raises(IncompatibleModelError, match=f"`simrobot lekiwi {command}`"):
        copied.collisions(copied.links())
