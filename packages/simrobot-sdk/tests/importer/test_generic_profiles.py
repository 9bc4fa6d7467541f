"""A channel means what its unit says: each test drives the model and measures."""

import itertools
import json
import math

import numpy as np
import pytest

from simrobot import IncompatibleModelError, InvalidMessageError
from simrobot._cli.main import main
from simrobot.importer import pose
from simrobot.importer.building import tree
from simrobot.robots import RobotOptions, open_physics

RIG = """<mujoco><compiler angle="radian"/><option gravity="0 0 0" integrator="implicitfast"/>
<worldbody><site name="origin"/>
  <body><joint name="h" range="-1 2" armature="1"/><geom size="0.001"/></body>
  <body pos="1 0 0"><joint name="s" type="slide" armature="1"/><geom size="0.001"/></body>
  <body pos="2 0 0" name="pad"><joint name="b" type="ball"/><geom size="0.1"/></body>
</worldbody>
<tendon><fixed name="t"><joint joint="s" coef="1"/></fixed></tendon>
<actuator>{}</actuator></mujoco>"""
LINK = '<link name="{}"><collision><geometry>{}</geometry></collision></link>'
JOINT = '<joint name="{0}" type="{1}"><parent link="{2}"/><child link="{0}"/><origin xyz="{3}"/>{4}</joint>'
PD = 'kp="100" kv="20"'
SENSORS_OFF = '<option><flag sensor="disable"/></option>'
TURN = 2 * math.pi


def limb(name, kind, parent, at, more, shape='<sphere radius="0.02"/>'):
    return LINK.format(name, shape) + JOINT.format(name, kind, parent, at, more)


@pytest.mark.parametrize(
    ("actuator", "channel", "measured"),
    [
        (f'<position joint="h" {PD}/>', ("h.pos", "rad", "position", -1, 2, "hold"), "h.pos"),
        (f'<position joint="s" {PD}/>', ("s.pos", "m", "position", -1, 1, "hold"), "s.pos"),
        (
            f'<position name="a" joint="h" {PD} gear="-2" ctrlrange="-2 1"/>',
            ("a.pos", "rad", "position", -0.5, 1, "hold"),
            "h.pos",
        ),
        (
            '<general tendon="t" ctrlrange="0 250" gainprm="0.2" biastype="affine" biasprm="0 -100 -20"/>',
            ("t.pos", "m", "position", 0, 0.5, "hold"),
            "s.pos",
        ),
        (f'<pid joint="h" {PD} input="pos"/>', ("h.pos", "rad", "position", -1, 2, "hold"), "h.pos"),
        (f'<position name="s" joint="h" {PD}/>', ("s_2.pos", "rad", "position", -1, 2, "hold"), "h.pos"),
        ('<velocity joint="h" kv="50" gear="2"/>', ("h.vel", "rad/s", "velocity", -10, 10, "zero"), "h.vel"),
        (
            f'<intvelocity joint="s" {PD} actrange="-9 9" ctrlrange="-2 2"/>',
            ("s.vel", "m/s", "velocity", -2, 2, "zero"),
            "s.vel",
        ),
        # One second of a constant effort on a unit inertia gives that number as the speed.
        ('<motor joint="h" gear="20" ctrlrange="-1 1"/>', ("h.effort", "N*m", "effort", -20, 20, "zero"), "h.vel"),
        ('<motor joint="s" gear="2" forcerange="-3 4"/>', ("s.effort", "N", "effort", -6, 8, "zero"), "s.vel"),
        ('<motor joint="h"/>', ("h.effort", "N*m", "effort", -100, 100, "zero"), "h.vel"),
        ('<motor joint="h" ctrlrange="0.1 1"/>', ("h.effort", "N*m", "effort", 0, 1, "zero"), "h.vel"),
    ],
)
def test_an_actuator_gets_its_unit_range_mode_and_stop(robot, drive, actuator, channel, measured):
    physics = robot({"rig.xml": RIG.format(actuator)})
    (found,) = physics.profile.actions
    assert (found.id, found.unit, found.mode, found.min, found.max, found.stop) == pytest.approx(channel)
    observation = drive(physics, {found.id: 0.3})
    assert observation[measured] == pytest.approx(0.3, abs=0.002)
    if found.mode != "effort":
        assert observation[found.id] == pytest.approx(0.3, abs=0.002)


