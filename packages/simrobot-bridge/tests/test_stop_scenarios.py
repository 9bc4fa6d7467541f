"""The stop rule passes the scenarios that it shares with the page."""

import json
from pathlib import Path

import mujoco
import pytest

from simrobot.channels import at_rest
from simrobot.profile import Profile
from simrobot.protocol.wire import validate
from simrobot.robots import compose
from simrobot_bridge.runtime.simulation import Simulation

SHARED = json.loads((Path(__file__).parents[3] / "schemas" / "stop-scenarios.json").read_text(encoding="utf-8"))
PROFILE = validate(Profile, SHARED["profile"])
CASES = [
    pytest.param(scenario, servo, id=f"{scenario['name']}: {servo}")
    for scenario in SHARED["scenarios"]
    for servo in scenario["servos"]
]


def read(simulation, physics):
    """Each channel's target, measured value and force."""
    forces = dict(zip(simulation.targets, physics.data.actuator_force.tolist(), strict=True))
    return {"target": simulation.targets, "measured": simulation.measure(), "force": forces}


def figure(name, now, mark):
    kind, channel = name.split()
    if kind == "gap":
        return now["target"][channel] - now["measured"][channel]
    if kind == "moved":
        return abs(now["measured"][channel] - mark["measured"][channel])
    if kind == "changed":
        return abs(now["force"][channel] / mark["force"][channel] - 1)
    return now[kind][channel]


@pytest.mark.parametrize(("scenario", "servo"), CASES)
def test_scenario(scenario, servo):
    servos = "".join(SHARED["servos"][servo].replace("NAME", joint) for joint in ("boom", "jaw"))
    world = compose(PROFILE, mujoco.MjSpec.from_string("\n".join(SHARED["mjcf"]).replace("SERVOS", servos)))
    simulation = Simulation(world, None)
    mark = None
    for step in scenario["steps"]:
        for _ in range(step.get("times", 1)):
            if "act" in step:
                simulation.apply(simulation.validate(at_rest(PROFILE.actions, simulation.targets) | step["act"]))
            simulation.step(round(step.get("run", 0) / 0.002))
            if "stop" in step:
                simulation.stop(keep_positions=step["stop"] == "keeping positions")
        if step.get("remove"):
            world.physics.data.mocap_pos[0, 2] = 9
        now = read(simulation, world.physics)
        mark = now if step.get("mark") else mark
        for name, (low, high) in step.get("expect", {}).items():
            assert low <= figure(name, now, mark) <= high, (name, step)
