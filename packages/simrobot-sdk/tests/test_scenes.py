"""Any robot stands in any scene: the built-in ones, and a user's MJCF."""

import math

import mujoco
import numpy as np
import pytest

from simrobot import IncompatibleModelError, PluginError
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.mujoco.scenes.terrain import Rubble, Slope, Stairs
from simrobot.profile import Profile
from simrobot.robots import RobotOptions, compose, open_physics, open_scene

SCENES = ["floor", "tabletop", "room", "stairs", "slope", "rubble", "course"]
BALL = """<mujoco>{defaults}<worldbody>{floor}
<body name="ball" pos="0 0 0.1"><freejoint/><geom name="ball" size="0.1" {mask}/></body></worldbody>{rest}
<sensor><framepos name="pos" objtype="body" objname="ball"/></sensor>
<keyframe><key name="home" qpos="0 0 0.1 1 0 0 0"/></keyframe></mujoco>"""
PROFILE = Profile.model_validate(
    {
        "formatVersion": 1,
        "id": "ball",
        "version": 1,
        "keyframe": "home",
        "actions": [],
        "actuators": [],
        "observations": [{"id": "z", "unit": "m", "mode": "position", "terms": [{"sensor": "pos", "index": 2}]}],
    }
)
PLANE = '<geom type="plane" size="1 1 1" pos="0 0 {}"/>'
SLAB = '<geom type="box" size="1 1 0.05" pos="0 0 {}" {}/>'


def ball_in(scene, floor="", mask="", rest="", defaults=""):
    spec = mujoco.MjSpec.from_string(BALL.format(floor=floor, mask=mask, rest=rest, defaults=defaults))
    return compose(PROFILE, spec, scene=scene and open_scene(str(scene))).physics


def heights(physics):
    """At the start, and after half a second."""
    first = physics.read_observation()[0]
    physics.step(250)
    return [first, physics.read_observation()[0]]


@pytest.fixture
def mjcf(tmp_path):
    def write(bodies, rest=""):
        (tmp_path / "my scene.xml").write_text(f"<mujoco>{rest}<worldbody>{bodies}</worldbody></mujoco>")
        return tmp_path / "my scene.xml"

    return write


@pytest.mark.parametrize("scene", [None, *SCENES])
def test_a_robot_rests_at_the_origin_of_every_scene(scene):
    assert heights(ball_in(scene)) == pytest.approx([0.1, 0.1], abs=1e-3)


@pytest.mark.parametrize("scene", SCENES)
def test_a_scene_is_the_same_each_time(scene):
    assert ball_in(scene).describe() == ball_in(scene).describe()


def test_a_scene_says_how_high_its_ground_is():
    stairs = Stairs(rise=0.2)
    treads = [stairs.ground_height(x, 1) for x in np.arange(0.85, stairs.end + 0.3, 0.3)]
    assert treads == pytest.approx([0, 0.2, 0.4, 0.6, 0.8, 1, 1, 1, 1, 0.8, 0.6, 0.4, 0.2, 0])
    slope = Slope(degrees=25)
    rise = math.tan(math.radians(25))
    assert [slope.ground_height(x, 0) for x in (0.99, 2, 3.5, slope.end - 0.5)] == pytest.approx(
        [0, rise, 2 * rise, rise / 2], abs=1e-6
    )
    assert open_scene("tabletop").ground_height(1, 0) == -0.75
    assert open_scene("room").ground_height(1, 0) == pytest.approx(0.006)


def test_rubble_is_as_rough_as_it_says_and_follows_its_seed():
    points = np.random.default_rng(0).uniform((1, -1.5), (4, 1.5), (600, 2))
    fields = [Rubble(height=0.1, seed=seed) for seed in (0, 0, 1)]
    first, again, other = ([rubble.ground_height(*point) for point in points] for rubble in fields)
    assert min(first) == 0
    assert 0.085 < max(first) <= 0.1
    assert first == again != other


