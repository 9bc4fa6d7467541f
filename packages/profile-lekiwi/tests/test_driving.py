from itertools import product

import mujoco
import numpy as np
import pytest

BASE = ["x.vel", "y.vel", "theta.vel"]
WHEELS = ["base_left_wheel", "base_back_wheel", "base_right_wheel"]
TICK = 2 * np.pi / 4096  # rad/s
TOP_SPEED = 3000 * TICK
# LeRobot's wheel maths: drive directions, a base radius of 0.125 m and a wheel radius of 0.05 m.
BODY_TO_WHEELS = np.array([[np.cos(a), np.sin(a), 0.125] for a in np.radians([150, -90, 30])]) / 0.05


def wheel_targets(rig, velocity):
    rig.run(0, dict(zip(BASE, velocity, strict=True)))
    return np.array([rig.data.actuator(name).ctrl[0] for name in WHEELS])


def test_wheel_targets_follow_the_formula_and_saturate_together(rig):
    saturated = 0
    for velocity in np.random.default_rng(0).uniform(-1, 1, (200, 3)) * [0.3, 0.3, 1.5]:
        demand = BODY_TO_WHEELS @ velocity
        share = min(1, TOP_SPEED / np.abs(demand).max())
        saturated += share < 1
        assert wheel_targets(rig, velocity) == pytest.approx(demand * share, abs=1e-9)
    assert 20 < saturated < 180


def test_odometry_comes_from_the_measured_wheel_speeds(rig):
    rig.run(0.05, {"x.vel": 0.1, "y.vel": -0.05, "theta.vel": 0.4})
    speeds = [rig.data.joint(name).qvel[0] for name in WHEELS]
    assert [rig[f"{name}.vel"] for name in WHEELS] == speeds
    assert [rig[channel] for channel in BASE] == pytest.approx(np.linalg.solve(BODY_TO_WHEELS, speeds), abs=1e-9)
    assert 0.01 < rig["x.vel"] < 0.08


def test_it_stands_for_30_seconds(rig):
    rig.run(1)  # The arm sinks onto its servos.
    start = rig.data.qpos.copy()
    rig.adapter.step(round(30 / rig.model.opt.timestep))
    assert np.linalg.norm(rig.data.qpos[:3] - start[:3]) < 0.001
    assert rig.data.qpos[3:] == pytest.approx(start[3:], abs=0.002)
    assert rig.touching() == []


def replace_floor(kind):
    """Puts the robot on another kind of geom, whose top is level at z = 0."""

    def furnish(spec):
        spec.delete(spec.geom("floor"))
        ground = spec.worldbody.add_geom(name="ground", type=getattr(mujoco.mjtGeom, f"mjGEOM_{kind.upper()}"))
        ground.pos[2] = -0.1
        if kind == "box":
            ground.size = [2, 2, 0.1]
            ground.solref = [0.02, 1]  # MuJoCo's own soft contact, as in a scene that a user wrote
            ground.solimp[:2] = [0.9, 0.95]
        elif kind == "mesh":
            spec.add_mesh(name="slab", uservert=np.ravel(list(product([-2, 2], [-2, 2], [-0.1, 0.1]))))
            ground.meshname = "slab"
        else:
            heights = np.ones((41, 41))
            heights[0, 0] = 0  # MuJoCo scales the heights to span 0 to 1.
            spec.add_hfield(name="field", size=[2, 2, 0.1, 0.1], nrow=41, ncol=41, userdata=heights.ravel())
            ground.hfieldname = "field"

    return furnish


@pytest.fixture(scope="module", params=["plane", "box", "mesh", "hfield"])
def _grounded_rig(request, make_rig):
    return make_rig() if request.param == "plane" else make_rig(replace_floor(request.param))


@pytest.fixture
def any_ground(_grounded_rig):
    _grounded_rig.reset()
    return _grounded_rig


def add_slab(spec, start, height):
    """A box on the floor ahead, 0.6 m long."""
    box = mujoco.mjtGeom.mjGEOM_BOX
    spec.worldbody.add_geom(name="slab", type=box, size=[0.3, 1, height / 2], pos=[start + 0.3, 0, height / 2])


def drive(rig, seconds, speed):
    """Drive forward, and return the distance by odometry."""
    speeds = []
    rig.run(seconds, {"x.vel": speed}, watch=lambda: speeds.append(rig["x.vel"]))
    return sum(speeds) * rig.model.opt.timestep


@pytest.mark.parametrize("speed", [0.1, 0.25])
def test_it_crosses_a_6_mm_rug_within_five_percent_of_its_odometry(make_rig, speed):
    rig = make_rig(lambda spec: add_slab(spec, start=0.2, height=0.006))
    counted = drive(rig, 1.1 / speed, speed)
    assert rig["base.x"] > 1
    assert np.hypot(rig["base.x"] - counted, rig["base.y"]) < 0.05 * counted


