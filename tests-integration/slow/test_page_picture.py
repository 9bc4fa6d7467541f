"""What the page and the tab's cameras draw: textures, lights, walls, insets and contacts."""

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import simrobot

pytestmark = pytest.mark.slow

SHAPES = {
    "box": 'size=".3 .2 .35"',
    "sphere": 'size=".3"',
    "ellipsoid": 'size=".3 .2 .35"',
    "cylinder": 'size=".25 .35"',
    "plane": 'size=".35 .3 1"',
    "hfield": 'hfield="hill"',
    "mesh": 'mesh="mapped"',
}
MATERIALS = ["once", "tiled", "wrapped"]
ZOO = """
<mujoco>
  <asset>
    <texture name="flat" type="2d" file="ramps.png"/>
    <texture name="cube" type="cube" file="ramps.png"/>
    <material name="once" texture="flat" specular="0"/>
    <material name="tiled" texture="flat" texuniform="true" texrepeat="5 4" specular="0"/>
    <material name="wrapped" texture="cube" specular="0"/>
    <texture type="skybox" builtin="flat" rgb1="0 0 0" rgb2="0 0 0" width="8" height="8"/>
    <hfield name="hill" nrow="2" ncol="2" size=".35 .3 .01 .001"/>
    <mesh name="mapped" vertex="-.3 -.3 0  .3 -.3 0  0 .3 0  0 0 .4" face="0 1 3  1 2 3  2 0 3  0 2 1"
          texcoord="0 0  1 0  0 1  1 1" normal="0 -4 3  0 -4 3  0 -4 3  0 -4 3"/>
  </asset>
  <worldbody>
    <light type="directional" dir="-1 1 -2" diffuse=".4 .3 .2" ambient=".05 .05 .05"/>
    <light type="directional" dir="1 1 -1" diffuse=".1 .2 .3"/>
    <camera name="eye" pos="2.5 -9 6" xyaxes="9 2.5 0  -1.5 5.4 9.3" fovy="20"/>
    GEOMS
    <body pos="0 0 -9"><joint name="joint" range="-1 1"/><geom size=".1"/></body>
  </worldbody>
  <actuator><position joint="joint" ctrlrange="-1 1"/></actuator>
</mujoco>
"""
# A red puck on a platform, walled in, beside a heavy crate and twenty light ones.
YARD = """
<mujoco>
  <worldbody>
    <geom name="platform" type="box" size="3 3 .5" pos="0 0 1.5"/>
    <geom type="box" size="2 .02 1" pos="0 -.3 3" rgba=".2 .2 1 1"/>
    <body name="puck" pos="0 0 2.1">
      <freejoint/><geom type="box" size=".1 .1 .1" mass="2" rgba="1 0 0 1"/>
      <replicate count="4"><camera name="eye" pos="0 .11 0" euler="90 0 0" resolution="48 64"/></replicate>
      <body><joint name="a_joint_whose_long_name_differs_only_at_its_very_end_1"/><geom size=".01" mass=".01"/></body>
    </body>
    <replicate count="20" offset="0 .1 0">
      <body name="light" pos="-2.8 0 2.02"><freejoint/><geom type="box" size=".02 .02 .02" mass=".1"/></body>
    </replicate>
    <body name="heavy" pos="-2.5 2.5 2.1"><freejoint/><geom type="box" size=".1 .1 .1" mass="50"/></body>
  </worldbody>
  <actuator><motor joint="a_joint_whose_long_name_differs_only_at_its_very_end_1" ctrlrange="-1e-6 1e-6"/></actuator>
</mujoco>
"""


def picture_of(robot, camera):
    return robot.frames({camera: (320, 200)}).images[camera].astype(int)


def pictures_on_both_back_ends(open_tab, name, camera, **options):
    with simrobot.launch(name, **options) as robot:
        native = picture_of(robot, camera)
    with simrobot.launch(name, backend="browser", **options) as robot:
        open_tab(robot.page_url, picture=False)
        return native, picture_of(robot, camera)


def test_the_tabs_cameras_lay_textures_and_light_as_mujoco_does(open_tab, tmp_path):
    across, down = np.meshgrid(np.arange(0, 256, 4), np.arange(0, 256, 4))
    Image.fromarray(np.dstack([across, down, np.full_like(down, 120)]).astype(np.uint8)).save(tmp_path / "ramps.png")
    geoms = [
        f'<geom type="{shape}" {size} pos="{0.85 * (column - 3)} 0 {1.1 * (1 - row)}" material="{material}"/>'
        for row, material in enumerate(MATERIALS)
        for column, (shape, size) in enumerate(SHAPES.items())
        if (shape, material) != ("mesh", "wrapped")  # MuJoCo lays one face of a cube texture by the mesh's own map
    ]
    (tmp_path / "zoo.xml").write_text(ZOO.replace("GEOMS", "".join(geoms)))
    native, tab = pictures_on_both_back_ends(open_tab, tmp_path / "zoo.xml", "eye")
    Image.fromarray(np.vstack([native, tab]).astype(np.uint8)).save(tmp_path / "both.png")
    shapes = native.any(axis=2)
    assert shapes.mean() > 0.1
    assert (abs(native - tab).max(axis=2)[shapes] > 25).mean() < 0.04


