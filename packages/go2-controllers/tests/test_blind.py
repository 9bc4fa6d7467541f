"""A real Go2 does not measure its position or its velocity, so no shipped controller may read them."""

import numpy as np
import pytest

import simrobot
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.simulation import Simulation, to_steps

WITHHELD = np.r_[layout.POSITION, layout.VELOCITY]


class Twins:
    """Drives with one controller, and gives its twin the same observations but for nonsense in the six channels."""

    def __init__(self, name, **options):
        self.told, self.misled = (simrobot.make_controller("go2", name, **options) for _ in range(2))
        self.period = self.told.period
        self.differences = 0
        self.statuses = set()
        self._rng = np.random.default_rng(0)

    @property
    def gains(self):
        return getattr(self.told, "gains", None)

    def reset(self, observation):
        self.told.reset(observation)
        self.misled.reset(self._spoil(observation))

    def act(self, observation, command):
        action = self.told.act(observation, command)
        self.differences += not np.array_equal(action, self.misled.act(self._spoil(observation), command))
        self.statuses.add(getattr(self.told, "status", {}).get("rl"))
        return action

    def _spoil(self, observation):
        spoiled = observation.copy()
        spoiled[WITHHELD] = self._rng.choice([np.nan, np.inf, -1e6, 0, 3], len(WITHHELD))
        return spoiled


def walk_shove_and_topple(twins):
    sim = Simulation(twins, Conditions())
    command = np.array([0.5, 0.1, 0.3, 0])
    for impulse, seconds in ((0, 0.6), (45, 2.0), (300, 1.5)):
        sim.push(impulse, 90)
        sim.step(command, to_steps(seconds))


@pytest.mark.parametrize("name", ["statue", "mpc", "rl", "hybrid"])
def test_nonsense_in_the_bases_position_and_velocity_changes_no_action(name):
    twins = Twins(name)
    walk_shove_and_topple(twins)
    assert twins.differences == 0
    assert twins.statuses == ({0, 1} if name == "hybrid" else {None})


def test_the_same_check_catches_the_released_policy(request):
    twins = Twins("rl", policy=request.path.with_name("released") / "policy.onnx")
    Simulation(twins, Conditions()).step(np.array([0.5, 0, 0, 0]), to_steps(0.2))
    assert twins.differences > 0
