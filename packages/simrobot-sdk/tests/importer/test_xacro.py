"""A xacro file is expanded with no ROS, and only when the user names it."""

import json
import shutil

import pytest

from simrobot import IncompatibleModelError, UnsupportedError
from simrobot._cli.main import main
from simrobot.robots import RobotOptions, open_physics

TOP = '<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">{}</robot>'.format
ARM = TOP("""<xacro:arg name="reach" default="1"/><xacro:include filename="$(find parts)/limb.xacro"/>
  <link name="base"/><xacro:limb upper="${$(arg reach) * pi / 2}"/>
  <gazebo><plugin filename="$(find gazebo_ros)/lib.so"/></gazebo>""")
LIMB = TOP("""<xacro:macro name="limb" params="upper">
  <link name="limb"><collision><geometry><mesh filename="file://$(find parts)/a.stl"/></geometry></collision></link>
  <joint name="j" type="revolute"><parent link="base"/><child link="limb"/><limit upper="${upper}" effort="99"/></joint>
</xacro:macro>""")


@pytest.fixture
def workspace(box):
    return {
        "my src/arm/urdf/arm.urdf.xacro": ARM,
        "my src/parts-main/package.xml": "<package><name>parts</name></package>",
        "my src/parts-main/limb.xacro": LIMB,
        "my src/parts-main/a.stl": box(),
    }


@pytest.mark.parametrize(("arguments", "upper"), [((), 1.5708), (("reach:=2",), 3.1416)])
def test_a_xacro_is_expanded_with_its_arguments_and_packages(robot, workspace, arguments, upper):
    physics = robot(workspace, xacro_args=arguments)
    assert (physics.profile.actions[0].max, physics.model.body_mass.sum()) == pytest.approx((upper, 6), abs=1e-4)


@pytest.mark.parametrize(
    ("old", "new", "arguments", "message"),
    [
        ("", "", ("raech:=2",), r"no argument 'raech'; use one of \['reach'\]"),
        ("", "", ("reach",), "write NAME:=VALUE"),
        (' default="1"', "", (), r"arm\.urdf\.xacro cannot be expanded: .*--xacro-arg"),
        ("find parts", "find gone", (), "Put the package's folder 'gone'"),
        ("pi / 2", "pie", (), "cannot be expanded: name 'pie' is not defined"),
    ],
)
def test_what_cannot_be_expanded_gets_one_message(robot, workspace, old, new, arguments, message):
    with pytest.raises(IncompatibleModelError, match=message):
        robot(workspace | {next(iter(workspace)): ARM.replace(old, new)}, xacro_args=arguments)


def test_a_package_under_another_name_is_known_by_its_files(robot, box):
    files = {"copy/urdf/arm.xacro": ARM, "copy/limb.xacro": LIMB, "copy/a.stl": box()}
    assert [channel.id for channel in robot(files).profile.actions] == ["j.pos"]


def test_arguments_are_for_xacro_alone(robot, arm):
    with pytest.raises(UnsupportedError, match="leave out --xacro-arg"):
        robot({"a.urdf": arm()}, xacro_args=("a:=1",))


def test_a_profile_or_a_zip_gets_no_xacro_expanded(robot, workspace, zipped):
    profile = {"formatVersion": 1, "id": "x", "version": 1, "actions": [], "actuators": [], "observations": []}
    named = json.dumps(profile | {"model": {"path": next(iter(workspace))}})
    for files in ({"a.json": named} | workspace, {"a.zip": zipped(workspace)}):
        with pytest.raises(IncompatibleModelError, match="unexpanded xacro"):
            robot(files)


def test_profile_init_saves_the_expanded_urdf_which_moves_with_its_folder(write, workspace, tmp_path_factory):
    model = write(workspace)
    root = model.parents[3]
    assert main(["profile", "init", str(model), "--xacro-arg", "reach:=2", "-o", str(root / "arm.json")]) == 0
    moved = shutil.move(root, tmp_path_factory.mktemp("elsewhere") / "robot")
    assert open_physics(RobotOptions(f"{moved}/arm.json")).profile.actions[0].max == pytest.approx(3.1416, abs=1e-4)
