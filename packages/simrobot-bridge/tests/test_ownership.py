"""The ownership rules pass the scenarios that they share with the page."""

import json
from pathlib import Path

import pytest
from pydantic.alias_generators import to_snake

from simrobot.errors import ProtocolError
from simrobot.protocol import Action, Identity, LeaseRequest
from simrobot_bridge.runtime.ownership import Ownership

SCHEMAS = Path(__file__).parents[3] / "schemas"
SCENARIOS = json.loads((SCHEMAS / "ownership-scenarios.json").read_text())["scenarios"]


class Player:
    """Plays steps in the scenarios' format."""

    def __init__(self, grant, timeout):
        self.stops = 0
        self.tickets = {}
        self.message = ""
        self.rules = Ownership("model", timeout, grant, self.count_stop)

    def count_stop(self, cause):
        self.stops += 1

    def state(self):
        return self.rules.status().model_dump() | {"stops": self.stops}

    def play(self, step):
        """Return the error code, or None."""
        try:
            self.apply(step)
        except ProtocolError as error:
            self.message = str(error)
            return error.code
        return None

    def apply(self, step):
        rules, now = self.rules, step["at"]
        made_up = Identity(session_id=rules.session, model_epoch=rules.epoch, lease_id="made-up")
        ticket = made_up if step["op"] == "claim" else self.tickets.get(step.get("lease"), made_up)
        epoch = {
            "session_id": step.get("session", ticket.session_id),
            "model_epoch": step.get("epoch", ticket.model_epoch),
        }
        match step["op"]:
            case "claim":
                request = LeaseRequest(**epoch, model_fingerprint=step.get("fingerprint", "model"))
                self.tickets[step["lease"]] = rules.claim(now, step["owner"], request)
            case "act":
                action = Action(
                    **epoch, lease_id=ticket.lease_id, protocol_version=1, action_seq=step["seq"], values={}
                )
                lease = rules.check(now, action)
                if step.get("valid", True):
                    rules.renew(now, lease, step["seq"])
            case "release":
                rules.release(now, ticket.lease_id)
            case "reset":
                rules.reset(now, ticket.lease_id if "lease" in step else None)
            case "stop" | "pause":
                rules.halt(step["op"])
            case "grant":
                rules.set_grant(step["grant"])
            case "interrupt" | "fail":
                getattr(rules, step["op"])("a test did it")
            case "suspend":
                rules.suspend()
            case "play" | "expire" | "beginWait" | "endWait":
                getattr(rules, to_snake(step["op"]))(now)
            case unknown:
                pytest.fail(f"No step {unknown}")


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_scenario(scenario):
    player = Player(scenario["grant"], scenario["timeout"])
    for step in scenario["steps"]:
        assert player.play(step) == step.get("error"), step
        assert step.get("says", "") in player.message, step
        assert step.get("expect", {}).items() <= player.state().items(), step
