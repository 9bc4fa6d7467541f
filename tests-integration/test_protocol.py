"""Protocol version 1, spoken over plain HTTP to a real bridge with each back end."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import jsonschema
import pytest

import simrobot

SCHEMA = json.loads((Path(__file__).parents[1] / "schemas" / "protocol.schema.json").read_text())


class Rig:
    """A bridge with a robot whose one action channel is `joint.pos`, and a person at its page."""

    def __init__(self, bridge, operator):
        self.bridge, self.operator = bridge, operator
        headers = {"Authorization": f"Bearer {bridge.token}", "Content-Type": "application/json"}
        self.http = httpx.Client(
            base_url=f"{bridge.url}/api/control/v1", headers=headers, trust_env=False, verify=False
        )
        self.client = simrobot.SimRobotClient(bridge.link)

    def ask(self, method, path, body=None, lease=None):
        content = body if isinstance(body, str | None) else json.dumps(body)
        headers = {"X-Control-Lease": lease["leaseId"]} if lease else {}
        return self.http.request(method, path, content=content, headers=headers)

    def observe(self):
        return ok(self.ask("GET", "/observation"), "Observation")

    def lease_request(self):
        seen, fingerprint = self.observe(), self.ask("GET", "/robot").json()["modelFingerprint"]
        return {"sessionId": seen["sessionId"], "modelEpoch": seen["modelEpoch"], "modelFingerprint": fingerprint}

    def claim(self):
        return ok(self.ask("POST", "/lease", self.lease_request()), "Identity")

    def act(self, lease, number, target=1.0):
        return self.ask("POST", "/action", action(lease, number, target), lease)

    def step(self, lease, number, target=1.0, substeps=20):
        return self.ask("POST", "/step", action(lease, number, target) | {"substeps": substeps}, lease)

    def fresh(self):
        self.operator("reset")
        self.operator("grant", grant="lasting")
        return self


def action(lease, number, target):
    return lease | {"protocolVersion": 1, "actionSeq": number, "values": {"joint.pos": target}}


def ok(response, model):
    assert response.status_code == 200, response.text
    jsonschema.Draft202012Validator({"$ref": f"#/$defs/{model}", "$defs": SCHEMA["$defs"]}).validate(response.json())
    return response.json()


def refusal(response):
    assert 400 <= response.status_code < 500, response.text
    assert response.json().keys() == {"error"}
    assert response.json()["error"].keys() == {"code", "message"}
    return response.json()["error"]["code"]


@pytest.fixture(scope="module", params=["native", "browser"])
def start_rig(request, serving, operating, opening_tab, one_hinge):
    with ExitStack() as stack:

        def start(*flags):
            if request.param == "native":
                bridge = stack.enter_context(serving("one-joint", *flags))
                return Rig(bridge, stack.enter_context(operating(bridge)))
            bridge = stack.enter_context(serving(one_hinge, "--backend=browser", *flags))
            return Rig(bridge, stack.enter_context(opening_tab(bridge.link, size=(480, 320))))

        yield start


@pytest.fixture(scope="module")
def running_rig(start_rig):
    return start_rig()


@pytest.fixture(scope="module")
def stepping_rig(start_rig):
    return start_rig("--lockstep")


@pytest.fixture
def live(running_rig):
    return running_rig.fresh()


@pytest.fixture
def lockstep(stepping_rig):
    return stepping_rig.fresh()


def test_the_descriptor_tells_the_truth(live, lockstep):
    assert ok(live.ask("GET", "/health"), "Health")["ready"]
    robot = ok(live.ask("GET", "/robot"), "Descriptor")
    assert list(live.observe()["values"]) == [channel["id"] for channel in robot["observationChannels"]]
    assert not any(robot["capabilities"][name] for name in ("lockstep", "cameras", "task", "training"))
    assert lockstep.client.describe().capabilities.lockstep
    assert refusal(live.ask("GET", "/frames")) == refusal(live.ask("GET", "/task")) == "UNSUPPORTED"
    assert refusal(live.step(live.claim(), 1)) == refusal(lockstep.act(lockstep.claim(), 1)) == "UNSUPPORTED"


def test_the_ack_follows_the_step_that_applied_the_action(live):
    before = live.observe()
    assert before["paused"]
    result = live.act(live.claim(), 7)
    after = live.observe()
    result = ok(result, "ActionResult")
    assert (result["actionSeq"], result["values"]) == (7, {"joint.pos": 1.0})
    assert before["simTime"] < result["simTime"] <= after["simTime"]
    assert after["appliedActionSeq"] == 7
    assert after["sequence"] > before["sequence"]
    assert after["values"]["joint.pos"] > before["values"]["joint.pos"]


def edited(**changes):
    return lambda body: json.dumps({key: value for key, value in (body | changes).items() if value is not None})


def with_values(text):
    return lambda body: json.dumps(body | {"values": "@"}).replace('"@"', text)


BAD_ACTIONS = {
    "unknown field": (edited(speed=1), "INVALID_MESSAGE"),
    "snake_case field": (edited(actionSeq=None, action_seq=9), "INVALID_MESSAGE"),
    "no version": (edited(protocolVersion=None), "INVALID_MESSAGE"),
    "other version": (edited(protocolVersion=2), "INVALID_MESSAGE"),
    "bool version": (edited(protocolVersion=True), "INVALID_MESSAGE"),
    "missing channel": (with_values("{}"), "INVALID_MESSAGE"),
    "extra channel": (with_values('{"joint.pos": 1, "other": 1}'), "INVALID_MESSAGE"),
    "half a surrogate": (with_values('{"joint.pos": 1, "\\ud800": 1}'), "INVALID_MESSAGE"),
    "duplicate channel": (with_values('{"joint.pos": 1, "joint.pos": 1}'), "INVALID_MESSAGE"),
    **{
        f"value {text}": (with_values(f'{{"joint.pos": {text}}}'), "INVALID_MESSAGE")
        for text in ("true", "NaN", "Infinity", "-Infinity", "1e999", "3.001", "-3.001", '"1"', "null", "[1]")
    },
    "huge integer": (with_values('{"joint.pos": 1' + "0" * 400 + "}"), "INVALID_MESSAGE"),
    "deep nesting": (with_values("[" * 100_000), "INVALID_MESSAGE"),
    "not JSON": (lambda body: "joint.pos=1", "INVALID_MESSAGE"),
    "number past 2^53": (edited(actionSeq=2**53), "INVALID_MESSAGE"),
    "repeated number": (edited(actionSeq=5), "STALE"),
    "older number": (edited(actionSeq=4), "STALE"),
    "other session": (edited(sessionId="0" * 16), "STALE"),
    "old epoch": (edited(modelEpoch=0), "STALE"),
    "other lease": (edited(leaseId="0" * 32), "STALE"),
}


@pytest.mark.parametrize("name", BAD_ACTIONS)
def test_a_bad_action_gets_its_code_and_moves_nothing(lockstep, name):
    spoil, code = BAD_ACTIONS[name]
    lease = lockstep.claim()
    before = ok(lockstep.step(lease, 5, 0.0), "StepResult")["observation"]
    assert refusal(lockstep.ask("POST", "/step", spoil(action(lease, 6, 1.0) | {"substeps": 20}), lease)) == code
    after = lockstep.observe()
    assert after | {"sequence": 0} == before | {"sequence": 0}
    assert lockstep.step(lease, 6).status_code == 200


def test_no_bad_action_renews_the_lease(live):
    lease = live.claim()
    assert live.act(lease, 5, 0.0).status_code == 200
    acked = time.monotonic()
    while time.monotonic() < acked + 0.55:
        for spoil, code in BAD_ACTIONS.values():
            assert refusal(live.ask("POST", "/action", spoil(action(lease, 6, 1.0)), lease)) in (code, "STALE")
    assert refusal(live.act(lease, 6)) == "STALE"
    assert live.observe()["paused"]
    assert live.observe()["values"]["joint.pos"] == pytest.approx(0, abs=1e-3)


def test_silence_stops_the_robot_and_ends_the_lease_for_good(live, until):
    lease = live.claim()
    acked = live.act(lease, 1, 3.0).json()["simTime"]
    time.sleep(0.6)
    stopped = live.observe()
    assert stopped["paused"]
    assert stopped["simTime"] - acked <= 0.51
    assert refusal(live.act(lease, 2)) == refusal(live.act(lease, 3)) == "STALE"
    assert live.observe()["simTime"] == stopped["simTime"]
    live.operator("play")
    later = until(lambda: (seen := live.observe())["simTime"] > stopped["simTime"] + 0.6 and seen)
    assert later["values"]["joint.pos"] == pytest.approx(stopped["values"]["joint.pos"], abs=0.05)


def test_a_claim_must_name_this_model_session_and_epoch(lockstep):
    request = lockstep.lease_request()
    assert refusal(lockstep.ask("POST", "/lease", request | {"modelFingerprint": "0" * 64})) == "INCOMPATIBLE_MODEL"
    assert refusal(lockstep.ask("POST", "/lease", request | {"sessionId": "old"})) == "STALE"
    assert refusal(lockstep.ask("POST", "/lease", request | {"modelEpoch": request["modelEpoch"] - 1})) == "STALE"
    assert refusal(lockstep.ask("POST", "/lease", request | {"owner": "manual"})) == "INVALID_MESSAGE"
    assert lockstep.observe()["paused"]


def test_fifty_racing_clients_give_one_winner(lockstep):
    request = lockstep.lease_request()
    with ThreadPoolExecutor(50) as pool:
        answers = list(pool.map(lambda _: lockstep.ask("POST", "/lease", request), range(50)))
    losers = [refusal(answer) for answer in answers if answer.status_code != 200]
    assert losers == ["CONFLICT"] * 49


def test_late_messages_leave_a_new_lease_alone(lockstep):
    old = lockstep.claim()
    assert lockstep.ask("DELETE", "/lease", lease=old).status_code == 200
    new = lockstep.claim()
    assert refusal(lockstep.step(old, 1)) == "STALE"
    assert refusal(lockstep.ask("DELETE", "/lease", lease=old)) == "STALE"
    assert refusal(lockstep.ask("POST", "/reset", lease=old)) == "STALE"
    assert refusal(lockstep.ask("POST", "/reset")) == "INVALID_MESSAGE"
    assert lockstep.step(new, 1).status_code == 200


def test_a_reset_starts_a_paused_epoch_and_ends_the_lease(lockstep):
    lease = lockstep.claim()
    assert lockstep.step(lease, 1).json()["observation"]["values"]["joint.pos"] > 0
    seen = ok(lockstep.ask("POST", "/reset", lease=lease), "Observation")
    assert (seen["modelEpoch"], seen["simTime"], seen["paused"]) == (lease["modelEpoch"] + 1, 0, True)
    assert seen["values"]["joint.pos"] == 0
    assert refusal(lockstep.step(lease, 2)) == "STALE"


@pytest.mark.parametrize("button", ["stop", "pause"])
def test_a_persons_stop_holds_until_a_person_grants_again(lockstep, button):
    with lockstep.client.control(resume=True) as control:
        control.step({"joint.pos": 1})
        lockstep.operator(button)
        for _ in range(2):
            with pytest.raises(simrobot.PausedError, match=button.title()):
                control.step({"joint.pos": 1})
        assert lockstep.observe()["paused"]
        lockstep.operator("grant", grant="lasting")
        assert control.step({"joint.pos": 1}).result.values == {"joint.pos": 1}


def test_a_grant_for_one_lease_gives_one(lockstep):
    lockstep.operator("grant", grant="once")
    lockstep.client.control().close()
    with pytest.raises(simrobot.UnauthorizedError, match="granted"):
        lockstep.client.control()


def test_lockstep_time_moves_only_by_steps_and_repeats_exactly(lockstep):
    def run():
        lease = lockstep.fresh().claim()
        steps = [lockstep.step(lease, n, (-1) ** n * 0.3 * n, 7 * n * n).json()["observation"] for n in range(1, 8)]
        return [(step["simTime"], step["values"]) for step in steps]

    first = run()
    time.sleep(0.1)
    assert lockstep.observe()["simTime"] == first[-1][0] == pytest.approx(980 * lockstep.client.describe().timestep)
    assert run() == first


def test_of_actions_that_race_the_newest_wins(live):
    lease = live.claim()
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda number: live.act(lease, number, number / 100), range(1, 81)))
    applied = [answer.json() for answer in answers if answer.status_code == 200]
    assert {refusal(answer) for answer in answers if answer.status_code != 200} <= {"SUPERSEDED", "STALE"}
    assert all(result["values"]["joint.pos"] == result["actionSeq"] / 100 for result in applied)
    times = [result["simTime"] for result in applied]
    assert times == sorted(set(times))
    assert live.observe()["appliedActionSeq"] == 80


def test_resume_claims_again_after_its_own_silence(live):
    with live.client.control(resume=True) as control:
        control.act({"joint.pos": 3})
        time.sleep(0.6)
        stopped = live.observe()["values"]["joint.pos"]
        assert control.act({}) == pytest.approx({"joint.pos": stopped}, abs=1e-9)
        time.sleep(0.6)
        assert control.act({"joint.pos": -1}) == {"joint.pos": -1}


def test_resume_never_repeats_an_action_that_a_reset_made_stale(lockstep):
    with lockstep.client.control(resume=True) as control:
        control.step({"joint.pos": 1})
        lockstep.operator("reset")
        assert control.step({"joint.pos": 1}).result.values == {"joint.pos": 0}
        assert control.step({"joint.pos": 1}).result.values == {"joint.pos": 1}


def test_without_resume_a_lost_lease_is_an_error(lockstep):
    with lockstep.client.control() as control:
        assert control.act({"joint.pos": 0.5}) == control.act({}) == {"joint.pos": 0.5}
        lockstep.operator("reset")
        with pytest.raises(simrobot.StaleError, match="reset"):
            control.act({})
