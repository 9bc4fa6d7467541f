"""`simrobot go2 run`, against our host only."""

import signal
import subprocess

import pytest

DRIVING = "The controller is driving"


@pytest.fixture
def run(go2):
    """On a busy machine the host itself can be silent for longer than the default allows."""
    return lambda name, *rest: go2("run", "--controller", name, "--interface", "lo", "--stale-after", "1", *rest)


@pytest.mark.parametrize("controller", ["hybrid", "rl"])
def test_it_lies_the_robot_down_then_stands_walks_and_damps(host, run, operating, hold, controller):
    robot = host("--lockstep", "--controller", "statue")
    client = run(controller)
    client.expect("Lying the robot down")
    robot.until(lambda state: state["base.z"] < 0.12)
    client.expect(DRIVING)
    assert robot.after(0.5)["base.z"] > 0.24
    with operating(robot) as operator:
        walked = robot.until(lambda state: hold(operator, "KeyW") or state["base.x"] > 0.8, 4)
    assert walked["base.z"] > 0.24

    client.process.send_signal(signal.SIGINT)
    robot.until(lambda state: state["told"]["FL_hip.kp"] == 0, 0.3)
    assert client.process.wait(30) == 130
    assert "sport mode" not in robot.output  # as it would say of a command that came before the release


def test_it_damps_on_stale_state_and_on_a_tilt_and_yields_to_the_robot(host, run, console, operating):
    robot = host("--controller", "statue")
    ask = console()
    assert ask("switcher.CheckMode()[0]") == 0
    with operating(robot) as operator:
        client = run("statue")
        client.expect(DRIVING)
        run("statue").expect("Another program is publishing")
        operator("stop")
        client.expect("No new state")
        assert ask("last_gains()") == [0, 2]
        operator("grant", grant="lasting")

        client = run("statue")
        client.expect(DRIVING)
        assert ask("switcher.SelectMode('normal')") == [0, None]
        client.expect("taken the motors back")

        client = run("statue")
        client.expect(DRIVING)
        operator("push", body=1, force=[0, 600, 0], duration=0.1)
        client.expect("tilted")
        assert client.process.wait(30) == 1
        assert ask("last_gains()") == [0, 2]


def test_it_asks_before_it_uses_another_interface(go2):
    subprocess.run(["ip", "link", "add", "name", "near", "type", "veth", "peer", "name", "far"], check=True)
    client = go2("run", "--controller", "statue", "--interface", "near")
    client.expect("may lead to a real robot")
    client.type("")
    client.expect("Nothing was sent")
    go2("run", "--controller", "statue", "--interface", "eth9").expect("No network interface 'eth9'")
