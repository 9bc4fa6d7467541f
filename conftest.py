"""Fixtures for every suite: real bridges, an operator on the page's socket, throwaway plugins and the tutorials."""

import itertools
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest


@pytest.fixture(scope="session", autouse=True)
def _private_session(tmp_path_factory):
    """No test finds, or is found by, a bridge that the developer is running."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SIMROBOT_URL", raising=False)
        patch.delenv("SIMROBOT_TOKEN", raising=False)
        patch.setenv("SIMROBOT_STATE_DIR", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture
def state_dir(tmp_path, monkeypatch):
    """A folder of connection files that holds only this test's bridges."""
    monkeypatch.setenv("SIMROBOT_STATE_DIR", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="session")
def assets():
    """The folder of the makers' models. Without it these tests fail: they never skip and never download."""
    if not os.environ.get("SIMROBOT_ASSETS"):
        pytest.fail("Set SIMROBOT_ASSETS to the folder of the makers' models; see docs/development.md.", pytrace=False)
    return Path(os.environ["SIMROBOT_ASSETS"]).resolve()


class Served:
    """A running `simrobot serve`."""

    def __init__(self, process):
        self.process = process
        for line in process.stdout:
            if found := re.search(r"(http://127\.0\.0\.1:(\d+))/#token=(\S+)", line):
                self.link, self.url, self.port, self.token = found[0], found[1], int(found[2]), found[3]
                return
        raise AssertionError(f"simrobot serve printed no link: {process.stderr.read()}")

    def stop(self):
        """End it, and return all that it printed after the link."""
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        return "".join(self.process.communicate(timeout=10))


@pytest.fixture(scope="session")
def serving():
    """`with serving("one-joint", "--lockstep") as bridge:`"""

    @contextmanager
    def start(*arguments, env=None):
        command = [sys.executable, "-m", "simrobot", "serve", "--no-browser", *map(str, arguments)]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, **pipes, text=True, env=os.environ | (env or {})) as process:
            try:
                yield Served(process)
            finally:
                process.kill()

    return start


@pytest.fixture
def serve(serving, state_dir):
    """`serve("one-joint")` runs a bridge until the test ends."""
    with ExitStack() as stack:
        yield lambda *arguments, env=None: stack.enter_context(serving(*arguments, env=env))


class Operator:
    """What a person does on the page, sent over the page's socket."""

    def __init__(self, socket, token):
        self.socket, self.ids = socket, itertools.count(1)
        self.socket.send(json.dumps({"type": "auth", "token": token}))

    def __call__(self, op, **fields):
        """Make a call, and return the `result` or `error` message."""
        number = next(self.ids)
        self.socket.send(json.dumps({"type": "request", "id": number, "call": {"op": op, **fields}}))
        while (message := json.loads(self.socket.recv(timeout=10))).get("id") != number:
            pass
        return message


@pytest.fixture(scope="session")
def operating():
    """`with operating(bridge) as operator: operator("stop")`, for anything with a `url` and a `token`."""
    from websockets.sync.client import connect

    @contextmanager
    def start(bridge):
        address = bridge.url.replace("http", "ws", 1) + "/ws/control/v1"
        with connect(address, proxy=None, max_queue=None, ping_interval=None, close_timeout=0.2) as socket:
            yield Operator(socket, bridge.token)

    return start


@pytest.fixture(scope="session")
def until():
    """Wait for a condition to hold, and return its value."""

    def wait(condition, timeout=15):
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            assert time.monotonic() < deadline, f"Still false after {timeout} s"
            time.sleep(0.02)
        return value

    return wait


@pytest.fixture
def install_plugin(tmp_path, monkeypatch):
    """`install_plugin(name, source)` makes a distribution that this test's child processes find."""
    site = tmp_path / "site"
    monkeypatch.setenv("PYTHONPATH", str(site), prepend=os.pathsep)

    def install(name, source):
        info = site / f"{name}-1.0.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[simrobot]\nmain = {name}\n")
        (site / f"{name}.py").write_text(source)

    return install


class Tutorial:
    """A page of docs/ whose commands a test takes in order. `steps` is what is left of it."""

    def __init__(self, page):
        text = (Path(__file__).parent / "docs" / page).read_text(encoding="utf-8")
        # A block under a name in bold is a file to save, and any other is a command.
        blocks = re.findall(r"(?ms)^(?:\*\*([\w.]+)\*\*\n\n```\w+|```sh)\n(.*?)^```", text)
        self.steps = [(file, block) for file, block in blocks if not block.startswith("pip install")]

    def take(self, start):
        """Save the files that come before the next command, and return that command's words after `start`."""
        file, block = self.steps.pop(0)
        while file:
            Path(file).write_text(block, encoding="utf-8")
            file, block = self.steps.pop(0)
        assert block.startswith(start)
        return shlex.split(block.removeprefix(start).replace("\\\n", ""))

    def run(self, start, *smaller):
        """Run the next command, with flags at its end that make its job smaller, and return what it printed."""
        program, *words = start.split()
        command = [Path(sys.executable).with_name(program), *words, *self.take(start), *smaller]
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout


@pytest.fixture
def tutorial(tmp_path, monkeypatch):
    """`tutorial("tutorial-go2.md")` starts to follow that page in an empty folder."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return Tutorial
