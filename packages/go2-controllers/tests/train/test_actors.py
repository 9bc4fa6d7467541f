"""The actors: their symmetry, their export, and the migration of a released one. Needs the extra [train]."""

from pathlib import Path

import jax
import numpy as np
import onnx
import pytest

from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers import rl
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.simulation import Simulation
from simrobot_go2.train import export, folder, migration, mirror, networks, policy_io, rising_io
from simrobot_go2.train.learner import first_params
from simrobot_go2.train.policy_io import Memory, Senses
from simrobot_go2.train.recipe import RISE, WALK
from simrobot_go2.train.rising import Rising
from simrobot_go2.train.walking import Walking

pytestmark = pytest.mark.jax

RELEASED_RUN = Path(__file__).parents[1] / "released" / "run"
EMPTY = Memory(*map(np.zeros, policy_io.MEMORY_SIZES))


def random_actor(env, stage):
    """Weights large enough that every input matters."""
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: first_params(env, stage, jax.random.PRNGKey(0)).actor)
    return jax.tree.map(lambda like: rng.normal(0, 0.08, like.shape).astype(np.float32), shapes)


def run(actor, io, features):
    def elu(x):
        return np.where(x > 0, x, np.expm1(x.clip(max=0)))

    return io.OUTPUTS.merge(networks.forward(actor, io.FEATURES.split(features), elu))


def senses_of(observation):
    return Senses(*(observation[part] for part in policy_io.SENSED))


def test_a_mirrored_robot_gets_the_mirrored_action():
    rng = np.random.default_rng(1)
    senses = Senses(*(rng.normal(size=part.stop - part.start) for part in policy_io.SENSED))
    senses = senses._replace(foot_forces=np.array([5.0, 60, 20, 0]))
    mirrors = (np.diag([1, -1, 1, -1]), mirror.JOINTS, mirror.AXIAL, mirror.JOINTS, mirror.LEGS, mirror.VECTOR)
    mirrored = Senses(*(value @ matrix for value, matrix in zip(senses, mirrors, strict=True)))
    walker, riser = random_actor(Walking, WALK), random_actor(Rising, RISE)

    def walk(senses, command, phase):
        memory = EMPTY._replace(phase=np.array([phase]))
        for _ in range(3):
            features, memory = policy_io.sense(np, senses, np.array(command), memory)
            _, memory = policy_io.move(np, run(walker, policy_io, features), memory)
        return memory.action

    action = walk(senses, [0.5, 0.2, 1, 1], 0.1)
    assert np.abs(action).max() > 0.1
    np.testing.assert_allclose(walk(mirrored, [0.5, -0.2, -1, 1], 0.6), action @ mirror.JOINTS, atol=1e-6)
    rise, mirrored_rise = (run(riser, rising_io, rising_io.sense(np, s, np.zeros(12))) for s in (senses, mirrored))
    np.testing.assert_allclose(mirrored_rise, rise @ mirror.JOINTS, atol=1e-6)


def test_the_legs_measure_the_speed_of_a_walking_robot():
    sim = Simulation(Mpc(), Conditions())
    command = np.array([0.8, 0.3, 0.5, 1])
    sim.step(command, 1000)
    errors = []
    for _ in range(100):
        sim.step(command, 5)
        senses = senses_of(sim.data.sensordata)
        errors.append(policy_io.odometry_error(np, senses, senses.foot_forces > 20, np.array([0.5, 0, 0, 1])))
    np.testing.assert_allclose(np.mean(errors, axis=0), [0.3, 0.3, 0.5], atol=0.06)


def test_the_policy_file_does_just_what_was_trained(tmp_path):
    walker, riser = random_actor(Walking, WALK), random_actor(Rising, RISE)
    content = export.export(walker, riser, {"training_command": "simrobot go2 train --seed 7"})
    onnx.checker.check_model(onnx.load_from_string(content), full_check=True)
    (tmp_path / "policy.onnx").write_bytes(content)
    policy = rl.Policy(tmp_path / "policy.onnx")
    assert (policy.period, policy.metadata["training_command"]) == (0.02, "simrobot go2 train --seed 7")
    np.testing.assert_array_equal(np.transpose(policy.gains), [policy_io.GAINS] * 12)

    # The shipped policy drives: it gets up from its back, stands, walks and stops.
    sim = Simulation(rl.Policy(), Conditions(), start=np.array([0, 0, 0.1, 0.05, 0.999, 0, 0, *layout.HOME]))
    memory, rising_for = EMPTY, np.zeros(1)
    modes = set()
    for period in range(300):
        command = np.array([0.8, -0.2, 1.0, 0]) * (200 <= period < 240)
        observation = sim.data.sensordata.copy()
        senses = senses_of(observation)
        rising_for = rising_io.count_down(np, senses, rising_for)
        if rising_for > 0.01:
            features = rising_io.sense(np, senses, memory.action)
            wanted = rising_io.wanted(np, run(riser, rising_io, features), features)
            memory = EMPTY._replace(action=rising_io.move(np, wanted, memory.action))
        else:
            features, memory = policy_io.sense(np, senses, command, memory)
            _, memory = policy_io.move(np, run(walker, policy_io, features), memory)
        np.testing.assert_allclose(policy.act(observation, command), policy_io.to_targets(memory.action), atol=1e-3)
        modes.add(bool(rising_for > 0.01))
        sim.step(command, 10)
    assert modes == {False, True}


def test_a_migrated_actor_gives_the_released_policys_targets():
    record, arrays = folder.load(RELEASED_RUN)
    actor = migration.migrate_actor(arrays, record.hidden)
    released = rl.Policy(RELEASED_RUN / "policy.onnx")

    # Level and on its commanded velocity, so that the drift, which is dropped, stays zero.
    rng = np.random.default_rng(0)
    command = np.array([0.7, -0.3, 0.9, 1])
    memory = EMPTY._replace(action=(layout.HOME - policy_io.STANCE) / policy_io.ACTION_SCALE)
    for period in range(5):
        observation = rng.normal(size=layout.OBSERVATION_SIZE)
        observation[layout.QUATERNION] = 1, 0, 0, 0
        observation[layout.ANGLES] = layout.HOME + rng.normal(0, 0.3, 12)
        observation[layout.VELOCITY][:2] = command[:2]
        observation[layout.SPIN][2] = command[2]
        # The released clock ran at one stride in 0.36 s.
        phase = (period + 1) * 0.02 / 0.36 - 0.02 * policy_io.strides_a_second(command)
        estimate = np.pad(observation[layout.VELOCITY], (0, policy_io.ESTIMATES.size - 3))
        memory = memory._replace(phase=phase, estimate=estimate)
        features, memory = policy_io.sense(np, senses_of(observation), command, memory)
        targets, memory = policy_io.move(np, run(actor, policy_io, features), memory)
        assert np.abs(targets - layout.HOME).max() > 0.02
        np.testing.assert_allclose(targets, released.act(observation, command), atol=1e-5)
