"""The LeKiwi's cameras, tasks and experts through the SDK, against a real bridge."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import mujoco
import numpy as np
import pytest

import simrobot
from simrobot.channels import to_values, to_vector
from simrobot.protocol import CONTROL_RATE
from simrobot.robots import RobotOptions, open_physics
from simrobot_lekiwi import ENV_IDS


def expert_action(expert, descriptor, state):
    observation = to_vector(descriptor.observation_channels, state.observation.values)
    return expert.act(observation, to_vector(descriptor.task_channels, state.values))


def test_a_lockstep_bridge_gives_the_envs_own_frames_and_scores():
    sizes = {"front": (80, 60), "wrist": (45, 61)}
    env = gym.make(ENV_IDS["reach"], cameras=sizes)
    env.reset(seed=8)
    expert, success = env.unwrapped.task.make_expert(), False
    with simrobot.launch("lekiwi", task="reach", lockstep=True, seed=8) as robot, robot.control() as control:
        descriptor = robot.describe()
        shapes = {name: (image.shape, image.dtype) for name, image in robot.frames().images.items()}
        assert shapes == {"front": ((480, 640, 3), np.uint8), "wrist": ((640, 480, 3), np.uint8)}
        while not success:
            action = expert_action(expert, descriptor, robot.task())
            control.step(to_values(descriptor.action_channels, action))
            seen, reward, success, truncated, _ = env.step(action)
            frames, state = robot.frames(sizes), robot.task()
            assert not truncated
            assert (state.reward, state.success) == (pytest.approx(reward), success)
            assert list(frames.observation.values.values()) == pytest.approx(seen["state"], abs=1e-9)
            for name, image in frames.images.items():
                assert np.abs(image.astype(int) - seen[f"pixels/{name}"]).mean() < 0.1


def test_a_frame_shows_the_instant_of_its_observation_while_the_robot_turns():
    env = gym.make(ENV_IDS["navigate"], cameras=[]).unwrapped
    half_height = np.tan(np.radians(env.physics.model.camera("front").fovy[0] / 2))
    env.reset(seed=2)
    model, data, yaws, turn = env.physics.model, env.physics.data, [], 0.5
    beacon = data.geom("goal/1").xpos.copy()
    with simrobot.launch("lekiwi", task="navigate", seed=2) as robot:
        robot.frames(["front"])
        with robot.control(resume=True) as control:
            while len(yaws) < 8 or np.ptp(yaws) < 0.1:
                if yaws and abs(yaws[-1]) > 0.1:
                    turn = -np.copysign(turn, yaws[-1])
                control.act({"theta.vel": turn})
                frames = robot.frames(["front"])
                pose = [frames.observation.values[f"base.{axis}"] for axis in ("x", "y", "z", "qw", "qx", "qy", "qz")]
                data.joint("base").qpos = pose
                mujoco.mj_fwdKinematics(model, data)
                x, _, z = (beacon - data.camera("front").xpos) @ data.camera("front").xmat.reshape(3, 3)
                sky = frames.images["front"][:260].astype(int)
                _, columns = np.nonzero(sky[..., 1] > 2 * sky[..., [0, 2]].max(axis=-1))
                # One pixel is 5 ms of the turn.
                assert columns.mean() + 0.5 == pytest.approx(320 - 240 * x / z / half_height, abs=1)
                yaws.append(2 * np.arctan2(pose[6], pose[3]))


SLOW_CAMERAS = """
import pathlib, time
from simrobot.mujoco.rendering.cameras import CameraRig

def render(*arguments, draw=CameraRig.render, gate=pathlib.Path({gate!r})):
    gate.touch()
    while gate.exists():
        time.sleep(0.01)
    return draw(*arguments)

CameraRig.render = render
"""


def test_physics_actions_and_the_watchdog_go_on_while_a_frame_is_drawn(install_plugin, tmp_path, until):
    gate = tmp_path / "drawing"
    install_plugin("slow_cameras", SLOW_CAMERAS.format(gate=str(gate)))
    with simrobot.launch("lekiwi") as robot, ThreadPoolExecutor() as pool, robot.control(resume=True) as control:
        frames = pool.submit(robot.frames, {"front": (8, 8)})
        try:
            until(gate.exists)
            until(lambda: control.act({"x.vel": 0.2}) and robot.observe().values["base.x"] > 0.03)
            until(lambda: robot.observe().paused)
            assert not frames.done()
        finally:
            gate.unlink(missing_ok=True)
        assert frames.result().observation.values["base.x"] < 0.001


def test_the_expert_places_the_cube_in_real_time():
    task = open_physics(RobotOptions("lekiwi", "pick-place")).task
    expert = task.make_expert()
    with simrobot.launch("lekiwi", task="pick-place", seed=3) as robot, robot.control(resume=True) as control:
        descriptor = robot.describe()
        while not (state := robot.task()).success:
            assert state.observation.sim_time < task.max_steps / CONTROL_RATE
            control.act(to_values(descriptor.action_channels, expert_action(expert, descriptor, state)))
            time.sleep(1 / CONTROL_RATE)


def test_with_no_opengl_frames_are_refused_and_the_robot_still_drives(monkeypatch):
    monkeypatch.setenv("MUJOCO_GL", "off")
    with simrobot.launch("lekiwi", lockstep=True) as robot, robot.control() as control:
        with pytest.raises(simrobot.UnsupportedError, match="OpenGL"):
            robot.frames()
        assert control.step({"x.vel": 0.2}, 300).observation.values["base.x"] > 0.03


def test_the_doctor_finds_everything_working():
    run = subprocess.run([sys.executable, "-m", "simrobot", "doctor"], capture_output=True, text=True)
    statuses = {name: status for status, name, *_ in map(str.split, run.stdout.splitlines()[1:])}
    assert statuses == dict.fromkeys(["plugins", "physics", "cameras", "video", "gymnasium", "bridge"], "ok")
    assert run.returncode == 0
