"""LeRobot on the plugin: the robot's round trip, `lerobot-record`'s frame rate, demos and fit. Needs LeRobot 0.7."""

import io
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import redirect_stderr
from pathlib import Path

from lerobot.robots.lekiwi import LeKiwiClient, LeKiwiClientConfig
from report import figure, finish

import simrobot
from lerobot_robot_mujoco import MujocoRobot, MujocoRobotConfig

BIN = Path(sys.executable).parent
EPISODE = 20  # s
DEMOS = 100  # episodes


def mean_ms(*calls, seconds=3.0):
    start, rounds = time.perf_counter(), 0
    while time.perf_counter() - start < seconds:
        for call in calls:
            call()
        rounds += 1
    return 1000 * (time.perf_counter() - start) / rounds


def round_trip():
    action = {"theta.vel": 10.0}
    with redirect_stderr(io.StringIO()):  # It prints the page's link, token and all.
        robot = MujocoRobot(MujocoRobotConfig(cameras={}, seed=0))
    with robot:
        ours = mean_ms(robot.get_observation, lambda: robot.send_action(action))
    with simrobot.launch("lekiwi", task="pick-cube", seed=0) as bridge:
        with bridge.control(resume=True) as control:
            bare = mean_ms(bridge.observe, lambda: control.act({"theta.vel": 0.17}))
        figure("get_observation + send_action, no cameras (floor: the SDK's)", ours, "ms", at_most=5, floor=bare)

        command = [BIN / "simrobot", "lekiwi", "host", "--port-zmq-cmd=0", "--port-zmq-observations=0"]
        environment = os.environ | {"SIMROBOT_URL": bridge.page_url}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as host:
            try:
                commands, observations = map(int, re.findall(r":(\d+)", host.stdout.readline()))
                ports = {"port_zmq_cmd": commands, "port_zmq_observations": observations}
                with LeKiwiClient(LeKiwiClientConfig(remote_ip="127.0.0.1", cameras={}, **ports)) as client:
                    theirs = mean_ms(client.get_observation, lambda: client.send_action(action))
            finally:
                host.terminate()
        figure("the same with LeRobot's LeKiwiClient, on the 30 Hz host", theirs, "ms")
        figure("both cameras at full size, from the bridge", mean_ms(bridge.frames), "ms")


def recording():
    with tempfile.TemporaryDirectory() as home:
        command = [BIN / "lerobot-record", "--robot.type=mujoco", "--robot.seed=0", "--teleop.type=mujoco_expert"]
        command += ["--dataset.repo_id=local/bench", f"--dataset.root={home}/data", "--dataset.single_task=Bench"]
        command += ["--dataset.num_episodes=1", f"--dataset.episode_time_s={EPISODE}"]
        command += ["--dataset.push_to_hub=false", "--play_sounds=false"]
        environment = os.environ | {"HF_HOME": home, "HF_HUB_OFFLINE": "1"}
        run = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if run.returncode:
            sys.exit(run.stderr)
        frames = json.loads(Path(home, "data/meta/info.json").read_text())["total_frames"]
    # LeRobot's loop sleeps to the end of each frame and never catches up, so it stays just under its nominal rate.
    figure("lerobot-record, both cameras at full size, default flags", frames / EPISODE, "fps", at_least=29.5)


def seconds_of(*arguments):
    start = time.perf_counter()
    run = subprocess.run([BIN / "simrobot", "lerobot", *arguments], capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr)
    return time.perf_counter() - start


def demonstrations():
    cameras = "{wrist: {width: 128, height: 96}, front: {width: 128, height: 96}}"
    flags = ["--profile=so101", "--task=pick-place", "--randomize", f"--cameras={cameras}", f"--episodes={DEMOS}"]
    with tempfile.TemporaryDirectory() as folder:
        minutes = seconds_of("demos", *flags, f"--root={folder}/data") / 60
    figure(
        f"1,000 randomised SO-101 episodes, two 128x96 cameras, from {DEMOS}", minutes * 1000 / DEMOS, "min", at_most=30
    )


def fitting():
    with tempfile.TemporaryDirectory() as folder:
        seconds_of(
            "demos", "--profile=so101", "--task=pick-place", "--cameras={}", "--episodes=30", f"--root={folder}/data"
        )
        stiffer = {"formatVersion": 1, "extends": "so101", "parameters": {"servo": {"kp": 18}}}
        Path(folder, "start.json").write_text(json.dumps(stiffer))
        taken = seconds_of(
            "fit", f"--root={folder}/data", f"--profile={folder}/start.json", f"--output={folder}/arm.json"
        )
    figure("simrobot lerobot fit, on 30 episodes", taken, "s", at_most=180)


if __name__ == "__main__":
    round_trip()
    recording()
    demonstrations()
    fitting()
    finish()