def test_actuators_with_several_controls_do_not_shift_the_others(robot, drive):
    actuators = f"""<pid joint="s" {PD} input="pos vel ff"/><orientation joint="b" kp="5" kv="0.6"/>
      <adhesion body="pad" ctrlrange="0 1"/><position joint="h" {PD}/><motor joint="h"/><motor joint="h"/>"""
    physics = robot({"rig.xml": RIG.format(actuators)})
    assert [(channel.id, channel.unit) for channel in physics.profile.actions] == [
        *[("s.pos", "m"), ("s.vel", "m/s"), ("s.effort", "N")],
        *[("b.rx", "rad"), ("b.ry", "rad"), ("b.rz", "rad")],
        *[("pad.ctrl", "ratio"), ("h.pos", "rad"), ("h_2.effort", "N*m"), ("h_3.effort", "N*m")],
    ]
    targets = {"h.pos": 0.4, "s.pos": 0.2, "b.ry": 0.5}
    observation = drive(physics, targets)
    assert {key: observation[key] for key in targets} == pytest.approx(targets, abs=0.002)
    assert observation["b.qy"] == pytest.approx(math.sin(0.25), abs=0.002)


def test_base_objects_sensors_and_cameras_are_observed(robot, drive):
    mjcf = """<mujoco><worldbody><body name="cube" pos="1 0 0.1"><freejoint/><geom size="0.1"/></body>
      <body pos="0 0 0.3"><freejoint/><geom type="box" size="0.1 0.1 0.1"/><site name="imu"/>
        <camera name="eye" resolution="320 200"/><camera/>
        <body><joint name="j" type="slide" range="0 1"/><geom size="0.01"/></body></body></worldbody>
      <sensor><accelerometer site="imu"/><jointpos name="j.pos" joint="j"/></sensor></mujoco>"""
    physics = robot({"a.xml": mjcf})
    observation = drive(physics)
    units = {channel.id: channel.unit for channel in physics.profile.observations}
    assert (units["sensor0.z"], units["j.pos_2"], units["base.wz"]) == ("m/s^2", "m", "rad/s")
    expected = {"base.z": 0.1, "base.qw": 1, "cube.x": 1, "sensor0.z": 9.81}  # It fell, onto a floor that it was given.
    assert {key: observation[key] for key in expected} == pytest.approx(expected, abs=0.01)
    assert [(c.name, c.width, c.height) for c in physics.profile.cameras] == [("eye", 320, 200), ("camera1", 640, 480)]


def test_the_tree_is_walked_whole_and_in_mujocos_order(robot):
    part = '<body name="{0}"><joint name="{0}"/><geom name="{0}" size="1"/>{1}</body>'.format
    framed = f'<frame><geom name="f" size="1"/>{part("c", part("d", ""))}</frame>'
    spec = robot(
        {"a.xml": f"<mujoco><worldbody>{part('a', part('b', '') + framed)}{part('e', '')}</worldbody></mujoco>"}
    ).spec
    for kind in ("bodies", "joints", "geoms"):
        assert [item.name for item in getattr(tree, kind)(spec)] == [item.name for item in getattr(spec, kind)]


def test_a_urdf_servo_keeps_to_its_limits(robot, arm, drive):
    physics = robot({"arm.urdf": arm()})
    (channel,) = physics.profile.actions
    assert (channel.id, channel.min, channel.max, channel.stop) == ("shoulder.pos", -1, 1.5, "hold")
    assert 1.8 < drive(physics, {"shoulder.pos": 1.4}, 0.3)["shoulder.vel"] <= 2
    drive(physics, {"shoulder.pos": -1}, 0.002)
    assert physics.data.actuator_force[0] == -5
    # The links overlap, and MuJoCo would let them rub because the base is fixed.
    assert drive(physics, {"shoulder.pos": 1.4})["shoulder.pos"] == pytest.approx(1.4, abs=1e-3)
    assert physics.data.ncon == 0
    assert physics.model.geom("simrobot floor").pos[2] == pytest.approx(-0.05)


