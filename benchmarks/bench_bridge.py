"""The native bridge through the SDK and the command line, beside a bare aiohttp echo."""

import copy
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import mujoco
import numpy as np
import psutil
from measure import SIMROBOT, seconds
from report import figure, finish, size
from stage import open_page

import simrobot
from simrobot._client.connection import Connection
from simrobot.robots import RobotOptions, open_physics

ECHO = """
import socket
from aiohttp import web
async def echo(request):
    return web.Response(body=await request.read())
app = web.Application()
app.router.add_route("*", "/", echo)
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
web.run_app(app, sock=listener, print=None, access_log=None)
"""


@contextmanager
def open_echo() -> Iterator[Callable[[], object]]:
    """Gives a call that sends 500 bytes and waits for them to come back, on the SDK's own kind of connection."""
    request = b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 500\r\n\r\n" + b"x" * 500
    with subprocess.Popen([sys.executable, "-c", ECHO], stdout=subprocess.PIPE, text=True) as server:
        try:
            with closing(Connection(f"http://127.0.0.1:{int(server.stdout.readline())}", 10)) as connection:
                yield lambda: connection.exchange(request, 10)
        finally:
            server.kill()


def python(*arguments: str) -> Callable[[], object]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return lambda: subprocess.run([sys.executable, *arguments], check=True, **quiet)


def starting() -> None:
    bare = seconds(python("-c", "pass"), 5)
    taken = seconds(python("-c", "import simrobot"), 5)
    figure("`import simrobot` (baseline: Python's start)", taken, "s", at_most=0.25, baseline=bare)
    figure("`simrobot --help`", seconds(python("-m", "simrobot", "--help"), 5), "s", at_most=0.3, baseline=bare)
    imports = seconds(python("-c", "import mujoco, aiohttp.web, pydantic.main"), 3)
    for name, arguments, target in [
        ("`launch` to the first observation (baseline: importing MuJoCo, aiohttp and pydantic)", "'lekiwi'", 1.5),
        ("The same with the task `pick-cube`", "'lekiwi', task='pick-cube'", None),
        ("The same for the Go2 under `hybrid`", "'go2', controller='hybrid'", None),
    ]:
        script = f"import simrobot, os; simrobot.launch({arguments}).observe(); os._exit(0)"
        figure(name, seconds(python("-c", script), 3), "s", at_most=target, baseline=imports)


def building() -> None:
    physics = open_physics(RobotOptions("lekiwi"))
    copying = 1e3 * seconds(lambda: copy.copy(physics.model), 10)
    taken = 1e3 * seconds(lambda: open_physics(RobotOptions("lekiwi")), 10)
    figure("LeKiwi's build and fingerprint (baseline: a copy of the model)", taken, "ms", baseline=copying)
    figure("The fingerprint alone", 1e3 * seconds(physics._fingerprint, 10), "ms", baseline=copying)


def idling() -> None:
    with tempfile.TemporaryDirectory() as state:
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        environment = os.environ | {"SIMROBOT_STATE_DIR": state}
        with subprocess.Popen([*SIMROBOT, "serve", "lekiwi", "--no-browser"], env=environment, **options) as child:
            try:
                with open_page(next(line for line in child.stdout if "#token=" in line).strip()):
                    bridge = psutil.Process(child.pid)
                    figure("An idle bridge, page open: CPU", bridge.cpu_percent(size(5)), "% of a core", at_most=10)
                    figure("The same: memory", bridge.memory_info().rss / 1e6, "MB", at_most=250)
                    start = time.perf_counter()
                    child.send_signal(signal.SIGINT)
                    child.wait()
                    figure("Ctrl-C to exit", time.perf_counter() - start, "s", at_most=1)
            finally:
                child.terminate()


def lockstep(name: str, round_trip: float) -> None:
    physics = open_physics(RobotOptions(name))
    substeps = round(1 / 30 / physics.model.opt.timestep)
    with simrobot.launch(name, lockstep=True) as robot, robot.control(resume=True) as control:
        taken = seconds(robot.observe, 2000)
        figure(f"`{name}`: `observe` (baseline: an aiohttp echo)", 1e3 * taken, "ms", baseline=1e3 * round_trip)
        bare = round_trip + seconds(lambda: mujoco.mj_step(physics.model, physics.data, substeps), 1000)
        taken = seconds(lambda: control.step({}), 2000)
        what = f"`{name}`: lockstep steps of 1/30 s (baseline: an echo and `mj_step`)"
        figure(what, 1 / taken, "a second", at_least=700, baseline=1 / bare)
        bare = 2 * round_trip + seconds(physics.reset, 200)
        what = f"`{name}`: `reset` with its claim (baseline: two echoes and the adapter's reset)"
        figure(what, 1e3 * seconds(control.reset, 500), "ms", baseline=1e3 * bare)


def beside_a_large_frame() -> None:
    script = "import simrobot; simrobot.SimRobotClient(input()).frames({'front': (4096, 4096), 'wrist': (4096, 4096)})"
    with simrobot.launch("lekiwi") as robot, robot.control(resume=True) as control:
        robot.frames()
        with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, text=True) as reader:
            print(robot.page_url, file=reader.stdin, flush=True)
            waits = []
            while reader.poll() is None:
                start = time.perf_counter()
                control.act({})
                waits.append(time.perf_counter() - start)
                time.sleep(0.005)
    if reader.returncode:
        sys.exit("The large frames failed, so the waits beside them mean nothing.")
    name = "The slowest `act` while two 4096x4096 frames are taken (baseline: the median)"
    figure(name, 1e3 * max(waits), "ms", baseline=1e3 * np.median(waits))


def paced(work: Callable[[int], object], duration: int) -> list[float]:
    """Call `work` at 30 Hz for so many seconds, and give each call's ms."""
    times = []
    start = time.perf_counter()
    for tick in range(30 * duration):
        time.sleep(max(0, start + tick / 30 - time.perf_counter()))
        before = time.perf_counter()
        work(tick)
        times.append(1e3 * (time.perf_counter() - before))
    return times


def real_time() -> None:
    with simrobot.launch("lekiwi") as robot, open_page(robot.page_url):
        with robot.control() as control:

            def one_round(tick: int) -> None:
                robot.observe()
                control.act({"x.vel": 0.1, "theta.vel": 0.4, "arm_shoulder_pan.pos": 0.5 * np.sin(tick / 40)})
                robot.observe()

            first, start = robot.observe().sim_time, time.perf_counter()
            rounds = paced(one_round, size(30))
            pace = (robot.observe().sim_time - first) / (time.perf_counter() - start)
        with open_echo() as echo:
            echo()
            echoes = paced(lambda _: (echo(), echo(), echo()), size(5))
    name = "Observe, act, observe at 30 Hz, page open: mean (baseline: three echoes at 30 Hz)"
    figure(name, np.mean(rounds), "ms", at_most=2.5, baseline=np.mean(echoes))
    figure("The same: p95", np.percentile(rounds, 95), "ms", at_most=4, baseline=np.percentile(echoes, 95))
    figure("Simulated time against the clock, meanwhile", 100 * abs(pace - 1), "%", at_most=0.5)


if __name__ == "__main__":
    starting()
    building()
    idling()
    with open_echo() as echo:
        round_trip = seconds(echo, 2000)
    lockstep("lekiwi", round_trip)
    lockstep("go2", round_trip)
    real_time()
    beside_a_large_frame()
    finish()
