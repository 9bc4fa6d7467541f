"""A stop ends motion and not effort, and a step lasts 1/30 s: on real robots, through a real bridge."""

import time

import mujoco
import numpy as np
import pytest

import simrobot
from simrobot.channels import at_rest, to_values, to_vector
from simrobot.robots import RobotOptions, open_physics

BOOM = """<mujoco><option timestep="{timestep}" integrator="implicitfast"/>
  <worldbody><body pos="0 0 1"><joint name="lift" axis="0 1 0" damping="1"/>
    <geom type="capsule" fromto="0 0 0 0.4 0 0" size="0.02" mass="1"/></body>{cameras}</worldbody>
  <actuator><position name="lift" joint="lift" kp="10" ctrlrange="-2 2"/></actuator>
  <keyframe><key name="home" qpos="0" ctrl="-0.1962"/></keyframe>
</mujoco>"""


@pytest.fixture
def boom(tmp_path):
    def write(timestep=0.002, cameras=0):
        file = tmp_path / "boom.xml"
        eyes = "".join(f'<camera name="c{index}" pos="0 0 3" resolution="32 24"/>' for index in range(cameras))
        file.write_text(BOOM.format(timestep=timestep, cameras=eyes))
        return file

    return write


def lift_cube(robot):
    """The task's expert lifts the cube. Returns the cube's height."""
    descriptor = robot.describe()
    expert = open_physics(RobotOptions(descriptor.profile_id, descriptor.task)).task.make_expert()

    def inputs(state):
        seen = to_vector(descriptor.observation_channels, state.observation.values)
        return seen, to_vector(descriptor.task_channels, state.values)

    expert.reset(*inputs(robot.task()))
    with robot.control(resume=True) as control:
        for _ in range(3000):
            if (state := robot.task()).success:
                break
            control.act(to_values(descriptor.action_channels, expert.act(*inputs(state))))
            if not descriptor.capabilities.lockstep:
                time.sleep(1 / 30)
        assert state.success
        run(robot, control, {}, 1)
    return robot.task().values["cube.z"]


def run(robot, control, action, seconds):
    end = robot.observe().sim_time + seconds
    while robot.observe().sim_time < end:
        control.act(action)
        if not control.descriptor.capabilities.lockstep:
            time.sleep(0.01)


@pytest.mark.slow
def test_a_cube_is_carried_through_fifty_notebook_cells():
    with simrobot.launch("lekiwi", task="pick-cube", seed=0) as robot:
        height = lift_cube(robot)
        start = robot.observe().values
        for _ in range(50):
            with robot.control(resume=True) as control:
                run(robot, control, {"x.vel": 0.05}, 0.1)
        end = robot.task()
    assert end.values["cube.z"] == pytest.approx(height, abs=0.003)
    assert np.hypot(*(end.observation.values[axis] - start[axis] for axis in ("base.x", "base.y"))) > 0.2


def test_fifty_stops_and_pauses_keep_a_carried_cube(operating):
    with simrobot.launch("lekiwi", task="pick-cube", seed=0, lockstep=True) as robot, operating(robot) as operator:
        height = lift_cube(robot)
        for button in 25 * ["stop", "pause"]:
            with robot.control() as control:
                control.step({"x.vel": 0.05}, rate=10)
                operator(button)
            operator("grant", grant="lasting")
        assert robot.task().values["cube.z"] == pytest.approx(height, abs=0.003)


def grip_force(physics):
    model, data = physics.model, physics.data
    mujoco.mj_forward(model, data)
    force, total = np.zeros(6), 0
    for index, geoms in enumerate(data.contact.geom):
        if model.body("cube").id in model.geom_bodyid[geoms]:
            mujoco.mj_contactForce(model, data, index, force)
            total += force[0]
    return total


def advance(physics, seconds):
    physics.step(round(seconds / physics.model.opt.timestep))


@pytest.mark.parametrize("name", ["lekiwi", "so101"])
def test_fifty_stops_change_neither_a_grip_nor_a_resting_joint(name):
    physics = open_physics(RobotOptions(name, "pick-cube"))
    physics.reset(1)
    expert = physics.task.make_expert()
    expert.reset(physics.read_observation(), physics.read_task())
    while not physics.task.score(physics.read_observation(), physics.read_task())[1]:
        assert physics.data.time < 30
        physics.apply_action(physics.validate_action(expert.act(physics.read_observation(), physics.read_task())))
        advance(physics, 1 / 30)
    physics.apply_action(to_vector(physics.profile.actions, at_rest(physics.profile.actions, physics.targets)))
    advance(physics, 1)
    start, arm = physics.get_state(), [servo.id for servo in physics.profile.actions if servo.stop == "hold"]

    def after_fifty(stop):
        physics.set_state(start)
        for _ in range(50):
            stop()
            advance(physics, 0.02)
        return physics.data.actuator_length[: len(arm)].copy(), grip_force(physics)

    # Beside a run with no stops, since friction lets a loaded joint creep.
    (left_alone, full_force), (stopped, force) = after_fifty(lambda: None), after_fifty(physics.safe_stop)
    assert full_force > 5
    assert force == pytest.approx(full_force, rel=0.01)
    assert stopped == pytest.approx(left_alone, abs=2e-4)


