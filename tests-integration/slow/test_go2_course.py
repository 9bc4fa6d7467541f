"""`simrobot serve go2 --scene course --controller hybrid`, driven by a program and shoved from the page."""

import numpy as np
import pytest

import simrobot
from simrobot.mujoco.scenes.terrain import Course

pytestmark = [pytest.mark.slow, pytest.mark.timeout(600)]

BASE = 1  # body id
TICK = 50  # steps in 0.1 s


def upright(state):
    """1 on its feet, and -1 on its back."""
    return 1 - 2 * (state["base.qx"] ** 2 + state["base.qy"] ** 2)


def along_the_middle(state):
    heading = 2 * np.arctan2(state["base.qz"], state["base.qw"])
    return {"x.vel": 0.7, "theta.vel": np.clip(-2 * (state["base.y"] + heading), -1, 1)}


def stand(control, seconds):
    """The state after each tick."""
    return [control.step({"x.vel": 0, "theta.vel": 0}, TICK).observation.values for _ in range(10 * seconds)]


def test_it_crosses_the_course_takes_a_shove_and_gets_up(serve, operating):
    bridge = serve("go2", "--scene", "course", "--controller", "hybrid", "--lockstep")
    with (
        simrobot.SimRobotClient(bridge.url, token=bridge.token) as robot,
        robot.control(resume=True) as control,
        operating(bridge) as operator,
    ):
        states = stand(control, 1)
        while states[-1]["base.x"] < Course().obstacles[-1].end + 2:
            states.append(control.step(along_the_middle(states[-1]), TICK).observation.values)
            assert upright(states[-1]) > 0.5
            assert len(states) < 400
        assert max(state["base.z"] for state in states) > 1  # on the stairs' landing

        operator("push", body=BASE, force=[600, 0, 0], duration=0.1)
        shoved = stand(control, 4)
        assert shoved[-1]["base.x"] > shoved[0]["base.x"] + 0.3
        assert min(map(upright, shoved)) > 0.7

        operator("push", body=BASE + 2, force=[0, -300, 600], duration=0.1)  # on the front left thigh
        thrown = stand(control, 6)
        assert min(map(upright, thrown)) < -0.8
        assert upright(thrown[-1]) > 0.98
        assert thrown[-1]["base.z"] > 0.25
