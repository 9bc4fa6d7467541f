"""LeKiwi with full collisions in a Chromium tab with software WebGL, driven through the SDK.

With `--long`, it drives for ten minutes instead of one, to watch the heap.
"""

import math
import sys
import time

import httpx
import numpy as np
from report import figure, finish, size
from stage import open_page
from tqdm import trange

import simrobot
from simrobot.channels import to_vector
from simrobot.protocol import API, CONTROL_RATE
from simrobot.robots import RobotOptions, open_physics

NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"


def action(t):
    """Drive a circle while the arm swings."""
    return {
        "x.vel": 0.1,
        "theta.vel": 0.4,
        "arm_shoulder_pan.pos": 0.6 * math.sin(t),
        "arm_elbow_flex.pos": 1.0 + 0.4 * math.cos(t),
        "arm_gripper.pos": 0.5 + 0.4 * math.sin(2 * t),
    }


def allow(page):
    page.get_by_label("Until I stop it").check()
    page.get_by_role("button", name="Allow external control").click()
    page.get_by_role("button", name="Withdraw external control").wait_for()


def pictures(page):
    return int(page.locator("canvas[data-frames]").get_attribute("data-frames"))


def drive(robot, seconds, each_second=lambda: None):
    """Give each round's ms, the number of lost leases and timeouts, and simulated time over the clock's."""
    rounds, failures, marks = [], 0, []
    control, begun = robot.control(), time.monotonic()
    for second in trange(seconds, unit="s", mininterval=10, leave=False):
        for tick in range(CONTROL_RATE):
            t = second + tick / CONTROL_RATE
            time.sleep(max(0, begun + t - time.monotonic()))
            start = time.monotonic()
            try:
                robot.observe()
                control.act(action(t))
                marks.append((robot.observe().sim_time, time.monotonic()))
            except (simrobot.StaleError, simrobot.RequestTimeoutError):
                failures += 1
                control.close()
                control = robot.control()
            rounds.append(1000 * (time.monotonic() - start))
        each_second()
    control.close()
    simulated, elapsed = np.subtract(marks[-1], marks[0])
    return rounds, failures, simulated / elapsed


def real_time(seconds):
    with simrobot.launch("lekiwi") as robot:
        native, _, _ = drive(robot, 3)
    with simrobot.launch("lekiwi", backend="browser") as robot, open_page(robot.page_url) as page:
        figure("First picture, from opening the link", page.evaluate(NEXT_FRAME) / 1000, "s", at_most=3)
        allow(page)
        with httpx.Client(headers={"Authorization": f"Bearer {robot.token}"}, trust_env=False) as http:
            reports = []

            def sample():
                reports.append(http.get(f"{robot.url}{API}/tab").json())

            sample()
            before = pictures(page)
            rounds, failures, pace = drive(robot, seconds, sample)
        drawn = pictures(page) - before
    heap = [report["heapBytes"] / 1e6 for report in reports]
    over = np.diff([report["turnsOverBudget"] for report in reports]) > 0
    name = "Observe, act, observe at 30 Hz: mean (baseline: the native back end, with no page)"
    figure(name, np.mean(rounds), "ms", at_most=5, baseline=np.mean(native))
    figure("The same: p95", np.percentile(rounds, 95), "ms", at_most=10, baseline=np.percentile(native, 95))
    figure("Timeouts and lost leases", failures, "", at_most=0)
    figure("Simulated time against the clock", 100 * abs(pace - 1), "%", at_most=0.5)
    figure("Seconds with a turn over its 8 ms budget", 100 * over.mean(), "%", at_most=0.999)
    figure("WASM heap", max(heap), "MB", at_most=280)
    figure("Its growth meanwhile", heap[-1] - heap[0], "MB", at_most=0)
    figure("Pictures that the page drew meanwhile", drawn / seconds, "fps")


def unpaced(seconds):
    """A second of simulated time a request, so that the physics is what is timed."""
    physics = open_physics(RobotOptions("lekiwi"))
    substeps = round(1 / physics.model.opt.timestep)
    with simrobot.launch("lekiwi", backend="browser", lockstep=True) as robot, open_page(robot.page_url) as page:
        allow(page)
        with robot.control() as control:
            begun = time.monotonic()
            accepted = [control.step(action(second), substeps).result.values for second in range(seconds)]
            in_tab = time.monotonic() - begun
    begun = time.monotonic()
    for targets in accepted:
        physics.apply_action(to_vector(physics.profile.actions, targets))
        physics.step(substeps)
    native = time.monotonic() - begun
    figure("Unpaced physics (baseline: native)", seconds / in_tab, "x real time", at_least=8, baseline=seconds / native)


if __name__ == "__main__":
    real_time(size(600 if "--long" in sys.argv else 60))
    unpaced(size(60))
    finish()
