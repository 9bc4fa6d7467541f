"""`simrobot go2 host`, as the makers' client and a person on the page find it."""

import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from simrobot.errors import ConflictError

HERE, THERE = "192.0.2.1", "192.0.2.2"  # the two ends of a cable between two of the test's own namespaces


def sent_to_closed_ports():
    """How many UDP datagrams this namespace has had for a port on which nothing listens."""
    lines = Path("/proc/thread-self/net/snmp").read_text().splitlines()
    names, counts = (line.split() for line in lines if line.startswith("Udp:"))
    return int(counts[names.index("NoPorts")])


def test_states_and_answers_are_what_the_makers_client_expects(host, console, operating, hold):
    robot = host()
    ask = console()
    assert ask("(state := low_state.Read(30)).crc == CRC().Crc(state)")
    assert ask("state.imu_state.accelerometer[2]") == pytest.approx(9.81, abs=0.5)
    assert ask("sum(state.foot_force)") == pytest.approx(15.2 * 9.81, rel=0.1)
    assert ask("sport_state.Read(30).body_height") == pytest.approx(robot.now()["base.z"], abs=0.01)
    assert ask("[sport.GetServerApiVersion(), switcher.CheckMode()[1]['name']]") == [[0, "1.0.0.1"], "normal"]
    assert ask("published_by_others()") == [
        "rt/api/motion_switcher/response",
        "rt/api/sport/response",
        "rt/lowstate",
        "rt/sportmodestate",
        "rt/wirelesscontroller",
    ]

    assert ask("[sport.Euler(0, 0.3, 0), sport.Euler(3, 0, 0), sport.Hello()]") == [0, 3204, 3203]
    robot.until(lambda state: state["base.qy"] > 0.13, 2)
    assert ask("sport_state.Read(30).mode") == 2

    with operating(robot) as operator:
        wanted = {"start": 1, "A": 1, "ly": 1, "rx": -1}
        robot.until(lambda _: hold(operator, "KeyG", "Digit1", "KeyW", "KeyQ") or ask("remote()") == wanted)
        robot.until(lambda _: hold(operator, "Digit2") or ask("wireless.Read(30).keys") == 0x200)
        robot.until(lambda state: hold(operator, "KeyW") or state["base.x"] > 0.5, 5)


def test_only_a_sound_command_after_a_release_moves_it(host, console):
    robot = host()
    ask = console()
    ask("send(kd=7.0)")
    robot.expect("in sport mode")
    assert ask("switcher.ReleaseMode()") == [0, None]
    ask("send(crc_error=1, kd=7.0)")
    robot.expect("CRC is wrong")
    ask("send(kd=7.0, q=float('nan'))")
    robot.expect("NaN")
    assert robot.now()["told"]["FL_hip.kd"] == 2
    robot.until(lambda _: ask("send(kd=7.0)") or robot.now()["told"]["FL_hip.kd"] == 7)
    robot.until(lambda state: state["told"]["FL_hip.kd"] == 2, 0.8)
    assert ask("switcher.SelectMode('normal')") == [0, None]
    robot.until(lambda state: state["base.z"] > 0.27, 4)


def test_a_persons_stop_latches_and_a_reset_stands_it_up(host, console, operating):
    robot = host("--domain", "1")
    ask = console(1)
    with pytest.raises(ConflictError):
        robot.client.control()
    with operating(robot) as operator:
        operator("stop")
        stopped = robot.now()
        robot.expect("A person pressed Stop")
        ask("[send(tau=9.0), sport.Move(1, 0, 0)]")
        assert ask("[sport.StandDown(), switcher.ReleaseMode()[0]]") == [3205, 3205]
        assert robot.now() == stopped

        operator("grant", grant="lasting")
        resumed = robot.after(1)
        assert resumed["base.z"] > 0.27
        assert abs(resumed["base.x"]) < 0.05

        robot.until(lambda state: ask("send(kd=0.5)") or state["base.z"] < 0.15)
        operator("reset")
        assert robot.after(1)["base.z"] > 0.27
        assert ask("switcher.CheckMode()[1]['name']") == "normal"


def test_a_domain_takes_one_robot(host, go2):
    host("--domain", "1", "--controller", "statue")
    go2("host", "--no-browser").expect("Domain 1 already has a robot")


def test_a_client_on_a_new_cyclone(host, console):
    host("--new-cyclone", "--controller", "statue")
    assert console(python=sys.executable)("[low_state.Read(30).tick > 0, sport.StopMove()]") == [True, 0]


def test_a_peer_on_another_network_can_neither_find_nor_read_nor_command_it(host, start, makers):
    other = start("unshare", "--net", "sh", "-c", "echo made; exec cat")
    other.expect("made")
    there = ["nsenter", f"--target={other.process.pid}", "--net"]
    for prefix, command in (
        ([], f"link add name near type veth peer name far netns {other.process.pid}"),
        ([], f"address add {HERE}/24 dev near"),
        ([], "link set dev near up"),
        (there, f"address add {THERE}/24 dev far"),
        (there, "link set dev far up"),
    ):
        subprocess.run([*prefix, "ip", *command.split()], check=True)

    robot = host()
    peer = makers("peer.py", "far", HERE, prefix=there)
    assert peer.expect(r"others \d+, states \d+")[0] == "others 0, states 0"
    assert robot.after(0.5)["base.z"] > 0.27

    # The peer does find a program that is on the cable.
    neighbour = makers("peer.py", "near", THERE)
    peer.expect("others [12]")
    for program in (peer, neighbour):
        program.process.kill()
        program.process.wait()

    # Not a byte gets in. To the kernel the host's ports are closed, though that of an ordinary socket is open.
    ports = {each.laddr.port for each in psutil.Process(robot.process.pid).net_connections("udp")}
    assert len(ports) >= 4
    robot.process.send_signal(signal.SIGSTOP)  # or its own search of loopback would be counted
    with socket.socket(type=socket.SOCK_DGRAM) as ordinary:
        ordinary.bind(("", 0))
        ordinary.settimeout(10)
        before = sent_to_closed_ports()
        sends = [f"echo hello >/dev/udp/{HERE}/{port}" for port in (*ports, ordinary.getsockname()[1])]
        subprocess.run([*there, "bash", "-c", "; ".join(sends)], check=True)
        assert ordinary.recv(100) == b"hello\n"
    assert sent_to_closed_ports() - before == len(ports)
