"""The env, the vector env, the bridge and the tab run a model alike, whatever its time step and its scene."""

import numpy as np
import pytest

import simrobot
from simrobot.mujoco.env import make_env, make_vec

pytestmark = pytest.mark.slow

PENDULUM = """<mujoco><option timestep="{timestep}" integrator="implicitfast"/><compiler angle="radian"/>
  <worldbody><body pos="0 0 1"><joint name="lift" axis="0 1 0" damping="0.2"/>
    <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.02" mass="1"/></body></worldbody>
  <actuator><position name="lift" joint="lift" kp="10" ctrlrange="-2 2"/></actuator>
</mujoco>"""
TASK = """formatVersion: 1
scene: floor
objects: {ball: {sphere: 0.05, at: {x: 2, y: 0}}, box: {box: [0.1, 0.1, 0.1], at: {x: 3, y: 0}}}
goals: [{say: [Stack them.], success: [{onTop: [ball, box]}]}]
"""
ACTIONS = np.sin(np.arange(31) / 3).tolist()


def through(robot, actions):
    with robot.control(resume=True) as control:
        return [control.step(action).observation for action in actions][-1]


@pytest.mark.parametrize("timestep", [0.002, 0.025, 0.05])
def test_every_front_end_gives_the_same_numbers(tmp_path, opening_tab, timestep):
    model, task = tmp_path / "pendulum.xml", tmp_path / "task.yaml"
    model.write_text(PENDULUM.format(timestep=timestep))
    task.write_text(TASK)
    env, vector = make_env(model, task, cameras=[]), make_vec(model, task, num_envs=2, cameras=[])
    env.reset(seed=0)
    vector.reset(seed=0)
    for target in ACTIONS:
        single, batch = env.step([target])[0]["state"], vector.step([[target], [0]])[0]["state"]
    assert batch[0] == pytest.approx(single, abs=1e-12)

    actions = [{"lift.pos": target} for target in ACTIONS]
    with simrobot.launch(model, task=task, seed=0, lockstep=True) as robot:
        native = through(robot, actions)
    with (
        simrobot.launch(model, task=task, seed=0, lockstep=True, backend="browser") as robot,
        opening_tab(robot.page_url, size=(480, 320)) as tab,
    ):
        tab("grant", grant="lasting")
        in_tab = through(robot, actions)
    assert native.sim_time == in_tab.sim_time == pytest.approx(31 / 30, abs=min(timestep, 1 / 30) / 2)
    for observation in (native, in_tab):
        assert list(observation.values.values()) == pytest.approx(single, abs=1e-9)


@pytest.mark.parametrize(("name", "scene"), [("lekiwi", "room"), ("go2", "course")])
def test_a_scene_and_a_stop_are_the_same_in_the_tab(opening_tab, operating, name, scene):
    def run(robot, operator):
        operator("grant", grant="lasting")
        first = robot.describe().action_channels[1]
        with robot.control() as control:
            control.step({}, rate=2)
            control.step({first.id: control.targets[first.id] + 0.5}, rate=20)
            operator("stop")
        operator("grant", grant="lasting")
        return through(robot, 15 * [{}])

    with simrobot.launch(name, scene=scene, lockstep=True) as robot, operating(robot) as operator:
        native = run(robot, operator)
    with (
        simrobot.launch(name, scene=scene, lockstep=True, backend="browser") as robot,
        opening_tab(robot.page_url, size=(480, 320)) as tab,
    ):
        in_tab = run(robot, tab)
        assert np.ptp(robot.frames({robot.describe().cameras[0].name: (64, 48)}).images.popitem()[1]) > 50
    assert in_tab.targets == pytest.approx(native.targets, abs=1e-6)
    assert in_tab.values == pytest.approx(native.values, abs=1e-4)
