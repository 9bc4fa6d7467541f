"""The built-in robots in the built-in scenes, through a real bridge."""

import pytest

import simrobot


def run(robot, action, seconds):
    """The observation after each second."""
    substeps = round(1 / robot.describe().timestep)
    with robot.control() as control:
        return [control.step(action, substeps).observation.values for _ in range(seconds)]


def test_lekiwi_drives_over_the_rooms_rug_and_up_its_ramp():
    with simrobot.launch("lekiwi", scene="room", lockstep=True) as robot:
        level = robot.observe().values["base.z"]
        seen = run(robot, {"x.vel": 0.2}, 15)
    assert seen[4]["base.z"] - level == pytest.approx(0.006, abs=0.001)
    assert seen[-1]["base.z"] - level == pytest.approx(0.098, abs=0.002)
    assert seen[-1]["base.x"] == pytest.approx(3, rel=0.05)


def test_the_mpc_walks_as_fast_on_a_raised_floor(tmp_path):
    speeds = []
    for height in (0, 0.1):
        scene = tmp_path / f"floor at {height}.xml"
        scene.write_text(
            f'<mujoco><worldbody><geom type="plane" size="0 0 1" pos="0 0 {height}"/></worldbody></mujoco>'
        )
        with simrobot.launch("go2", scene=scene, controller="mpc", lockstep=True) as robot:
            *_, before, last = run(robot, {"x.vel": 0.5}, 3)
        assert 0.25 < last["base.z"] - height < 0.35
        speeds.append(last["base.x"] - before["base.x"])
    assert speeds == pytest.approx([0.5, 0.5], rel=0.03)
