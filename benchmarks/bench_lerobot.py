"""LeRobot 0.7 on the plugin: the robot's round trip, its env, recording, and the commands on datasets."""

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

from measure import SIMROBOT, Cost, cost_of, seconds
from report import QUICK, figure, finish, size

import simrobot

SMALL_CAMERAS = "{wrist: {width: 128, height: 96}, front: {width: 128, height: 96}}"
TWO_CAMERAS = "--robot.cameras={wrist: {width: 640, height: 480}, front: {width: 640, height: 480}}"
SO101 = ["--profile=so101", "--task=pick-place"]


def mean_ms(*calls):
    start, rounds = time.perf_counter(), 0
    while time.perf_counter() - start < 2:
        for call in calls:
            call()
        rounds += 1
    return 1000 * (time.perf_counter() - start) / rounds


def round_trip():
    from lerobot.robots.lekiwi import LeKiwiClient, LeKiwiClientConfig

    from lerobot_robot_mujoco import MujocoRobot, MujocoRobotConfig

    action = {"theta.vel": 10.0}
    with redirect_stderr(io.StringIO()):  # It prints the page's link, token and all.
        robot = MujocoRobot(MujocoRobotConfig(cameras={}, seed=0))
    with robot:
        ours = mean_ms(robot.get_observation, lambda: robot.send_action(action))
    with simrobot.launch("lekiwi", task="pick-cube", seed=0) as bridge:
        with bridge.control(resume=True) as control:
            bare = mean_ms(bridge.observe, lambda: control.act({"theta.vel": 0.17}))
        name = "`get_observation` and `send_action`, no cameras (baseline: the SDK alone)"
        figure(name, ours, "ms", at_most=5, baseline=bare)

        command = [*SIMROBOT, "lekiwi", "host", "--port-zmq-cmd=0", "--port-zmq-observations=0"]
        environment = os.environ | {"SIMROBOT_URL": bridge.page_url}
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as host:
            try:
                commands, observations = map(int, re.findall(r":(\d+)", host.stdout.readline()))
                ports = {"port_zmq_cmd": commands, "port_zmq_observations": observations}
                with LeKiwiClient(LeKiwiClientConfig(remote_ip="127.0.0.1", cameras={}, **ports)) as client:
                    theirs = mean_ms(client.get_observation, lambda: client.send_action(action))
            finally:
                host.terminate()
        figure("The same with LeRobot's `LeKiwiClient`, on the 30 Hz host", theirs, "ms")


def env_step():
    from lerobot_robot_mujoco.env import MujocoEnv
    from simrobot.mujoco.env import make_env

    plugin, plain = MujocoEnv("pick-place", "so101", cameras={}), make_env("so101", "pick-place", cameras=[])
    seen, _ = plugin.reset(seed=0)
    ours = seconds(lambda: plugin.step(seen["agent_pos"]), 500)
    first, _ = plain.reset(seed=0)
    bare = seconds(lambda: plain.step(first["state"][:6]), 500)
    figure("A step of LeRobot's env, no cameras (baseline: the Gymnasium env)", 1e3 * ours, "ms", baseline=1e3 * bare)


def recording(folder: Path, where: str, flags: list[str], duration: int):
    root = folder / f"recorded {where}"
    command = [Path(sys.executable).with_name("lerobot-record"), "--robot.type=mujoco", "--robot.seed=0", *flags]
    command += ["--teleop.type=mujoco_expert", "--dataset.repo_id=local/bench", f"--dataset.root={root}"]
    command += ["--dataset.single_task=Bench", "--dataset.num_episodes=1", f"--dataset.episode_time_s={duration}"]
    cost_of(*command, "--dataset.push_to_hub=false", "--play_sounds=false")
    frames = json.loads((root / "meta/info.json").read_text())["total_frames"]
    # LeRobot's loop sleeps to the end of each frame and never catches up, so it stays just under its nominal rate.
    figure(f"`lerobot-record` with two cameras at full size, {where}", frames / duration, "fps", at_least=29.5)


def lerobot(*arguments: object) -> Cost:
    return cost_of(*SIMROBOT, "lerobot", *arguments)


def demonstrations(folder: Path):
    flags = [*SO101, "--randomize", f"--cameras={SMALL_CAMERAS}", "--workers=2"]
    counts = (2, 4) if QUICK else (4, 40)
    few, many = (lerobot("demos", *flags, f"--episodes={count}", f"--root={folder}/{count}") for count in counts)
    name = f"`demos`: {counts[1]} randomised SO-101 episodes with two 128x96 cameras (baseline: {counts[0]})"
    figure(name, many.seconds, "s", baseline=few.seconds)
    figure("The same: the largest process's memory", many.megabytes, "MB", baseline=few.megabytes)
    each = (many.seconds - few.seconds) / (counts[1] - counts[0])
    minutes = (few.seconds + each * (1000 - counts[0])) / 60
    figure("A thousand such episodes, extrapolated from those two", minutes, "min", at_most=30)

    few, many = (lerobot("compare", f"--root={folder}/{count}") for count in counts)
    figure(f"`compare` on those {counts[1]} episodes (baseline: {counts[0]})", many.seconds, "s", baseline=few.seconds)
    figure("The same: memory", many.megabytes, "MB", baseline=few.megabytes)


def fitting(folder: Path):
    root = Path(os.environ["SIMROBOT_ASSETS"], "so101_dataset")
    taken = lerobot("fit", f"--root={root}", f"--output={folder}/arm.json").seconds
    figure("`fit` to a real SO-101's recording", taken, "s", at_most=180)


if __name__ == "__main__":
    # The commands come before this process imports LeRobot, since a child's peak memory starts at its parent's.
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"HF_HOME": home, "HF_HUB_OFFLINE": "1"}
        cost_of(sys.executable, "-c", "import lerobot_robot_mujoco.demos")  # A new install compiles on first use.
        demonstrations(Path(home))
        fitting(Path(home))
        recording(Path(home), "LeKiwi on `floor`", [], size(20))
        recording(Path(home), "LeKiwi in `room`", ["--robot.task=fetch", "--robot.scene=room"], size(20))
        recording(Path(home), "SO-101 on `tabletop`", ["--robot.profile=so101", TWO_CAMERAS], size(20))
        round_trip()
        env_step()
    finish()
