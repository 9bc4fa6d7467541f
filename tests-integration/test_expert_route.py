"""`POST /expert`, the page's "Show me", in real time."""

import httpx

import simrobot

SLOW_THINKER = """
import time
import numpy as np
from simrobot.hooks import TaskEntry, hookimpl
from simrobot.task import Task

class Expert:
    def reset(self, observation, task): self.calls = 0
    def act(self, observation, task):
        self.calls += 1
        time.sleep(0.8 if self.calls == 2 else 0)
        return np.append(observation[:6], [0.1, 0, 0])

class Wait(Task):
    instruction, max_steps, channels = "Wait.", 3, []
    def build(self, spec): pass
    def start(self, model, data, rng): pass
    def score(self, observation, task): return 0.0, False
    def make_expert(self): return Expert()

@hookimpl
def simrobot_tasks():
    return [TaskEntry("wait", "", "lekiwi", Wait)]
"""


def test_an_expert_that_thinks_for_long_keeps_its_lease_and_stands_still(install_plugin):
    install_plugin("slow_thinker", SLOW_THINKER)
    with simrobot.launch("lekiwi", task="wait") as robot:
        headers = {"Authorization": f"Bearer {robot.token}"}
        answer = httpx.post(f"{robot.url}/api/control/v1/expert", headers=headers, trust_env=False, timeout=30)
        assert answer.status_code == 200, answer.text
        assert answer.json()["success"] is False
        assert 0 < robot.observe().values["base.x"] < 0.06
        robot.control().close()
