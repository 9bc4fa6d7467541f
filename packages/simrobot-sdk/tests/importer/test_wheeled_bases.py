"""A robot on wheels is free to move, and its base drives as `x.vel`, `y.vel` and `theta.vel` say."""

import math

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot.robots import RobotOptions, open_physics
from simrobot.testing import ContractError, check_robot

BASE = ["x.vel", "y.vel", "theta.vel"]


def link(name, shape, mass=0.2, inertia=2e-4):
    moments = f'ixx="{inertia}" iyy="{inertia}" izz="{inertia}" ixy="0" ixz="0" iyz="0"'
    solid = f'<collision><origin rpy="1.5708 0 0"/><geometry>{shape}</geometry></collision>' if shape else ""
    return f'<link name="{name}"><inertial><mass value="{mass}"/><inertia {moments}/></inertial>{solid}</link>'


def joint(name, parent, at, axis=(0, 1, 0), yaw=0, kind="continuous", limit=""):
    at, axis = (" ".join(map(str, vector)) for vector in (at, axis))
    ends = f'<parent link="{parent}"/><child link="{name}"/>'
    place = f'<origin xyz="{at}" rpy="0 0 {yaw}"/><axis xyz="{axis}"/>'
    return f'<joint name="{name}" type="{kind}">{ends}{place}{limit}</joint>'


def wheel(name, x, y, z=0, radius=0.05, parent="body", **more):
    return link(name, f'<cylinder radius="{radius}" length="0.02"/>') + joint(name, parent, (x, y, z), **more)


def mecanum_wheel(name, x, y, slant):
    parts = [wheel(name, x, y, radius=0.03)]
    for index, angle in enumerate(np.linspace(0, math.tau, 16, endpoint=False)):
        cos, sin = math.cos(angle), math.sin(angle)
        parts += link(f"{name}{index}", '<sphere radius="0.015"/>', 0.005, 1e-6)
        parts += joint(f"{name}{index}", name, (0.035 * cos, 0, 0.035 * sin), (-sin, slant, cos))
    return "".join(parts)


def cart(*parts):
    chassis = link("body", '<box size="0.2 0.02 0.15"/>', 4, 0.05)
    return f'<robot name="cart">{chassis}{"".join(parts)}</robot>'


CORNERS = [("a", 0.12, 0.12), ("b", 0.12, -0.12), ("c", -0.12, 0.12), ("d", -0.12, -0.12)]
AXLE = wheel("left", 0.05, 0.12), wheel("right", 0.05, -0.12, axis=(0, -1, 0))
SWIVEL = link("fork", "") + joint("fork", "body", (-0.13, 0, 0), (0, 0, 1), limit='<limit effort="100"/>')
CARTS = {
    "swivel caster": cart(*AXLE, SWIVEL, wheel("caster", -0.02, 0, -0.025, 0.025, "fork")),
    "idle wheel": cart(*AXLE, wheel("caster", -0.13, 0, -0.03, 0.02)),
    "skid": cart(*(wheel(*corner, kind="revolute", limit='<limit lower="0" upper="0"/>') for corner in CORNERS)),
    "omni, with no rollers": cart(
        *(wheel(f"w{i}", -0.15 * math.sin(yaw), 0.15 * math.cos(yaw), yaw=yaw) for i, yaw in enumerate([0.5, 2.6, 4.7]))
    ),
    "mecanum": cart(*(mecanum_wheel(name, x, y, -np.sign(x * y)) for name, x, y in CORNERS)),
}
FRICTIONLESS = "".join(f'<gazebo reference="{name}"><mu1>0</mu1></gazebo>' for name, _, _ in CORNERS)
CARTS["mecanum, as Gazebo has it"] = cart(*(wheel(*corner) for corner in CORNERS), FRICTIONLESS)


def ids(channels):
    return [channel.id for channel in channels]