@pytest.mark.parametrize("limits", ['effort="0" velocity="0"', 'effort="1e4" velocity="1e3"', 'effort="3"', ""])
def test_placeholder_limits_still_give_a_steady_servo(robot, arm, drive, limits):
    urdf = arm().replace('effort="5" velocity="2"', limits).replace('"0 0 1"', '"0 1 0"')
    observation = drive(robot({"arm.urdf": urdf}), {"shoulder.pos": -0.5})
    assert (observation["shoulder.pos"], observation["shoulder.vel"]) == pytest.approx((-0.5, 0), abs=0.01)


def test_a_joint_starts_within_its_limits(robot, arm, drive):
    physics = robot({"arm.urdf": arm().replace('lower="-1"', 'lower="0.5"')})
    assert drive(physics, seconds=0)["shoulder.pos"] == 0.5


@pytest.mark.parametrize(("left_out", "limits"), [('lower="-1"', (0, 1.5)), ('upper="1.5"', (-1, 0))])
def test_a_limit_that_is_left_out_is_zero(robot, arm, left_out, limits):
    (channel,) = robot({"arm.urdf": arm().replace(left_out, "")}).profile.actions
    assert (channel.min, channel.max) == limits


def test_first_links_pass_through_their_fixed_base_and_meet_each_other(robot, drive):
    slide = '<axis xyz="1 0 0"/><limit lower="-1" upper="1" effort="5" velocity="1"/>'
    fingers = [limb(f"f{i}", "prismatic", "palm", f"{0.3 * i - 0.15} 0 0", slide) for i in range(9)]
    palm = LINK.format("palm", '<box size=".1 .1 .1"/>')
    physics = robot({"hand.urdf": f'<robot name="hand">{palm}{"".join(fingers)}</robot>'})
    observation = drive(physics, {"f0.pos": 0.15, "f1.pos": -0.15})
    # The palm would stop them at 0.16 m. Passing through each other, they would go 0.3 m.
    assert observation["f0.pos"] - observation["f1.pos"] == pytest.approx(0.26, abs=0.01)
    assert physics.model.nexclude == 0, "a list of pairs grows faster than the model"


def test_a_caster_that_ros_does_not_drive_turns_freely(robot, arm):
    parts = [limb(name, "continuous", "base", f"{x} 0 0", "") for x, name in enumerate(["wheel", "caster"], 1)]
    urdf = arm().replace("</robot>", "".join(parts) + "{}</robot>")
    control = '<ros2_control><joint name="wheel"><command_interface name="velocity"/></joint></ros2_control>'
    assert [c.id for c in robot({"a.urdf": urdf.format("")}).profile.actions][1:] == ["wheel.vel", "caster.vel"]
    physics = robot({"a.urdf": urdf.format(control)})
    assert [c.id for c in physics.profile.actions] == ["shoulder.pos", "wheel.vel"]
    assert physics.model.joint("caster").armature == 0


def test_a_model_that_turns_its_sensors_off_is_still_observed(robot, drive):
    mjcf = RIG.format(f'<position joint="h" {PD}/>').replace("<worldbody>", SENSORS_OFF + "<worldbody>")
    assert drive(robot({"rig.xml": mjcf}), {"h.pos": 0.3})["h.pos"] == pytest.approx(0.3, abs=0.002)


def test_a_limb_that_hangs_from_a_fixed_base_swings_clear_of_the_floor(robot, arm, drive):
    urdf = arm().replace('"0 0 1"', '"0 1 0"').replace('xyz="0 0 0.04"', 'xyz="0 0 -0.04" rpy="0 0.5 0"')
    assert drive(robot({"arm.urdf": urdf}), {"shoulder.pos": 1.4})["shoulder.pos"] == pytest.approx(1.4, abs=0.01)


@pytest.mark.parametrize("limits", ['lower="0" upper="0"', 'lower="-1e+16" upper="1e+16"'])
def test_exporters_ways_to_say_no_limit_are_understood(robot, arm, drive, limits):
    physics = robot({"arm.urdf": arm().replace('lower="-1" upper="1.5"', limits)})
    assert physics.profile.actions[0].max == TURN
    assert drive(physics, {"shoulder.pos": 1})["shoulder.pos"] == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("world", ["", '<link name="world"/>' + JOINT.format("body", "fixed", "world", "0 0 0", "")])
