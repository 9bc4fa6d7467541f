"""Check and drive each back end that does not come with the SDK, and fetch its page."""

import re
import urllib.request
from urllib.parse import urljoin

import simrobot
from simrobot.hooks import AdapterEntry
from simrobot.plugins import registry
from simrobot.testing import check_robot

names = [entry.name for plugin, entry in registry().entries(AdapterEntry) if not plugin.startswith("simrobot-sdk:")]
assert names, "No example back end is installed."
for name in names:
    check_robot(name)
    with simrobot.launch(name, lockstep=True) as robot, robot.control() as control:
        channel = robot.describe().action_channels[0]
        for _ in range(60):
            step = control.step({channel.id: channel.max})
        assert abs(step.observation.values[channel.id] - channel.max) < 0.01, step
        fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
        script = re.search(r'<script[^>]* src="([^"]+)"', fetch(robot.url).read().decode())
        assert len(fetch(urljoin(robot.url, script[1])).read()) > 100_000
