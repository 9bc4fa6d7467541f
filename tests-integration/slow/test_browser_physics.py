"""MuJoCo WASM in Chromium is the same physics: LeKiwi's checks, replays of native runs, and the tab's cameras."""

import math
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest

import simrobot
from simrobot.channels import to_values
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.protocol import Camera
from simrobot.robots import RobotOptions, open_physics

pytestmark = pytest.mark.slow

PAN, LIFT, ELBOW, WRIST, ROLL, GRIPPER = (
    f"arm_{name}.pos" for name in ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll", "gripper"]
)
SAG = 0.05  # rad: how far weight and friction keep a joint from its target
FLOOR = 0  # the id of its geom

SCENES = """
import mujoco
from simrobot.hooks import TaskEntry, hookimpl
from simrobot.task import Task

class Wall(Task):
    instruction, max_steps, channels = "", 1, []
    def build(self, spec):
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.02, 1, 0.03], pos=[0.57, 0, 0.03])
    def start(self, model, data, rng):
        pass
    def score(self, observation, task):
        return 0.0, False

class Ball(Wall):
    def build(self, spec):
        spec.worldbody.add_body(mocap=True).add_geom(size=[0.008, 0, 0])
    def start(self, model, data, rng):
        data.joint("arm_gripper").qpos = 0.36
        mujoco.mj_kinematics(model, data)
        hand = data.body("gripper")
        data.mocap_pos[0] = hand.xpos + hand.xmat.reshape(3, 3) @ [0.1, 0, 0.0003]

@hookimpl
def simrobot_tasks():
    return [TaskEntry("wall", "", "lekiwi", Wall), TaskEntry("ball", "", "lekiwi", Ball)]
"""


class Bench:
    """One tab in lockstep, which is given one model after another."""

    def __init__(self, robot, tab):
        self.robot, self.tab = robot, tab

    def take(self, name, task=None, seed=0):
        served = self.robot.describe()
        if (served.profile_id, served.task) != (name, task):
            httpx.post(
                f"{self.robot.url}/api/control/v1/model",
                json={"robot": name, "task": task},
                headers={"Authorization": f"Bearer {self.robot.token}"},
                trust_env=False,
                timeout=60,
            ).raise_for_status()
        self.tab("reset", seed=seed)
        self.tab("grant", grant="lasting")
        self.control = self.robot.control()
        return self.robot.observe().values

    def run(self, seconds, values):
        steps = round(seconds / self.control.descriptor.timestep)
        return self.control.step(values, steps).observation.values

    def contacts(self, until):
        """The force of each contact but the three wheels' with the floor, as the page shows them."""
        now = self.robot.observe().sim_time
        view = until(lambda: (view := self.tab.view)["observation"]["simTime"] == now and view)
        return [contact["force"] for contact in view["contacts"] if FLOOR not in contact["geoms"]]


@pytest.fixture(scope="module")
def bench(opening_tab, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "scenes-1.0.dist-info").mkdir()
    (site / "scenes-1.0.dist-info" / "METADATA").write_text("Name: scenes\nVersion: 1.0\n")
    (site / "scenes-1.0.dist-info" / "entry_points.txt").write_text("[simrobot]\nmain = scenes\n")
    (site / "scenes.py").write_text(SCENES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(site))
        robot = simrobot.launch("lekiwi", task="wall", backend="browser", lockstep=True)
    with robot, opening_tab(robot.page_url, size=(480, 320)) as tab:
        yield Bench(robot, tab)


def test_lekiwi_stands_for_30_seconds(bench, until):
    bench.take("lekiwi", "wall")
    start = bench.run(1, {})  # The arm sinks onto its servos.
    for _ in range(3):
        end = bench.run(10, {})
    assert bench.robot.observe().sim_time == pytest.approx(31)
    for channel in ("base.x", "base.y", "base.z", "base.qx", "base.qy", "base.qz", PAN, LIFT, ELBOW, WRIST):
        assert end[channel] == pytest.approx(start[channel], abs=0.001)
    assert bench.contacts(until) == []


@pytest.mark.parametrize("sign", [1, -1])
def test_lekiwi_drives_and_turns(bench, sign):
    for along, across in ("xy", "yx"):
        bench.take("lekiwi", "wall")
        end = bench.run(2, {f"{along}.vel": 0.1 * sign})
        assert 0.19 <= sign * end[f"base.{along}"] <= 0.21
        assert abs(end[f"base.{across}"]) < 0.002
    bench.take("lekiwi", "wall")
    end = bench.run(2, {"theta.vel": 0.5 * sign})
    assert 2 * math.atan2(end["base.qz"], end["base.qw"]) == pytest.approx(sign, rel=0.07)


def test_a_wall_stops_lekiwi_while_its_odometry_counts_on(bench):
    bench.take("lekiwi", "wall")
    stopped = bench.run(5, {"x.vel": 0.1})
    later = [bench.run(0.1, {"x.vel": 0.1}) for _ in range(10)]
    assert 0.38 < stopped["base.x"] < 0.44
    assert later[-1]["base.x"] == pytest.approx(stopped["base.x"], abs=0.002)
    assert np.mean([values["x.vel"] for values in later]) > 0.08


