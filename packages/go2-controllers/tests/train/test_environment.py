"""The training environments and their two back ends. Needs the extra [train]."""

import jax
import jax.numpy as jnp
import mujoco
import numpy as np
import pytest

from simrobot_go2 import layout, motors, plant
from simrobot_go2.train import curriculum, ground, kinematics, models, physics, policy_io
from simrobot_go2.train.curriculum import Exercise
from simrobot_go2.train.recipe import RISE, WALK
from simrobot_go2.train.rising import Rising
from simrobot_go2.train.walking import Walking

pytestmark = [pytest.mark.jax, pytest.mark.timeout(600)]

ROBOTS = 24
NO_OUTPUT = np.zeros((ROBOTS, policy_io.OUTPUTS.size), np.float32)
STAIRS = {"cell": 0.3, "rise": 0.2, "sloped": 0, "bumps": 0, "seed": 1.5}
LEVEL = STAIRS | {"cell": ground.LEVEL_CELL, "rise": 0}


@pytest.fixture(scope="module")
def native():
    """A first state, and the function that steps it."""
    environment = Walking("native", ROBOTS, WALK)
    step = jax.jit(environment.step)
    # From the host, every state has the same types, so the step is compiled once.
    return jax.jit(environment.reset)(jax.random.PRNGKey(0)), lambda *inputs: step(*jax.device_get(inputs))


def filled(tree, values):
    """The tree with some of its fields set for every robot, such as `{"build": {"friction": 0.4}}`."""
    if isinstance(values, dict):
        return tree._replace(**{name: filled(getattr(tree, name), value) for name, value in values.items()})
    return jnp.broadcast_to(np.asarray(values, tree.dtype), tree.shape)


def changed(state, **parts):
    return filled(state, {"robot": parts})


def test_both_back_ends_give_the_same_step_on_stairs(native):
    state, step = native
    # The front feet are on the first step, so the boxes of both back ends must be in place.
    on_step = [0.36, 0, 0.42, *[np.cos(0.24), 0, -np.sin(0.24), 0], *policy_io.STANCE]
    state = changed(state, ground=STAIRS, body={"qpos": on_step, "qvel": 0}, push={"force_w": 0}, age=0)
    output = np.random.default_rng(0).normal(0, 0.3, NO_OUTPUT.shape).astype(np.float32)
    for _ in range(5):
        state = step(state, output)
    ours, theirs = step(state, output), jax.jit(Walking("mjx", ROBOTS, WALK).step)(state, output)
    assert np.median(ours.robot.body.sensordata[:, :2].sum(axis=1)) > 20
    np.testing.assert_allclose(theirs.robot.body.qpos, ours.robot.body.qpos, atol=0.02)
    assert np.median(np.abs(theirs.robot.body.qvel - ours.robot.body.qvel)) < 0.01
    assert np.median(np.abs(theirs.robot.body.sensordata - ours.robot.body.sensordata)) < 1
    assert np.median(np.abs(theirs.reward - ours.reward)) < 1e-3


@pytest.mark.parametrize(
    "change",
    [
        {"friction": 0.1},
        {"payload": 9},
        {"shift": 0.05},
        {"armature": 0.05},
        {"wind_w": 50},
        *({"drive": {name: 0.05}} for name in ("kp", "kd", "strength")),
        *({"drive": {name: 1.5}} for name in ("damping", "friction")),
    ],
    ids=str,
)
def test_each_part_of_a_build_reaches_the_physics(native, change):
    state, step = native
    moved = [step(step(s, NO_OUTPUT), NO_OUTPUT).robot.body.qvel for s in (state, changed(state, build=change))]
    assert np.abs(moved[0] - moved[1]).max() > 0.05


def test_the_builds_span_both_plants():
    drive = jax.jit(Walking("native", 2000, WALK).reset)(jax.random.PRNGKey(0)).robot.build.drive
    for figures in motors.MOTORS.values():
        for drawn, true in ((drive.damping, figures.damping), (drive.friction, figures.friction)):
            assert (drawn.min(axis=0)[:3] < np.add(true, 1e-3)).all()
            assert (drawn.max(axis=0)[:3] > np.array(true)).all()


