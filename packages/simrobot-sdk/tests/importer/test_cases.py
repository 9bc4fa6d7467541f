"""Small models of the kinds that people publish, each with its right result."""

import json
import math
import re
from pathlib import Path

import mujoco
import numpy as np
import pytest

from simrobot import IncompatibleModelError
from simrobot.robots import RobotOptions, open_physics
from simrobot.testing import ContractError, check_robot

CASES = Path(__file__).parent / "cases"
RELEASED = Path(__file__).parent / "released"


def case(name, file="robot.urdf", **options):
    return open_physics(RobotOptions(str(CASES / name / file), **options))


def text(name, file="robot.urdf"):
    return (CASES / name / file).read_text()


def ids(channels):
    return [channel.id for channel in channels]


def drawn(physics):
    model = physics.model
    return [g for g in range(model.ngeom) if model.geom_group[g] < 3 and model.geom_bodyid[g] and model.geom_rgba[g, 3]]


def test_a_link_that_is_welded_to_the_mass_gets_none(caplog):
    assert case("mass-invented", floating=True).model.body_mass.sum() == pytest.approx(5, abs=1e-4)
    assert not caplog.text


def test_mass_that_is_made_up_is_told(robot, caplog):
    urdf = text("mass-invented").replace('"fixed"', '"continuous"')
    assert robot({"a.urdf": urdf}, floating=True).model.body_mass.sum() == pytest.approx(29)
    assert re.search(r"\['shell'\].* 24 kg of the 29 kg", caplog.text)


@pytest.mark.parametrize("friction", ["<mu1>0</mu1><mu2>0</mu2>", ""])
def test_a_fixed_caster_slides(robot, drive, friction):
    physics = robot({"a.urdf": text("caster-drag").replace("<mu1>0</mu1><mu2>0</mu2>", friction)})
    assert drive(physics, {"left.vel": 4, "right.vel": 4}, 3)["base.x"] == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize("friction", ["<mu1>0.2</mu1>", '<mu1 value="0.2"/><mu2 value="0.1"/>'])
def test_gazebos_friction_is_that_of_the_contact(robot, drive, friction):
    urdf = text("mass-invented").replace("</robot>", f'<gazebo reference="shell">{friction}</gazebo></robot>')
    physics = robot({"a.urdf": urdf}, floating=True)
    physics.data.xfrc_applied[physics.base, 0] = 5 * (0.2 * 9.81 + 1)
    assert drive(physics, seconds=1)["base.vx"] == pytest.approx(1, rel=0.1)


def test_a_knee_is_no_wheel(drive):
    physics = case("knee-taken-for-wheel")
    assert ids(physics.profile.actions) == ["hip.pos", "knee.pos"]
    assert drive(physics, {"knee.pos": 0.5}, 2)["knee.pos"] == pytest.approx(0.5, abs=0.005)


def test_a_hub_is_driven_and_its_rollers_are_not(drive):
    physics = case("omni-rollers")
    assert ids(physics.profile.actions) == ["hub.vel"]
    physics.data.joint("roller0").qvel = 5
    mujoco.mj_forward(physics.model, physics.data)
    observation = drive(physics, {"hub.vel": 2})
    assert (observation["hub.vel"], observation["roller0.vel"]) == pytest.approx((2, 5), rel=0.05)


def test_no_effort_is_passive_only_beside_a_joint_that_has_one(robot, caplog):
    leg = text("knee-taken-for-wheel")
    assert ids(robot({"a.urdf": leg.replace('effort="10"', 'effort="0"')}).profile.actions) == ["hip.pos", "knee.pos"]
    assert not caplog.text
    assert ids(robot({"a.urdf": leg.replace('effort="10"', 'effort="0"', 1)}).profile.actions) == ["knee.pos"]
    assert "['hip']" in caplog.text


def test_a_link_with_only_a_collision_is_not_drawn():
    physics = case("collision-only-link-drawn")
    assert physics.model.geom_rgba[drawn(physics)].tolist() == [[1, 0, 0, 1]]


def height_of_what_is_drawn(physics):
    (geom,) = drawn(physics)
    return 2 * np.abs(physics.data.geom_xmat[geom, 6:]) @ physics.model.geom_aabb[geom, 3:]


