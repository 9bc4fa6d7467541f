"""LeRobot's own `LeKiwiClient` against `simrobot lekiwi host`."""

import re
import time

import numpy as np
import psutil
import pytest
from lerobot.robots.lekiwi import LeKiwiClient, LeKiwiClientConfig

import simrobot

pytestmark = pytest.mark.lerobot


def test_upstreams_client_drives_the_simulation_and_sees_its_cameras(commands, until):
    ports = ("--port-zmq-cmd=0", "--port-zmq-observations=0")
    with (
        simrobot.launch("lekiwi", task="reach", seed=0) as bridge,
        commands.start("simrobot", "lekiwi", "host", *ports, SIMROBOT_URL=bridge.page_url) as host,
    ):
        command_port, observation_port = map(int, re.findall(r":(\d+)", commands.read_until(host, "LeKiwi host")))
        listening = [c.laddr.ip for c in psutil.Process(host.pid).net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1", "127.0.0.1"]
        config = LeKiwiClientConfig(
            remote_ip="127.0.0.1", port_zmq_cmd=command_port, port_zmq_observations=observation_port
        )
        client = LeKiwiClient(config)
        client.connect()
        try:
            first, true = client.get_observation(), bridge.frames()
            for camera in ("front", "wrist"):
                assert first[camera].shape == client.observation_features[camera]
                assert np.abs(first[camera] - true.images[camera].astype(int)).mean() < 3
            ball = np.diff(true.images["front"][..., [2, 0]].astype(int))[..., 0] > 80
            assert first["front"][ball].mean(axis=0).argmax() == 0  # still red

            action = {key: first[key] for key in client.action_features} | {"arm_shoulder_pan.pos": 30, "x.vel": 0.15}
            while bridge.observe().values["base.x"] < 0.15:
                client.send_action(action)
                seen = client.get_observation()
                time.sleep(1 / 30)
            assert seen["arm_shoulder_pan.pos"] == pytest.approx(30, abs=2)
            assert seen["x.vel"] == pytest.approx(0.15, abs=0.03)

            silence = bridge.observe().sim_time
            until(lambda: bridge.observe().sim_time > silence + 1.5, timeout=60)
            assert bridge.observe().values["x.vel"] == pytest.approx(0, abs=0.005)
        finally:
            client.disconnect()
