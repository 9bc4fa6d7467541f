"""The bridge and its clients on Windows."""

import subprocess

import pexpect
import pytest

import simrobot

DRIVE_EACH_ROBOT = """
import simrobot
from simrobot.hooks import ProfileEntry
from simrobot.plugins import registry

for name in ["one-joint", *(entry.name for _, entry in registry().entries(ProfileEntry))]:
    with simrobot.launch(name, lockstep=True) as robot, robot.control() as control:
        channel = next(channel.id for channel in robot.describe().action_channels if channel.unit == "rad")
        start = robot.observe().values[channel]
        for _ in range(30):
            seen = control.step({channel: start + 0.2}).observation
        assert abs(seen.sim_time - 1) < 0.01 and seen.values[channel] > start + 0.1, (name, seen)
    print(name)
"""

REAL_TIME = """
import time, simrobot

with simrobot.launch("lekiwi") as robot, robot.control(resume=True) as control:
    while robot.observe().values["base.x"] < 0.05:
        control.act({"x.vel": 0.2})
        time.sleep(1 / 30)
    while not (seen := robot.observe()).paused:
        time.sleep(0.1)
    print(seen.targets["x.vel"])
"""

FIND_AND_FORGET = """
import subprocess, sys, simrobot
from simrobot.protocol import discovery

command = [sys.executable, "-m", "simrobot", "serve", "one-joint", "--no-browser"]
with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as bridge:
    next(line for line in bridge.stdout if "#token=" in line)
    print(simrobot.SimRobotClient().describe().profile_id)
    print(next(discovery._root().iterdir()))
    bridge.kill()
print(len(discovery.running()), len(list(discovery._root().iterdir())))
"""

ORPHAN = """
import os, simrobot

robot = simrobot.launch("one-joint")
print(robot.page_url, flush=True)
input()
os._exit(1)
"""

# Wine passes a terminal's keys on to its console only after a first blocking read.
IN_CONSOLE = "import runpy; input('ready'); runpy.run_module('simrobot', run_name='__main__')"


@pytest.fixture
def console(windows):
    """`console("serve", ...)` runs the command in a Windows console, which Wine shows on a terminal."""
    children = []

    def spawn(*arguments):
        program, *rest = [*windows.python, "-c", IN_CONSOLE, *arguments]
        options = {"env": windows.env, "encoding": "utf-8", "timeout": 120, "dimensions": (40, 200)}
        children.append(pexpect.spawn(program, rest, **options))
        children[-1].expect("ready")
        children[-1].send("\r")
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)


def test_launch_drives_each_robot(windows):
    assert {"one-joint", "lekiwi", "go2"} <= set(windows.run("-c", DRIVE_EACH_ROBOT).split())


def test_in_real_time_the_robot_drives_and_stops_when_its_client_falls_silent(windows):
    assert windows.run("-c", REAL_TIME).strip() == "0.0"


def test_a_client_finds_the_bridge_by_a_file_in_the_users_own_folder_until_it_is_killed(windows):
    robot, folder, left = windows.run("-c", FIND_AND_FORGET).splitlines()
    assert (robot, left) == ("one-joint", "0 0")
    assert "\\AppData\\Local\\simrobot\\" in folder


def test_a_launched_bridge_ends_with_its_parent(windows, until):
    def answers():
        try:
            return robot.health().ready
        except simrobot.DisconnectedError:
            return False

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen([*windows.python, "-c", ORPHAN], env=windows.env, text=True, **pipes) as parent:
        robot = simrobot.SimRobotClient(parent.stdout.readline())
        assert answers()
        print(file=parent.stdin, flush=True)
        until(lambda: not answers())


def test_both_consoles_take_keys_and_ctrl_c_leaves_nothing(windows, console, until):
    bridge = console("serve", "one-joint", "--no-browser")
    bridge.expect(r"http://127\.0\.0\.1:\d+/#token=[\w-]{32}")
    robot = simrobot.SimRobotClient(bridge.after)
    teleop = console("teleop")
    teleop.expect("Driving")

    def has_moved():
        teleop.send("w")
        teleop.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0.1)
        return robot.observe().values["joint.pos"] > 0.1

    until(has_moved, 60)
    bridge.send("\x1b[A")
    bridge.expect("base")
    bridge.send(" ")
    bridge.expect("Stopped")
    teleop.expect("pressed")
    bridge.sendintr()
    bridge.expect(pexpect.EOF)
    assert "Traceback" not in bridge.before
    assert bridge.wait() == 0
    assert not list(windows.drive.glob("users/*/AppData/Local/simrobot/**/connection.json"))
