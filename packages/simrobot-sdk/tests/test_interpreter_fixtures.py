"""The profile interpreter passes the fixtures that it shares with the page."""

import json
from pathlib import Path

import mujoco
import pytest

from simrobot.channels import check_action, to_values, to_vector
from simrobot.errors import InvalidMessageError
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.profile import Profile
from simrobot.protocol.wire import validate

FIXTURES = json.loads((Path(__file__).parents[3] / "schemas" / "interpreter-fixtures.json").read_text())
PROFILE = validate(Profile, FIXTURES["profile"])


def cases(kind):
    return pytest.mark.parametrize("case", FIXTURES[kind], ids=lambda case: case["name"])


@pytest.fixture
def physics():
    return MujocoAdapter(PROFILE, mujoco.MjSpec.from_string("\n".join(FIXTURES["mjcf"])))


def test_the_fixtures_profile_is_in_the_form_that_a_tab_gets():
    assert PROFILE.model_dump() == FIXTURES["profile"]


@cases("actions")
def test_an_action_gives_its_targets_and_controls(physics, case):
    check_action(PROFILE.actions, case["values"])
    targets = physics.validate_action(to_vector(PROFILE.actions, case["values"]))
    physics.apply_action(targets)
    assert to_values(PROFILE.actions, targets) == pytest.approx(case["targets"], abs=1e-12)
    assert physics.data.ctrl == pytest.approx(case["ctrl"], abs=1e-12)


@cases("refused")
def test_a_bad_action_is_refused_by_name(case):
    with pytest.raises(InvalidMessageError, match=case["names"]):
        check_action(PROFILE.actions, case["values"])


@cases("states")
def test_a_state_gives_its_observation_and_its_stop(physics, case):
    physics.data.qpos, physics.data.qvel = case["qpos"], case["qvel"]
    mujoco.mj_forward(physics.model, physics.data)
    seen = physics.read_observation()
    assert to_values(PROFILE.observations, seen) == pytest.approx(case["observation"], abs=1e-12)
    assert to_values(PROFILE.actions, physics.actions.at_rest(seen)) == pytest.approx(case["atRest"], abs=1e-12)
