import math

import numpy as np
import pytest

from simrobot import InvalidMessageError
from simrobot.lerobot_units import LeRobotUnits
from simrobot.protocol import ActionChannel, Channel, Descriptor

ACTIONS = [
    ActionChannel(id="elbow.pos", unit="rad", mode="position", min=-1.0, max=math.pi / 2, stop="hold"),
    ActionChannel(id="gripper.pos", unit="ratio", mode="position", min=0.0, max=1.0, stop="hold"),
    ActionChannel(id="x.vel", unit="m/s", mode="velocity", min=-0.3, max=0.3, stop="zero"),
    ActionChannel(id="theta.vel", unit="rad/s", mode="velocity", min=-4.0, max=4.0, stop="zero"),
]
HEIGHT = Channel(id="base.z", unit="m", mode="position")


def units(observed=ACTIONS):
    twins = [Channel(id=channel.id, unit=channel.unit, mode=channel.mode) for channel in observed]
    return LeRobotUnits(
        Descriptor(
            profile_id="arm",
            profile_version=1,
            model_fingerprint="0" * 64,
            timestep=0.001,
            action_channels=ACTIONS,
            observation_channels=[HEIGHT, *reversed(twins)],
        )
    )


def test_angles_are_degrees_and_ratios_are_percent_both_ways():
    si = {"elbow.pos": math.pi / 4, "gripper.pos": 0.25, "x.vel": 0.1, "theta.vel": -math.pi}
    lerobot = {"elbow.pos": 45, "gripper.pos": 25, "x.vel": 0.1, "theta.vel": -180}
    assert units().action(si) == pytest.approx(lerobot)
    assert units().state({**si, "base.z": 1.0}) == pytest.approx(lerobot)
    assert units().targets(lerobot) == pytest.approx(si)


def test_the_state_has_the_order_of_the_action():
    assert units().state_keys == ["elbow.pos", "gripper.pos", "x.vel", "theta.vel"]


def test_an_action_channel_that_nothing_measures_makes_the_state_the_whole_observation():
    assert units(ACTIONS[:2]).state_keys == ["base.z", "gripper.pos", "elbow.pos"]


def test_targets_are_clamped_and_stay_partial():
    assert units().targets({"elbow.pos": 500, "gripper.pos": np.float32(-3)}) == {
        "elbow.pos": math.pi / 2,
        "gripper.pos": 0,
    }


@pytest.mark.parametrize("value", [math.nan, -math.inf, 10**400, "1", True, None, [1.0], np.zeros(2)])
def test_a_value_that_is_not_one_finite_number_is_refused_by_its_key(value):
    with pytest.raises(InvalidMessageError, match=r"x\.vel is .* finite number"):
        units().targets({"elbow.pos": 1, "x.vel": value})


def test_an_unknown_key_is_refused_with_the_valid_ones():
    with pytest.raises(InvalidMessageError, match=r"\['elbow'\].*'elbow\.pos'"):
        units().targets({"elbow": 1})
