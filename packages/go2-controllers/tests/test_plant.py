import mujoco
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from simrobot.robots import RobotOptions, open_physics
from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions, with_noise
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.simulation import Simulation


@pytest.fixture
def physics():
    return open_physics(RobotOptions("go2"))


def test_the_observation_is_qpos_qvel_and_the_feet(physics):
    physics.step(1000)
    assert physics.read_observation()[layout.FOOT_FORCES].sum() == pytest.approx(15.206 * 9.81, rel=1e-3)
    physics.data.qvel[:] = np.random.default_rng(0).normal(size=18) * 3
    mujoco.mj_forward(physics.model, physics.data)
    physics.step(30)
    observation = physics.read_observation()
    np.testing.assert_allclose(observation[:37], np.r_[physics.data.qpos, physics.data.qvel], atol=1e-12)


def test_the_feet_start_just_touching(physics):
    assert physics.data.ncon == 4
    np.testing.assert_allclose(physics.data.contact.dist, 0, atol=1e-9)


def test_the_accelerometer_reads_gravity_in_the_body_frame_and_nothing_in_a_fall(physics):
    physics.step(1000)
    observation = physics.read_observation()
    up_b = Rotation.from_quat(observation[layout.QUATERNION], scalar_first=True).inv().apply([0, 0, 9.81])
    np.testing.assert_allclose(observation[layout.ACCELERATION], up_b, atol=0.02)
    assert [channel.id for channel in physics.describe().observation_channels[41:]] == ["base.ax", "base.ay", "base.az"]
    physics.data.qpos[2] = 10
    mujoco.mj_forward(physics.model, physics.data)
    physics.step(300)
    np.testing.assert_allclose(physics.read_observation()[layout.ACCELERATION], 0, atol=0.05)


def test_the_robot_brings_no_ground_and_no_lights():
    spec = plant.build()
    assert not spec.worldbody.geoms
    assert not spec.lights


def test_conditions_reach_the_contacts_and_the_mass():
    sim = Simulation(Statue(), Conditions(payload=3, friction=0.5, soft_feet=True))
    model, data = sim.model, sim.data
    assert model.body("base").subtreemass[0] == pytest.approx(18.206, abs=1e-3)
    np.testing.assert_allclose(data.contact.friction[:, 0], [0.5] * 4)
    np.testing.assert_allclose(data.contact.solimp[0, :3], [0.015, 1, 0.022])


def test_sensor_noise_has_the_stated_spread(physics):
    clean, rng = physics.read_observation(), np.random.default_rng(2)
    noisy = np.array([with_noise(clean, rng) for _ in range(2000)])
    spreads = [(layout.ANGLES, 0.01), (layout.SPEEDS, 0.5), (layout.SPIN, 0.1), (layout.VELOCITY, 0.05)]
    for channels, spread in [*spreads, (layout.ACCELERATION, 0.3)]:
        np.testing.assert_allclose(noisy[:, channels].std(axis=0), spread, rtol=0.07)
    turns = Rotation.from_quat(noisy[:, layout.QUATERNION], scalar_first=True).as_rotvec()
    np.testing.assert_allclose(turns.std(axis=0), 0.01, rtol=0.07)
    np.testing.assert_array_equal(clean, physics.read_observation())