@pytest.mark.parametrize(
    ("kind", "wheels", "sideways"),
    [
        ("swivel caster", 2, 0),
        ("idle wheel", 2, 0),
        ("skid", 4, 0),
        ("omni, with no rollers", 3, 1),
        ("mecanum", 4, 1),
        ("mecanum, as Gazebo has it", 4, 1),
    ],
)
def test_a_base_moves_as_its_channels_say(robot, drive, kind, wheels, sideways):
    physics = robot({"cart.urdf": CARTS[kind]})
    assert ids(physics.profile.actions)[wheels:] == ids(physics.profile.observations)[-3:] == BASE
    assert (physics.profile.actions[-2].max > 0) == sideways
    for command in [(0.2, 0, 0), (0, 0.2 * sideways, 0), (0, 0, 1)]:
        physics.reset()
        before = drive(physics, dict(zip(BASE, command, strict=True)), 0.5)
        after = drive(physics, dict(zip(BASE, command, strict=True)), 1)
        yaws = [2 * math.atan2(pose["base.qz"], pose["base.qw"]) for pose in (before, after)]
        assert yaws[1] - yaws[0] == pytest.approx(command[2], abs=0.1)
        assert [after[name] for name in BASE] == pytest.approx(command, abs=0.03)
        if not command[2]:
            assert [after[axis] - before[axis] for axis in ("base.x", "base.y")] == pytest.approx(
                command[:2], abs=0.015
            )


def test_base_and_wheel_channels_add_and_the_keys_are_the_usual_ones(robot, drive):
    physics = robot({"cart.urdf": CARTS["idle wheel"]})
    assert drive(physics, {"x.vel": 0.1, "left.vel": 1})["left.vel"] == pytest.approx(3, rel=0.01)
    keys = {key.key: (key.channel, key.value) for key in physics.profile.keys}
    assert keys == {
        "KeyW": ("x.vel", 0.2),
        "KeyS": ("x.vel", -0.2),
        "KeyZ": ("theta.vel", 1),
        "KeyX": ("theta.vel", -1),
    }


def test_a_base_can_be_fixed_and_one_that_is_tied_to_the_world_is(robot):
    tied = CARTS["skid"].replace("</robot>", '<link name="world"/>' + joint("body", "world", (0, 0, 0), kind="fixed"))
    for physics in (robot({"a.urdf": CARTS["skid"]}, floating=False), robot({"b.urdf": tied + "</robot>"})):
        assert (physics.profile.base, ids(physics.profile.actions)) == (None, ["a.vel", "b.vel", "c.vel", "d.vel"])


def test_a_steered_base_is_free_and_keeps_its_own_channels(robot):
    limit = '<limit lower="-0.5" upper="0.5" effort="5"/>'
    steering = link("fork", "") + joint("fork", "body", (-0.2, 0, 0), (0, 0, 1), kind="revolute", limit=limit)
    profile = robot({"a.urdf": cart(*AXLE, steering, wheel("rear", 0, 0, parent="fork"))}).profile
    assert (profile.base, ids(profile.actions)) == ("body", ["left.vel", "right.vel", "fork.pos", "rear.vel"])


@pytest.mark.parametrize("flags", [[], ["--no-floating", "--no-self-collision"]])
def test_a_written_profile_is_the_same_robot(write, tmp_path, flags):
    model = write({"cart.urdf": CARTS["swivel caster"]})
    assert main(["profile", "init", str(model), "-o", str(tmp_path / "cart.json"), *flags]) == 0
    direct = open_physics(RobotOptions(str(model), floating=False if flags else None, self_collision=not flags))
    assert open_physics(RobotOptions(str(tmp_path / "cart.json"))).describe() == direct.describe()


def test_check_notices_a_base_that_cannot_drive(write):
    check_robot(write({"a.urdf": CARTS["swivel caster"]}))
    stiff = '<limit effort="0.1"/><dynamics friction="1"/>'
    with pytest.raises(ContractError, match=r"With x.vel at 0.2, the base makes"):
        check_robot(write({"a.urdf": cart(*(wheel(*corner, limit=stiff) for corner in CORNERS))}))