@pytest.mark.parametrize("scale", ["1 1 1", "1 -1 1"])
@pytest.mark.parametrize(("collision", "upright"), [("0.05 0.05 0.4", True), ("0.05 0.4 0.05", False)])
def test_a_y_up_mesh_stands_as_the_rest_of_its_link_does(robot, caplog, collision, upright, scale):
    start, _, end = text("dae-y-up").rpartition('<mesh filename="post.dae"/>')
    urdf = f'{start}<box size="{collision}"/>{end}'.replace('.dae"', f'.dae" scale="{scale}"')
    physics = robot({"a.urdf": urdf, "post.dae": text("dae-y-up", "post.dae")})
    assert (height_of_what_is_drawn(physics) == pytest.approx(0.4)) == upright
    assert not caplog.text


def test_an_up_axis_that_nothing_confirms_is_warned_of(caplog):
    case("dae-y-up")
    assert "up axis was ignored" in caplog.text


def test_a_floating_link_starts_where_its_joint_puts_it(drive):
    physics = case("floating-link-lowered")
    assert drive(physics, seconds=0)["base.z"] == 1
    assert drive(physics, seconds=2)["base.z"] == pytest.approx(0.6, abs=0.002)


def test_a_pole_swings_through_the_bottom(drive):
    assert drive(case("floor-blocks-pole"), {"pivot.pos": math.pi}, 3)["pivot.pos"] == pytest.approx(math.pi, abs=0.01)


@pytest.mark.parametrize(
    ("name", "file", "finding", "remedy"),
    [
        (
            "effort-below-weight",
            "robot.urdf",
            r"'lift' cannot hold its load: it needs 19.6 N, and its effort is 10",
            None,
        ),
        (
            "self-contact-jam",
            "robot.urdf",
            r"'slide' .* 'cap' and 'ram'.*--no-self-collision",
            {"self_collision": False},
        ),
        ("concave-jaw", "robot.xml", r"'cube' starts inside the convex hull of the mesh 'finger'.*--decompose", None),
    ],
)
def test_a_files_own_fault_is_told_on_loading_and_by_check(caplog, name, file, finding, remedy):
    case(name, file)
    assert re.search(finding, caplog.text)
    with pytest.raises(ContractError, match=finding):
        check_robot(CASES / name / file)
    if remedy:
        check_robot(CASES / name / file, **remedy)


def test_without_self_collision_a_jammed_joint_moves(drive):
    physics = case("self-contact-jam", self_collision=False)
    assert drive(physics, {"slide.pos": -0.15})["slide.pos"] == pytest.approx(-0.15, abs=0.001)


def test_without_self_collision_a_robot_still_stands_on_the_floor(drive):
    assert drive(case("caster-drag", self_collision=False))["base.z"] == pytest.approx(0.05, abs=0.002)


