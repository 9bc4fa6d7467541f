"""The native runtime's clock and mailbox pass the scenarios that they share with the page."""

import asyncio
import itertools
import json
import selectors
from pathlib import Path

import mujoco
import pytest

from simrobot.profile import Profile
from simrobot.protocol import Action, LeaseRequest, StepRequest, calls
from simrobot.protocol.wire import validate
from simrobot.robots import compose
from simrobot_bridge.runtime.native import NativeRuntime

SCHEMAS = Path(__file__).parents[3] / "schemas"
SCENARIOS = json.loads((SCHEMAS / "clock-scenarios.json").read_text(encoding="utf-8"))["scenarios"]
FIXTURES = json.loads((SCHEMAS / "interpreter-fixtures.json").read_text(encoding="utf-8"))


class SimulatedLoop(asyncio.SelectorEventLoop):
    """Its clock jumps ahead whenever it would wait."""

    now = 0.0

    def __init__(self):
        loop = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout=None):
                loop.now += timeout + 1e-12  # as on a real clock, a timer is never early
                return []

        super().__init__(Selector())

    def time(self):
        return self.now


class Player:
    def __init__(self, scenario):
        spec = mujoco.MjSpec.from_string("\n".join(FIXTURES["mjcf"]))
        spec.option.timestep = scenario["timestep"]
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        world = compose(validate(Profile, FIXTURES["profile"]), spec)
        self.runtime = NativeRuntime(world, lockstep=scenario.get("lockstep", False))
        self.numbers = itertools.count(1)

    async def call(self, step):
        runtime = self.runtime
        match step["op"]:
            case "claim":
                epoch = runtime.status().model_dump(include={"session_id", "model_epoch"})
                request = LeaseRequest(**epoch, model_fingerprint=runtime.describe().model_fingerprint)
                self.lease = await runtime.call(calls.Claim(owner="manual", request=request))
                return self.lease
            case "act":
                return await runtime.call(calls.Act(action=Action(**self.action())))
            case "step":
                for _ in range(step.get("times", 1)):
                    if step.get("leases"):
                        await self.call({"op": "claim"})
                    request = StepRequest(**self.action(), substeps=step.get("substeps"), rate=step.get("rate"))
                    answer = await runtime.call(calls.Step(request=request))
                    if step.get("leases"):
                        await runtime.call(calls.Release(lease_id=self.lease.lease_id))
                return answer.observation
            case op:
                return await runtime.call({"observe": calls.Observe, "play": calls.Play, "stop": calls.Halt}[op](op=op))

    def action(self):
        return dict(self.lease, protocol_version=1, action_seq=next(self.numbers))


async def play(scenario):
    loop, player, answers = asyncio.get_running_loop(), Player(scenario), []
    for step in scenario["steps"]:
        if step.get("stall"):
            loop.now = step["at"]
        await asyncio.sleep(step["at"] - loop.now)
        answers.append(asyncio.create_task(player.call(step)))
        await (asyncio.wait(answers) if step["op"] == "step" else asyncio.sleep(0))
    outcomes = await asyncio.gather(*answers, return_exceptions=True)
    player.runtime.close()
    return outcomes


@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario["name"])
def test_scenario(scenario):
    with asyncio.Runner(loop_factory=SimulatedLoop) as runner:
        outcomes = runner.run(play(scenario))
    for step, outcome in zip(scenario["steps"], outcomes, strict=True):
        assert (outcome.code if isinstance(outcome, Exception) else None) == step.get("error"), step
        if "simTime" in step:
            assert step["simTime"][0] <= round(outcome.sim_time, 9) <= step["simTime"][1], step
        if "paused" in step:
            assert outcome.paused == step["paused"], step
