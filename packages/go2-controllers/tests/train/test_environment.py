"""The training environment, its two back ends, and the export. Needs the extra [train]."""

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import onnx
import pytest

from simrobot_go2 import layout, plant
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers import rl
from simrobot_go2.simulation import Simulation
from simrobot_go2.train import env, export, mirror, networks, physics, policy_io, reward

pytestmark = pytest.mark.jax

ROBOTS = 16
NO_ACTION = np.zeros((ROBOTS, 12), np.float32)


@pytest.fixture(scope="module")
def native():
    """A first state, and the function that steps it."""
    environment = env.Env("native", ROBOTS)
    return jax.jit(environment.reset)(jax.random.split(jax.random.PRNGKey(0), ROBOTS)), jax.jit(environment.step)


@pytest.fixture(scope="module")
def actor():
    """Random symmetric weights, large enough that every input matters, and the function that runs them."""
    model, rng = networks.make_networks((32, 16)), np.random.default_rng(0)
    params = networks.first_params(model, jax.random.PRNGKey(0))
    params = networks.symmetrise(jax.tree.map(lambda x: rng.normal(0, 0.2, x.shape).astype(np.float32), params))
    statistics = networks.no_statistics()
    return params, lambda features: model.policy_network.apply(statistics, params.policy, {"actor": features})[0]


def changed(state, **parts):
    """The state with some fields of the robots' parts set, such as `build={"friction": 0.4}`."""
    for part, fields in parts.items():
        old = getattr(state.robot, part)
        new = {name: jnp.zeros_like(getattr(old, name)) + np.float32(value) for name, value in fields.items()}
        state = state._replace(robot=state.robot._replace(**{part: old._replace(**new)}))
    return state


def test_both_back_ends_give_the_same_step(native):
    state, step = native
    action = np.random.default_rng(0).normal(0, 0.5, NO_ACTION.shape).astype(np.float32)
    for _ in range(3):
        state = step(state, action)
    ours, theirs = step(state, action), jax.jit(env.Env("mjx", ROBOTS).step)(state, action)
    assert np.abs(ours.robot.body.qvel - state.robot.body.qvel).max() > 1
    np.testing.assert_allclose(theirs.robot.body.qpos, ours.robot.body.qpos, atol=2e-3)
    np.testing.assert_allclose(theirs.obs["critic"], ours.obs["critic"], atol=0.05)
    np.testing.assert_allclose(theirs.reward, ours.reward, atol=3e-3)


@pytest.mark.parametrize(
    ("name", "value"),
    [("friction", 0.2), ("payload", 9), ("shift", 0.05), ("masses", 2), ("damping", 2), ("strength", 2), ("soft", 1)],
)
def test_each_part_of_a_build_reaches_the_physics(native, name, value):
    state, step = native
    state = changed(state, build={"soft": 0})
    moved = [step(step(s, NO_ACTION), NO_ACTION).robot.body.qvel for s in (state, changed(state, build={name: value}))]
    assert np.abs(moved[0] - moved[1]).max() > 0.05


def test_noise_and_delay_reach_the_actor_and_spare_the_critic(native):
    state, step = native
    clean = step(changed(state, build={"noise": 0, "delay": 0}), NO_ACTION).obs
    size = clean["actor"].shape[1]
    for fault in ({"noise": 1, "delay": 0}, {"noise": 0, "delay": 1}):
        seen = step(changed(state, build=fault), NO_ACTION).obs
        assert np.abs(seen["actor"] - clean["actor"]).max() > 0.1
        # The critic's last input is the delay itself.
        np.testing.assert_array_equal(seen["critic"][:, size:-1], clean["critic"][:, size:-1])


def test_a_push_is_a_force_that_lasts_a_tenth_of_a_second(native):
    state, step = native
    state = changed(
        state,
        body={"qpos": [0, 0, 5, 1, 0, 0, 0, *layout.HOME], "qvel": 0},
        build={"payload": 0, "masses": 1},
        push={"force_w": [100, 0, 0], "age": 0, "next_at": 999},
    )
    speeds = []
    for _ in range(8):
        state = step(state, NO_ACTION)
        speeds.append(np.median(state.robot.body.qvel[:, 0]))
    np.testing.assert_allclose(speeds, np.minimum(np.arange(1, 9), 5) * 2 / 15.206, rtol=0.1)


def test_the_curriculum_rises_after_a_recovery_and_drops_after_a_fall(native):
    state, step = native
    state = state._replace(robot=state.robot._replace(level=state.robot.level * 0 + 60))
    recovered = step(changed(state, push={"force_w": [100, 0, 0], "age": 100, "next_at": 999}), NO_ACTION)
    assert (recovered.robot.level > 60).all()
    for upside_down_or_wild in ({"qpos": [0, 0, 0.5, 0, 1, 0, 0, *layout.HOME]}, {"qvel": np.eye(18)[0] * 1e3}):
        after = step(changed(state, body=upside_down_or_wild), NO_ACTION)
        assert (after.robot.level < 60).all()
        assert after.done.all()
        assert not after.reward.any()
        assert np.isfinite(after.obs["critic"]).all()


