"""The policy file of version 0.1.0, which was made for 41 channels and has format version 1."""

from pathlib import Path

import pytest

from simrobot_go2.simulation import Setup
from simrobot_go2.walking import measure_walk


def test_the_released_policy_file_still_walks():
    walk = measure_walk(Setup("rl", Path(__file__).parent / "released" / "policy.onnx"), (0.5, 0, 0))
    assert walk.velocity == pytest.approx((0.5, 0, 0), abs=0.1)