def test_noise_and_delay_reach_the_actor_and_spare_the_truth(native):
    state, step = native
    clean = step(changed(state, build={"noise": 0, "delay": 0}), NO_OUTPUT).obs
    for fault in ({"noise": 1, "delay": 0}, {"noise": 0, "delay": 2}):
        seen = step(changed(state, build=fault), NO_OUTPUT).obs
        assert np.abs(seen.actor.even - clean.actor.even).max() > 0.1
        np.testing.assert_array_equal(seen.truth, clean.truth)


def test_a_push_is_a_force_that_lasts_a_tenth_of_a_second(native):
    state, step = native
    state = changed(
        state,
        body={"qpos": [0, 0, 5, 1, 0, 0, 0, *policy_io.STANCE], "qvel": 0},
        build={"payload": 0, "wind_w": 0},
        push={"force_w": [100, 0, 0], "age": 0, "next_at": 999},
    )
    speeds = []
    for _ in range(8):
        state = step(state, NO_OUTPUT)
        speeds.append(np.median(state.robot.body.qvel[:, 0]))
    np.testing.assert_allclose(speeds, np.minimum(np.arange(1, 9), 5) * 2 / 15.206, rtol=0.12)


def test_the_reward_is_the_sum_of_its_named_terms(native):
    state, step = native
    after = step(state, NO_OUTPUT)
    terms = {name.removeprefix("reward/"): value for name, value in after.info.items() if "/" in name}
    assert terms.keys() == WALK.rewards.keys()
    assert all((value * WALK.rewards[name] >= 0).all() for name, value in terms.items())
    assert after.reward.max() > 0
    np.testing.assert_allclose(after.reward, 0.015 * np.maximum(sum(terms.values()), 0), atol=1e-6)


def test_a_level_rises_after_a_success_and_drops_after_a_failure(native):
    state, step = native
    standing = {"qpos": [0, 0, 0.32, 1, 0, 0, 0, *policy_io.STANCE], "qvel": 0}
    state = changed(state, body=standing, ground=LEVEL, lesson={"level": 0.5, "steered": True}, age=0)
    pushed = changed(state, lesson={"exercise": Exercise.PUSHES}, push={"force_w": 9, "age": curriculum.JUDGED_AFTER})
    climbed = changed(state, lesson={"exercise": Exercise.STAIRS}, age=999, asked=5, covered=4)
    for success in (pushed, climbed):
        assert (step(success, NO_OUTPUT).robot.lesson.level > 0.5).all()
    stuck = step(changed(climbed, covered=1), NO_OUTPUT)
    assert (stuck.robot.lesson.level < 0.5).all()
    assert stuck.info["truncation"].all()

    for upside_down_or_wild in ({"qpos": [0, 0, 0.5, 0, 1, 0, 0, *layout.HOME]}, {"qvel": np.eye(18)[0] * 1e3}):
        after = step(changed(pushed, body=upside_down_or_wild), NO_OUTPUT)
        assert (after.robot.lesson.level < 0.5).all()
        assert after.info["failures"].all()
        assert not after.reward.any()
        assert all(np.isfinite(part).all() for part in jax.tree.leaves((after.obs, after.info)))


def test_episodes_start_in_the_states_handed_over():
    angles = np.float32(layout.HOME + 0.123)
    force = np.array([0, 300.0, 0])
    start = {"qpos": [0, 0, 0.27, 1, 0, 0, 0, *angles], "qvel": np.ones(18), "command": np.zeros(4), "force": force}
    starts = {name: np.array([value], np.float32) for name, value in (start | {"push_age": 2}).items()}
    robot = jax.jit(Walking("native", 256, WALK, starts).reset)(jax.random.PRNGKey(0)).robot
    inherited = (robot.body.qpos[:, 7:] == angles).all(axis=1)
    assert 10 < inherited.sum() < 50
    assert (robot.push.force_w[inherited] == force).all()
    assert (robot.push.age[inherited] == 2).all()