def test_a_floating_urdf_stands_on_the_floor_and_its_wheels_drive_it(robot, drive, world):
    wheels = [
        limb(f"w{x}{y}", "continuous", "body", f"{x}e-1 {y}e-1 -0.03", '<axis xyz="0 1 0"/>', '<sphere radius=".05"/>')
        for x in (-1, 1)
        for y in (-1, 1)
    ]
    urdf = f"""<robot name="cart">{world}{LINK.format("body", '<box size=".2 .2 .02"/>')}{"".join(wheels)}</robot>"""
    physics = robot({"cart.urdf": urdf}, floating=True)
    wheel_channels = physics.profile.actions[:4]
    assert {(c.unit, c.stop) for c in wheel_channels} == {("rad/s", "zero")}
    assert drive(physics, seconds=0)["base.z"] == pytest.approx(0.08)
    observation = drive(physics, {channel.id: 4 for channel in wheel_channels})
    assert (observation["base.vx"], observation["base.z"]) == pytest.approx((0.2, 0.08), abs=0.005)
    assert "base.x" not in drive(robot({"cart.urdf": urdf}, floating=False), seconds=0)


def test_a_continuous_joint_is_a_position_servo_within_an_arm_or_when_ros_says_so(robot, arm):
    hand = limb("wrist", "continuous", "upper", "0.3 0 0", "")
    urdf = arm().replace("revolute", "continuous").replace("</robot>", f"{hand}</robot>")
    assert [(c.id, c.max) for c in robot({"a.urdf": urdf}).profile.actions] == [
        ("shoulder.pos", TURN),
        ("wrist.vel", 10),
    ]
    control = '<ros2_control><joint name="wrist"><command_interface name="position"/></joint></ros2_control></robot>'
    assert robot({"a.urdf": urdf.replace("</robot>", control)}).profile.actions[1].id == "wrist.pos"


@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize(("joints", "last"), [(4, "end.vel"), (5, "end.pos"), (7, "end.pos")])
def test_an_endless_last_joint_is_a_wheel_on_a_leg_and_a_wrist_on_an_arm(robot, arm, joints, last, floating):
    names = ["upper", *(f"link{i}" for i in range(joints - 2)), "end"]
    chain = "".join(limb(name, "continuous", parent, "0.3 0 0", "") for parent, name in itertools.pairwise(names))
    physics = robot({"a.urdf": arm().replace("</robot>", f"{chain}</robot>")}, floating=floating)
    assert physics.profile.actions[-1].id == last


@pytest.fixture
def gripper(robot, arm):
    limit = '<axis xyz="0 1 0"/><limit lower="0" upper="0.04" effort="20" velocity="0.2"/>'
    fingers = [
        limb("tip", "revolute", "right", "0.05 0 0", f'{limit}<mimic joint="right" multiplier="10" offset="0.1"/>'),
        limb("right", "prismatic", "upper", "0.3 -0.03 0", f'{limit}<mimic joint="left" multiplier="-1"/>'),
        limb("left", "prismatic", "upper", "0.3 0.03 0", limit),
    ]
    return robot({"arm.urdf": arm().replace("</robot>", "".join(fingers) + "</robot>")})


def test_mimic_joints_follow_and_have_no_channel(gripper, drive):
    assert [channel.id for channel in gripper.profile.actions] == ["shoulder.pos", "left.pos"]
    observation = drive(gripper, {"left.pos": 0.03})
    assert [observation[f"{j}.pos"] for j in ("left", "right", "tip")] == pytest.approx([0.03, -0.03, -0.2], abs=1e-3)


def test_a_pose_is_set_joint_by_joint_and_held(gripper, drive):
    assert [(j.name, j.unit, j.max) for j in pose.joints(gripper.model)] == [
        ("shoulder", "rad", 1.5),
        ("left", "m", 0.04),
    ]
    pose.reset_to(gripper, {"shoulder": 1.0})
    pose.reset_to(gripper, {"left": 0.02})
    assert gripper.data.time == 0
    for _ in range(2):
        joints = [gripper.data.joint(name).qpos[0] for name in ("shoulder", "left", "right", "tip")]
        assert joints == pytest.approx([1, 0.02, -0.02, -0.1], abs=1e-3)
        gripper.step(200)


