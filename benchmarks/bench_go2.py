"""The Go2's controllers: the time of an MPC solve, the closed loop's speed, and the 72 trials."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

import mujoco
import numpy as np
import osqp
from report import figure, finish

from simrobot_go2.controllers.mpc.controller import Mpc
from simrobot_go2.simulation import Setup, Simulation, to_steps

SECONDS = 14


def run(controller: str, impulse: float) -> tuple[float, float]:
    """Times real time for a standard walking trial, and for bare `mj_step` given the same servo targets."""
    setup, targets = Setup(controller), np.empty((to_steps(SECONDS), 12))
    sim = Simulation(setup.make_controller(), setup.conditions)
    commands = [np.array([0.5 * (step >= to_steps(8)), 0, 0, step >= to_steps(4)]) for step in range(len(targets))]
    pushed, start = to_steps(10.3), time.perf_counter()
    for step, command in enumerate(commands):
        if step == pushed:
            sim.push(impulse, 90)
        sim.step(command)
        targets[step] = sim.data.ctrl
    closed = time.perf_counter() - start
    if sim.fallen:
        sys.exit(f"{controller} fell, so its time means nothing.")

    bare = Simulation(Setup("statue").make_controller(), setup.conditions)
    model, data, ctrl, start = bare.model, bare.data, bare.data.ctrl, time.perf_counter()
    for step, row in enumerate(targets):
        if step == pushed:
            bare.push(impulse, 90)
        if step == pushed + to_steps(0.1):
            data.xfrc_applied[:] = 0
        ctrl[:] = row
        mujoco.mj_step(model, data)
    return SECONDS / closed, SECONDS / (time.perf_counter() - start)


def timed(owner: type, name: str, times: list[float]):
    original = getattr(owner, name)

    def wrapper(*args, **kwargs):
        start = time.perf_counter()
        result = original(*args, **kwargs)
        times.append(1000 * (time.perf_counter() - start))
        return result

    return mock.patch.object(owner, name, wrapper)


def main() -> None:
    plans: list[float] = []
    solves: list[float] = []
    with timed(Mpc, "_plan", plans), timed(osqp.OSQP, "solve", solves):
        run("mpc", 30)
    for name, share, target in (("median", 50, 0.8), ("p99", 99, 2.5)):
        plan, solve = (float(np.percentile(times, share)) for times in (plans, solves))
        figure(f"Go2 MPC solve with set-up, {name} (floor: OSQP's iterations)", plan, "ms", at_most=target, floor=solve)
    for controller, impulse, target in (("mpc", 30, 5), ("rl", 60, 30), ("hybrid", 60, 4.5)):
        closed, bare = run(controller, impulse)
        figure(f"Go2 {controller} closed loop (floor: mj_step)", closed, "x real time", at_least=target, floor=bare)

    for controller, target in (("mpc", 64), ("rl", 72), ("hybrid", 72)):
        with tempfile.TemporaryDirectory() as folder:
            path, start = Path(folder, "report.json"), time.perf_counter()
            push = ["go2", "push", "--controller", controller, "--workers", "2", "--json", path]
            subprocess.run([sys.executable, "-m", "simrobot", *push], check=True, stdout=subprocess.DEVNULL)
            seconds, passed = time.perf_counter() - start, json.loads(path.read_bytes())["passed"]
        figure(f"Go2 {controller}, standard trials recovered", passed, "of 72", at_least=target)
        if controller == "mpc":
            figure("Go2 mpc, 72 trials and their controls on two cores", seconds, "s", at_most=90)
    finish()


if __name__ == "__main__":
    main()
