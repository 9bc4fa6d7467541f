"""Small cameras in Gymnasium beside the first release, full-size ones through a bridge, and each kind of picture."""

import time
from functools import partial

import peers
from measure import seconds
from report import figure, finish, size

import simrobot
from simrobot.channels import to_values, to_vector
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.protocol import Camera
from simrobot.robots import RobotOptions, open_physics

CAMERAS = ["front", "wrist"]
PLACES = [("lekiwi", "floor"), ("lekiwi", "room"), ("so101", "tabletop")]

STEP_RATE = f"""
import time
from simrobot.mujoco.env import make_env

def rate(robot, **options):
    with make_env(robot, "pick-cube", cameras=dict.fromkeys({CAMERAS}, (128, 96)), **options) as env:
        expert = env.unwrapped.task.make_expert()
        seen, _ = env.reset(seed=0)
        start = time.perf_counter()
        for _ in range({size(300)}):
            seen, _, terminated, truncated, _ = env.step(expert.act(seen["state"], seen["task"]))
            if terminated or truncated:
                seen, _ = env.reset()
                expert.reset(seen["state"], seen["task"])
        return {size(300)} / (time.perf_counter() - start)
"""


def small_cameras() -> None:
    ours = STEP_RATE + f"print(*(rate(robot, scene=scene) for robot, scene in {PLACES}))"
    theirs = STEP_RATE + "print(rate('lekiwi'))"
    rates, (released,) = peers.take_turns(ours, theirs, peers.release_python(), rounds=size(2))
    for (robot, scene), rate in zip(PLACES, rates, strict=True):
        name = f"Two 128x96 cameras, `{robot}` in `{scene}` (baseline: 0.1.0's LeKiwi on its floor)"
        figure(name, rate, "steps/s", at_least=max(100, released / 2), baseline=released)


def bridge_cameras(name: str, scene: str) -> None:
    """As fast as frames come, while the expert drives in real time."""
    physics = open_physics(RobotOptions(name, "pick-cube", scene=scene))
    assert physics.task
    expert = physics.task.make_expert()
    with simrobot.launch(name, task="pick-cube", scene=scene, seed=0) as robot:
        descriptor = robot.describe()
        robot.frames(CAMERAS)
        with robot.control(resume=True) as control:
            count, first, start = 0, robot.observe().sim_time, time.perf_counter()
            while time.perf_counter() - start < size(5):
                seen = to_vector(descriptor.observation_channels, robot.frames(CAMERAS).observation.values)
                action = expert.act(seen, to_vector(descriptor.task_channels, robot.task().values))
                control.act(to_values(descriptor.action_channels, action))
                count += 1
            simulated, elapsed = robot.observe().sim_time - first, time.perf_counter() - start
    cameras = [camera for camera in descriptor.cameras if camera.name in CAMERAS]
    drawing = seconds(partial(CameraRig(physics.model).render, physics.data, cameras), 40)
    where = f"`{name}` in `{scene}`"
    title = f"Two full-size cameras through the SDK, with actions, {where} (baseline: drawing alone)"
    figure(title, count / elapsed, "fps", at_least=30, baseline=1 / drawing)
    figure(f"The simulation while they are drawn, {where}", simulated / elapsed, "x real time", at_least=0.98)


def kinds_of_picture() -> None:
    physics = open_physics(RobotOptions("so101", "pick-place"))
    rig = CameraRig(physics.model)
    for width, height in ((128, 96), (640, 480)):
        cameras = [Camera(name="front", width=width, height=height)]
        fast = 1e3 * seconds(partial(rig.render, physics.data, cameras), 20)
        high = 1e3 * seconds(partial(rig.render, physics.data, cameras, quality="high"), 20)
        measured = 1e3 * seconds(partial(rig.measure, physics.data, cameras, ["front"], ["front"]), 20)
        where = f"{width}x{height} on `tabletop` (baseline: a fast picture)"
        figure(f"A picture in high quality, {where}", high, "ms", baseline=fast)
        figure(f"Depth and segmentation, {where}", measured, "ms", baseline=fast)


if __name__ == "__main__":
    small_cameras()
    for place in PLACES:
        bridge_cameras(*place)
    kinds_of_picture()
    finish()
