"""The STS3215 on both arms, and the profile files that change its figures."""

import json

import numpy as np
import pytest

from simrobot.errors import IncompatibleModelError, UnsupportedError
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.protocol import Camera
from simrobot.robots import RobotOptions, open_physics, open_robot

ENCODER_STEP = 2 * np.pi / 4096
ROBOTS = [("lekiwi", "arm_"), ("so101", "")]


@pytest.mark.parametrize(
    ("robot", "joint", "sheet"), [("lekiwi", "arm_wrist_roll", [2.94, 4.71]), ("so101", "wrist_roll", [1.91, 5.45])]
)
def test_a_servo_keeps_to_its_data_sheet_s_torque_and_speed(shared_rig, robot, joint, sheet):
    rig = shared_rig(robot)
    rig.move({joint.replace("wrist_roll", "elbow_flex.pos"): 0}, speed=3)
    target = -np.sign(rig[f"{joint}.pos"]) * 2.5
    samples = []
    rig.run(
        1.6,
        {f"{joint}.pos": target},
        watch=lambda: samples.append((rig.data.actuator(joint).force[0], rig.data.joint(joint).qvel[0])),
    )
    assert np.abs(samples).max(axis=0) == pytest.approx(sheet, rel=0.02)
    assert rig[f"{joint}.pos"] == pytest.approx(target, abs=0.02)


@pytest.mark.parametrize(("robot", "prefix"), ROBOTS)
def test_a_joint_reads_whole_encoder_steps_and_trails_a_ramp_by_about_four_frames(shared_rig, robot, prefix):
    rig = shared_rig(robot)
    channel = f"{prefix}shoulder_pan.pos"
    speed = 1 / 30  # rad a frame
    for frame in range(30):
        reading = rig[channel]  # As in a recording, the state is read before that frame's action is sent.
        rig.run(1 / 30, {channel: speed * frame})
        assert reading / ENCODER_STEP == pytest.approx(round(reading / ENCODER_STEP), abs=1e-9)
    assert 3.5 < frame - reading / speed < 5


@pytest.mark.parametrize(("robot", "prefix"), ROBOTS)
def test_a_loaded_joint_sags_and_then_does_not_creep(shared_rig, robot, prefix):
    rig = shared_rig(robot)
    rig.move({f"{prefix}{joint}.pos": 0 for joint in ["shoulder_lift", "elbow_flex", "wrist_flex"]}, speed=2)
    rig.run(0.5)
    elbow = rig.data.joint(f"{prefix}elbow_flex").qpos
    sag = elbow[0]
    rig.run(5)
    assert 0.01 < sag < 0.08
    assert elbow[0] == pytest.approx(sag, abs=5e-4)


@pytest.mark.parametrize(
    ("parameters", "travel"), [({}, 1.92), ({"gripperTravel": 1.08}, 1.08), ({"gripperTravel": 2.2}, 2.2)]
)
@pytest.mark.parametrize(("robot", "joint", "shut"), [("lekiwi", "arm_gripper", -0.18), ("so101", "gripper", -0.1745)])
def test_the_gripper_s_channel_spans_its_travel(make_rig, robot, joint, shut, parameters, travel):
    rig = make_rig(robot=robot, **parameters)
    rig.move({joint.replace("gripper", "elbow_flex.pos"): 0}, speed=3)
    for ratio in [1, 0.5, 0]:
        rig.run(1.3, {f"{joint}.pos": ratio})
        angle = rig.data.joint(joint).qpos[0]
        assert angle == pytest.approx(shut + ratio * travel, abs=0.02)
        assert shut + travel * rig[f"{joint}.pos"] == pytest.approx(angle, abs=ENCODER_STEP)


def extend(folder, robot, **parameters):
    path = folder / "my arm.json"
    document = json.dumps({"formatVersion": 1, "extends": robot, "parameters": parameters}, indent="\t")
    path.write_text(document, encoding="utf-8-sig", newline="\r\n")
    return str(path)


def test_a_profile_file_changes_figures_and_keeps_the_robot_s_id_tasks_and_scene(tmp_path):
    file = extend(tmp_path, "lekiwi", servo={"kp": 12}, joints={"arm_elbow_flex": {"kind": "7.4V", "friction": 0.3}})
    world = open_robot(RobotOptions(file, task="reach"))
    model = world.physics.model
    assert (world.physics.profile.id, world.posable) == ("lekiwi", False)
    assert model.geom("floor")
    assert model.geom("target")
    pan, elbow = model.actuator("arm_shoulder_pan"), model.actuator("arm_elbow_flex")
    assert (pan.gainprm[0], pan.forcerange[1]) == (12, 2.94)
    assert (elbow.forcerange[1], model.joint("arm_elbow_flex").frictionloss[0]) == (1.91, 0.3)


def test_each_of_two_grippers_has_its_own_travel(tmp_path):
    physics = open_physics(RobotOptions(extend(tmp_path, "bi-so101", gripperTravel={"left": 1.9, "right": 2.2})))
    assert [np.ptp(physics.model.joint(f"{side}_gripper").range) for side in ("left", "right")] == pytest.approx(
        [1.9, 2.2]
    )


def test_a_viewpoint_takes_a_real_cameras_pose_and_intrinsics(tmp_path):
    figures = {"width": 160, "height": 120, "fx": 150, "fy": 140, "cx": 90, "cy": 50}
    looking_down = {"position": [0.3, 0.05, 0.5], "rotation": {"w": 0, "x": 1, "y": 0, "z": 0}, "intrinsics": figures}
    physics = open_physics(RobotOptions(extend(tmp_path, "so101", viewpoints={"front": looking_down}), "pick-cube"))
    physics.reset(0)
    rig = CameraRig(physics.model)
    _, ids = rig.measure(physics.data, [Camera(name="front", width=160, height=120)], [], ["front"])
    rows, columns = np.nonzero(ids["front"] == rig.labels.index("cube"))
    right, down, forward = (physics.data.body("cube").xpos - looking_down["position"]) * [1, -1, -1]
    assert [columns.mean(), rows.mean()] == pytest.approx(
        [90 + 150 * right / forward, 50 + 140 * down / forward], abs=1
    )


@pytest.mark.parametrize(
    ("parameters", "told"),
    [
        ({"gripperTravel": 62}, "gripperTravel.*2.3"),
        ({"gripperTravel": {"left": 2}}, r"one for each of \['arm'\]"),
        ({"servo": {"kp": -1}}, "servo.kp"),
        ({"servo": {"gain": 1}}, "servo.gain"),
        ({"joints": {"elbow": {"kp": 9}}}, "no 'elbow'.*elbow_flex"),
        ({"home": {"elbow_flex": 90}}, "home.elbow_flex is 90"),
        ({"viewpoints": {"top": {"lookAt": [0.2, 0, 0.55]}}}, "viewpoints.top"),
        ({"viewpoints": {"top": {"body": "hand"}}}, "no 'hand'"),
    ],
)
def test_a_wrong_parameter_is_refused_with_its_file_and_its_name(tmp_path, parameters, told):
    with pytest.raises(IncompatibleModelError, match=f"my arm.json.*{told}"):
        open_robot(RobotOptions(extend(tmp_path, "so101", **parameters)))


def test_a_robot_with_no_parameters_cannot_be_extended(tmp_path):
    with pytest.raises(UnsupportedError, match=r"my arm\.json"):
        open_robot(RobotOptions(extend(tmp_path, "one-joint")))
