"""The host's rules, on a lockstep bridge. LeRobot's own client meets it in the LeRobot plugin's tests."""

import io
import json
import math
import socket
import sys

import httpx
import PIL.Image
import pytest

import simrobot
from simrobot._cli.main import main
from simrobot.protocol import API
from simrobot_lekiwi.host import Host

PAN = "arm_shoulder_pan.pos"


@pytest.fixture(scope="module")
def bridge():
    with simrobot.launch("lekiwi", lockstep=True) as client:
        yield client


@pytest.fixture
def host(bridge):
    with simrobot.SimRobotClient(bridge.url, bridge.token) as client:
        client.reset()
        yield Host(client)


def command(**values):
    return json.dumps(values).encode()


def test_in_silence_the_base_stops_and_the_arm_goes_on_to_its_target(bridge, host):
    host.drive(command(**{PAN: 90, "x.vel": 0.1}), now=0)
    for _ in range(14):
        host.drive(None, now=0.5)
    assert bridge.observe().values["x.vel"] == pytest.approx(0.1, abs=0.01)
    for _ in range(30):
        host.drive(None, now=0.51)
    values = bridge.observe().values
    assert (values["x.vel"], values[PAN]) == pytest.approx((0, math.pi / 2), abs=0.02)


@pytest.mark.parametrize(
    "bad", [b"", b"\xff", b"[1]", b"[" * 4000, b'{"x.vel": NaN}', b'{"x.vel": "1"}', b'{"z.vel": 1}', None]
)
def test_only_a_valid_command_takes_control(bridge, host, bad):
    host.drive(bad, now=0)
    with bridge.control():
        assert bridge.observe().sim_time == 0


def test_commands_are_dropped_with_one_warning_while_another_is_in_control(bridge, host, caplog):
    with bridge.control():
        for _ in range(3):
            host.drive(command(**{"x.vel": 0.1}), now=0)
    assert len(caplog.messages) == 1
    host.drive(None, now=0)
    assert bridge.observe().sim_time == 0
    host.drive(command(**{"x.vel": 0.1}), now=0)
    assert bridge.observe().values["x.vel"] > 0


def test_it_follows_to_another_task_but_not_to_another_robot():
    with simrobot.launch("lekiwi", lockstep=True) as client:
        host, headers = Host(client), {"Authorization": f"Bearer {client.token}"}

        def choose(**model):
            httpx.post(f"{client.url}{API}/model", json=model, headers=headers, trust_env=False, timeout=60)
            for _ in range(2):
                host.drive(command(**{"x.vel": 0.1}), now=0)

        host.drive(command(**{"x.vel": 0.1}), now=0)
        choose(robot="lekiwi", task="reach")
        assert client.task().observation.values["x.vel"] > 0
        with pytest.raises(simrobot.IncompatibleModelError, match="runs one-joint"):
            choose(robot="one-joint")


def test_an_observation_is_the_state_in_degrees_then_a_jpeg_for_each_camera(bridge, host):
    header, *pictures = host.observation()
    state = json.loads(header)
    assert state.pop("_cams") == ["front", "wrist"]
    assert len(state) == 9
    assert state["arm_elbow_flex.pos"] == pytest.approx(math.degrees(bridge.observe().values["arm_elbow_flex.pos"]))
    assert [PIL.Image.open(io.BytesIO(picture)).size for picture in pictures] == [(640, 480), (480, 640)]


def test_a_taken_port_or_a_missing_extra_gets_advice(bridge, monkeypatch, capsys):
    monkeypatch.setenv("SIMROBOT_URL", bridge.page_url)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["lekiwi", "host", f"--port-zmq-cmd={taken.getsockname()[1]}"]) == 1
    assert "choose another with --port-zmq-cmd" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "zmq", None)
    assert main(["lekiwi", "host"]) == 1
    assert "[host]" in capsys.readouterr().err