@pytest.mark.parametrize("name", ["lekiwi", "so101"])
def test_a_joint_stopped_at_full_speed_comes_to_rest_nearby(name):
    physics = open_physics(RobotOptions(name))
    profile = physics.profile
    for channel in [channel for channel in profile.actions if channel.stop == "hold" and channel.unit == "rad"][:5]:
        for limit in (channel.min, channel.max):
            physics.reset()
            advance(physics, 0.5)
            physics.apply_action(to_vector(profile.actions, physics.targets | {channel.id: limit}))
            advance(physics, 0.15)
            physics.safe_stop()
            stopped_at = to_values(profile.observations, physics.read_observation())[channel.id]
            advance(physics, 1)
            rested_at = to_values(profile.observations, physics.read_observation())[channel.id]
            assert rested_at == pytest.approx(stopped_at, abs=0.1), (channel.id, limit)


@pytest.mark.parametrize("seconds", [0.02, 0.04])
def test_a_go2_stopped_as_it_drops_into_a_squat_lands_on_legs_that_carry_it(seconds):
    physics = open_physics(RobotOptions("go2"))
    advance(physics, 0.5)
    physics.apply_action(np.tile([0, 1.3, -2.5], 4))
    advance(physics, seconds)
    assert physics.data.ncon == 0
    physics.safe_stop()
    stopped_at = physics.data.actuator_length.copy()
    advance(physics, 2)
    assert physics.data.actuator_length == pytest.approx(stopped_at, abs=0.1)


def test_a_go2_with_no_controller_does_not_sink():
    with simrobot.launch("go2") as robot:
        heights = []
        for seconds in [0.5] + 12 * [0.05]:
            with robot.control(resume=True) as control:
                run(robot, control, {}, seconds)
            heights.append(robot.observe().values["base.z"])
    assert heights[-1] == pytest.approx(heights[0], abs=0.005)
    assert heights[-1] > 0.23


@pytest.mark.parametrize("name", ["lekiwi", "one-joint"])
def test_a_gap_in_lockstep_changes_nothing_in_an_arms_run(name):
    with simrobot.launch(name, lockstep=True) as robot:
        reach = {channel.id: 0.9 for channel in robot.describe().action_channels if channel.stop == "hold"}
        with robot.control() as control:
            whole = [control.step({} if index else reach).observation.values for index in range(10)]
        robot.reset()
        for index, expected in enumerate(whole):
            with robot.control() as control:
                assert control.step({} if index else reach).observation.values == expected


def test_a_keyframes_controls_hold_its_pose_through_leases_and_resets(boom):
    with simrobot.launch(boom()) as robot:
        for _ in range(2):
            for _ in range(3):
                with robot.control(resume=True) as control:
                    assert control.targets == {"lift.pos": -0.1962}
                    run(robot, control, {}, 0.05)
            assert robot.observe().values["lift.pos"] == pytest.approx(0, abs=1e-6)
            assert robot.reset().targets == {"lift.pos": -0.1962}


def test_a_time_step_longer_than_a_step_is_shortened(boom):
    with simrobot.launch(boom(timestep=0.05), lockstep=True) as robot, robot.control() as control:
        assert [control.step({}).observation.sim_time for _ in range(30)][-1] == pytest.approx(1)


SLOW_START = """
import time
from simrobot.mujoco.rendering.cameras import CameraRig

start = CameraRig.__init__
CameraRig.__init__ = lambda *arguments: time.sleep(1.2) or start(*arguments)
"""


@pytest.mark.parametrize("resume", [False, True])
def test_the_first_frames_end_no_lease_and_twenty_cameras_are_not_too_many(boom, install_plugin, resume):
    install_plugin("slow_start", SLOW_START)
    with simrobot.launch(boom(cameras=20)) as robot, robot.control(resume=resume) as control:
        control.act({"lift.pos": 1})
        assert len(robot.frames().images) == 20
        assert control.act({}) == {"lift.pos": 1}
        seen = robot.observe()
    assert seen.applied_action_seq == 2
    assert seen.sim_time < 1  # time stood still once the action was 500 ms old
