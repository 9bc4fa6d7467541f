import mujoco
import numpy as np
import pytest

from simrobot.errors import InvalidMessageError, SimRobotError, UnsupportedError
from simrobot.robots import RobotOptions, open_physics
from simrobot_go2 import layout, motors, plant
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.simulation import Simulation

GEARS = np.tile([1, 1, 1.917], 4)
STILL = np.zeros(4)


@pytest.fixture
def physics():
    return open_physics(RobotOptions("go2"))


def at_home(**options):
    model = plant.build("unitree", **options).compile()
    data = mujoco.MjData(model)
    mujoco.mj_resetDataKeyframe(model, data, 0)
    return model, data


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize(("speed", "torque"), [(-20, 20.2), (0, 20.2), (13.5, 20.2), (21.75, 10.1), (30, 0)])
def test_the_torque_follows_unitree_s_curve(speed, torque, sign):
    model, data = at_home()
    data.qvel[6:] = sign * speed / GEARS
    data.ctrl[:] = layout.HOME + sign * 2
    mujoco.mj_forward(model, data)
    np.testing.assert_allclose(data.actuator_force, sign * torque * GEARS, atol=1e-9)


def test_a_kicking_knee_ends_at_its_top_speed(physics):
    physics.data.qpos[2] = 5
    physics.data.qpos[9::3] = -2.7
    mujoco.mj_forward(physics.model, physics.data)
    physics.apply_action(np.tile([0, 0.9, 0.37], 4))
    fastest = max(physics.step() or physics.data.qvel[8] for _ in range(60))
    assert 14 < fastest < 15.7


def test_the_targets_reach_far_enough_for_full_torque_at_any_angle(physics):
    model, data = at_home()
    for end, sign, targets in ((0, -1, physics.actions.low), (1, 1, physics.actions.high)):
        data.qpos[7:] = model.jnt_range[1:, end]
        data.qvel[6:] = sign * 13.5 / GEARS
        data.ctrl[:] = targets
        mujoco.mj_forward(model, data)
        np.testing.assert_allclose(data.actuator_force, sign * 20.2 * GEARS)
    np.testing.assert_array_equal(model.actuator_ctrlrange.T, [physics.actions.low, physics.actions.high])


def test_a_command_arrives_after_4_ms_and_a_reset_gives_no_kick(physics):
    physics.apply_action(layout.HOME + 0.2)
    torques = [physics.step() or physics.data.actuator_force.copy() for _ in range(3)]
    np.testing.assert_allclose(torques, np.outer([0, 0, 10], np.ones(12)), atol=0.3)


def test_servo_targets_give_the_torque():
    model, data = at_home()
    torque, data.qvel[6:] = np.random.default_rng(1).uniform(-6, 6, (2, 12))
    data.ctrl[:] = motors.servo_targets(torque, data.qpos[7:], data.qvel[6:])
    mujoco.mj_forward(model, data)
    np.testing.assert_allclose(data.actuator_force, torque)


def test_feedforward_gives_a_real_driver_s_law_even_with_no_kp():
    model, data = at_home(feedforward=True)
    rng = np.random.default_rng(2)
    kp, kd = rng.uniform(0, 3, (2, 12))
    kp[::2] = 0
    model.actuator_gainprm[:, 4], model.actuator_gainprm[:, 6] = kp, kd
    angle, speed, torque, data.qvel[6:] = rng.uniform(-1, 1, (4, 12))
    data.ctrl[:] = np.column_stack([angle, speed, torque]).ravel()
    mujoco.mj_forward(model, data)
    np.testing.assert_allclose(data.actuator_force, torque + kp * (angle - layout.HOME) + kd * (speed - data.qvel[6:]))


def test_gains_apply_at_every_step_and_outlast_a_reset(physics):
    kp = np.arange(12.0)
    physics.set_gains(kp, 1.5)
    physics.reset()
    for _ in range(20):
        wanted = kp * (layout.HOME - physics.data.qpos[7:]) - 1.5 * physics.data.qvel[6:]
        physics.step()
        np.testing.assert_allclose(physics.data.actuator_force, wanted, atol=1e-9)
    assert np.abs(wanted).max() > 1


@pytest.mark.parametrize("kd", [-1, np.nan, np.inf, [1, 2, 3], "stiff"])
def test_bad_gains_are_refused_and_change_nothing(physics, kd):
    before = physics.model.actuator_gainprm.copy()
    with pytest.raises(InvalidMessageError, match="kd is"):
        physics.set_gains(20, kd)
    np.testing.assert_array_equal(physics.model.actuator_gainprm, before)


def test_a_controller_s_gains_are_read_after_each_act():
    class Changing(Statue):
        def act(self, observation, command):
            self.gains = plan.pop(0)
            return super().act(observation, command)

    plan = [(20, np.full(12, 2.0)), None, (1, 2, 3)]
    sim = Simulation(Changing(), Conditions(noise=True))
    for gains in ((20, 2), (50, 0.5)):
        sim.step(STILL, 10)
        np.testing.assert_array_equal(sim.model.actuator_gainprm[:, [4, 6]], [gains] * 12)
    with pytest.raises(SimRobotError, match=r"gains \(kp, kd\) that do not fit"):
        sim.step(STILL)


def test_an_unknown_plant_is_refused():
    with pytest.raises(UnsupportedError, match="'fitted', 'unitree'"):
        plant.build("menagerie")