def test_each_joint_follows_and_the_structure_stops_the_elbow(bench, until):
    bench.take("lekiwi", "wall")
    bench.run(0.5, {ELBOW: 1.69})
    assert bench.run(0.5, {})[ELBOW] == pytest.approx(1.563, abs=0.02)
    assert bench.contacts(until)
    bench.run(1, {ELBOW: 0})
    bench.run(1, {LIFT: 0, ELBOW: -1.3, WRIST: 0})
    for channel, targets in {PAN: (-1, 1), LIFT: (-0.8, 0), WRIST: (-1, 1), ROLL: (-1, 1), GRIPPER: (0, 1)}.items():
        for target in targets:
            assert bench.run(1, {channel: target})[channel] == pytest.approx(target, abs=SAG)
    assert bench.run(0.1, {})[ELBOW] == pytest.approx(-1.3, abs=SAG)
    assert bench.contacts(until) == []


def test_stop_cuts_a_long_step_short(bench, until):
    bench.take("lekiwi", "wall")
    with simrobot.SimRobotClient(bench.robot.page_url) as watcher, ThreadPoolExecutor(1) as pool:
        bench.tab.page.evaluate(
            """() => spy.worker.addEventListener("message", ({ data }) => {
                if (data.event?.view?.observation.simTime > 0 && !spy.sent) spy.sent = spy.call({ op: "stop" });
            })"""
        )
        steps = pool.submit(lambda: [bench.control.step({"theta.vel": 1}, 10_000) for _ in range(20)])
        with pytest.raises(simrobot.StaleError, match="Stop"):
            steps.result()
        assert round(watcher.observe().sim_time / watcher.describe().timestep) % 10_000


def test_a_16_mm_ball_stops_the_gripper(bench, until):
    bench.take("lekiwi", "ball")
    assert 0.162 < 1.92 * bench.run(1, {GRIPPER: 0})[GRIPPER] < 0.216  # rad from shut
    assert max(bench.contacts(until)) > 1
    assert bench.run(0.8, {GRIPPER: 0.5})[GRIPPER] == pytest.approx(0.5, abs=0.01)


def replay(bench, physics, choose, substeps, done):
    """Record a native run, play its actions in the tab, and give the largest difference in any channel."""
    descriptor, actions = physics.describe(), []
    while not done():
        actions.append(choose().clip(physics.actions.low, physics.actions.high))
        physics.apply_action(physics.validate_action(actions[-1]))
        physics.step(substeps)
    for action in actions:
        seen = bench.control.step(to_values(descriptor.action_channels, action), substeps).observation
    assert seen.sim_time == pytest.approx(physics.data.time)
    task = list(bench.robot.task().values.values()) if physics.task else []
    gap = np.abs([*seen.values.values(), *task] - np.append(physics.read_observation(), physics.read_task())).max()
    print(f"{descriptor.profile_id}: {len(actions)} actions end {gap:.1e} from the native run")
    return gap


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_a_recorded_pick_ends_where_the_native_run_does(bench, until, seed):
    bench.take("lekiwi", "pick-cube", seed)
    physics = open_physics(RobotOptions("lekiwi", "pick-cube"))
    physics.reset(seed)
    expert = physics.task.make_expert()

    def lifted():
        assert physics.data.time < 15
        return physics.task.score(physics.read_observation(), physics.read_task())[1]

    def choose():
        return expert.act(physics.read_observation(), physics.read_task())

    assert replay(bench, physics, choose, round(1 / 30 / physics.model.opt.timestep), lifted) < 1e-6
    assert bench.robot.task().success
    until(lambda: (bench.tab.view["score"] or {}).get("success"))


def red_spot(image):
    red = image[..., 0] > 2 * image[..., 1:].max(axis=-1).astype(int)
    assert red.sum() > 20
    return [*np.argwhere(red).mean(axis=0), np.sqrt(red.sum())]


def test_the_tab_sees_the_cube_where_the_native_camera_does(bench):
    bench.take("lekiwi", "pick-cube", seed=1)
    physics = open_physics(RobotOptions("lekiwi", "pick-cube"))
    physics.reset(1)
    rig = CameraRig(physics.model)
    frames = bench.robot.frames()
    assert {name: image.shape for name, image in frames.images.items()} == {
        "front": (480, 640, 3),
        "wrist": (640, 480, 3),
    }
    assert frames.observation.values == bench.robot.observe().values
    for image in (frames.images["front"], bench.robot.frames({"front": (321, 203)}).images["front"]):
        [native] = rig.render(physics.data, [Camera(name="front", width=image.shape[1], height=image.shape[0])])
        assert red_spot(image) == pytest.approx(red_spot(native), abs=1)
    rig.close()


def test_steps_go_on_while_a_large_picture_is_drawn(bench):
    bench.take("lekiwi", "pick-cube")
    with simrobot.SimRobotClient(bench.robot.page_url) as watcher, ThreadPoolExecutor(1) as pool:
        frames, times = pool.submit(watcher.frames, {"front": (2048, 2048)}), []
        while not frames.done():
            times.append(bench.control.step({}, 1).observation.sim_time)
    assert sum(moment > frames.result().observation.sim_time for moment in times) > 5


def test_two_seconds_of_go2_trotting_end_where_the_native_run_does(bench):
    bench.take("go2")
    physics, controller = open_physics(RobotOptions("go2")), simrobot.make_controller("go2", "rl")
    controller.reset(physics.read_observation())
    substeps = round(controller.period / physics.model.opt.timestep)

    def choose():
        return controller.act(physics.read_observation(), np.array([0.5, 0, 0, 1]))

    assert replay(bench, physics, choose, substeps, lambda: physics.data.time > 1.999) < 1e-6
    assert physics.data.qpos[0] > 0.5
