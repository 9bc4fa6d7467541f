import math

import numpy as np
import pytest

from simrobot import InvalidMessageError
from simrobot.lerobot_units import Calibration, LeRobotUnits
from simrobot.protocol import ActionChannel, Channel, Descriptor

ACTIONS = [
    ActionChannel(id="elbow.pos", unit="rad", mode="position", min=-1.0, max=math.pi / 2, stop="hold"),
    ActionChannel(id="gripper.pos", unit="ratio", mode="position", min=0.0, max=1.0, stop="hold"),
    ActionChannel(id="x.vel", unit="m/s", mode="velocity", min=-0.3, max=0.3, stop="zero"),
    ActionChannel(id="theta.vel", unit="rad/s", mode="velocity", min=-4.0, max=4.0, stop="zero"),
]
HEIGHT = Channel(id="base.z", unit="m", mode="position")


def units(observed=ACTIONS, calibration=None):
    twins = [Channel(id=channel.id, unit=channel.unit, mode=channel.mode) for channel in observed]
    return LeRobotUnits(
        Descriptor(
            profile_id="arm",
            profile_version=1,
            model_fingerprint="0" * 64,
            timestep=0.001,
            action_channels=ACTIONS,
            observation_channels=[HEIGHT, *reversed(twins)],
        ),
        calibration,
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


def test_minus_100_to_100_spans_the_channels_range_and_leaves_other_units_alone():
    converter = units(calibration=Calibration(use_degrees=False))
    assert converter.targets({"elbow.pos": -100, "gripper.pos": 40, "theta.vel": 180}) == pytest.approx(
        {"elbow.pos": -1, "gripper.pos": 0.4, "theta.vel": math.pi}
    )
    assert converter.targets({"elbow.pos": 100})["elbow.pos"] == pytest.approx(math.pi / 2)


def test_a_calibrated_range_has_its_middle_at_the_offset_and_clamps_both_ways():
    converter = units(calibration=Calibration(use_degrees=False, ranges={"elbow.pos": 80}, offsets={"elbow.pos": 10}))
    rest = {"gripper.pos": 0, "x.vel": 0, "theta.vel": 0}
    for number, degrees in [(0, 10), (50, 30), (-100, -30)]:
        assert converter.targets({"elbow.pos": number})["elbow.pos"] == pytest.approx(math.radians(degrees))
        assert converter.state(rest | {"elbow.pos": math.radians(degrees)})["elbow.pos"] == pytest.approx(number)
    assert converter.targets({"elbow.pos": 150})["elbow.pos"] == pytest.approx(math.radians(50))
    assert converter.state(rest | {"elbow.pos": 1.5})["elbow.pos"] == 100


@pytest.mark.parametrize(
    ("calibration", "advice"),
    [
        (Calibration(offsets={"gripper.pos": 1}), r"joints are \['elbow.pos'\]"),
        (Calibration(offsets={"elbow.pos": math.nan}), "offset of elbow.pos"),
        (Calibration(ranges={"elbow.pos": 0}), "range of elbow.pos"),
    ],
)
def test_an_impossible_calibration_is_refused(calibration, advice):
    with pytest.raises(InvalidMessageError, match=advice):
        units(calibration=calibration)
