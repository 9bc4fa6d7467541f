"""The native bridge through the SDK and the command line, beside a bare aiohttp echo."""

import copy
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from http.client import HTTPConnection

import mujoco
import numpy as np
import psutil
from report import figure, finish
from stage import open_page

import simrobot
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


def seconds(work, repeats):
    """The median time of one call."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def echo_seconds():
    with subprocess.Popen([sys.executable, "-c", ECHO], stdout=subprocess.PIPE, text=True) as server:
        with closing(HTTPConnection("127.0.0.1", int(server.stdout.readline()))) as connection:  # as the SDK does
            result = seconds(
                lambda: connection.request("POST", "/", b"x" * 500) or connection.getresponse().read(), 2000
            )
        server.kill()
    return result


def starting():
    bare = seconds(python("-c", "pass"), 7)
    figure("import simrobot, with Python's start", seconds(python("-c", "import simrobot"), 7), "s", at_most=0.25)
    figure("simrobot --help", seconds(python("-m", "simrobot", "--help"), 7), "s", at_most=0.3, floor=bare)
    script = "import simrobot, os; simrobot.launch('lekiwi').observe(); os._exit(0)"
    imports = seconds(python("-c", "import mujoco, aiohttp.web, pydantic.main"), 5)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    launch = seconds(lambda: subprocess.run([sys.executable, "-c", script], check=True, **quiet), 5)
    figure("launch to first observation (floor: the imports)", launch, "s", at_most=1.5, floor=imports)


def idling():
    command = [sys.executable, "-m", "simrobot", "serve", "lekiwi", "--no-browser"]
    with tempfile.TemporaryDirectory() as state:
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=os.environ | {"SIMROBOT_STATE_DIR": state}, **options) as child:
            link = next(line for line in child.stdout if "#token=" in line).strip()
            with open_page(link):
                bridge = psutil.Process(child.pid)
                figure("idle bridge, page open: CPU", bridge.cpu_percent(5), "% of a core", at_most=10)
                figure("idle bridge, page open: memory", bridge.memory_info().rss / 1e6, "MB", at_most=250)
                start = time.perf_counter()
                child.send_signal(signal.SIGINT)
                child.wait()
                figure("Ctrl-C to exit", time.perf_counter() - start, "s", at_most=1)


def requests(echo):
    for name in ("lekiwi", "go2"):
        with simrobot.launch(name, lockstep=True) as robot, robot.control() as control:
            figure(f"{name}: observe", 1e3 * seconds(robot.observe, 2000), "ms", floor=1e3 * echo)
            physics = open_physics(RobotOptions(name))
            substeps = round(1 / 30 / physics.model.opt.timestep)
            bare = seconds(lambda p=physics, n=substeps: mujoco.mj_step(p.model, p.data, n), 1000)
            rate = 1 / seconds(lambda c=control: c.step({}), 2000)
            figure(f"{name}: lockstep, 1/30 s a step", rate, "steps/s", at_least=700, floor=1 / (echo + bare))


def building():
    physics = open_physics(RobotOptions("lekiwi"))
    copying = 1e3 * seconds(lambda: copy.copy(physics.model), 10)
    figure(
        "LeKiwi's build (floor: a copy of the model)",
        1e3 * seconds(lambda: open_physics(RobotOptions("lekiwi")), 10),
        "ms",
        floor=copying,
    )
    figure("its fingerprint alone", 1e3 * seconds(physics._fingerprint, 10), "ms", floor=copying)


def resetting(echo):
    physics = open_physics(RobotOptions("lekiwi"))
    with simrobot.launch("lekiwi", lockstep=True) as robot, robot.control(resume=True) as control:
        bare = 2 * echo + seconds(physics.reset, 200)
        figure(
            "reset (floor: a claim, a request and the work)", 1e3 * seconds(control.reset, 500), "ms", floor=1e3 * bare
        )


def beside_a_large_frame():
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
    figure("the slowest act while two 4096x4096 frames are taken", 1e3 * max(waits), "ms", at_most=33)


def real_time(echo):
    with simrobot.launch("lekiwi") as robot, open_page(robot.page_url), robot.control() as control:
        rounds = []
        first, start = robot.observe().sim_time, time.perf_counter()
        for tick in range(1800):
            time.sleep(max(0, start + tick / 30 - time.perf_counter()))
            before = time.perf_counter()
            robot.observe()
            control.act({"x.vel": 0.1, "theta.vel": 0.4, "arm_shoulder_pan.pos": 0.5 * np.sin(tick / 40)})
            last = robot.observe().sim_time
            rounds.append(time.perf_counter() - before)
        elapsed = time.perf_counter() - start
    figure(
        "observe, act, observe at 30 Hz, page open: mean", 1e3 * np.mean(rounds), "ms", at_most=2.5, floor=3e3 * echo
    )
    figure("observe, act, observe at 30 Hz, page open: p95", 1e3 * np.percentile(rounds, 95), "ms", at_most=4)
    figure("simulated time against the clock, over 60 s", 100 * abs((last - first) / elapsed - 1), "%", at_most=0.5)


if __name__ == "__main__":
    starting()
    idling()
    round_trip = echo_seconds()
    requests(round_trip)
    resetting(round_trip)
    building()
    beside_a_large_frame()
    real_time(round_trip)
    finish()
