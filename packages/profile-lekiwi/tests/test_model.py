import json

import mujoco
import numpy as np
import pytest

from simrobot.errors import IncompatibleModelError
from simrobot_lekiwi import generated, parameters
from simrobot_lekiwi.model import build

ARM = ["arm_shoulder_pan", "arm_shoulder_lift", "arm_elbow_flex", "arm_wrist_flex", "arm_wrist_roll", "arm_gripper"]
CHANNELS = [f"{joint}.pos" for joint in ARM] + ["x.vel", "y.vel", "theta.vel"]


def test_channels_cameras_and_time_step_are_the_public_ones(rig):
    described = rig.adapter.describe()
    pose = [f"base.{name}" for name in ["x", "y", "z", "qw", "qx", "qy", "qz"]]
    assert [channel.id for channel in described.action_channels] == CHANNELS
    assert [channel.id for channel in described.observation_channels][:16] == CHANNELS + pose
    assert [(c.name, c.height, c.width) for c in described.cameras] == [("front", 480, 640), ("wrist", 640, 480)]
    assert described.control_substeps * described.timestep == pytest.approx(1 / 30, abs=1e-15)


def test_every_channel_has_a_letter_each_way_and_a_gamepad_axis(rig):
    keys, gamepad = rig.profile.keys, rig.profile.gamepad
    assert sorted((key.channel, key.value > 0) for key in keys) == sorted((c, up) for c in CHANNELS for up in [0, 1])
    assert len({key.key for key in keys if key.key.startswith("Key")}) == len(keys)
    assert sorted(binding.channel for binding in gamepad) == sorted(CHANNELS)
    assert len({binding.axis for binding in gamepad}) == len(gamepad)


def test_the_arm_weighs_what_an_so101_does(rig):
    assert rig.model.body("shoulder").subtreemass[0] == pytest.approx(0.63 - 0.147 + 0.03, abs=0.02)  # with a camera
    assert 2.5 < rig.model.body("base").subtreemass[0] < 3.5


@pytest.mark.parametrize(("channel", "target"), [("arm_shoulder_pan.pos", 1.5), ("arm_wrist_roll.pos", -2.5)])
def test_a_servo_keeps_to_its_torque_and_speed(rig, channel, target):
    joint, samples = channel.removesuffix(".pos"), []
    rig.move({"arm_elbow_flex.pos": 0}, speed=3)
    rig.run(
        1.2, {channel: target}, watch=lambda: samples.append((rig.data.actuator(joint).force[0], rig[f"{joint}.vel"]))
    )
    assert np.abs(samples).max(axis=0) == pytest.approx([2.94, 4.71], rel=0.01)
    assert rig[channel] == pytest.approx(target, abs=0.002)


def test_a_joint_at_full_speed_stops_without_overshoot(rig):
    angles = []
    rig.run(0.6, {"arm_shoulder_pan.pos": 1}, watch=lambda: angles.append(rig["arm_shoulder_pan.pos"]))
    assert max(angles) == pytest.approx(1, abs=0.003)


def test_the_gripper_ratio_spans_the_jaw_s_range(rig):
    for ratio, angle in [(0, -0.18), (1, 0.9)]:
        rig.run(0.5, {"arm_gripper.pos": ratio})
        assert (rig["arm_gripper.pos"], rig.data.joint("arm_gripper").qpos[0]) == pytest.approx(
            (ratio, angle), abs=1e-3
        )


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


@pytest.mark.parametrize(
    ("edit", "command"),
    [
        (lambda profile: profile["parameters"]["collisions"]["coacd"].update(threshold=0.004), "collisions"),
        (lambda profile: profile["parameters"]["collisions"]["bearingRadii"].update(arm_gripper=0.03), "collisions"),
        (lambda profile: profile["actions"][1].update(max=2.0), "collisions"),
        (lambda profile: profile["parameters"]["assembly"].update(printedDensity=900), "measure"),
    ],
)
def test_data_from_another_recipe_is_refused_with_the_way_to_rebuild_it(tmp_path, monkeypatch, edit, command):
    profile = json.loads(parameters.PROFILE.read_bytes())
    edit(profile)
    (tmp_path / "profile.json").write_text(json.dumps(profile))
    monkeypatch.setattr(parameters, "PROFILE", tmp_path / "profile.json")
    with pytest.raises(IncompatibleModelError, match=f"another recipe.*`simrobot lekiwi {command}`"):
        build()


@pytest.mark.parametrize("change", [{"sourceSha256": "0" * 64}, {"formatVersion": 2}, {"shapes": None}])
def test_data_from_other_sources_or_of_another_format_is_refused(tmp_path, monkeypatch, change):
    (tmp_path / "hulls.json").write_text(json.dumps(json.loads(generated.COLLISIONS.read_bytes()) | change))
    monkeypatch.setattr(generated, "COLLISIONS", tmp_path / "hulls.json")
    with pytest.raises(IncompatibleModelError, match="`simrobot lekiwi collisions`"):
        build()
