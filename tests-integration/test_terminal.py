"""`simrobot teleop` and the keys of `simrobot serve`, through a real pseudo-terminal."""

import shlex
import sys
import termios
import time

import pexpect
import pytest

import simrobot


@pytest.fixture
def terminal(state_dir):
    children = []

    def spawn(*arguments):
        children.append(pexpect.spawn(sys.executable, ["-m", "simrobot", *arguments], encoding="utf-8", timeout=30))
        return children[-1]

    yield spawn
    for child in children:
        child.close(force=True)


def hold(child, key, condition):
    """Repeat a key as a keyboard does, until the condition holds."""
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline, child.before
        child.send(key)
        child.expect([pexpect.TIMEOUT, r"(?s).+"], timeout=0.01)


def test_teleop_drives_lekiwi_and_gives_the_terminal_back(serve, terminal, until):
    serve("lekiwi")
    robot = simrobot.SimRobotClient()
    teleop = terminal("teleop")
    teleop.expect(r"w / s +x\.vel")
    assert not termios.tcgetattr(teleop.child_fd)[3] & termios.ECHO
    hold(teleop, "w", lambda: robot.observe().values["base.x"] > 0.03)
    hold(teleop, " ", lambda: abs(robot.observe().values["x.vel"]) < 0.002)
    pan = next(b for b in robot.describe().keys if b.channel == "arm_shoulder_pan.pos" and b.value > 0)
    hold(teleop, pan.key[-1].lower(), lambda: robot.observe().values["arm_shoulder_pan.pos"] > 0.1)
    teleop.send("\x1b")
    teleop.expect(pexpect.EOF)
    assert termios.tcgetattr(teleop.child_fd)[3] & termios.ECHO
    assert teleop.wait() == 0
    assert robot.observe().paused


def test_the_bridges_terminal_is_the_operators(terminal, until):
    bridge = terminal("serve", "one-joint", "--lockstep", "--no-browser")
    bridge.expect("Space stops")
    robot = simrobot.SimRobotClient()
    control = robot.control(resume=True)
    bridge.send(" ")
    bridge.expect("Stopped")
    with pytest.raises(simrobot.PausedError):
        control.act({})
    hold(bridge, "w", lambda: robot.observe().values["joint.pos"] > 0.1)
    until(lambda: robot.observe().paused)
    bridge.send("R")
    bridge.expect("Reset")
    assert robot.observe().values["joint.pos"] == 0
    bridge.send("G")
    bridge.expect("allowed")
    assert control.act({"joint.pos": 1}) == {"joint.pos": 1}
    bridge.sendintr()
    bridge.expect(pexpect.EOF)
    assert "Traceback" not in bridge.before
    assert bridge.wait() == 0


def test_a_pause_between_keys_does_not_loosen_a_grip(terminal, until, tmp_path):
    model = tmp_path / "vice.xml"  # a spring keeps the joint at half of its target, as an object keeps a finger
    model.write_text("""<mujoco><option integrator="implicitfast"/><worldbody><body>
      <joint name="jaw" stiffness="100" damping="1"/><geom size=".02"/></body><body><joint name="other" damping="1"/>
      <geom size=".02" pos="0 0 1"/></body></worldbody><actuator><position joint="jaw" kp="100" ctrlrange="-3 3"/>
      <position joint="other" kp="100" ctrlrange="-3 3"/></actuator></mujoco>""")
    bridge = terminal("serve", str(model), "--lockstep", "--no-browser")
    bridge.expect("Space stops")
    robot, squeezed = simrobot.SimRobotClient(), []
    for channel in ("jaw.pos", "other.pos"):
        key = next(b.key for b in robot.describe().keys if b.channel == channel and b.value > 0)[-1].lower()
        hold(bridge, key, lambda channel=channel: robot.observe().values[channel] > 0.1)
        until(lambda: robot.observe().paused)
        squeezed.append(robot.observe().values["jaw.pos"])
    assert squeezed[1] == pytest.approx(squeezed[0], rel=0.01)


def test_the_keys_work_again_after_a_shell_has_had_the_terminal(terminal):
    bridge = terminal("serve", "one-joint", "--no-browser")
    bridge.expect("Space stops")
    settings = termios.tcgetattr(bridge.child_fd)
    settings[3] |= termios.ICANON | termios.ECHO  # as Ctrl-Z and `fg` leave it
    termios.tcsetattr(bridge.child_fd, termios.TCSANOW, settings)
    bridge.send(" ")
    bridge.expect("Stopped", timeout=5)


def test_a_stop_while_driving_gives_no_advice_for_programs(terminal):
    bridge = terminal("serve", "one-joint", "--lockstep", "--no-browser")
    bridge.expect("Space stops")
    robot = simrobot.SimRobotClient()
    hold(bridge, "w", lambda: robot.observe().values["joint.pos"] > 0)
    bridge.send(" ")
    bridge.expect("Stopped")
    assert bridge.expect([pexpect.TIMEOUT, "lease"], timeout=0.3) == 0


def test_the_keys_outlive_a_closed_output(state_dir, until):
    command = f"{shlex.quote(sys.executable)} -m simrobot serve one-joint --lockstep --no-browser | head -n 7"
    with pexpect.spawn("sh", ["-c", command], encoding="utf-8", timeout=30) as bridge:
        bridge.expect("w / s")
        robot = simrobot.SimRobotClient()
        for _ in range(3):
            epoch = robot.observe().model_epoch
            bridge.send("R")
            until(lambda epoch=epoch: robot.observe().model_epoch > epoch, 5)
        bridge.sendintr()
        bridge.expect(pexpect.EOF)
        assert "Error" not in bridge.before


def test_an_arrow_in_the_bridges_terminal_pushes_the_robot(terminal, until):
    bridge = terminal("serve", "go2", "--no-browser")
    bridge.expect("arrows push")
    bridge.send("\x1b[D")
    bridge.expect("Pushed with 15 N")
    robot = simrobot.SimRobotClient()
    until(lambda: robot.observe().values["base.y"] > 0.02)


def test_a_bridge_started_in_the_background_takes_keys_after_fg(state_dir):
    with pexpect.spawn("bash", ["--norc", "-i"], encoding="utf-8", timeout=30) as shell:
        shell.sendline(f"{shlex.quote(sys.executable)} -m simrobot serve one-joint --no-browser &")
        shell.expect("Ctrl-C quits")
        assert simrobot.SimRobotClient().health().ready
        shell.sendline("fg")
        shell.expect("Space stops")
        shell.send(" ")
        shell.expect("Stopped")
        shell.sendintr()
