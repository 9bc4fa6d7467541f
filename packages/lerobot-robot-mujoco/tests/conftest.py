"""These tests need real LeRobot, 0.6.1 or 0.7: see `nox -s lekiwi_compat`. LeRobot runs offline, in a scratch home."""

import functools
import io
import json
import math
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

import pytest

import simrobot

# Set on import, because LeRobot reads some of these when the test modules import it.
HOME = Path(tempfile.mkdtemp(prefix="simrobot-compat-"))
for name in ("DISPLAY", "WAYLAND_DISPLAY", "HF_LEROBOT_HOME", "HF_DATASETS_CACHE"):
    os.environ.pop(name, None)
os.environ.update(HF_HOME=str(HOME), HF_HUB_OFFLINE="1", OMP_NUM_THREADS="1")

IS_06 = version("lerobot").startswith("0.6.")
collect_ignore = ["test_lerobot_07.py", "test_tutorial.py"] if IS_06 else ["test_lerobot_06.py"]


def pytest_unconfigure():
    shutil.rmtree(HOME)


def pytest_collection_modifyitems(items):
    for item in (item for item in items if Path(__file__).parent in item.path.parents):
        item.add_marker(pytest.mark.timeout(600))  # A test may be the one that waits for a dataset and a policy.


class Commands:
    """Runs the installed commands as subprocesses. `bridge` is a launched bridge to attach the robot to."""

    cameras = "{front: {width: 64, height: 48}, wrist: {width: 48, height: 64}}"

    @contextmanager
    def start(self, command, *args, bridge=None, **environment):
        if bridge:
            args, environment = (*args, f"--robot.url={bridge.url}"), {**environment, "SIMROBOT_TOKEN": bridge.token}
        with subprocess.Popen(
            [Path(sys.executable).with_name(command), *map(str, args)],
            env={**os.environ, **environment},
            cwd=HOME,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def run(self, *args, status=0, **options):
        with self.start(*args, **options) as process:
            return self.finish(process, status)

    def finish(self, process, status=0):
        output = process.stdout.read()
        assert process.wait() == status, output[-4000:]
        return output

    def read_until(self, process, text):
        """Return the next line of output that holds `text`."""
        seen = []
        for line in process.stdout:
            if text in line:
                return line
            seen.append(line)
        pytest.fail(f"The command ended without printing {text!r}:\n{''.join(seen)[-4000:]}")

    def record(self, root, *args, episodes=1, seconds=2.0, reset=0.2):
        """The arguments of a `lerobot-record`."""
        return (
            *("lerobot-record", "--dataset.repo_id=local/test", f"--dataset.root={root}", "--dataset.single_task=Test"),
            *(f"--dataset.num_episodes={episodes}", f"--dataset.episode_time_s={seconds}"),
            *(f"--dataset.reset_time_s={reset}", "--dataset.push_to_hub=false", "--play_sounds=false", *args),
        )

    def replay(self, root, *args, episode=0):
        """The arguments of a `lerobot-replay`."""
        dataset = ("--dataset.repo_id=local/test", f"--dataset.root={root}", f"--dataset.episode={episode}")
        return "lerobot-replay", *dataset, "--play_sounds=false", *args


@pytest.fixture(scope="session")
def commands():
    return Commands()


@pytest.fixture
def run_here(monkeypatch):
    """Runs one of LeRobot's commands in this process, which has paid for the imports already."""

    def run(command, *args, bridge=None):
        if bridge:
            args = (*args, f"--robot.url={bridge.url}")
            monkeypatch.setenv("SIMROBOT_TOKEN", bridge.token)
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", [command, *map(str, args)])
            patch.setattr(sys, "stdin", io.StringIO())
            module = import_module(f"lerobot.scripts.{command.replace('-', '_')}")
            patch.setattr(module, "init_logging", lambda *args, **options: None)  # It would keep pytest's stderr.
            module.main()

    return run


@pytest.fixture
def leader(monkeypatch):
    """Registers `--teleop.type=stand_in` in this process, and gives the pose that it holds."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    return import_module("stand_in_leader").POSE


@pytest.fixture
def observed(monkeypatch):
    """Gathers the bridge's true observation at each `get_observation` of a command that runs in this process."""
    from lerobot_robot_mujoco import MujocoRobot

    observations = []
    get_observation = MujocoRobot.get_observation

    def watch(robot):
        observation = get_observation(robot)  # On LeRobot 0.6, this is what starts a recorded episode.
        observations.append(robot.client.observe().values)
        return observation

    monkeypatch.setattr(MujocoRobot, "get_observation", watch)
    return observations


@pytest.fixture(scope="session")
def aim():
    """`aim(robot)` is where the arm's targets put its grasp point, in m, and how far its fingers point down, in rad."""
    import mujoco

    from simrobot.robots import RobotOptions, open_physics

    open_once = functools.cache(lambda name: open_physics(RobotOptions(name)))

    def find(robot):
        physics = open_once(robot.options.name)
        targets = robot.client.observe().targets
        for key in physics.profile.arms[0].joints:
            physics.data.joint(key.removesuffix(".pos")).qpos = targets[key]
        mujoco.mj_kinematics(physics.model, physics.data)
        site = physics.data.site("gripper")
        return [*site.xpos, math.atan2(-site.xmat[6], site.xmat[0])]

    return find


@pytest.fixture
def released(tmp_path):
    """A folder of what release 0.1 wrote for LeKiwi's pick-cube with the seed 5, one episode each.

    `demos` and `interrupted.partial` come from `simrobot lerobot demos`, and `recorded` from `lerobot-record`.
    """
    with tarfile.open(Path(__file__).with_name("released") / "datasets-0.1.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


@pytest.fixture(scope="session")
def holding(operating):
    """`with holding(bridge, "KeyW"):` keeps keys and gamepad axes down on the page."""

    @contextmanager
    def hold(bridge, *keys, axes=()):
        with operating(bridge) as operator, ThreadPoolExecutor() as pool:
            released = threading.Event()

            def send(**pressed):
                operator.socket.send(json.dumps({"type": "input", "input": pressed}))

            def repeat():
                while not released.wait(0.1):
                    send(keys=keys, axes=axes)

            send(keys=keys, axes=axes)
            operator("observe")  # Answered only once the input is in.
            repeating = pool.submit(repeat)
            try:
                yield
            finally:
                released.set()
            repeating.result()
            send()
            operator("observe")

    return hold


@pytest.fixture
def make_robot():
    """Makes and connects robots through LeRobot's factory, with no cameras unless some are asked for."""
    from lerobot.robots import make_robot_from_config

    from lerobot_robot_mujoco import MujocoRobotConfig

    with ExitStack() as stack:
        yield lambda **flags: stack.enter_context(make_robot_from_config(MujocoRobotConfig(**{"cameras": {}} | flags)))


@pytest.fixture(scope="session")
def load():
    """Gives a dataset, and its columns as arrays for each episode."""
    import numpy as np
    from lerobot.datasets import LeRobotDataset

    def read(root):
        dataset = LeRobotDataset("local/test", root=root, video_backend="pyav")
        columns = dataset.select_columns(["episode_index", "index", "action", "observation.state"])[:]
        columns = {name: np.array([np.asarray(value) for value in values]) for name, values in columns.items()}
        masks = [columns["episode_index"] == episode for episode in range(dataset.num_episodes)]
        return dataset, [{name: values[mask] for name, values in columns.items()} for mask in masks]

    return read


@pytest.fixture(scope="session")
def pick(commands, tmp_path_factory):
    """The root of a lockstep recording of the expert in pick-cube's scene 5, and the task's state at its end."""
    root = tmp_path_factory.mktemp("pick") / "dataset"
    flags = ("--robot.type=mujoco", "--robot.cameras={}", "--robot.seed=5", "--teleop.type=mujoco_expert")
    with simrobot.launch("lekiwi", task="pick-cube", lockstep=True) as bridge:
        if IS_06:
            commands.run(*commands.record(root, *flags, seconds=8), bridge=bridge)
        else:
            commands.run(*commands.record(root, *flags, "--robot.end_on_success=true", seconds=60), bridge=bridge)
        return root, bridge.task()


@pytest.fixture(scope="session")
def demos(commands, tmp_path_factory):
    """The root of four demonstrations of reach, as video."""
    root = tmp_path_factory.mktemp("demos") / "dataset"
    flags = ("--task=reach", "--episodes=4", f"--root={root}", f"--cameras={commands.cameras}")
    commands.run("simrobot", "lerobot", "demos", *flags)
    return root


@pytest.fixture(scope="session")
def policy(commands, demos, tmp_path_factory):
    """A small ACT after a few steps of `lerobot-train`, and what that printed."""
    folder = tmp_path_factory.mktemp("policy") / "run"
    output = commands.run(
        *("lerobot-train", "--dataset.repo_id=local/test", f"--dataset.root={demos}", "--dataset.video_backend=pyav"),
        f"--config_path={Path(__file__).parents[3] / 'examples/act-small.json'}",
        *("--policy.device=cpu", "--policy.dim_model=64", "--policy.dim_feedforward=64", "--policy.chunk_size=10"),
        *("--optimizer.lr=1e-3", "--scheduler.num_warmup_steps=1", "--steps=20", "--log_freq=10", "--batch_size=4"),
        *("--env.type=mujoco", "--env.episode_length=2"),
        *("--env_eval_freq=20", "--eval.n_episodes=1", "--eval.batch_size=1"),
        *(f"--output_dir={folder}", "--wandb.enable=false" if IS_06 else "--trackio.enable=false"),
    )
    return folder / "checkpoints/last/pretrained_model", output
