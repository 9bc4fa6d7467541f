"""The client as people use it: from threads, forks and notebooks, and with their libraries' numbers."""

import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import simrobot


@pytest.fixture(scope="module")
def bridge(serving, tmp_path_factory, one_hinge):
    """Its range ends at 1.1, which float32 rounds up."""
    model = tmp_path_factory.mktemp("client") / "hinge.xml"
    model.write_text(one_hinge.read_text().replace("-3 3", "-1.1 1.1"))
    with serving(model, "--lockstep") as running:
        yield running


@pytest.fixture
def robot(bridge):
    with simrobot.SimRobotClient(bridge.link) as client:
        yield client


def test_threads_can_share_a_control(robot):
    with robot.control() as control, ThreadPoolExecutor(4) as pool:
        steps = list(pool.map(lambda n: control.step({"joint.pos": n / 200}, 1), range(200)))
    assert [step.result.values["joint.pos"] for step in steps] == [n / 200 for n in range(200)]


FORKS = """
import os, sys, simrobot
with simrobot.SimRobotClient(input(), timeout=2) as robot, robot.control() as control:
    if not (child := os.fork()):
        for _ in range(100):
            robot.health()
        sys.exit()
    for _ in range(100):
        robot.observe()
    assert os.waitpid(child, 0)[1] == 0
    control.act({})
"""


def test_a_forked_child_takes_neither_its_parents_answers_nor_its_lease(bridge):
    result = subprocess.run([sys.executable, "-c", FORKS], input=bridge.link, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_a_second_control_is_told_of_the_first(robot):
    first = robot.control()
    with pytest.raises(simrobot.ConflictError, match="This client holds the lease"):
        robot.control()
    assert first.act({"joint.pos": 1}) == {"joint.pos": 1}


def test_reset_and_close_go_to_whichever_control_claimed_last(bridge, robot):
    older = robot.control(resume=True)
    older.reset()
    robot.control().close()
    older.act({})
    assert robot.reset().sim_time == 0
    older.act({})
    robot.close()
    with simrobot.SimRobotClient(bridge.link) as other:
        assert other.observe().paused


def test_a_refused_reset_keeps_no_lease(robot):
    with pytest.raises(simrobot.InvalidMessageError, match="seed"):
        robot.reset(seed=-1)
    assert robot.control().is_live


def test_a_client_resets_after_its_lease_has_ended_unseen(bridge, robot, operating):
    robot.control()
    with operating(bridge) as operator:
        epoch = operator("reset")["result"]["modelEpoch"]
    assert robot.reset().model_epoch == epoch + 1


def test_a_limit_rounded_to_float32_is_that_limit(robot):
    with robot.control() as control:
        for sign in (1, -1):
            clipped = np.float32([sign * 5]).clip(-1.1, 1.1)
            assert control.act({"joint.pos": clipped[0]}) == {"joint.pos": sign * 1.1}
        with pytest.raises(simrobot.InvalidMessageError, match="keep it"):
            control.act({"joint.pos": np.nextafter(np.float32(1.1), np.float32(2))})


class ManyNumbers:
    """As torch refuses a tensor of several."""

    def __float__(self):
        raise RuntimeError("a Tensor with 3 elements cannot be converted to Scalar")


@pytest.mark.parametrize(
    "value", [np.array(True), np.True_, np.array("1"), np.complex64(1), np.zeros(2), ManyNumbers()]
)
def test_what_is_not_one_number_is_refused(robot, value):
    with robot.control() as control, pytest.raises(simrobot.InvalidMessageError, match="one number"):
        control.act({"joint.pos": value})


def test_an_array_is_refused_as_an_action(robot):
    with robot.control() as control, pytest.raises(simrobot.InvalidMessageError, match=r"dict.*joint\.pos"):
        control.act(np.zeros(1))


def test_a_page_that_closes_gives_up_its_lease(bridge, robot, operating, until):
    seen = robot.observe()
    request = {"sessionId": seen.session_id, "modelEpoch": seen.model_epoch}
    request["modelFingerprint"] = robot.describe().model_fingerprint
    with operating(bridge) as operator:
        assert operator("claim", owner="manual", request=request)["type"] == "result"
    until(lambda: robot.observe().paused, 3)
    assert robot.control().is_live


def test_launch_names_a_bad_option(capfd):
    with pytest.raises(simrobot.InvalidMessageError, match="seed"):
        simrobot.launch("one-joint", seed=-1)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("answer", [b"", b"SSH-2.0-other\r\n", b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n{}"])
def test_an_answer_that_is_cut_short_or_not_http_is_a_disconnection(answer):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as threads:
        asking = threads.submit(simrobot.SimRobotClient(f"127.0.0.1:{listener.getsockname()[1]}", "token").health)
        with listener.accept()[0] as connection:
            connection.recv(4096)
            connection.sendall(answer)
        with pytest.raises(simrobot.DisconnectedError, match="No bridge answers"):
            asking.result()
