"""`simrobot go2 host`: the rate of its state, its share of a core, and how soon a command shows in the state."""

import itertools
import os
import shutil
import statistics
import subprocess
import sys
import time

import numpy as np
import psutil
from report import figure, finish, size

from simrobot_go2.host.drivers import open_drivers
from simrobot_go2.layout import HOME
from simrobot_go2.sdk2 import api, messages, rpc
from simrobot_go2.sdk2.network import Network

SECONDS = size(5)
POLL = 0.0001  # s


class Robot:
    """The host, through DDS."""

    def __init__(self, pid: int) -> None:
        self.network = network = Network(1)  # Its readers and writers end with it.
        self.process = psutil.Process(pid)
        self.states = network.reader(api.LOW_STATE_TOPIC, messages.LOW_STATE, depth=1000)
        self.commands = network.writer(api.LOW_CMD_TOPIC, messages.LOW_CMD)
        self.sport = rpc.Client(network, api.SPORT)
        self.sport.call(api.SportCall.STOP_MOVE, tries=60)

    def next_state(self) -> np.ndarray:
        while not (wires := self.states.take(1)):
            time.sleep(POLL)
        return messages.LOW_STATE.decode(wires[0])

    def send(self, **fields: object) -> None:
        command = messages.new_low_message(messages.LOW_CMD)
        for name, value in fields.items():
            command["motor_cmd"][name][:12] = value
        command["crc"] = messages.crc(command)
        self.commands.write(messages.LOW_CMD.encode(command))

    def cpu_time(self) -> float:
        times = self.process.cpu_times()
        return times.user + times.system


def bare_step() -> float:
    """The CPU time in µs of one physics step of the standing robot."""
    physics = open_drivers("floor").physics
    start = time.process_time()
    for _ in range(2000):
        physics.step()
    return (time.process_time() - start) / 2000 * 1e6


def measure_rates(robot: Robot, name: str, baseline: float, on_state) -> None:
    robot.states.take(1000)
    first_tick = int(robot.next_state()["tick"])
    start, cpu_start = time.perf_counter(), robot.cpu_time()
    for count in itertools.count(1):
        tick = int(robot.next_state()["tick"])
        on_state(count)
        if (seconds := time.perf_counter() - start) > SECONDS:
            break
    cpu = robot.cpu_time() - cpu_start
    figure(f"{name}: states", count / seconds, "Hz", at_least=495)
    figure(f"{name}: simulated time", (tick - first_tick) / 1000 / seconds, "x real time", at_least=0.99)
    figure(f"{name}: the host's CPU", cpu / seconds, "cores", at_most=0.5)
    figure(f"{name}: CPU time of a cycle (baseline: a physics step)", cpu / count * 1e6, "µs", baseline=baseline)


def latencies(robot: Robot) -> list[float]:
    """In ms, from sending a torque at a random moment to reading a state that has it."""
    rng = np.random.default_rng(0)
    found = []
    for torque in np.resize([0.05, -0.05], size(500)):
        time.sleep(rng.uniform(0.002, 0.006))
        robot.states.take(1000)
        start = time.perf_counter()
        robot.send(tau=torque)
        while abs(robot.next_state()["motor_state"]["tau_est"][0] - torque) > 1e-3:
            pass
        found.append(1000 * (time.perf_counter() - start))
    return found


def main() -> None:
    baseline = bare_step()
    command = [sys.executable, "-m", "simrobot", "go2", "host", "--no-browser"]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL) as host:
        try:
            robot = Robot(host.pid)

            def walk(count: int) -> None:
                if count % 50 == 1:
                    robot.sport.send(api.SportCall.MOVE, '{"x": 0.5, "y": 0, "z": 0}')

            measure_rates(robot, "Walking under `hybrid`", baseline, walk)
            measure_rates(robot, "A command for every state", baseline, lambda _: robot.send(q=HOME, kp=60, kd=3))
            delays = latencies(robot)
        finally:
            host.terminate()
    figure("From a command to the state, median", statistics.median(delays), "ms", at_most=4)
    figure("From a command to the state, 99th percentile", np.percentile(delays, 99), "ms")
    finish()


if __name__ == "__main__":
    if "--in-namespace" not in sys.argv:  # DDS looks for peers by itself.
        os.execvp("unshare", ["unshare", "--map-root-user", "--net", sys.executable, *sys.argv, "--in-namespace"])
    subprocess.run([shutil.which("ip") or "/usr/sbin/ip", "link", "set", "lo", "up"], check=True)
    main()
