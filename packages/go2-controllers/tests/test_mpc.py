import numpy as np
import pytest

import simrobot
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.rotations import roll_pitch_yaw
from simrobot_go2.simulation import Setup, Simulation, to_steps
from simrobot_go2.walking import measure_walk


def run(sim, command, seconds):
    """The observation after each step."""
    states = []
    for _ in range(to_steps(seconds)):
        sim.step(np.array(command, dtype=float))
        states.append(sim.data.sensordata.copy())
        assert not sim.fallen
    return np.array(states)


@pytest.fixture
def sim():
    return Simulation(simrobot.make_controller("go2", "mpc"), Conditions())


def test_standing_is_level_and_carries_the_weight(sim):
    states = run(sim, [0, 0, 0, 0], 2)
    assert np.degrees(np.abs(roll_pitch_yaw(states[:, layout.QUATERNION])[:, :2]).max()) < 0.2
    assert sim.controller.legs.forces_w[:, 2].sum() == pytest.approx(15.206 * 9.81, rel=0.01)
    assert states[-1, layout.FOOT_FORCES].sum() == pytest.approx(15.206 * 9.81, rel=0.001)


@pytest.mark.parametrize(
    ("command", "tolerance"),
    [((0.5, 0, 0), 0.05), ((1.0, 0, 0), 0.05), ((-0.5, 0, 0), 0.1), ((0, 0.4, 0), 0.1), ((0, 0, 1.5), 0.1)],
)
def test_a_velocity_alone_is_tracked(command, tolerance):
    walk = measure_walk(Setup("mpc"), command, settle=1.5, duration=1)
    assert walk.error < tolerance
    assert walk.slip < 0.05


def test_trot_keeps_it_stepping_and_zero_stops_it(sim):
    assert (run(sim, [0, 0, 0, 1], 1)[-200:, layout.FOOT_FORCES].min(axis=0) == 0).all()
    run(sim, [0.5, 0, 0.5, 0], 0.6)
    assert (run(sim, [0, 0, 0, 0], 1.8)[-200:, layout.FOOT_FORCES] > 10).all()


def test_it_steps_to_catch_a_push_while_standing_and_then_stands_again(sim):
    run(sim, [0, 0, 0, 0], 0.2)
    sim.push(30, 90)
    states = run(sim, [0, 0, 0, 0], 2.5)
    assert states[-1, 1] > 0.2
    assert (states[-200:, layout.FOOT_FORCES] > 10).all()
    assert sim.status == {"fallbacks": 0}


def test_steps_quicken_while_it_is_tilted_in_place(sim):
    observation, times = sim.data.sensordata.copy(), []
    controller = sim.controller
    for roll in (0, 14, 20, 14, 8):
        observation[layout.QUATERNION] = np.cos(np.radians(roll / 2)), np.sin(np.radians(roll / 2)), 0, 0
        for _ in range(6):
            controller.act(observation, np.array([0, 0, 0, 1.0]))
        times.append(controller.gait.step_time)
    assert [time < times[0] for time in times] == [False, False, True, True, False]


def test_a_reset_forgets_the_last_run():
    controller = Mpc()
    first, second = (run(Simulation(controller, Conditions()), [1, 0, 1, 0], 0.4) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_two_full_turns_have_no_glitch_at_180_degrees(sim):
    states = run(sim, [0.3, 0, 1.5, 0], 9.5)[to_steps(1) :]
    attitude = roll_pitch_yaw(states[:, layout.QUATERNION])
    assert (np.diff(attitude[:, 2]) < -6).sum() == 2
    assert np.abs(states[:, layout.SPIN][:, 2] - 1.5).max() < 0.4
    assert np.degrees(np.abs(attitude[:, :2]).max()) < 2


def test_it_walks_and_turns_through_a_bridge():
    with simrobot.launch("go2", controller="mpc", lockstep=True) as robot, robot.control() as control:
        values = control.step({"x.vel": 0.5, "theta.vel": 0.5}, substeps=1000).observation.values
    assert (values["base.x"], values["base.y"]) == pytest.approx((0.75, 0.43), abs=0.1)
    assert values["controller.fallbacks"] == 0
