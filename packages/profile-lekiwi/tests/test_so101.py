import json

import mujoco
import numpy as np
import pytest

from simrobot.errors import IncompatibleModelError
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.protocol import Camera
from simrobot.robots import RobotOptions, open_physics
from simrobot_so101.model import PROFILES

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
CHANNELS = [f"{joint}.pos" for joint in JOINTS]
LEVEL_ROLL = -1.522  # rad: the jaw opens sideways


@pytest.mark.parametrize(("robot", "prefixes"), [("so101", [""]), ("bi-so101", ["left_", "right_"])])
def test_channels_and_cameras_are_the_real_follower_s_and_each_channel_has_keys(shared_rig, robot, prefixes):
    rig = shared_rig(robot)
    described = rig.adapter.describe()
    channels = [prefix + channel for prefix in prefixes for channel in CHANNELS]
    assert [channel.id for channel in described.action_channels] == channels
    assert [channel.id for channel in described.observation_channels] == channels
    assert [camera.name for camera in described.cameras] == [*(f"{prefix}wrist" for prefix in prefixes), "top", "front"]
    assert sorted((key.channel, key.value > 0) for key in described.keys) == sorted(
        (c, up) for c in channels for up in [0, 1]
    )
    assert len({key.key for key in described.keys}) == len(described.keys)


def test_each_of_the_pair_is_the_single_arm():
    single, pair = (json.loads(PROFILES[name].read_bytes()) for name in ("so101", "bi-so101"))
    for side in ("left", "right"):
        plain = json.loads(json.dumps(pair).replace(f"{side}_", ""))
        for section in ("actions", "actuators", "joints", "observations"):
            assert all(item in plain[section] for item in single[section])
        for key, value in single["parameters"].items():
            if key not in ("arenaBytes", "bases", "viewpoints"):
                theirs = plain["parameters"][key]
                assert theirs == (theirs | value if isinstance(value, dict) else value)


@pytest.mark.parametrize("robot", ["so101", "bi-so101"])
def test_it_rests_folded_and_touches_nothing(shared_rig, robot):
    rig = shared_rig(robot)
    home = rig.data.qpos.copy()
    rig.run(3)
    assert rig.data.qpos == pytest.approx(home, abs=0.03)
    assert rig.deepest == 0


@pytest.mark.parametrize("index", range(6))
def test_every_joint_nears_both_ends_of_its_range_and_touches_nothing(shared_rig, index):
    rig = shared_rig("so101", ideal=True)
    channel = rig.profile.actions[index]
    rig.move(dict(zip(CHANNELS[1:4], [-1.5, -1.2, 0], strict=True)), speed=3)
    # The ranges end at the structure's stops, which hulls meet a little early. The upper arm would meet the table.
    early = 0 if channel.id == "gripper.pos" else 0.05
    for target in [channel.min + early, 1.3 if channel.id == "shoulder_lift.pos" else channel.max - early]:
        rig.move({channel.id: target}, speed=1.5)
        rig.run(0.8)
        assert rig[channel.id] == pytest.approx(target, abs=0.005)
    assert rig.deepest == 0


def test_the_elbow_s_range_ends_where_the_structure_stops_it(shared_rig, make_rig):
    rig = shared_rig("so101")
    rig.run(0.8, {"elbow_flex.pos": 0.5})
    rig.run(0.8, {"elbow_flex.pos": 1.69, "wrist_flex.pos": 0})
    assert rig["elbow_flex.pos"] == pytest.approx(1.69, abs=0.02)
    assert rig.deepest < 0.0005
    unshifted = make_rig(robot="so101", zeroShifts={"elbow_flex": 0}, home={"elbow_flex": 1, "wrist_flex": 0})
    unshifted.run(1, {"elbow_flex.pos": 1.69})
    assert unshifted["elbow_flex.pos"] == pytest.approx(1.69 - 0.115, abs=0.015)


def hand_down(rig, point, prefix=""):
    """Joint targets that put the grasp point there with the fingers pointing down, by Gauss-Newton."""
    model, data = rig.model, mujoco.MjData(rig.model)
    dofs = [model.joint(prefix + joint).dofadr[0] for joint in JOINTS[:4]]
    data.qpos[dofs] = 0, 0, 0.3, 1.2
    data.joint(f"{prefix}wrist_roll").qpos = LEVEL_ROLL
    site = data.site(f"{prefix}gripper")
    moves, turns = np.zeros((2, 3, model.nv))
    for _ in range(20):
        mujoco.mj_fwdKinematics(model, data)
        mujoco.mj_jacSite(model, data, moves, turns, site.id)
        error = np.r_[point - site.xpos, 0.1 * np.cross(site.xmat[::3], [0, 0, -1])]
        data.qpos[dofs] += np.linalg.lstsq(np.vstack([moves, 0.1 * turns])[:, dofs], error)[0]
    return {prefix + channel: angle for channel, angle in zip(CHANNELS, data.qpos[dofs], strict=False)}


