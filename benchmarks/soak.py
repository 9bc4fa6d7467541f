"""`python benchmarks/soak.py [MINUTES]`: one lease, both cameras and an open page, in a furnished room."""

import math
import statistics
import sys
import time

import psutil
from report import figure, finish
from stage import open_page
from tqdm import trange

import simrobot

minutes = float(sys.argv[1]) if sys.argv[1:] else 30
with simrobot.launch("lekiwi", scene="room", task="tidy") as robot:
    (bridge,) = psutil.Process().children()
    with open_page(robot.page_url):
        robot.frames()
        memory = []
        with robot.control() as control:  # without resume, a lost lease raises
            for _ in trange(round(60 * minutes), unit="s", mininterval=10):
                until = time.monotonic() + 1
                while (now := time.monotonic()) < until:
                    control.act({"x.vel": 0.1, "theta.vel": -0.5, "arm_shoulder_pan.pos": 0.6 * math.sin(now / 3)})
                    robot.frames()
                    time.sleep(max(0, now + 1 / 30 - time.monotonic()))
                memory.append((bridge.memory_info().rss, psutil.Process().memory_info().rss))
for name, samples in zip(("bridge", "client"), zip(*memory, strict=True), strict=True):
    early, late = statistics.median(samples[20:50]), statistics.median(samples[-30:])
    figure(f"{name}: memory after {minutes:g} minutes on one lease", late / 1e6, "MB")
    figure(f"{name}: growth since the first minute", 100 * (late / early - 1), "%", at_most=5)
finish()
