"""Depth, segmentation and high quality are the same through Gymnasium, its vector env and a bridge."""

import numpy as np
import pytest

import simrobot
from simrobot import InvalidMessageError
from simrobot.mujoco.env import TaskEnv, make_vec


def test_a_bridge_and_a_batch_give_the_envs_own_depth_segmentation_and_high_quality():
    asked = {"depth": ["front"], "segmentation": True, "quality": "high"}
    cameras = {"front": (64, 48), "wrist": (33, 20)}
    with TaskEnv("so101", "pick-cube", cameras=cameras, randomize=True, **asked) as env:
        seen, _ = env.reset(seed=4)
        assert seen in env.observation_space
    assert ("depth/front" in seen, "depth/wrist" in seen, "segmentation/wrist" in seen) == (True, False, True)
    assert {"cube", "distractor", "gripper", "scene/table"} <= {env.labels[i] for i in seen["segmentation/front"].flat}
    envs = make_vec("so101", "pick-cube", num_envs=2, cameras=cameras, randomize=True, **asked)
    batch, _ = envs.reset(seed=[5, 4])
    np.testing.assert_equal({key: values[1] for key, values in batch.items()}, seen)
    assert envs.get_attr("labels") == (env.labels,) * 2

    with simrobot.launch("so101", task="pick-cube", randomize=True, seed=4, lockstep=True) as robot:
        has = robot.describe().capabilities
        frames = robot.frames(cameras, **asked)
        for wrong, complaint in [({"depth": ["top"]}, "'top'"), ({"quality": "best"}, "'fast' or 'high'")]:
            with pytest.raises(InvalidMessageError, match=complaint):
                robot.frames(cameras, **wrong)
            with pytest.raises(InvalidMessageError, match=r"'top'|'best'"):
                TaskEnv("so101", "pick-cube", cameras=cameras, **wrong)
    assert (has.depth, has.segmentation, has.high_quality) == (True, True, True)
    kinds = {"pixels": frames.images, "depth": frames.depth, "segmentation": frames.segmentation}
    pictures = {f"{kind}/{name}": picture for kind, by_name in kinds.items() for name, picture in by_name.items()}
    np.testing.assert_equal(pictures, {key: value for key, value in seen.items() if "/" in key})
    assert (frames.labels, list(frames.intrinsics)) == (env.labels, ["front"])
