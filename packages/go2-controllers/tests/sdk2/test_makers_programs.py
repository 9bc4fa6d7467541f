"""Programs for a real Go2, unchanged, on Cyclone DDS 0.10.2. Each test judges what the robot did."""

import math

import pytest

EXAMPLES = "unitree_sdk2_python/example/go2"


def heading(state):
    return 2 * math.atan2(state["base.qz"], state["base.qw"])


def test_the_simulators_stand_example(host, makers, assets):
    robot = host("--lockstep")  # The script counts its own cycles for a clock.
    makers(assets / "unitree_mujoco/stand_go2.py").type("")
    began = robot.until(lambda state: state["told"]["FL_hip.kd"] == 3.5, 60)["time"]
    robot.until(lambda state: state["base.z"] < 0.22, 1)
    standing = robot.until(lambda state: state["time"] > began + 2.7)
    assert standing["base.z"] > 0.32
    assert standing["FR_thigh.pos"] == pytest.approx(0.61, abs=0.1)
    lying = robot.until(lambda state: state["time"] > began + 6)
    assert lying["base.z"] < 0.17
    assert lying["base.qw"] > 0.99


def test_the_sdks_stand_example(host, makers, assets):
    robot = host("--lockstep")
    example = makers(assets / EXAMPLES / "low_level/go2_stand_example.py", "lo")
    example.type("")
    assert robot.until(lambda state: state["told"]["FL_hip.kd"] == 5, 60)["base.z"] < 0.15
    robot.until(lambda state: state["base.z"] > 0.31, 3)
    # It ends with the right legs at -0.35 and -0.5 rad, which shows the order of the legs.
    end = robot.until(lambda state: state["told"]["RR_hip.pos"] == -0.5, 6)
    hips = [end[f"{leg}_hip.pos"] for leg in ("FR", "FL", "RR", "RL")]
    assert hips == pytest.approx([-0.35, 0.35, -0.5, 0.5], abs=0.08)
    assert end["base.z"] < 0.15
    example.expect("Done!")


def test_the_sdks_sport_example(host, makers, assets):
    robot = host()
    example = makers(assets / EXAMPLES / "high_level/go2_sport_client.py", "lo")
    example.type("")

    def choose(option):
        example.type(option)
        example.expect(f"Name = {option},")

    choose("move forward")
    robot.until(lambda state: state["base.x"] > 0.2, 3)
    choose("move lateral")
    robot.until(lambda state: state["base.y"] > 0.2, 3)
    choose("move rotate")
    robot.until(lambda state: heading(state) > 0.35, 3)
    choose("stand_down")
    robot.until(lambda state: state["base.z"] < 0.12, 4)
    choose("stand_up")
    robot.until(lambda state: state["base.z"] > 0.27, 4)
    choose("back flip")
    example.expect("ret:  3203")
    choose("damp")
    robot.until(lambda state: state["base.z"] < 0.12, 4)
    choose("recovery")
    end = robot.until(lambda state: state["base.z"] > 0.27, 4)
    assert (end["base.x"], end["base.y"]) == pytest.approx((0.3, 0.3), abs=0.15)


def test_a_public_policy_waits_for_the_remote_and_walks(host, makers, assets, operating, hold):
    robot = host()
    makers("deploy.py", assets / "go2_policies/robot_lab.pt").expect("Waiting for the start button")
    assert robot.after(0.3)["told"]["FL_hip.kp"] != 20
    with operating(robot) as operator:
        robot.until(lambda state: hold(operator, "KeyG") or state["told"]["FL_hip.kp"] == 20)
        end = robot.until(lambda state: hold(operator, "KeyW") or state["base.x"] > 1.5, 8)
    assert end["told"]["FL_hip.kp"] == 20
    assert end["base.z"] > 0.22
    assert abs(end["base.y"]) < 0.5
