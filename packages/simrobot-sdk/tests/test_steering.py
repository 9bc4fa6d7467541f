"""Steering passes the scenarios that it shares with the page, and the manual driver follows the runtime's targets."""

import json
from pathlib import Path

import pytest

from simrobot.manual.driver import ManualDriver
from simrobot.manual.steering import steer
from simrobot.protocol import Descriptor, Input, Observation
from simrobot.testing.one_joint import OneJoint

SHARED = json.loads((Path(__file__).parents[3] / "schemas" / "steering-scenarios.json").read_text(encoding="utf-8"))
CART = Descriptor.model_validate(OneJoint().describe().model_dump() | SHARED["bindings"])


@pytest.mark.parametrize("scenario", SHARED["scenarios"], ids=lambda scenario: scenario["name"])
def test_scenario(scenario):
    assert steer(CART, Input(**scenario["input"]), SHARED["held"], SHARED["dt"]) == scenario["action"]


def test_the_driver_moves_in_simulated_time_from_the_targets_that_a_stop_or_a_reset_left():
    driver = ManualDriver(CART)

    def arm(sim_time, target, *, paused=False, epoch=0):
        seen = Observation(
            session_id="s",
            model_epoch=epoch,
            sequence=1,
            sim_time=sim_time,
            applied_action_seq=0,
            paused=paused,
            values={"arm": -0.9},
            targets={"arm": target, "x.vel": 0},
        )
        return driver.action(Input(keys=["KeyI"]), seen)["arm"]

    assert arm(1, 0.5) == 0.5
    assert arm(1.05, 0.5) == pytest.approx(0.53)
    assert arm(9, 0.5) == pytest.approx(0.59)  # a stall counts as 0.1 s, and a late target does not hold it back
    assert arm(9, 0.2, paused=True) == 0.2
    assert arm(0.5, -0.1, epoch=1) == -0.1
