"""The Go2: the time of the MPC's calls, the closed loops' speed, and the 72 trials."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest import mock

import mujoco
import numpy as np
from report import figure, finish

from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.simulation import Setup, Simulation, to_steps

# A standard walking trial: each part's command, its seconds, and whether it starts with the push.
TRIAL = (((0, 0, 0, 0), 4, False), ((0, 0, 0, 1), 4, False), ((0.5, 0, 0, 1), 2.3, False), ((0.5, 0, 0, 1), 3.7, True))
SECONDS = sum(seconds for _, seconds, _ in TRIAL)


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


def main() -> None:
    calls: list[float] = []
    with timed(Mpc, "act", calls):
        closed_loop("mpc", 30)
    for name, value, target in (("mean", np.mean(calls), 0.3), ("p99", np.percentile(calls, 99), 1.0)):
        figure(f"Go2 MPC, one call with its estimator, {name}", 1000 * float(value), "ms", at_most=target)
    for controller, impulse, target in (("mpc", 30, 25), ("rl", 60, 30), ("hybrid", 60, 15)):
        closed, floor = closed_loop(controller, impulse), physics_alone(controller, impulse)
        figure(f"Go2 {controller} closed loop (floor: mj_step)", closed, "x real time", at_least=target, floor=floor)
    late = closed_loop("mpc", 30, Conditions(noise=True, delay=0.01))
    figure("Go2 mpc closed loop, with noise and delay", late, "x real time", at_least=20)

    for controller in ("mpc", "rl", "hybrid"):
        with tempfile.TemporaryDirectory() as folder:
            path, start = Path(folder, "report.json"), time.perf_counter()
            push = ["go2", "push", "--controller", controller, "--workers", "2", "--json", path]
            subprocess.run([sys.executable, "-m", "simrobot", *push], check=True, stdout=subprocess.DEVNULL)
            seconds, passed = time.perf_counter() - start, json.loads(path.read_bytes())["passed"]
        figure(f"Go2 {controller}, standard trials recovered", passed, "of 72", at_least=72)
        if controller == "mpc":
            figure("Go2 mpc, 72 trials and their controls on two cores", seconds, "s", at_most=40)
    for controller in ("rl", "hybrid"):
        with tempfile.TemporaryDirectory() as folder:
            start = time.perf_counter()
            report = ["go2", "report", "--controller", controller, "--workers", "2"]
            subprocess.run(
                [sys.executable, "-m", "simrobot", *report], check=True, cwd=folder, stdout=subprocess.DEVNULL
            )
        figure(f"Go2 {controller}, whole scorecard on two cores", time.perf_counter() - start, "s", at_most=300)
    finish()


if __name__ == "__main__":
    main()
