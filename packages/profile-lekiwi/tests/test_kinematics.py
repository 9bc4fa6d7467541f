import json

import mujoco
import numpy as np
import pytest

from simrobot.robots import RobotOptions, open_physics

pytestmark = pytest.mark.assets

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
TO_SI = np.array([1, 1, np.pi / 180])


@pytest.fixture(scope="module")
def robot():
    return open_physics(RobotOptions("lekiwi"))


@pytest.fixture(scope="module")
def lerobot(assets):
    return json.loads((assets / "../data/lekiwi-kinematics.json").read_bytes())


def test_wheel_targets_agree_with_lerobot_to_one_tick(robot, lerobot):
    assert len(lerobot["body_to_wheel"]) > 20
    for case in lerobot["body_to_wheel"]:
        robot.apply_action(robot.validate_action(np.r_[np.zeros(6), case["body"] * TO_SI]))
        wheels = [robot.data.actuator(name).ctrl[0] for name in lerobot["wheel_order"]]
        assert wheels == pytest.approx(case["wheel_rad_s"], abs=lerobot["rad_s_per_tick"])


def test_odometry_agrees_with_lerobot(robot, lerobot):
    assert lerobot["wheel_to_body"]
    for case in lerobot["wheel_to_body"]:
        for name, speed in zip(lerobot["wheel_order"], case["wheel_rad_s"], strict=True):
            robot.data.joint(name).qvel = speed
        mujoco.mj_forward(robot.model, robot.data)
        assert robot.read_observation()[6:9] == pytest.approx(case["body"] * TO_SI, abs=1e-9)


def test_the_same_angles_give_the_same_pose_as_on_a_calibrated_so101(robot, assets):
    model = mujoco.MjModel.from_xml_path(str(assets / "so101/so101_new_calib.xml"))
    so101 = mujoco.MjData(model)
    for name in JOINTS[:5]:
        assert robot.model.joint(f"arm_{name}").range == pytest.approx(model.joint(name).range, abs=1e-5)
    robot.reset()
    for angles in np.random.default_rng(0).uniform(*model.jnt_range.T, (100, 6)):
        so101.qpos = robot.data.qpos[7:13] = angles
        mujoco.mj_kinematics(model, so101)
        mujoco.mj_kinematics(robot.model, robot.data)
        shift = robot.data.joint("arm_shoulder_pan").xanchor - so101.joint("shoulder_pan").xanchor
        for name in JOINTS:
            ours, theirs = robot.data.joint(f"arm_{name}"), so101.joint(name)
            assert ours.xaxis == pytest.approx(theirs.xaxis, abs=1e-3)
            # The two arms' printed parts differ by a few millimetres, mostly along the axes.
            assert np.linalg.norm(ours.xanchor - shift - theirs.xanchor) < 0.008