@pytest.mark.parametrize("servo", [f'<position {PD} timeconst="0.2"', f'<intvelocity {PD} actrange="-2 2"'])
def test_a_servo_with_state_holds_a_pose_too(robot, servo):
    physics = robot({"rig.xml": RIG.format(servo + ' joint="h"/>')})
    pose.reset_to(physics, {"h": 1.0})
    physics.step(100)
    assert physics.data.joint("h").qpos[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"left": 0.05}, "from 0 to 0.04 m"),
        ({"left": math.nan}, "from 0 to"),
        ({"right": 0}, r"\['shoulder', 'left'\]"),
    ],
)
def test_a_refused_pose_changes_nothing(gripper, drive, values, message):
    drive(gripper, {"shoulder.pos": 1}, 0.1)
    before = gripper.get_state()
    with pytest.raises(InvalidMessageError, match=message):
        pose.reset_to(gripper, {"shoulder": 0.5} | values)
    assert np.array_equal(gripper.get_state(), before)


def test_profile_init_writes_the_same_robot_and_overwrites_nothing(write, arm, tmp_path, capsys):
    model, output = write({"model/arm.urdf": arm().replace("shoulder", "épaule")}), tmp_path / "my robot.json"
    command = ["profile", "init", str(model), "--floating", "-o", str(output)]
    assert main(command) == 0
    assert json.loads(output.read_bytes())["model"] == {"path": "model/arm.urdf", "floating": True}
    output.write_bytes(edited := output.read_text("utf-8").replace("\n", "\r\n").encode("utf-8-sig"))
    assert (
        open_physics(RobotOptions(str(output))).describe()
        == open_physics(RobotOptions(str(model), floating=True)).describe()
    )
    assert main(command) == 1
    assert "exists" in capsys.readouterr().err
    assert output.read_bytes() == edited


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"h"', '"hip"', "names the joint 'h', which the model lacks"),
        ('name="h"', 'name="h" axis="0 0 -1"', r"'h' has the axis \[0.0, 0.0, 1.0\], but the model has \[0.0, 0.0, -1"),
        ('name="h"', 'name="h" type="slide"', "'h' is a hinge joint, but the model has a slide joint"),
        (
            'joint="h"',
            'joint="s"',
            "transmission from the actuator 'a', but the model has that actuator on the joint 's'",
        ),
        ('joint="h"', 'tendon="t"', "that actuator on no joint"),
        ('joint="h"', 'joint="h" gear="-1"', "with the gear 1, but the model has the gear -1"),
        ('name="a"', 'name="z"', "names the actuator 'a', which the model lacks"),
    ],
)
def test_a_model_that_differs_from_its_profile_is_refused(write, tmp_path, old, new, message):
    mjcf = RIG.format('<position name="a" joint="h"/>')
    assert main(["profile", "init", str(write({"rig.xml": mjcf})), "-o", str(tmp_path / "rig.json")]) == 0
    write({"rig.xml": mjcf.replace(old, new)})
    with pytest.raises(IncompatibleModelError, match=rf"rig\.json does not fit .*rig\.xml\. .*{message}"):
        open_physics(RobotOptions(str(tmp_path / "rig.json")))


@pytest.mark.parametrize("entry", ['"name": "a"', '"name": "h"', '"actuator": "a"', '"sensor": "h.pos"'])
def test_a_name_is_not_cut_at_a_nul(write, tmp_path, entry):
    model, profile = write({"rig.xml": RIG.format('<position name="a" joint="h"/>')}), tmp_path / "rig.json"
    assert main(["profile", "init", str(model), "-o", str(profile)]) == 0
    profile.write_text(profile.read_text().replace(entry, entry[:-1] + r'\u0000x"'))
    with pytest.raises(IncompatibleModelError, match=r"rig\.json is not a valid profile.*\\x00x' holds a NUL"):
        open_physics(RobotOptions(str(profile)))
