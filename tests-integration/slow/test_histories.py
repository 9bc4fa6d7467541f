"""Random histories of claims, actions, stops and silences on a real bridge, replayed on the page's rules."""

import http.client
import json
import os
import subprocess
import time
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from simrobot.protocol import API, LEASE_TIMEOUT

pytestmark = pytest.mark.slow

AGE = st.sampled_from([0, 0, 0, 1, 2])  # which lease to use, counted back from the newest


class History(RuleBasedStateMachine):
    """Each step is also written down in the format of schemas/ownership-scenarios.json."""

    def __init__(self, bridge, operator, traces):
        super().__init__()
        self.bridge, self.operator, self.traces = bridge, operator, traces
        self.wire = http.client.HTTPConnection("127.0.0.1", bridge.port)
        operator("reset")
        operator("grant", grant="lasting")
        self.fingerprint = self.ask("GET", "/robot")["modelFingerprint"]
        self.seen = self.ask("GET", "/observation")
        self.first_epoch = self.seen["modelEpoch"]
        self.leases, self.live, self.steps = [], None, []
        self.clock, self.renewed, self.late = 0, 0, False

    def ask(self, method, path, body=None, lease=None):
        headers = {"Authorization": f"Bearer {self.bridge.token}", "Content-Type": "application/json"}
        headers |= {"X-Control-Lease": lease["leaseId"]} if lease else {}
        self.wire.request(method, API + path, body and json.dumps(body), headers)
        return json.loads(self.wire.getresponse().read())

    def record(self, op, answer, *, ends=False, **fields):
        """Check what must hold after any step. `ends`: a success ends whatever lease there is."""
        error = answer.get("error", {}).get("code")
        before, self.seen = self.seen, self.ask("GET", "/observation")
        # On a busy machine a lease can lapse unplanned. The checks still hold, but the written times would be wrong.
        self.late |= self.live is not None and op != "expire" and time.monotonic() > self.renewed + LEASE_TIMEOUT
        if ends and not error:
            self.live = None
        if self.live is None:
            assert self.seen["paused"], "the simulation runs with no live lease"
            if before["paused"] and before["modelEpoch"] == self.seen["modelEpoch"] and not self.late:
                assert (self.seen["simTime"], self.seen["values"]) == (before["simTime"], before["values"])
        expect = {"paused": self.seen["paused"], "modelEpoch": self.seen["modelEpoch"] - self.first_epoch}
        self.steps.append(
            {"at": self.clock, "op": op, "expect": expect, **fields} | ({"error": error} if error else {})
        )

    def use(self, age, request):
        """Make a request with one of the leases, which may succeed only for the live one."""
        lease = self.leases[max(0, len(self.leases) - 1 - age)]
        answer = request(lease)
        assert "error" in answer or lease is self.live, "an ended lease came back to life"
        return lease["leaseId"], answer

    @initialize()
    def begin(self):
        self.claim("external")

    @rule(owner=st.sampled_from(["external", "external", "manual"]))
    def claim(self, owner):
        request = {key: self.seen[key] for key in ("sessionId", "modelEpoch")} | {"modelFingerprint": self.fingerprint}
        sent = time.monotonic()
        if owner == "external":
            answer = self.ask("POST", "/lease", request)
        else:
            answer = self.operator("claim", owner=owner, request=request)
        if "error" not in answer:
            lapsed = time.monotonic() > self.renewed + LEASE_TIMEOUT
            assert self.live is None or lapsed, "two owners at once"
            self.late |= self.live is not None
            self.live, self.renewed = answer.get("result", answer), sent
            self.leases.append(self.live)
        self.record("claim", answer, owner=owner, lease="refused" if "error" in answer else self.live["leaseId"])

    @rule(age=AGE, jump=st.integers(-3, 1), angle=st.sampled_from([-2.0, 2.0]))
    def act(self, age, jump, angle):
        number, sent = max(0, len(self.steps) + jump), time.monotonic()
        action = {"protocolVersion": 1, "actionSeq": number, "values": {"joint.pos": angle}}
        name, answer = self.use(age, lambda lease: self.ask("POST", "/action", lease | action, lease))
        if "error" not in answer:
            self.renewed = sent
        self.record("act", answer, lease=name, seq=number)

    @rule(age=AGE, op=st.sampled_from(["release", "reset"]))
    def give_up(self, age, op):
        method, path = ("DELETE", "/lease") if op == "release" else ("POST", "/reset")
        name, answer = self.use(age, lambda lease: self.ask(method, path, lease=lease))
        self.record(op, answer, ends=True, lease=name)

    @rule(op=st.sampled_from(["stop", "pause", "reset"]))
    def press(self, op):
        self.record(op, self.operator(op), ends=True)

    @rule(grant=st.sampled_from(["none", "once", "lasting", "lasting"]))
    def grant(self, grant):
        owners = {step["lease"]: step["owner"] for step in self.steps if step["op"] == "claim"}
        external = self.live is not None and owners[self.live["leaseId"]] == "external"
        self.record("grant", self.operator("grant", grant=grant), ends=grant == "none" and external, grant=grant)

    @precondition(lambda self: self.live and self.clock < 1)
    @rule()
    def fall_silent(self):
        time.sleep(LEASE_TIMEOUT + 0.01)
        self.clock += 1
        self.record("expire", {}, ends=True)

    @rule()
    def reconnect(self):
        self.wire.close()

    def teardown(self):
        self.wire.close()
        if not self.late:
            self.traces.append(
                {
                    "name": f"history {len(self.traces)}",
                    "grant": "lasting",
                    "timeout": LEASE_TIMEOUT,
                    "steps": self.steps,
                }
            )


def test_one_owner_no_motion_without_a_lease_no_revival_and_the_page_agrees(serve, operating, tmp_path):
    bridge, traces = serve("one-joint"), []
    limits = settings(
        max_examples=40,
        stateful_step_count=60,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    with operating(bridge) as operator:
        run_state_machine_as_test(seed(1)(lambda: History(bridge, operator, traces)), settings=limits)
    steps = [step for trace in traces for step in trace["steps"]]
    assert {step.get("error") for step in steps} == {None, "STALE", "CONFLICT", "PAUSED", "UNAUTHORIZED"}
    assert {"expire", "act", "release", "reset", "stop", "grant"} <= {
        step["op"] for step in steps if "error" not in step
    }

    file = tmp_path / "traces.json"
    file.write_text(json.dumps({"formatVersion": 1, "scenarios": traces}))
    replay = subprocess.run(
        ["npm", "test", "--", "--reporter=verbose", "ownership"],
        cwd=Path(__file__).parents[2] / "web-runtime",
        env=os.environ | {"SIMROBOT_TRACES": str(file)},
        capture_output=True,
        text=True,
    )
    assert replay.returncode == 0, replay.stdout + replay.stderr
    assert traces[-1]["name"] in replay.stdout