@pytest.mark.parametrize(
    ("bodies", "ground"),
    [
        (PLANE.format(0.1), 0.1),
        (PLANE.format(-0.4), -0.4),
        (PLANE.format(0) + SLAB.format(0.05, ""), 0.1),
        (PLANE.format(0) + SLAB.format(0.7, 'rgba="0 0 0 0"'), 0.75),
        (PLANE.format(0) + SLAB.format(2.5, ""), 0),
        (PLANE.format(-3) + SLAB.format(-0.05, ""), 0),
        (PLANE.format(0) + SLAB.format(0.3, 'contype="0" conaffinity="0"'), 0),
        ('<geom size="0.2" pos="2 0 0"/>', 0),
    ],
    ids=["raised", "sunk", "platform", "unseen table", "ceiling", "cellar", "only seen", "no ground"],
)
def test_a_robot_stands_on_what_an_mjcf_scene_has_at_the_origin(mjcf, bodies, ground):
    assert heights(ball_in(mjcf(bodies))) == pytest.approx([ground + 0.1] * 2, abs=1e-3)


def test_a_robot_stands_on_a_height_field_and_on_a_mesh(mjcf):
    assets = """<asset><hfield name="h" nrow="2" ncol="2" size="1 1 0.2 0.3"/>
    <mesh name="m" vertex="-1 -1 0.2  1 -1 0.2  0 1 0.2  0 0 -1"/></asset>"""
    for geom in ('<geom type="hfield" hfield="h" pos="0 0 0.2"/>', '<geom type="mesh" mesh="m"/>'):
        assert heights(ball_in(mjcf(geom, assets))) == pytest.approx([0.3, 0.3], abs=2e-3)


@pytest.mark.filterwarnings("error")
def test_an_mjcf_scene_brings_its_cameras_and_loose_things_but_not_its_physics(mjcf):
    things = """<camera name="side" pos="0 0 2" resolution="32 24"/><light pos="0 0 3"/>
    <body name="ball" pos="1 0 0.5"><freejoint/><geom name="ball" size="0.1"/></body>"""
    settings = '<option timestep="0.01" gravity="0 0 -1"/><size memory="9M"/><visual><map znear="0.2"/></visual>'
    physics = ball_in(mjcf(PLANE.format(0.1) + things, settings + '<keyframe><key name="home"/></keyframe>'))
    assert (physics.model.opt.timestep, physics.model.opt.gravity[2]) == (0.002, -9.81)
    assert physics.data.body("scene/ball").xpos.tolist() == [1, 0, 0.5]
    (image,) = CameraRig(physics.model).render(physics.data, physics.describe().cameras)
    assert image.shape == (24, 32, 3)


@pytest.mark.parametrize(
    "model",
    [
        {"floor": PLANE.format(0)},
        {
            "floor": '<geom type="plane" size="1 1 1" contype="4" conaffinity="0"/>',
            "mask": 'contype="0" conaffinity="4"',
        },
        {
            "defaults": '<default><geom contype="0" conaffinity="0"/></default>',
            "floor": '<geom name="floor" type="plane" size="1 1 1"/>',
            "rest": '<contact><pair geom1="floor" geom2="ball"/></contact>',
        },
    ],
    ids=["plain", "bit masks", "pairs"],
)
def test_a_models_own_floor_gives_way_to_a_scene(model):
    assert ball_in(None, **model).model.ngeom == 2
    physics = ball_in("tabletop", **model)
    assert heights(physics) == pytest.approx([0.1, 0.1], abs=1e-3)
    physics.data.qpos[0] = 1
    mujoco.mj_forward(physics.model, physics.data)
    physics.step(750)
    assert physics.read_observation()[0] == pytest.approx(-0.65, abs=1e-3)


def test_a_wrong_scene_is_refused_with_the_way_out(tmp_path):
    with pytest.raises(PluginError, match=r"No scene 'kitchen'; use one of .*'room'"):
        open_scene("kitchen")
    with pytest.raises(IncompatibleModelError, match="no file"):
        open_scene(str(tmp_path / "gone.xml"))


def test_a_model_file_takes_a_scene(tmp_path):
    (tmp_path / "ball.xml").write_text(BALL.format(floor="", mask="", rest="", defaults=""))
    physics = open_physics(RobotOptions(str(tmp_path / "ball.xml"), scene="room"))
    assert physics.describe().scene == "room"
    assert (physics.model.geom_type == int(mujoco.mjtGeom.mjGEOM_PLANE)).sum() == 1
