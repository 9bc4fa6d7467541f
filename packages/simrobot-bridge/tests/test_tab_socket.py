"""What the bridge lets a tab get away with. A script plays the tab, on the socket of a real bridge."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from websockets.sync.client import connect

import simrobot
from simrobot_bridge.browser.connection import PATIENCE

MODEL = """<mujoco><worldbody><camera name="eye"/>
<camera name="bent" distortion="0.1"/><body><joint name="j"/><geom size=".1"/></body></worldbody>
<actuator><position joint="j" ctrlrange="-1 1"/></actuator></mujoco>"""
EPOCH = {"sessionId": "s", "modelEpoch": 0}
STATUS = EPOCH | {"owner": None, "grant": "none", "paused": True, "reason": None, "fault": None}
SEEN = EPOCH | {"sequence": 1, "simTime": 0.0, "appliedActionSeq": 0, "paused": True, "values": {}}


class ScriptedTab:
    def __init__(self, socket):
        self.socket = socket

    def send(self, kind, **fields):
        self.socket.send(json.dumps({"type": kind, **fields}))

    def receive(self):
        return json.loads(self.socket.recv(timeout=15))

    def beat(self, clock=100.0):
        self.send("beat", clock=clock, status=STATUS, report={"heapBytes": 1, "turnsOverBudget": 0})

    def be_asked(self, work):
        """Start a client's call, and give its future and the relay that it becomes."""
        self.beat()
        return ThreadPoolExecutor(1).submit(work), self.receive()


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    file = tmp_path_factory.mktemp("model") / "eye.xml"
    file.write_text(MODEL)
    with simrobot.launch(file, backend="browser") as robot:
        yield robot


@contextmanager
def attached(robot, until):
    with connect(robot.url.replace("http", "ws") + "/ws/control/v1", proxy=None, close_timeout=0.2) as socket:
        tab = ScriptedTab(socket)
        tab.send("auth", token=robot.token)
        load = tab.receive()
        assert load["call"]["op"] == "load"
        tab.beat()
        tab.send("reply", id=load["id"], result=None)
        until(lambda: robot.health().ready)
        yield tab


@pytest.fixture
def tab(robot, until):
    with attached(robot, until) as tab:
        yield tab


def test_pixels_are_joined_and_must_be_as_many_as_were_asked(robot, tab):
    def answer(*pieces):
        frames, relay = tab.be_asked(lambda: robot.frames({"eye": (2, 1)}))
        for piece in pieces:
            tab.socket.send(relay["id"].to_bytes(8, "little") + piece)
        if sum(map(len, pieces)) <= 6:
            tab.send("reply", id=relay["id"], result=SEEN)
        return frames.result()

    assert answer(b"\1\2\3\4", b"\5\6").images["eye"].tolist() == [[[1, 2, 3], [4, 5, 6]]]
    with pytest.raises(simrobot.DisconnectedError, match="5 bytes of pixels, not 6"):
        answer(b"12345")
    with pytest.raises(simrobot.DisconnectedError, match="more than the 6 bytes"):
        answer(b"1234", b"567")


@pytest.mark.parametrize(
    "asked", [{"depth": True}, {"segmentation": ["eye"]}, {"quality": "high"}, {"cameras": ["bent"]}], ids=str
)
def test_what_a_tab_cannot_draw_is_unsupported(robot, asked):
    has = robot.describe().capabilities
    assert (has.cameras, has.depth, has.segmentation, has.high_quality) == (True, False, False, False)
    with pytest.raises(simrobot.UnsupportedError, match="--backend native"):
        robot.frames(**{"cameras": ["eye"], **asked})


def test_a_reply_of_another_kind_reaches_no_client_and_a_stray_one_is_ignored(robot, tab):
    seen, relay = tab.be_asked(robot.observe)
    tab.send("reply", id=relay["id"] + 1, result=SEEN)
    tab.send("reply", id=relay["id"], result=EPOCH | {"leaseId": "l"})
    with pytest.raises(simrobot.DisconnectedError, match="answered observe with Identity"):
        seen.result()


@pytest.mark.parametrize("text", ["[", '{"type": "request"}', '"' + "x" * 300_000 + '"'], ids=["JSON", "type", "size"])
def test_a_bad_message_costs_the_tab_its_place_and_frees_the_waiting_client(robot, tab, until, text):
    seen, _ = tab.be_asked(robot.observe)
    tab.socket.send(text)
    with pytest.raises(simrobot.DisconnectedError, match="tab"):
        seen.result()
    until(lambda: not robot.health().ready)


def test_queries_that_do_not_fit_the_model_are_refused(tab):
    tab.send("start", id=1, seed=None, pose={"j": 0.5}, qpos=[0.0, 0.0])
    tab.send("score", id=2, sample={"observation": SEEN, "channels": [1.0]})
    assert [tab.receive()["error"]["code"] for _ in range(2)] == ["INVALID_MESSAGE"] * 2
    tab.send("start", id=3, seed=None, pose={"j": 0.5}, qpos=[0.0])
    assert tab.receive()["result"][:2] == [0, 0.5]


def test_a_silent_tab_is_sent_nothing_more_and_gives_way_to_a_new_one(robot, tab, until):
    begun = time.monotonic()
    seen, relay = tab.be_asked(robot.observe)
    assert relay["notAfter"] == 100 + PATIENCE
    for call in (seen.result, robot.observe):
        with pytest.raises(simrobot.RequestTimeoutError, match="simulation is frozen"):
            call()
    assert time.monotonic() - begun > PATIENCE, "the bridge gave up on a call that the tab might still carry out"
    with attached(robot, until):
        assert "another has started" in tab.receive()["error"]["message"]