def lead(rig, goal):
    """Go to these angles, and make up once for the sag, as a person with a leader arm would."""
    rig.move(goal, speed=2)
    rig.move({channel: 2 * angle - rig[channel] for channel, angle in goal.items()})


def add_block(spec):
    body = spec.worldbody.add_body(name="block", pos=[0.4, 0.4, 0.015])
    body.add_freejoint(name="block")
    body.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.015] * 3, mass=0.03)


@pytest.mark.parametrize(("robot", "prefix", "tries"), [("so101", "", 10), ("bi-so101", "right_", 1)])
def test_it_lifts_a_block_by_friction_alone(make_rig, robot, prefix, tries):
    rig = make_rig(add_block, robot)
    rng = np.random.default_rng(0)
    axis = rig.data.joint(f"{prefix}shoulder_pan").xanchor[:2].copy()
    block = rig.data.joint("block").qpos
    gripper = f"{prefix}gripper.pos"
    for _ in range(tries):
        rig.reset()
        bearing = rng.uniform(-0.6, 0.6)
        ahead = np.array([np.cos(bearing), np.sin(bearing)])
        spot = axis + rng.uniform(0.15, 0.23) * ahead
        yaw = bearing + rng.uniform(-0.15, 0.15)
        block[:] = *spot, 0.015, np.cos(yaw / 2), 0, 0, np.sin(yaw / 2)
        mujoco.mj_forward(rig.model, rig.data)
        # The fixed finger, on the left, passes the block with 7 mm to spare.
        aim = spot + 0.007 * np.array([-ahead[1], ahead[0]])
        rig.move({f"{prefix}shoulder_lift.pos": -1, f"{prefix}elbow_flex.pos": 0.5}, speed=3)
        rig.run(0, {gripper: 0.4})
        lead(rig, hand_down(rig, [*aim, 0.06], prefix))
        lead(rig, hand_down(rig, [*aim, 0.018], prefix))
        rig.run(0.5, {gripper: 0})
        lead(rig, hand_down(rig, [*aim, 0.08], prefix))
        held = block[:3].copy()
        rig.run(1)
        assert held[2] > 0.06
        assert block[:3] == pytest.approx(held, abs=0.001)
        assert {name.rsplit("_", 1)[0] for *pair, _ in rig.touching() for name in pair} == {
            "",
            f"{prefix}gripper_finger",
            f"{prefix}jaw_finger",
        }
        assert -rig.data.contact.dist.min() < 0.0005
    rig.run(0.8, {gripper: 0.5})
    assert block[2] < 0.03


def test_every_camera_sees_a_block_in_front_of_the_arm_and_the_look_is_light(make_rig):
    def add_marker(spec):
        spec.worldbody.add_geom(size=[0.02, 0, 0], pos=[0.25, 0, 0.02], rgba=[1, 0, 0, 1])

    rig = make_rig(add_marker, "so101")
    cameras = CameraRig(rig.model)
    images = cameras.render(rig.data, [Camera(name=c.name, width=128, height=96) for c in rig.profile.cameras])
    cameras.close()
    for image in np.array(images, dtype=int):
        assert (image[..., 0] > 3 * image[..., 1:].max(axis=-1)).sum() > 20
    look = (rig.model.geom_group == 2) & (rig.model.geom_bodyid > 0)
    assert rig.model.mesh_facenum[rig.model.geom_dataid[look]].sum() < 8000


def test_the_jaw_sinks_under_half_a_millimetre_into_a_16_mm_ball(shared_rig, make_rig):
    site = shared_rig("so101").data.site("gripper")
    centre = site.xpos + site.xmat.reshape(3, 3) @ [0.008, 0, -0.005]
    rig = make_rig(
        lambda spec: spec.worldbody.add_geom(name="ball", size=[0.008, 0, 0], pos=centre),
        "so101",
        home={"gripper": 0.6},
    )
    for opening in 0.5 + 0.0011 * np.arange(5):
        rig.run(0.6, {"gripper.pos": opening})
        rig.run(0.8, {"gripper.pos": 0})
        assert any(a == "ball" and b.startswith("jaw_finger") for a, b, _ in rig.touching())
    assert 0 < rig.deepest < 0.0005


def test_a_user_s_own_so101_runs_as_it_is_and_is_told_what_our_tasks_need(tmp_path):
    model = tmp_path / "arm.xml"
    model.write_text(
        '<mujoco><worldbody><body><joint name="j"/><geom size="0.1"/></body></worldbody>'
        '<actuator><position name="j" joint="j" ctrlrange="-1 1"/></actuator></mujoco>'
    )
    own = open_physics(RobotOptions(str(model))).profile.model_dump() | {"id": "so101", "model": {"path": "arm.xml"}}
    (file := tmp_path / "so101.json").write_text(json.dumps(own))
    assert open_physics(RobotOptions(str(file))).model.njnt == 1
    with pytest.raises(IncompatibleModelError, match='"arms"'):
        open_physics(RobotOptions(str(file), task="reach"))
