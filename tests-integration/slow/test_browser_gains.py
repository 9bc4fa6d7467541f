"""A policy's gains reach the Go2's motors in the tab as they do natively."""

import numpy as np
import pytest

import simrobot
from simrobot.policy.graph import Graph
from simrobot.policy.header import Header
from simrobot.robots import RobotOptions, open_robot
from simrobot_go2 import layout

pytestmark = pytest.mark.slow


def write_statue(path, gains):
    graph = Graph()
    _, command, state = graph.inputs()
    header = Header("go2", 0.02, 1, ["base.az"], ["trot"], [f"{joint}.pos" for joint in layout.JOINTS], gains)
    path.write_bytes(graph.save(command + layout.HOME, state + 1, header))
    return path


def after_a_second(policy):
    native = open_robot(RobotOptions("go2", controller="rl", policy=policy)).adapter
    native.step(500)
    return native.read_observation()


def test_soft_gains_sag_as_far_in_the_tab_as_natively(opening_tab, tmp_path):
    soft = write_statue(tmp_path / "soft.onnx", (np.linspace(20, 31, 12), 1.5))
    with (
        simrobot.launch("go2", controller="rl", policy=soft, backend="browser", lockstep=True) as robot,
        opening_tab(robot.page_url, size=(480, 320)) as tab,
    ):
        tab("grant", grant="lasting")
        with robot.control(resume=True) as control:
            in_tab = list(control.step({}, 500).observation.values.values())
    assert in_tab == pytest.approx(after_a_second(soft), abs=1e-6)
    assert in_tab[2] < after_a_second(write_statue(tmp_path / "default.onnx", None))[2] - 0.02


def test_a_policy_opened_on_the_page_has_its_gains_until_it_stops(opening_tab, tmp_path, until):
    soft = write_statue(tmp_path / "soft.onnx", (25, 1.5))
    halfway = (after_a_second(soft)[2] + after_a_second(write_statue(tmp_path / "default.onnx", None))[2]) / 2
    with (
        simrobot.launch("go2", backend="browser", lockstep=True) as robot,
        opening_tab(robot.page_url, size=(900, 560)) as tab,
    ):
        tab.page.get_by_role("tab", name="Program").click()
        tab.page.get_by_label("Run an ONNX file").set_input_files(soft)
        until(lambda: robot.observe().sim_time > 1, 60)
        assert robot.observe().values["base.z"] < halfway
        tab.press("Stop")
        tab("grant", grant="once")
        with robot.control() as control:
            home = {f"{joint}.pos": angle for joint, angle in zip(layout.JOINTS, layout.HOME, strict=True)}
            assert control.step(home, 500).observation.values["base.z"] > halfway
