"""The Go2: the MPC's time, the closed loops' speed, a trial beside the first release's, and its long commands."""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import mujoco
import numpy as np
from measure import SIMROBOT, cost_of
from peers import RELEASE_FOLDER, release_python, take_turns
from report import QUICK, figure, finish

from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.simulation import Setup, Simulation, to_steps

# A standard walking trial: each part's command, its seconds, and whether it starts with the push.
TRIAL = (((0, 0, 0, 0), 4, False), ((0, 0, 0, 1), 4, False), ((0.5, 0, 0, 1), 2.3, False), ((0.5, 0, 0, 1), 3.7, True))
SECONDS = sum(seconds for _, seconds, _ in TRIAL)

RELEASED_POLICY = str(RELEASE_FOLDER / "packages/go2-controllers/src/simrobot_go2/policy.onnx")
# What runs, its controller and policy file, and the target in times the release's speed.
BESIDE_THE_RELEASE = [
    ("`statue`", "statue", None, 1),
    ("`mpc`", "mpc", None, 1.5),
    ("`hybrid`", "hybrid", None, 1),
    ("`rl` on the policy of release 0.1", "rl", RELEASED_POLICY, 1),
    ("`rl` on each version's own policy", "rl", None, None),  # Today's has three times the weights.
]
JUDGED_TRIALS = f"""
import time
from pathlib import Path
from simrobot_go2.push.judge import run_trial
from simrobot_go2.push.trials import standard_trials
from simrobot_go2.simulation import Setup

def speed(controller, policy):
    trial = standard_trials()[0]
    start = time.process_time()
    outcome = run_trial(Setup(controller, policy and Path(policy)), trial)
    assert outcome.passed, outcome
    return trial.end / (time.process_time() - start)

print(*(max(speed(controller, policy) for _ in range(2)) for _, controller, policy, _ in {BESIDE_THE_RELEASE}))
"""


def closed_loop(controller: str, impulse: float, conditions: Conditions | None = None) -> float:
    """Times real time for the trial."""
    sim = Simulation(Setup(controller).make_controller(), conditions or Conditions())
    start = time.perf_counter()
    for command, seconds, pushed in TRIAL:
        if pushed:
            sim.push(impulse, 90)
        sim.step(np.array(command, dtype=np.float64), to_steps(seconds))
    speed = SECONDS / (time.perf_counter() - start)
    if sim.fallen:
        sys.exit(f"{controller} fell, so its time means nothing.")
    return speed


def physics_alone(controller: str, impulse: float) -> float:
    """Times real time for the part of the trial that is spent in MuJoCo's steps."""
    times: list[float] = []
    with timed(mujoco, "mj_step", times), timed(mujoco, "mj_step1", times), timed(mujoco, "mj_step2", times):
        closed_loop(controller, impulse)
    return SECONDS / sum(times)


def timed(owner: Any, name: str, times: list[float]) -> Any:
    """Within this context, each call of the function adds its seconds to `times`."""
    original = getattr(owner, name)

    def wrapper(*arguments: Any) -> Any:
        start = time.perf_counter()
        result = original(*arguments)
        times.append(time.perf_counter() - start)
        return result

    return mock.patch.object(owner, name, wrapper)


def controllers() -> None:
    plans: list[float] = []
    with timed(Mpc, "_plan", plans):
        closed_loop("mpc", 30)
    for name, share, target in (("median", 50, 0.8), ("p99", 99, 2.5)):
        figure(f"An MPC solve with its set-up: {name}", 1000 * np.percentile(plans, share), "ms", at_most=target)
    for controller, impulse, target in (("mpc", 30, 5), ("rl", 60, 30), ("hybrid", 60, 4.5)):
        closed, bare = closed_loop(controller, impulse), physics_alone(controller, impulse)
        name = f"`{controller}` in closed loop (baseline: `mj_step`)"
        figure(name, closed, "x real time", at_least=target, baseline=bare)
    late = closed_loop("mpc", 30, Conditions(noise=True, delay=0.01))
    figure("`mpc` in closed loop, with noise and delay", late, "x real time")


def beside_the_release() -> None:
    speeds = take_turns(JUDGED_TRIALS, JUDGED_TRIALS, release_python(), rounds=1 if QUICK else 2)
    for (what, _, _, times), ours, theirs in zip(BESIDE_THE_RELEASE, *speeds, strict=True):
        name = f"A judged push trial of {what} (baseline: release 0.1)"
        figure(name, ours, "x real time", at_least=times and times * theirs, baseline=theirs)


def commands(folder: Path) -> None:
    for controller in ("mpc", "rl", "hybrid"):
        path = folder / f"{controller}.json"
        options = ["--controller", controller, "--workers=2", "--json", path, *(["--random=1"] if QUICK else [])]
        taken = cost_of(*SIMROBOT, "go2", "push", *options).seconds
        name = f"`go2 push` of `{controller}` on two cores"
        figure(name, taken, "s", at_most=90 if controller == "mpc" else None)
        figure(f"{name}: trials recovered", json.loads(path.read_bytes())["passed"], "of 72", at_least=72)
    fewer = ["--trials=1", "--pushes=2"] if QUICK else []
    taken = cost_of(*SIMROBOT, "go2", "report", "--controller=rl", "--workers=2", *fewer, cwd=folder).seconds
    figure("`go2 report` of a policy on two cores", taken, "s", at_most=300)


if __name__ == "__main__":
    controllers()
    beside_the_release()
    with tempfile.TemporaryDirectory() as scratch:
        commands(Path(scratch))
    finish()