def test_most_robots_that_learn_to_get_up_start_fallen_and_clear_of_the_floor():
    environment = Rising("native", 64, RISE)
    qpos = jax.jit(environment.reset)(jax.random.PRNGKey(0)).robot.body.qpos
    data = mujoco.MjData(environment.model)
    floor = environment.model.geom("floor").id
    fallen = 0
    for data.qpos[:] in qpos:
        mujoco.mj_forward(environment.model, data)
        assert all(contact.dist > -0.05 for contact in data.contact if floor in contact.geom)
        fallen += data.body("base").xmat[8] < 0.25
    assert fallen > 40


@pytest.mark.parametrize("land", [STAIRS, STAIRS | {"sloped": 1}, STAIRS | {"rise": 0, "bumps": 0.1}], ids=str)
def test_the_boxes_are_where_the_reward_thinks_the_ground_is(land):
    land = ground.Ground(**{name: jnp.float32(value) for name, value in land.items()})
    model = models.walking_model()
    place = jax.jit(lambda x: models.ground_fields(model, ground.blocks(land, jnp.full(5, x), np.ones(5))))
    heights = []
    for x in np.random.default_rng(0).uniform(-1, 6, 40):
        for name, values in place(x).items():
            getattr(model, name)[:] = values
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        depth = mujoco.mj_ray(model, data, [x, 1, 3], [0, 0, -1], None, 1, -1, np.zeros(1, np.int32))
        heights.append(3 - depth)
        assert heights[-1] == pytest.approx(float(ground.height(land, jnp.float32(x), 1.0)), abs=1e-3)
    assert np.ptp(heights) > 0.07


def test_the_motors_give_the_plants_torques():
    model = plant.build("unitree").compile()
    data = mujoco.MjData(model)
    rng = np.random.default_rng(0)
    drive = physics.Drive(motors.KP, motors.KD, strength=1, damping=0, friction=0)
    data.qpos[7:] = layout.HOME
    for _ in range(50):
        data.qvel[6:] = rng.uniform(-32, 32, 12) / np.tile(motors.GEARS, 4)
        data.ctrl = layout.HOME + rng.uniform(-1, 1, 12)  # within the range that the plant takes
        mujoco.mj_forward(model, data)
        torques = physics.joint_torques(drive, data.ctrl, data.qpos[7:], data.qvel[6:])
        np.testing.assert_allclose(torques, data.qfrc_actuator[6:], atol=1e-3)


def test_closed_form_kinematics_match_mujoco():
    model = plant.build().compile()
    data = mujoco.MjData(model)
    data.qpos = np.random.default_rng(0).normal(size=19)
    mujoco.mj_normalizeQuat(model, data.qpos)
    mujoco.mj_kinematics(model, data)
    pose = kinematics.pose_of(model, jnp.array(data.qpos))
    np.testing.assert_allclose(pose.feet_w, [data.site(f"{leg}_foot").xpos for leg in layout.LEGS], atol=1e-5)
    np.testing.assert_allclose(pose.knees_w, [data.body(f"{leg}_calf").xpos for leg in layout.LEGS], atol=1e-5)
    np.testing.assert_allclose(pose.matrix.ravel(), data.body("base").xmat, atol=1e-5)
    np.testing.assert_allclose(policy_io.up_in_body(data.qpos[3:7]), pose.up_b, atol=1e-5)


def test_gaps_between_segments_match_a_dense_search():
    a_from, a_to, b_from, b_to = np.random.default_rng(0).normal(size=(4, 50, 3))
    b_to[0] = b_from[0] + a_to[0] - a_from[0]  # parallel, as legs at rest are
    a, b = np.linspace(a_from, a_to, 200), np.linspace(b_from, b_to, 200)
    nearest = np.linalg.norm(a[:, None] - b, axis=-1).min(axis=(0, 1))
    np.testing.assert_allclose(kinematics.segment_gaps(a_from, a_to, b_from, b_to), nearest, atol=0.01)