def test_episodes_start_in_the_states_handed_over():
    qpos = np.array([0, 0, 0.271, 1, 0, 0, 0, *layout.HOME + 0.123], np.float32)
    start = {
        "qpos": qpos,
        "qvel": np.ones(18),
        "command": np.zeros(4),
        "force": np.array([0, 300.0, 0]),
        "push_age": 2.0,
    }
    environment = env.Env("native", 64, {name: np.array([value], np.float32) for name, value in start.items()})
    robot = jax.jit(environment.reset)(jax.random.split(jax.random.PRNGKey(0), 64)).robot
    inherited = (robot.body.qpos == qpos).all(axis=1)
    assert 16 < inherited.sum() < 48
    assert (robot.push.force_w[inherited] == start["force"]).all()
    assert (robot.push.age[inherited] == 2).all()


def test_closed_form_kinematics_match_mujoco():
    model, rng = plant.build().compile(), np.random.default_rng(0)
    data = mujoco.MjData(model)
    data.qpos, data.qvel = rng.normal(size=19), rng.normal(size=18)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_kinematics(model, data)
    pose = reward.pose_of(model, physics.Body(jnp.array(data.qpos), jnp.array(data.qvel), None))
    feet = [data.site(f"{leg}_foot").xpos - [0, 0, plant.FOOT_RADIUS] for leg in layout.LEGS]
    np.testing.assert_allclose(pose.feet_w, feet, atol=1e-5)
    np.testing.assert_allclose(pose.knees_w, [data.body(f"{leg}_calf").xpos for leg in layout.LEGS], atol=1e-5)
    np.testing.assert_allclose(pose.velocity_b, data.qvel[:3] @ data.body("base").xmat.reshape(3, 3), atol=1e-5)


def test_gaps_between_segments_match_a_dense_search():
    a_from, a_to, b_from, b_to = np.random.default_rng(0).normal(size=(4, 50, 3))
    b_to[0] = b_from[0] + a_to[0] - a_from[0]  # parallel, as legs at rest are
    a, b = np.linspace(a_from, a_to, 200), np.linspace(b_from, b_to, 200)
    nearest = np.linalg.norm(a[:, None] - b, axis=-1).min(axis=(0, 1))
    np.testing.assert_allclose(reward.segment_gaps(a_from, a_to, b_from, b_to), nearest, atol=0.01)


def test_a_mirrored_robot_gets_the_mirrored_action(actor):
    rng = np.random.default_rng(1)
    quaternion, angles, velocity, spin, speeds, twist = (rng.normal(size=n) for n in (4, 12, 3, 3, 12, 3))
    quaternion /= np.linalg.norm(quaternion)

    def act(flip):
        joints, y = (mirror.JOINTS, -1) if flip else (np.eye(12), 1)
        state = [np.zeros(3), quaternion * [1, y, 1, y], angles @ joints, velocity * [1, y, 1], spin * [y, 1, y]]
        observation = np.concatenate([*state, speeds @ joints])
        memory = policy_io.Memory.unpack(np.zeros(policy_io.STATE_SIZE))._replace(phase=np.array([0.1 + flip / 2]))
        return actor[1](policy_io.sense(np, observation, np.append(twist * [1, y, y], 1), memory)[0])

    assert np.abs(act(False)).max() > 0.1
    np.testing.assert_allclose(act(True), act(False) @ mirror.JOINTS, atol=1e-4)


def test_the_policy_file_acts_as_the_network_does_from_raw_observations(actor, tmp_path):
    params, network = actor
    content = export.export(networks.actor_layers(params), "simrobot go2 train --seed 7")
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    (tmp_path / "policy.onnx").write_bytes(content)
    policy = rl.Policy(tmp_path / "policy.onnx")
    assert (policy.period, policy.metadata["training_command"]) == (0.02, "simrobot go2 train --seed 7")

    @jax.jit
    def trained(observation, command, memory):
        features, memory = policy_io.sense(jnp, observation, command, memory)
        return policy_io.move(jnp, policy_io.stand(jnp, network(features), memory), memory)

    # The shipped policy drives, through standing, walking, stopping and a shove.
    sim, memory = (
        Simulation(rl.Policy(), Conditions()),
        policy_io.Memory.unpack(np.zeros(policy_io.STATE_SIZE, np.float32)),
    )
    stepping = set()
    for period in range(200):
        command = np.array([0.8, -0.2, 1.0, 0]) * (20 <= period < 60)
        if period == 160:
            sim.push(40, 100)
        observation = sim.data.sensordata.copy()
        targets, memory = trained(observation, command, memory)
        np.testing.assert_allclose(policy.act(observation, command), targets, atol=1e-4)
        stepping.add(bool(memory.step_for[0] > 0))
        for _ in range(10):
            sim.step(command)
    assert stepping == {False, True}
