"""DDS looks for peers by itself, so every test here runs in a network namespace of its own.

`nox -s go2_compat` provides what that needs: the right to make one, and a Python for the makers' client.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from simrobot import SimRobotClient

PROGRAMS = Path(__file__).with_name("programs")


@pytest.fixture(autouse=True)
def namespace():
    """A new network with nothing but loopback, for this thread and all that it starts."""
    try:
        os.unshare(os.CLONE_NEWNET)
    except OSError as error:
        pytest.fail(f"Cannot make a network namespace ({error}); run `nox -s go2_compat`.", pytrace=False)
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)


class Program:
    """A child process, whose output goes to a file."""

    def __init__(self, process, log):
        self.process = process
        self._log = log

    @property
    def output(self):
        return self._log.read_text()

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)

    def expect(self, pattern, timeout=60):
        deadline = time.monotonic() + timeout
        while True:
            has_ended = self.process.poll() is not None
            if found := re.search(pattern, self.output):
                return found
            assert not has_ended, f"It ended without {pattern!r}:\n{self.output}"
            assert time.monotonic() < deadline, f"No {pattern!r} in:\n{self.output}"
            time.sleep(0.01)


class Host(Program):
    """`simrobot go2 host`. What the robot did is read from its bridge, and never through DDS."""

    def connect(self):
        self.client = SimRobotClient(self.expect(r"(http://\S+)\n")[1], timeout=30)
        self.url = self.client.url
        self.token = self.client.token
        return self

    def now(self):
        """The observation's channels, with `time`, and with the targets in force as `told`."""
        seen = self.client.observe()
        return seen.values | {"time": seen.sim_time, "told": seen.targets}

    def until(self, condition, seconds=20):
        """The first state that meets the condition, which must come within this much simulated time."""
        end = self.now()["time"] + seconds
        while not condition(state := self.now()):
            assert state["time"] < end, f"Still false after {seconds} s: {state}\n{self.output}"
            time.sleep(0.03)
        return state

    def after(self, seconds):
        end = self.now()["time"] + seconds
        return self.until(lambda state: state["time"] >= end, seconds + 1)


class Console(Program):
    """programs/console.py. Calling it gives the value of an expression in the makers' client."""

    asked = 0

    def __call__(self, expression):
        self.asked += 1
        self.type(expression)
        return json.loads(self.expect(rf"answer {self.asked}: (.*)\n")[1])


@pytest.fixture
def start(namespace, tmp_path):
    """`start(*command)` runs a program until the test ends."""
    with ExitStack() as stack:

        def run(*command, kind=Program, env=None):
            log = tmp_path / f"{time.monotonic_ns()}.log"
            pipes = {
                "stdin": subprocess.PIPE,
                "stdout": stack.enter_context(log.open("a")),
                "stderr": subprocess.STDOUT,
            }
            env = os.environ | {"PYTHONUNBUFFERED": "1"} | (env or {})
            process = stack.enter_context(subprocess.Popen(list(map(str, command)), **pipes, text=True, env=env))
            stack.callback(process.kill)
            return kind(process, log)

        yield run


@pytest.fixture
def go2(start):
    """`go2("run", ...)` starts that subcommand of `simrobot go2`."""
    return lambda *arguments, **rest: start(sys.executable, "-m", "simrobot", "go2", *arguments, **rest)


@pytest.fixture
def host(go2):
    return lambda *arguments: go2("host", "--no-browser", *arguments, kind=Host).connect()


@pytest.fixture
def makers(start, assets):
    """`makers(script)` runs a file in programs/, or any other, with the makers' client on Cyclone DDS 0.10.2."""
    env = {"PYTHONPATH": str(assets / "unitree_sdk2_python"), "PYTHONDONTWRITEBYTECODE": "1"}

    def run(script, *arguments, python=None, prefix=(), kind=Program):
        python = python or os.environ["SIMROBOT_SDK2_PYTHON"]
        return start(*prefix, python, PROGRAMS / script, *arguments, kind=kind, env=env)

    return run


@pytest.fixture
def console(makers):
    return lambda domain=0, **rest: makers("console.py", domain, kind=Console, **rest)


@pytest.fixture
def hold():
    """`hold(operator, "KeyW")` holds keys down on the page, for half a second from each call."""
    return lambda operator, *keys: operator.socket.send(json.dumps({"type": "input", "input": {"keys": keys}}))
