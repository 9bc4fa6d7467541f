"""The benchmark in other processes: too slow for the default suite."""

import json
import subprocess
import sys

import pytest
from distributed import LocalCluster

from simrobot import SimRobotError
from simrobot_go2 import workers
from simrobot_go2.conditions import Conditions
from simrobot_go2.push import runner
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup

pytestmark = pytest.mark.assets

PLUGIN = """
import numpy as np
from simrobot.hooks import ControllerEntry, hookimpl

class Nervous:
    period = 0.01
    def reset(self, observation): self.home = observation[7:19]
    def act(self, observation, command): return self.home * (np.nan if abs(observation[19:21]).max() > 1 else 1)

@hookimpl
def simrobot_controllers():
    return [ControllerEntry("nervous", "Gives NaN when shoved", "go2", Nervous)]
"""


def test_outcomes_are_the_same_in_one_process_in_two_and_on_a_cluster():
    setup, trials = Setup("mpc", conditions=Conditions(noise=True)), random_trials([25, 90], 2)
    alone = runner.run_trials(setup, trials, workers=1)
    assert {outcome.passed for outcome in alone} == {True, False}
    assert runner.run_trials(setup, trials, workers=2) == alone
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=2, **loopback) as cluster:
        assert runner.run_trials(setup, trials, scheduler=cluster.scheduler_address) == alone


def test_a_cluster_that_is_gone_or_has_no_workers_is_one_message(monkeypatch):
    monkeypatch.setattr(workers, "PATIENCE", 1)
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        address = cluster.scheduler_address
        with pytest.raises(SimRobotError, match="has no workers"):
            runner.run_trials(Setup("statue"), random_trials([10], 1), scheduler=address)
    with pytest.raises(SimRobotError, match="No Dask scheduler answers"):
        runner.run_trials(Setup("statue"), random_trials([10], 1), scheduler=address)


def test_a_third_party_s_controller_is_benchmarked_and_its_nan_is_reported(install_plugin, tmp_path):
    install_plugin("nervous_go2", PLUGIN)
    flags = f"go2 push --controller nervous --impulses 5 60 --random 2 --workers 2 --json {tmp_path / 'r.json'}"
    done = subprocess.run([sys.executable, "-m", "simrobot", *flags.split()], capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    assert "2 of the trials failed because the controller returned NaN" in done.stdout
    outcomes = json.loads((tmp_path / "r.json").read_text())["outcomes"]
    assert [outcome["passed"] for outcome in outcomes] == [True, False, False, False]
