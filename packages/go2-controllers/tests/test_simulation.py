import mujoco
import numpy as np
import pytest

from simrobot.scene import Scene
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.simulation import Setup, Simulation

WALK = np.array([0.5, 0, 0, 0])


class Platform(Scene):
    def __init__(self, top):
        self.top = top

    def build(self, spec):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=(3, 3, 0.1), pos=(0, 0, self.top - 0.1))


@pytest.mark.parametrize("top", [-0.5, 0.4])
def test_the_height_is_above_the_ground_wherever_that_is(top):
    sim = Simulation(Statue(), Conditions(), scene=Platform(top))
    sim.step(WALK, 200)
    assert sim.centre_of_mass[2] - top == pytest.approx(sim.height)
    assert sim.height == pytest.approx(0.24, abs=0.03)
    assert not sim.fallen
    sim.push(50, 90)
    sim.step(WALK, 700)
    assert sim.fallen


def test_many_steps_at_once_are_the_same_as_one_at_a_time():
    ends = []
    for steps in (1, 7, 210):
        sim = Simulation(Mpc(), Conditions(delay=0.004, noise=True), seed=3)
        sim.push(10, 30)
        for _ in range(210 // steps):
            sim.step(WALK, steps)
        ends.append(sim.data.qpos.copy())
    np.testing.assert_array_equal(ends[1:], [ends[0]] * 2)


@pytest.mark.parametrize("delay", [0, 3, 10, 14, 30])
def test_the_observation_is_as_old_as_the_delay_whatever_the_period(delay):
    class Watching(Statue):
        def act(self, observation, command):
            seen.append(observation)
            return layout.HOME + 0.2

    seen, truth = [], []
    sim = Simulation(Watching(), Conditions(delay=0.002 * delay))
    for _ in range(60):
        truth.append(sim.physics.read_observation())
        sim.step(WALK)
    np.testing.assert_array_equal(seen, [truth[max(step - delay, 0)] for step in range(0, 60, 10)])


def test_a_controller_is_reset_with_the_start_that_was_asked_for():
    class Watching(Statue):
        def reset(self, observation):
            self.first = observation

    on_its_back = np.r_[0, 0, 0.2, 0, 1, 0, 0, layout.HOME + 0.1]
    sim = Simulation(Watching(), Conditions(delay=0.02), start=on_its_back)
    np.testing.assert_allclose(sim.controller.first[layout.QPOS], on_its_back)


def test_a_sensor_that_is_added_does_not_reach_the_controller():
    spec = Conditions().build()
    spec.add_sensor(name="clock", type=mujoco.mjtSensor.mjSENS_CLOCK)
    sim = Simulation(Setup("rl").make_controller(), Conditions(noise=True), spec=spec)
    sim.step(WALK, 500)
    assert sim.data.qpos[0] > 0.2
