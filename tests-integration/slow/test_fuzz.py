"""Seeded mutations of valid messages and profiles. `SIMROBOT_FUZZ` sets how many of each kind."""

import copy
import http.client
import json
import os
import random
from contextlib import suppress
from urllib.parse import quote

import numpy as np
import pytest

import simrobot
from simrobot.mujoco.adapter import MujocoAdapter
from simrobot.plugins import registry
from simrobot.profile import Profile
from simrobot.protocol import API, ErrorBody

pytestmark = pytest.mark.slow

COUNT = int(os.environ.get("SIMROBOT_FUZZ", "1500"))
ODD = [None, True, False, 0, -1, 1, 2, 0.5, -0.0, 2**53, 10**400, 1e308, -1e308, 5e-324, float("nan"), float("inf")]
ODD += ["", "x", "1", "\ud800", "\0", "é" * 300, "<b>", "../x", [], [0], [[]], [1e308] * 3, {}, {"": None}, {"a": 1}]


def mutated(rng, document):
    """The document's JSON, with some of its values, keys or bytes spoiled."""
    root = [json.loads(json.dumps(document))]
    for _ in range(rng.choice([0, 1, 1, 1, 2, 3])):
        parent, key = root, 0
        while isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.9:
            parent = parent[key]
            key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
        choice = rng.random()
        if choice < 0.7 or parent is root:
            parent[key] = copy.deepcopy(rng.choice(ODD))
        elif choice < 0.85:
            del parent[key]
        elif isinstance(parent, dict):
            parent[rng.choice([odd for odd in ODD if isinstance(odd, str)])] = parent[key]
        else:
            parent.append(parent[key])
    text = bytearray(json.dumps(root[0]).encode())
    if rng.random() < 0.15:
        at = rng.randrange(len(text))
        text[at : at + rng.randrange(4)] = rng.choice([rng.randbytes(2), b"", b"[" * 2000, b'"', b"\\"])
    return bytes(text)


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} on the wire")

    return json.loads(text, parse_constant=refuse)


def test_no_request_breaks_the_bridge(serve):
    bridge, rng = serve("lekiwi", "--lockstep", "--task", "reach"), random.Random(1)
    robot, wire = simrobot.SimRobotClient(), http.client.HTTPConnection("127.0.0.1", bridge.port)
    fingerprint = robot.describe().model_fingerprint
    statuses, lease = [], {"leaseId": "none"}

    def ask(method, path, body=None):
        headers = {"Authorization": f"Bearer {bridge.token}", "Content-Type": "application/json"}
        wire.request(method, API + path, body, headers | {"X-Control-Lease": lease["leaseId"]})
        response = wire.getresponse()
        content = response.read()
        if response.status == 429:
            return ask(method, path, body)
        assert response.status < 500, (path, body, content)
        statuses.append(response.status)
        if response.status != 200:
            ErrorBody.model_validate_json(content)
        return response.status == 200 and "/frames" not in path and strict_json(content)

    for number in range(COUNT):
        if number % 20 == 0:
            seen = robot.observe()
            claim = {"sessionId": seen.session_id, "modelEpoch": seen.model_epoch, "modelFingerprint": fingerprint}
            lease = ask("POST", "/lease", json.dumps(claim)) or lease
            values = dict.fromkeys(list(seen.values)[:9], 0.1)
        action = lease | {"protocolVersion": 1, "actionSeq": number, "values": values}
        routes = [("/step", action | {"substeps": 1}), ("/action", action), ("/lease", claim), ("/reset", {"seed": 1})]
        path, body = rng.choices(routes, [30, 5, 5, 1])[0]
        if rng.random() < 0.05:
            camera = rng.choice(["front", "rear", ""]) + rng.choice([":8x8", ":0x8", ":-1x1", ":9999x1", "x", ":٣x٣"])
            ask("GET", f"/frames?camera={quote(camera)}" + rng.choice(["", "&camera=%ff", "&camera=front:8x8"]))
        elif (answer := ask("POST", path, mutated(rng, body))) and path == "/lease":
            lease = answer
    assert {200, 400, 409, 422} <= set(statuses)
    assert "Traceback" not in bridge.stop()


def test_no_message_breaks_the_socket(serve, operating):
    bridge, rng = serve("lekiwi", "--lockstep"), random.Random(2)
    seen = simrobot.SimRobotClient().observe()
    epoch = {"sessionId": seen.session_id, "modelEpoch": 0}
    action = epoch | {"leaseId": "x", "protocolVersion": 1, "actionSeq": 1, "values": {"x.vel": 0}}
    calls = [
        {"op": "claim", "owner": "manual", "request": epoch | {"modelFingerprint": "x"}},
        {"op": "act", "action": action},
        {"op": "step", "request": action | {"substeps": 1}},
        {"op": "reset", "seed": 1, "pose": {"arm_gripper": 0}},
        {"op": "push", "body": 1, "force": [1, 0, 0], "duration": 0.1},
        {"op": "capture", "cameras": [{"name": "rear", "width": 8, "height": 8}]},
        {"op": "grant", "grant": "once"},
        {"op": "release", "leaseId": "x"},
    ]
    messages = [{"type": "request", "id": 0, "call": call} for call in calls]
    messages.append({"type": "input", "input": {"keys": ["KeyW"], "axes": [0.5], "buttons": [1]}})
    for _ in range(COUNT // 500):  # a new socket for each batch stays under the rate limit
        with operating(bridge) as operator:
            for number in range(500):
                operator.socket.send(mutated(rng, rng.choice(messages)).decode(errors="replace"))
                if number % 25 == 24:
                    operator.ids = iter([10**6 + number])
                    assert operator("observe")["type"] == "result"
    assert "Traceback" not in bridge.stop()


def test_a_spoiled_profile_is_refused_or_runs(tmp_path):
    entry, rng, path = registry().robot("go2"), random.Random(3), tmp_path / "profile.json"
    document, spec, ran = json.loads(entry.document.read_text()), entry.build(), 0
    model = spec.compile()

    class Compiled:
        """Saves compiling the same model for each profile."""

        option = spec.option

        def compile(self):
            return model

    for _ in range(COUNT):
        path.write_bytes(mutated(rng, document))
        with suppress(simrobot.SimRobotError), np.errstate(all="ignore"):
            robot = MujocoAdapter(Profile.load(path), Compiled())
            robot.apply_action(robot.validate_action(robot.actions.high))
            robot.step()
            assert len(robot.read_observation()) == len(robot.profile.observations)
            ran += 1
    assert 0 < ran < COUNT
