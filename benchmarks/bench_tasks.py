"""The LeKiwi's Gymnasium environments and cameras, with full collisions."""

import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import gymnasium as gym
import mujoco
import numpy as np
from report import figure, finish

import simrobot
from simrobot.channels import to_values, to_vector
from simrobot.mujoco.env import make_env
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.mujoco.rendering.gl import open_context
from simrobot.protocol import CONTROL_RATE, Camera
from simrobot_lekiwi import ENV_IDS

PICK = ENV_IDS["pick-cube"]
SMALL = {"front": (128, 96), "wrist": (128, 96)}
Policy = Callable[[dict[str, Any]], Any]


def policy_for(env: Any, kind: str) -> Policy:
    """One action for each observation, or a batch for a batch."""
    if kind == "random":
        env.action_space.seed(0)
        return lambda _: env.action_space.sample()
    experts = [env.unwrapped.task.make_expert() for _ in range(getattr(env, "num_envs", 1))]
    if isinstance(env, gym.Env):
        return lambda seen: experts[0].act(seen["state"], seen["task"])
    return lambda seen: np.array([each.act(seen["state"][i], seen["task"][i]) for i, each in enumerate(experts)])


def run(env: gym.Env[Any, Any], kind: str, steps: int, after_step: Callable[[], None] = lambda: None) -> float:
    """Steps a second, with the policy and the resets."""
    policy = policy_for(env, kind)
    observation, _ = env.reset(seed=0)
    start = time.perf_counter()
    for _ in range(steps):
        observation, _, terminated, truncated, _ = env.step(policy(observation))
        after_step()
        if terminated or truncated:
            observation, _ = env.reset()
    return steps / (time.perf_counter() - start)


def bare(env: Any, kind: str, steps: int) -> float:
    """Steps a second of `mj_step` alone, from the states that `run` passes through."""
    physics, states = env.unwrapped.physics, []
    run(env, kind, steps, lambda: states.append(physics.get_state()))
    substeps = round(1 / 30 / physics.model.opt.timestep)
    start = time.perf_counter()
    for state, following in pairwise(states):
        mujoco.mj_setState(physics.model, physics.data, following, mujoco.mjtState.mjSTATE_INTEGRATION)
        ctrl = physics.data.ctrl.copy()
        mujoco.mj_setState(physics.model, physics.data, state, mujoco.mjtState.mjSTATE_INTEGRATION)
        physics.data.ctrl = ctrl
        mujoco.mj_step(physics.model, physics.data, substeps)
    return (steps - 1) / (time.perf_counter() - start)


def vector(kind: str, count: int = 32, steps: int = 150) -> float:
    envs = gym.make_vec(PICK, count, cameras=[], num_threads=2)
    policy = policy_for(envs, kind)
    observation, _ = envs.reset(seed=0)
    start = time.perf_counter()
    for _ in range(steps):
        observation, *_ = envs.step(policy(observation))
    return count * steps / (time.perf_counter() - start)


def state_only() -> None:
    for task, kind, target in [*((task, "expert", 25) for task in list(ENV_IDS)[:4]), ("pick-cube", "random", 10)]:
        env = gym.make(ENV_IDS[task], cameras=[])
        floor, rate = bare(env, kind, 1500), run(env, kind, 1500)
        name = f"{task}, state only, {kind}"
        figure(name, rate / CONTROL_RATE, "x real time", at_least=target, floor=floor / CONTROL_RATE)
        if task == "pick-cube":
            figure(f"{name}: vector env of 32 on two cores", vector(kind) / rate, "x one env", at_least=1.7)


def crowded_room() -> None:
    """Loose objects lie all round, while the expert fetches one. Ten times as many show how the costs grow."""
    kinds = ["block", "brick", "can", "ball", "cup", "wedge"]
    for count in (30, 300):
        place = "{x: [-1.3, 1.8], y: [-1.6, 0.7], yaw: [-3, 3]}"
        objects = ", ".join(f"o{i}: {{use: {kinds[i % len(kinds)]}, at: {place}}}" for i in range(count))
        goals = "[{say: Lift it., success: [{lifted: o0}]}]"
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "crowd.yaml")
            file.write_text(f"{{formatVersion: 1, scene: room, objects: {{{objects}}}, goals: {goals}}}")
            start = time.perf_counter()
            env = make_env("lekiwi", file, cameras=[])
            figure(f"room with {count} loose objects: opening", time.perf_counter() - start, "s")
        rate = run(env, "expert", 600 if count == 30 else 150) / CONTROL_RATE
        figure("  state only, expert", rate, "x real time", at_least=10 if count == 30 else None)


def small_cameras() -> None:
    with gym.make(PICK, cameras=SMALL) as env:
        rate = run(env, "expert", 400)
    env = gym.make(PICK, cameras=[])
    physics = env.get_wrapper_attr("physics")
    physics.model.vis.quality.offsamples = 0
    model, data = physics.model, physics.data
    _, gl = open_context()
    with gl.as_current():
        context, scene = mujoco.MjrContext(model, 50), mujoco.MjvScene(model, 2000)
        scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
        options, eye, viewport = mujoco.MjvOption(), mujoco.MjvCamera(), mujoco.MjrRect(0, 0, 128, 96)
        eye.type, pixels = mujoco.mjtCamera.mjCAMERA_FIXED, np.empty((96, 128, 3), np.uint8)

        def draw() -> None:
            for name in SMALL:
                eye.fixedcamid = model.camera(name).id
                mujoco.mjv_updateScene(model, data, options, None, eye, mujoco.mjtCatBit.mjCAT_ALL, scene)
                mujoco.mjr_render(viewport, scene, context)
                mujoco.mjr_readPixels(pixels, None, viewport, context)

        draw()
        floor = run(env, "expert", 400, draw)
        context.free()
    figure("pick-cube, two 128x96 cameras", rate, "steps/s", at_least=100, floor=floor)


def bridge_cameras(seconds: float = 6) -> None:
    """As fast as frames come, while the expert drives in real time."""
    env = gym.make(PICK, cameras=[])
    expert, physics = env.get_wrapper_attr("task").make_expert(), env.get_wrapper_attr("physics")
    with simrobot.launch("lekiwi", task="pick-cube", seed=0) as robot:
        descriptor = robot.describe()
        robot.frames()
        with robot.control() as control:
            count, first, start = 0, robot.observe().sim_time, time.perf_counter()
            while time.perf_counter() - start < seconds:
                seen = to_vector(descriptor.observation_channels, robot.frames().observation.values)
                action = expert.act(seen, to_vector(descriptor.task_channels, robot.task().values))
                control.act(to_values(descriptor.action_channels, action))
                count += 1
            simulated, elapsed = robot.observe().sim_time - first, time.perf_counter() - start
    cameras: list[Camera] = descriptor.cameras
    rig = CameraRig(physics.model)
    rig.render(physics.data, cameras)
    start = time.perf_counter()
    for _ in range(60):
        rig.render(physics.data, cameras)
    floor = 60 / (time.perf_counter() - start)
    figure("two full-size cameras through the SDK, with actions", count / elapsed, "fps", at_least=30, floor=floor)
    figure("  the simulation meanwhile", simulated / elapsed, "x real time", at_least=0.98)


if __name__ == "__main__":
    state_only()
    crowded_room()
    small_cameras()
    bridge_cameras()
    finish()
