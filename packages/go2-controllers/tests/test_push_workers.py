"""The benchmarks in other processes, and what becomes of those when something is killed."""

import json
import os
import signal
import subprocess
import sys
import time

import psutil
import pytest
from distributed import LocalCluster

from simrobot import SimRobotError
from simrobot_go2 import workers
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.rl import SHIPPED
from simrobot_go2.push import runner
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup

pytestmark = pytest.mark.slow

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
PLUGIN = """
import os, pathlib, time
import numpy as np
from simrobot.hooks import ControllerEntry, hookimpl

class Nervous:
    period = 0.01
    def reset(self, observation): self.home = observation[7:19]
    def act(self, observation, command): return self.home * (np.nan if abs(observation[19:21]).max() > 1 else 1)

class Sleepy(Nervous):
    def reset(self, observation):
        pathlib.Path(f"{os.getpid()}.worker").touch()
        time.sleep(100)

@hookimpl
def simrobot_controllers():
    return [ControllerEntry(kind.__name__.lower(), "For tests", "go2", kind) for kind in (Nervous, Sleepy)]
"""
SLOW_WORKER = """
import os, pathlib, sys, time
if "--process-name" in sys.orig_argv:
    pathlib.Path(f"{os.getpid()}.worker").touch()
    time.sleep(100)
"""


def push(flags, folder):
    command = [sys.executable, "-m", "simrobot", "go2", "push", *flags.split()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, cwd=folder, text=True, start_new_session=True, **pipes)


def test_outcomes_are_the_same_in_one_process_in_two_and_on_a_cluster():
    setup = Setup("rl", SHIPPED, Conditions(noise=True))
    trials = random_trials([10, 600], 2)
    alone = runner.run_trials(setup, trials, workers=1)
    assert {outcome.passed for outcome in alone} == {True, False}
    assert runner.run_trials(setup, trials, workers=2) == alone
    with LocalCluster(n_workers=2, threads_per_worker=2, **LOOPBACK) as cluster:
        assert runner.run_trials(setup, trials, scheduler=cluster.scheduler_address) == alone


def test_a_cluster_that_is_gone_or_has_no_workers_is_one_message(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 2)
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        with pytest.raises(SimRobotError, match="has no workers"):
            runner.run_trials(Setup("statue"), random_trials([10], 1), scheduler=address)
    with pytest.raises(SimRobotError, match="No Dask scheduler answers"):
        runner.run_trials(Setup("statue"), random_trials([10], 1), scheduler=address)


@pytest.mark.parametrize(("lost", "message"), [("worker", "has no workers"), ("scheduler", "was lost")])
def test_a_cluster_that_is_lost_mid_run_is_one_message(install_plugin, tmp_path, until, lost, message):
    install_plugin("nervous_go2", PLUGIN)
    dask = [sys.executable, "-m", "dask"]
    shared = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "s.json",
    ]
    commands = {"scheduler": ["scheduler", "--port", "0"], "worker": ["worker", "--no-nanny", "--nthreads", "1"]}
    cluster = {
        name: subprocess.Popen([*dask, *words, *shared], cwd=tmp_path, stderr=subprocess.DEVNULL)
        for name, words in commands.items()
    }
    try:
        until(lambda: (tmp_path / "s.json").is_file() and (tmp_path / "s.json").read_text().endswith("}"), 60)
        address = json.loads((tmp_path / "s.json").read_text())["address"]
        cluster["client"] = push(f"--controller sleepy --random 1 --scheduler {address}", tmp_path)
        until(lambda: list(tmp_path.glob("*.worker")), 60)
        cluster[lost].kill()
        _, said = cluster["client"].communicate(timeout=60)
    finally:
        for process in cluster.values():
            process.kill()
            process.wait()
    assert cluster["client"].returncode == 1
    assert message in said.splitlines()[-1]
    assert all(line.startswith("simrobot: ") for line in said.splitlines()), said


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda ending: ending.name)
def test_no_worker_outlives_the_command(install_plugin, tmp_path, until, ending):
    install_plugin("nervous_go2", PLUGIN)
    with push("--controller sleepy --workers 2", tmp_path) as process:
        try:
            until(lambda: len(list(tmp_path.glob("*.worker"))) == 2, 60)
            children = psutil.Process(process.pid).children(recursive=True)
            (os.killpg if ending == signal.SIGINT else os.kill)(process.pid, ending)
            _, said = process.communicate(timeout=20)  # It returns only when nothing holds the pipes open.
        finally:
            process.kill()
    assert "Traceback" not in said
    until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))


def test_ctrl_c_is_quiet_while_the_workers_still_import(tmp_path, until):
    (tmp_path / "sitecustomize.py").write_text(SLOW_WORKER)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(tmp_path))
        process = push("--controller statue --workers 2", tmp_path)
    with process:
        try:
            until(lambda: len(list(tmp_path.glob("*.worker"))) == 2, 60)
            time.sleep(0.5)
            os.killpg(process.pid, signal.SIGINT)
            _, said = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, said) == (130, "")


def test_a_worker_that_dies_is_one_message():
    with workers.Workers(2) as pool, pytest.raises(SimRobotError, match="A worker process died"):
        pool.map(os._exit, [1, 1])


def test_a_third_party_s_controller_is_benchmarked_and_its_nan_is_reported(install_plugin, tmp_path):
    install_plugin("nervous_go2", PLUGIN)
    printed, said = push("--controller nervous --impulses 5 60 --random 2 --workers 2 --json -", tmp_path).communicate()
    assert "2 of the trials failed because" in said
    assert "NaN" in said
    assert [outcome["passed"] for outcome in json.loads(printed)["outcomes"]] == [True, False, False, False]
    assert not (tmp_path / "-").exists()