def test_a_decomposed_finger_holds_the_cube(drive, caplog, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
    observation = drive(case("concave-jaw", "robot.xml", decompose=True))
    assert (observation["base.x"], observation["base.z"]) == pytest.approx((0.03, 0.015), abs=0.002)
    assert not caplog.text


def test_grams_for_kilograms_fail_the_check(write):
    with pytest.raises(ContractError, match="denser than lead"):
        check_robot(write({"a.urdf": text("floor-blocks-pole").replace('"0.1"', '"100"')}))


@pytest.mark.parametrize("target", [0.2, -0.2])
def test_a_loaded_lift_goes_at_its_stated_speed(robot, drive, target):
    limit = 'effort="33.3" velocity="0.1"/><dynamics damping="0.1"'  # The load is 59% of that effort.
    physics = robot({"a.urdf": text("effort-below-weight").replace('effort="10" velocity="1"', limit)})
    assert drive(physics, {"lift.pos": target})["lift.vel"] == pytest.approx(target / 2, rel=0.07)
    observation = drive(physics, {"lift.pos": target / 1.5}, 2)
    sag = 0.59 * 0.005
    assert (observation["lift.pos"], observation["lift.vel"]) == pytest.approx((target / 1.5 - sag, 0), abs=1e-4)


@pytest.mark.parametrize("kind", ["revolute", "prismatic"])
@pytest.mark.parametrize(("effort", "speed"), [(10, 0.05), (10, 2), (1000, 0.5)])
def test_a_servo_on_a_light_link_cruises_without_chatter(robot, drive, kind, effort, speed):
    urdf = text("floor-blocks-pole").replace('effort="10" velocity="2"', f'effort="{effort}" velocity="{speed}"')
    physics = robot({"a.urdf": urdf.replace("revolute", kind)})
    drive(physics, {"pivot.pos": 3}, 0.1)
    assert [drive(physics, {"pivot.pos": 3}, 0.002)["pivot.vel"] for _ in range(9)] == pytest.approx(
        [speed] * 9, rel=0.01
    )


def test_a_safety_controller_narrows_the_channel(robot, arm, drive):
    safety = '<safety_controller soft_lower_limit="0.2" soft_upper_limit="2" k_velocity="10"/></joint>'
    physics = robot({"a.urdf": arm().replace("</joint>", safety)})
    (channel,) = physics.profile.actions
    assert (channel.min, channel.max, drive(physics, seconds=0)["shoulder.pos"]) == (0.2, 1.5, 0.2)


def test_a_joint_with_equal_limits_stays_there(robot, drive):
    physics = robot({"a.urdf": text("floor-blocks-pole").replace('lower="-3.2" upper="3.2"', 'lower="1" upper="1"')})
    assert physics.profile.actions == []
    assert drive(physics)["pivot.pos"] == pytest.approx(1, abs=0.001)


@pytest.mark.parametrize(
    ("name", "file", "triangles"),
    [
        ("glb-visual", "robot.urdf", 12),
        ("material-inside-geometry", "robot.urdf", 12),
        ("flat-mesh", "both.urdf", 2),
        ("flat-mesh", "visual.xml", 4),
    ],
)
def test_an_odd_mesh_loads_and_is_drawn(name, file, triangles):
    physics = case(name, file)
    assert physics.model.mesh_facenum[physics.model.geom_dataid[drawn(physics)]].tolist() == [triangles]


@pytest.mark.parametrize(("file", "joint"), [("nul.urdf", "swing"), ("twice.xml", "j")])
def test_junk_after_the_top_element_is_ignored(file, joint):
    assert [found.name for found in case("junk-after-root", file).profile.joints] == [joint]


def test_links_after_the_top_element_are_not_dropped_in_silence(robot, arm):
    with pytest.raises(IncompatibleModelError, match="line 13: not readable as XML"):
        robot({"a.urdf": arm() + '<link name="hand"/>'})


def test_a_bump_map_is_nothing_to_report(caplog, capfd):
    case("dae-bump-traceback")
    assert (caplog.text, capfd.readouterr().err) == ("", "")


def test_an_unreadable_visual_gives_way_to_the_collision(robot, caplog):
    physics = robot({"a.urdf": text("glb-visual"), "cube.glb": "damaged"})
    assert physics.model.geom_size[drawn(physics)].tolist() == [[0.05, 0.05, 0.05]]
    assert "cube.glb is damaged" in caplog.text


@pytest.mark.parametrize("origin", ['xyz="0, 0, 0.25"', 'xyz="$(optenv ARM_XYZ 0 0 0.25)"'])
def test_commas_and_a_leftover_optenv_are_read(robot, arm, origin):
    assert robot({"a.urdf": arm().replace('xyz="0 0 0.04"', origin)}).model.body("upper").pos[2] == 0.25


@pytest.mark.parametrize(
    ("name", "channel"),
    [
        ("knee-taken-for-wheel", "knee.vel"),
        ("omni-rollers", "roller0.vel"),
        ("cart-fixed", "left.vel"),
        ("cart-floating", "left.vel"),
    ],
)
def test_a_profile_from_version_0_1_keeps_its_channels_and_their_meaning(drive, name, channel):
    stored = json.loads((RELEASED / f"{name}.json").read_bytes())
    physics = open_physics(RobotOptions(str(RELEASED / f"{name}.json")))
    assert ids(physics.profile.actions) == [action["id"] for action in stored["actions"]]
    assert ids(physics.profile.observations) == [observation["id"] for observation in stored["observations"]]
    assert (physics.model.nv > len(stored["joints"])) == (name == "cart-floating")
    assert drive(physics, {channel: 1})[channel] == pytest.approx(1, rel=0.05)
