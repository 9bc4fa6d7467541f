"""A copy of an environment has its controller's memory."""

import copy
import pickle

import numpy as np
import pytest

from simrobot.mujoco.env import make_env

TASK = """
formatVersion: 1
objects: {spot: {use: pad, at: {x: 3, y: 0}}}
goals: [{say: Walk there., success: [{reached: [base, spot]}]}]
"""


@pytest.mark.parametrize("controller", ["mpc", "rl", "hybrid"])
def test_a_copy_in_mid_stride_walks_on_exactly_like_the_original(tmp_path, controller):
    (tmp_path / "walk.yaml").write_text(TASK)
    env = make_env("go2", tmp_path / "walk.yaml", controller=controller, cameras=[])
    env.reset(seed=0)
    command = np.resize([0.5, 0, 0.3, 1], env.action_space.shape)
    for _ in range(11):
        env.step(command)
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    original, *copies = ([each.step(command)[0]["state"] for _ in range(8)] for each in (env, *twins))
    np.testing.assert_equal(copies, [original, original])
