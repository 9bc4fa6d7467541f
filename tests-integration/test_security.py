"""The bridge's guards, tried on a bridge that the test starts."""

import json
import socket
import stat
import sys
import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

import simrobot
from simrobot.protocol import API, SOCKET
from simrobot_bridge.http import guard
from simrobot_bridge.http.routes import API_ROUTES


@pytest.fixture(scope="module")
def bridge(serving):
    with serving("one-joint", "--lockstep") as running:
        yield running


@pytest.fixture
def http(bridge):
    headers = {"Authorization": f"Bearer {bridge.token}"}
    with httpx.Client(base_url=bridge.url, headers=headers, trust_env=False, verify=False) as client:
        yield client


def exchange(bridge, text):
    with socket.create_connection(("127.0.0.1", bridge.port), timeout=10) as wire:
        wire.sendall(text.encode("latin-1"))
        return wire.recv(65536)


@pytest.mark.parametrize(("method", "path"), [(method, API + path) for method, path, _ in API_ROUTES])
def test_every_route_needs_the_token(bridge, http, method, path):
    del http.headers["Authorization"]
    for offered in (None, b"Bearer", b"Bearer wrong", b"Bearer \xe9\xff", bridge.token, f"Bearer {bridge.token}x"):
        headers = {"Authorization": offered} if offered else {}
        response = http.request(method, path, params={"token": bridge.token}, headers=headers)
        assert (response.status_code, response.json()["error"]["code"]) == (401, "UNAUTHORIZED")


@pytest.mark.parametrize(
    "first", [{"type": "auth", "token": "wrong"}, {"type": "request", "id": 1, "call": {"op": "play"}}]
)
def test_the_socket_needs_the_token_first(bridge, http, first):
    with connect(bridge.url.replace("http", "ws") + SOCKET, proxy=None) as page:
        page.send(json.dumps(first))
        assert json.loads(page.recv(10))["error"]["code"] == "UNAUTHORIZED"
        with pytest.raises(ConnectionClosed):
            page.recv(10)
    assert http.get(f"{API}/observation").json()["paused"]


@pytest.mark.parametrize("path", ["/", f"{API}/health"])
def test_host_must_be_loopback_and_origin_must_equal_it(bridge, http, path):
    for headers in (
        {"Host": "robot.example"},
        {"Host": f"localhost.example:{bridge.port}"},
        {"Origin": "null"},
        {"Origin": f"http://localhost:{bridge.port}"},
        {"Origin": f"http://127.0.0.1:{bridge.port + 1}"},
    ):
        assert http.get(path, headers=headers).status_code == 403, headers
    tunnelled = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert http.get(path, headers=tunnelled).status_code == 200


def test_another_site_cannot_open_the_socket(bridge):
    with pytest.raises(InvalidStatus, match="403"):
        connect(bridge.url.replace("http", "ws") + SOCKET, proxy=None, origin="http://robot.example")


def test_it_listens_on_loopback_only(bridge):
    listening = [c.laddr.ip for c in psutil.Process(bridge.process.pid).net_connections() if c.status == "LISTEN"]
    assert listening == ["127.0.0.1"]


def test_only_the_pages_own_files_are_served(bridge, http):
    assert "frame-ancestors 'none'" in http.get("/").headers["Content-Security-Policy"]
    for path in ("/../server.py", "/%2e%2e/server.py", "/assets/../../server.py", "/assets", "/%00"):
        assert b" 404 " in exchange(bridge, f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n")


def test_oversized_and_mistyped_bodies_are_refused(bridge, http):
    head = f"POST {API}/lease HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {bridge.token}\r\n"
    head += "Content-Type: application/json\r\n"
    assert b" 413 " in exchange(bridge, f"{head}Content-Length: {10**12}\r\n\r\n")
    chunks = f"1000\r\n{' ' * 4096}\r\n" * (guard.MAX_BODY // 4096 + 1)
    assert b" 413 " in exchange(bridge, f"{head}Transfer-Encoding: chunked\r\n\r\n{chunks}")
    assert "Content-Type" in http.post(f"{API}/lease", data={"a": "b"}).json()["error"]["message"]


def test_the_rate_limit_leaves_room_for_thousands_of_valid_requests():
    allowance = guard.Allowance(counted=0)
    for n in range(40_000):
        allowance.spend(n / 4000)

    def flood():
        for n in range(40_000):
            allowance.spend(10 + n / 4000)
            allowance.penalise()

    with pytest.raises(guard.TooFrequentError, match="a second"):
        flood()


def test_idle_strangers_cannot_lock_the_user_out(bridge, until):
    with simrobot.SimRobotClient(bridge.link) as robot, robot.control() as control, ExitStack() as stack:
        for _ in range(guard.MAX_CONNECTIONS + 50):
            stack.enter_context(socket.create_connection(("127.0.0.1", bridge.port)))
        assert simrobot.SimRobotClient(bridge.link).health().ready
        assert control.act({"joint.pos": 1}) == {"joint.pos": 1}
        process = psutil.Process(bridge.process.pid)
        until(lambda: len(process.net_connections()) <= guard.MAX_CONNECTIONS + 1)


def test_the_token_is_in_no_log_error_or_command_line(serve, state_dir, tmp_path, until):
    opened = tmp_path / "opened"
    browser = tmp_path / "browser"
    browser.write_text(f"#!{sys.executable}\nimport sys\nopen({str(opened)!r}, 'w').write(sys.argv[1])\n")
    browser.chmod(0o700)
    bridge = serve("one-joint", "--browser", env={"BROWSER": str(browser)})
    address = until(lambda: opened.exists() and opened.read_text())
    assert bridge.token not in address
    assert bridge.link in Path(address.removeprefix("file://")).read_text()
    for path in (state_dir / "bridges").rglob("*"):
        assert stat.S_IMODE(path.stat().st_mode) == (0o700 if path.is_dir() else 0o600), path

    exchange(bridge, f"GET /?token={bridge.token} HTTP/1.1\r\nAuthorization Bearer {bridge.token}\r\n\r\n")
    for link in (bridge.link + "x", bridge.link + "%0A%0A", bridge.link.replace("http", "ftp")):
        with pytest.raises(simrobot.SimRobotError) as caught:
            simrobot.SimRobotClient(link).health()
        assert bridge.token not in str(caught.value)
    assert bridge.token not in bridge.stop()

    with simrobot.launch("one-joint") as robot:
        assert not any(
            robot.token in " ".join(child.cmdline()) for child in psutil.Process().children() if child.is_running()
        )


def test_the_token_can_come_from_the_environment(serve, monkeypatch):
    monkeypatch.setenv("SIMROBOT_TOKEN", "a-token-of-my-own")
    bridge = serve("one-joint")
    assert bridge.token == "a-token-of-my-own"
    monkeypatch.setenv("SIMROBOT_URL", bridge.url)
    monkeypatch.setenv("SIMROBOT_STATE_DIR", "nowhere")
    assert simrobot.SimRobotClient().health().ready


def test_a_proxy_in_the_environment_sees_nothing(bridge, monkeypatch):
    seen = []

    class Proxy(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.path)
            self.send_error(502)

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_port}"
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, address)
        assert simrobot.SimRobotClient(bridge.link).health().ready
        assert not seen
        with pytest.raises(simrobot.DisconnectedError, match="no simrobot bridge"):
            simrobot.SimRobotClient(address, "token").health()
        assert seen
        proxy.shutdown()
