"""Our statistics of pictures, against LeRobot's own."""

import numpy as np
import pytest
from lerobot.datasets.compute_stats import RunningQuantileStats

from lerobot_robot_mujoco.picture_stats import LevelCounts

pytestmark = pytest.mark.lerobot


@pytest.mark.parametrize("kind", [np.uint8, np.float32])
def test_they_are_lerobots_to_a_level(kind):
    rng = np.random.default_rng(0)
    ours, theirs = LevelCounts(), RunningQuantileStats()
    for spread in (10, 40, 20):
        pixels = rng.normal([60, 128, 230], spread, (5000, 3)).clip(0, 255).astype(kind)
        ours.update(pixels)
        theirs.update(pixels)
    found, expected = ours.get_statistics(), theirs.get_statistics()
    assert found.keys() == expected.keys()
    for name, values in expected.items():
        assert found[name] == pytest.approx(values, abs=0.5 if name.startswith("q") else 0.02), name
