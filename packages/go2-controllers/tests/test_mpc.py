import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import simrobot
from simrobot.mujoco.scenes.terrain import Slope, Stairs
from simrobot.robots import RobotOptions, open_physics
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.simulation import Setup, Simulation, to_steps
from simrobot_go2.walking import measure_walk


def roll_pitch_yaw(states):
    return Rotation.from_quat(states[:, layout.QUATERNION], scalar_first=True).as_euler("xyz")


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
    assert np.degrees(np.abs(roll_pitch_yaw(states)[:, :2]).max()) < 0.2
    assert sim.controller.legs.forces_w[:, 2].sum() == pytest.approx(15.206 * 9.81, rel=0.01)
    assert states[-1, layout.FOOT_FORCES].sum() == pytest.approx(15.206 * 9.81, rel=0.001)


@pytest.mark.parametrize("command", [(0.5, 0, 0), (1.0, 0, 0), (-0.5, 0, 0), (0, 0.4, 0), (0, 0, 1.5), (0.5, 0, 0.8)])
@pytest.mark.parametrize("plant", ["fitted", "unitree"])
def test_a_velocity_alone_is_tracked(command, plant):
    walk = measure_walk(Setup("mpc", conditions=Conditions(plant=plant)), command, duration=1.6)
    assert walk.error < 0.03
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
        for _ in range(30):
            controller.act(observation, np.array([0, 0, 0, 1.0]))
        times.append(controller.gait.step_time)
    assert [time < times[0] for time in times] == [False, False, True, True, False]


def test_it_never_reads_the_true_position_or_velocity():
    physics = open_physics(RobotOptions("go2"))
    honest, misled = Mpc(), Mpc()

    def observe():
        true, false = physics.read_observation(), physics.read_observation()
        false[layout.POSITION] = false[layout.VELOCITY] = np.nan
        return true, false

    for controller, observation in zip((honest, misled), observe(), strict=True):
        controller.reset(observation)
    for _ in range(150):  # a user's own loop, which never sets gains
        true, false = observe()
        action = honest.act(true, np.array([0.5, 0, 0, 1]))
        np.testing.assert_array_equal(action, misled.act(false, np.array([0.5, 0, 0, 1])))
        physics.apply_action(action)
        physics.step(to_steps(honest.period))
    assert physics.data.qpos[0] > 0.55


def test_the_estimate_follows_a_push_through_noisy_sensors():
    sim, errors = Simulation(Mpc(), Conditions(noise=True)), []
    for period in range(200):
        if period == 80:
            sim.push(25, 70)
        mujoco.mj_subtreeVel(sim.model, sim.data)
        true_velocity, true_height = complex(*sim.data.subtree_linvel[1, :2]), sim.height
        sim.step(np.array([0.5, 0, 0.5, 0]), 5)
        motion = sim.controller.motion
        errors.append([abs(motion.velocity_h * motion.heading - true_velocity), motion.height - true_height])
    speed_error, height_error = np.sqrt(np.mean(np.square(errors), axis=0))
    assert speed_error < 0.08
    assert height_error < 0.012


def test_the_estimate_does_not_run_away_while_it_lies_on_its_back():
    observation = np.zeros(layout.OBSERVATION_SIZE)
    observation[layout.QUATERNION] = 0, 1, 0, 0
    observation[layout.ANGLES] = layout.HOME
    observation[layout.ACCELERATION] = 0.3, 0, -9.81  # with a bias
    controller = Mpc()
    controller.reset(observation)
    for _ in range(500):
        controller.observe(observation)
    assert abs(controller.motion.velocity_h) < 0.05


@pytest.mark.parametrize(
    ("scene", "plant"), [(Stairs(rise=0.05, steps=3, start=0.5), "fitted"), (Slope(run=1, start=0.5), "unitree")]
)
def test_it_crosses_5_cm_steps_and_a_12_degree_slope_leaning_with_the_ground(scene, plant):
    sim, pitches = Simulation(Mpc(), Conditions(plant=plant, noise=True, delay=0.01), scene=scene), []
    while sim.data.qpos[0] < scene.end + 0.3:
        sim.step(np.array([0.7, 0, 0, 0]), 25)
        pitches.append(np.degrees(-np.arcsin(sim.data.xmat[1, 6])))
        assert not sim.fallen
        assert sim.time < 7
    assert min(pitches) < -6
    assert max(pitches) > 6


def test_a_standing_body_stays_over_its_feet_however_the_estimate_drifts():
    class Misled(Mpc):
        def act(self, observation, command):
            observation[layout.SPEEDS][::3] += 0.1  # Every foot seems to slide to the left.
            return super().act(observation, command)

    sim = Simulation(Misled(), Conditions())
    sim.step(np.zeros(4), to_steps(4))
    assert abs(sim.data.qpos[1]) < 0.02


def test_it_lies_still_on_its_back():
    sim = Simulation(Mpc(), Conditions(), start=np.r_[0, 0, 0.1, 0, 1, 0, 0, layout.HOME])
    sim.step(np.array([0.5, 0, 0, 1]), to_steps(1))
    assert sim.fallen
    assert np.abs(sim.data.qvel[6:]).max() < 0.5


def test_a_reset_forgets_the_last_run():
    controller = Mpc()
    first, second = (run(Simulation(controller, Conditions()), [1, 0, 1, 0], 0.4) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_two_full_turns_have_no_glitch_at_180_degrees(sim):
    states = run(sim, [0.3, 0, 1.5, 0], 9.5)[to_steps(1) :]
    attitude = roll_pitch_yaw(states)
    assert (np.diff(attitude[:, 2]) < -6).sum() == 2
    assert np.abs(states[:, layout.SPIN][:, 2] - 1.5).max() < 0.4
    assert np.degrees(np.abs(attitude[:, :2]).max()) < 2


def test_it_walks_and_turns_through_a_bridge():
    with simrobot.launch("go2", controller="mpc", lockstep=True) as robot, robot.control() as control:
        values = control.step({"x.vel": 0.5, "theta.vel": 0.5}, substeps=1000).observation.values
    assert (values["base.x"], values["base.y"]) == pytest.approx((0.75, 0.43), abs=0.1)
    assert values["controller.fallbacks"] == 0