def test_the_room_looks_the_same_through_either_back_ends_camera(open_tab):
    native, tab = pictures_on_both_back_ends(open_tab, "lekiwi", "front", scene="room")
    print(f"Mean difference: {abs(native - tab).mean():.1f} of 255")
    assert abs(native - tab).mean() < 6


COLOURS = """
formatVersion: 1
scene: tabletop
objects:
  block: {box: [0.05, 0.05, 0.05], color: [red, green, blue], at: {x: 0.25, y: 0.08}}
goals:
  - say: ["Pick up the {block.color} block."]
    success: [{lifted: block}]
"""


def test_the_sentence_and_the_colour_are_the_episodes_own(open_tab, tmp_path):
    (tmp_path / "colours.yaml").write_text(COLOURS)
    with simrobot.launch("so101", task=tmp_path / "colours.yaml", backend="browser", lockstep=True) as robot:
        tab = open_tab(robot.page_url, picture=False)
        sentences = set()
        for seed in range(4):
            tab("reset", seed=seed)
            sentence = robot.task().instruction
            sentences.add(sentence)
            expect(tab.page.get_by_label("The task")).to_contain_text(sentence)
            picture = picture_of(robot, "top")
            excess = 2 * picture - picture.sum(axis=2, keepdims=True)
            assert ["red", "green", "blue"][excess.max(axis=(0, 1)).argmax()] in sentence
        assert len(sentences) > 1


TEXTURED_URDF = """
<robot name="sign"><link name="post"/>
  <link name="sign">
    <visual><geometry><mesh filename="sign.obj"/></geometry>
      <material name="halves"><texture filename="halves.png"/></material></visual>
    <inertial><mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>
  </link>
  <joint name="turn" type="revolute"><parent link="post"/><child link="sign"/><axis xyz="0 0 1"/>
    <limit lower="-1" upper="1" effort="5" velocity="1"/></joint>
</robot>
"""
# A tetrahedron, whose apex has the top of the picture.
TEXTURED_OBJ = """v -.3 -.3 0\nv .3 -.3 0\nv 0 .3 0\nv 0 0 .6\nvt 0 .05\nvt 1 .05\nvt .5 .05\nvt .5 .95
f 1/1 2/2 4/4\nf 2/2 3/3 4/4\nf 3/3 1/1 4/4\nf 1/1 3/3 2/2
"""


def test_a_urdfs_texture_is_drawn_the_right_way_up(open_tab, tmp_path):
    halves = Image.new("RGB", (16, 16), "lime")
    halves.paste("red", (0, 0, 16, 8))
    halves.save(tmp_path / "halves.png")
    (tmp_path / "sign.obj").write_text(TEXTURED_OBJ)
    (tmp_path / "sign.urdf").write_text(TEXTURED_URDF)
    with simrobot.launch(tmp_path / "sign.urdf") as robot:
        picture = open_tab(robot.page_url, size=(900, 460)).picture()
    red, green = red_in(picture), red_in(picture[..., [1, 0, 2]])
    assert min(len(red), len(green)) > 300
    assert red[:, 0].mean() < green[:, 0].mean()


def red_in(picture):
    return np.argwhere(picture[..., 0] > 2 * picture[..., 1:].max(axis=2) + 20)


@pytest.mark.parametrize("backend", ["native", "browser"])
def test_the_robot_stays_in_sight_and_the_contacts_are_all_counted(backend, open_tab, tmp_path, until):
    (tmp_path / "yard.xml").write_text(YARD)
    with simrobot.launch(tmp_path / "yard.xml", backend=backend) as robot:
        tab = open_tab(robot.page_url, size=(900, 520))
        page = tab.page
        stage = page.locator("canvas[data-frames]").bounding_box()
        insets = page.locator("[data-camera]").all()
        assert len(insets) == 4
        last = insets[-1].bounding_box()
        assert last["y"] + last["height"] <= stage["y"] + stage["height"]
        puck = red_in(tab.picture())
        assert len(puck) > 1000, "the wall hides it"
        assert puck[:, 1].max() < last["x"] - stage["x"]
        for name in page.locator(".name").all():
            assert name.evaluate("name => name.scrollWidth <= name.clientWidth")

        def look_away():
            page.mouse.move(stage["x"] + 20, stage["y"] + 200)
            page.mouse.down(button="right")
            page.mouse.move(stage["x"] + 600, stage["y"] + 200)
            page.mouse.up(button="right")
            until(lambda: len(red_in(tab.picture())) == 0)

        tab.press("Follow")
        for button in ("Follow", "Reset"):
            look_away()
            tab.press(button)
            until(lambda: len(red_in(tab.picture())) > 1000)

        tab.press("Contacts")
        contacts = page.get_by_role("list", name="Contacts")
        expect(contacts).not_to_contain_text("Nothing touches")
        tab.press("Play")
        expect(contacts.get_by_role("listitem").first).to_have_text("heavy ↔ platform 490.5 N")
        expect(contacts.get_by_role("listitem").last).to_have_text("and 10 more")