def test_it_climbs_eight_degrees_and_stays_where_it_stops(make_rig):
    slope = np.radians(8)

    def add_ramp(spec):
        quat = [np.cos(slope / 2), 0, -np.sin(slope / 2), 0]
        spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[2, 1, 1e-3], pos=[0.2, 0, -1e-3], quat=quat)

    rig = make_rig(add_ramp)
    counted = drive(rig, 5, 0.2)
    assert rig["base.x"] == pytest.approx(counted, rel=0.05)
    assert rig["base.z"] == pytest.approx(0.0508 + (rig["base.x"] - 0.2) * np.tan(slope), abs=0.003)
    drive(rig, 1, 0)
    parked = rig["base.x"]
    drive(rig, 2, 0)
    assert rig["base.x"] == pytest.approx(parked, abs=0.001)


@pytest.mark.parametrize("speed", [0.1, 0.5])
def test_a_4_cm_step_stops_it(make_rig, speed):
    rig = make_rig(lambda spec: add_slab(spec, start=0.25, height=0.04))
    assert drive(rig, 4, speed) > 0.3
    assert rig["base.x"] < 0.15
    assert rig["base.z"] < 0.055


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("along", "across"), ["xy", "yx"])
def test_two_seconds_at_a_tenth_of_a_metre_a_second(any_ground, along, across, sign):
    rig = any_ground
    rig.run(2, {f"{along}.vel": 0.1 * sign})
    assert 0.19 <= sign * rig[f"base.{along}"] <= 0.21
    assert abs(rig[f"base.{across}"]) < 0.002
    assert rig["base.z"] == pytest.approx(0.0508, abs=0.0005)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "velocity", [(0.25, 0, 0), (0, 0.2, 0), (0, 0, 1.5), (0.1, 0.1, 0), (0.1, -0.1, 0), (0.08, 0.05, 0.6), (0.01, 0, 0)]
)
def test_steady_speed_is_within_five_percent(any_ground, velocity, sign):
    rig = any_ground
    velocity = sign * np.array(velocity)
    rig.run(0.8, dict(zip(BASE, velocity, strict=True)))
    expected = pytest.approx(velocity, rel=0.05, abs=0.01 * np.abs(velocity).max() if 0 in velocity else 0)
    ahead = (
        complex(rig["base.vx"], rig["base.vy"]) / complex(rig["base.qw"], rig["base.qz"]) ** 2
    )  # out of the world frame
    assert [ahead.real, ahead.imag, rig["base.wz"]] == expected
    assert [rig[channel] for channel in BASE] == expected


def test_only_the_friction_of_the_wheels_moves_it(make_rig):
    def polish(spec):
        spec.geom("floor").friction[0] = 1e-8

    rig = make_rig(polish)
    rig.run(1, {"x.vel": 0.1})
    assert rig["x.vel"] == pytest.approx(0.1, rel=0.05)
    assert abs(rig["base.x"]) < 0.002


def test_a_wall_stops_it_while_odometry_keeps_counting(make_rig):
    rig = make_rig(
        lambda spec: spec.worldbody.add_geom(
            name="wall", type=mujoco.mjtGeom.mjGEOM_BOX, size=[0.02, 1, 0.03], pos=[0.27, 0, 0.03]
        )
    )
    rig.run(2, {"x.vel": 0.1})
    stopped_at, counted, met = rig["base.x"], [], set()
    rig.run(2, watch=lambda: (counted.append(rig["x.vel"]), met.update(*(c[:2] for c in rig.touching()))))
    assert 0.08 < stopped_at < 0.14
    assert rig["base.x"] == pytest.approx(stopped_at, abs=0.002)
    assert np.mean(counted) > 0.08
    assert "wall" in met


@pytest.mark.parametrize("pan", [-1.65, -1.1, -0.5, 0, 0.5, 1.1, 1.65])
def test_it_does_not_tip_at_full_reach_even_when_it_brakes(rig, pan):
    rig.move({"arm_shoulder_lift.pos": 0, "arm_elbow_flex.pos": 0, "arm_wrist_flex.pos": 0}, speed=3)
    rig.move({"arm_shoulder_pan.pos": pan, "arm_shoulder_lift.pos": 1.33, "arm_elbow_flex.pos": -1.29}, speed=2)
    assert np.linalg.norm((rig.data.site("gripper").xpos - rig.data.joint("arm_shoulder_pan").xanchor)[:2]) > 0.43
    heights = []
    wheels = [rig.model.body(name).id for name in ["left_wheel", "back_wheel", "right_wheel"]]
    # Full speed towards the hand and to either side of it, then a dead stop.
    for heading in -pan + np.array([0, np.pi / 2, np.pi, -np.pi / 2]):
        for speed in [0.5, 0]:
            velocity = {"x.vel": speed * np.cos(heading), "y.vel": speed * np.sin(heading)}
            rig.run(0.4, velocity, watch=lambda: heights.append(rig.data.xpos[wheels, 2].max()))
    assert max(heights) - heights[-1] < 0.001
    assert abs(rig["base.qx"]) + abs(rig["base.qy"]) < 0.002
    assert rig.touching() == []
