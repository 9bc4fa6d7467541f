from functools import cache

import numpy as np
import pytest

from simrobot.channels import to_values
from simrobot.plugins import registry
from simrobot.profile import Profile, Variant
from simrobot.robots import compose

# Reaches every angle that it is sent to, so that tests of the geometry need not allow for sag and friction.
IDEAL_SERVO = {"kp": 1000, "kv": 20, "friction": 0, "armature": 0.028}


class Rig:
    """The real model, moved through its action channels only."""

    def __init__(self, furnish=lambda spec: None, robot="lekiwi", **parameters):
        entry = registry().robot(robot)
        variant = Variant(format_version=1, extends=robot, parameters=parameters)
        profile, spec = entry.vary(variant.apply(Profile.load(entry.document)))
        registry().scene(entry.scene).make().build(spec)
        furnish(spec)
        self.adapter = compose(profile, spec).physics
        self.model, self.data, self.profile = self.adapter.model, self.adapter.data, self.adapter.profile
        self.ids = [channel.id for channel in self.profile.actions]
        self._is_tyre = np.array([self.model.geom(i).name.endswith("_tyre") for i in range(self.model.ngeom)])
        self.reset()

    def reset(self):
        self.adapter.reset()
        self.targets = self.adapter.actions.at_rest(self.adapter.read_observation())
        self.deepest = 0.0

    def __getitem__(self, channel):
        return to_values(self.profile.observations, self.adapter.read_observation())[channel]

    def run(self, seconds, values=None, watch=None):
        """Set these targets at once and keep the others. `deepest` follows every single step."""
        for channel, value in (values or {}).items():
            self.targets[self.ids.index(channel)] = value
        self.adapter.apply_action(self.adapter.validate_action(self.targets))
        for _ in range(round(seconds / self.model.opt.timestep)):
            self.adapter.step()
            self.deepest = max(self.deepest, -self.data.contact.dist[~self._tyres()].min(initial=0))
            if watch:
                watch()

    def move(self, values, speed=1.0):
        """Ramp the targets at 30 Hz, the farthest at `speed` a second, and let the arm settle."""
        start = {channel: self.targets[self.ids.index(channel)] for channel in values}
        distance = max(abs(values[channel] - start[channel]) for channel in values)
        for share in np.linspace(0, 1, int(30 * distance / speed) + 2)[1:]:
            self.run(
                1 / 30, {channel: start[channel] + share * (values[channel] - start[channel]) for channel in values}
            )
        self.run(0.3)

    def touching(self):
        """Every contact but the tyres', as (geom name, geom name, position)."""
        keep = ~self._tyres()
        pairs, positions = self.data.contact.geom[keep], self.data.contact.pos[keep]
        return [
            (self.model.geom(a).name, self.model.geom(b).name, at) for (a, b), at in zip(pairs, positions, strict=True)
        ]

    def _tyres(self):
        return self._is_tyre[self.data.contact.geom].any(axis=1)


@pytest.fixture(scope="session")
def make_rig():
    return Rig


@pytest.fixture(scope="session")
def shared_rig():
    """Gives a robot at home, which is built only once."""

    @cache
    def build(robot, ideal):
        return Rig(robot=robot, servo=IDEAL_SERVO if ideal else {})

    def fresh(robot="lekiwi", ideal=False):
        rig = build(robot, ideal)
        rig.reset()
        return rig

    return fresh


@pytest.fixture
def rig(shared_rig):
    return shared_rig()


@pytest.fixture
def ideal_rig(shared_rig):
    return shared_rig(ideal=True)
