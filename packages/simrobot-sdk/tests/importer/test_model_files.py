"""Files as people have them work, and what cannot work gets one message with the file, the element and the remedy."""

import codecs
import random
import re
import unicodedata

import numpy as np
import pytest
import trimesh

from simrobot import IncompatibleModelError, UnsupportedError
from simrobot.importer import limits

BOX = [0.1, 0.2, 0.3]
MESH_SCENE = """<mujoco>{}<asset><mesh file="{}"/></asset>
<worldbody><body><joint/><geom type="mesh" mesh="{}"/></body></worldbody></mujoco>"""


@pytest.mark.parametrize(
    ("urdf", "written", "stored"),
    [
        ("arm.urdf", "meshes/a.stl", "meshes/a.stl"),
        ("urdf/arm.urdf", "../meshes/a.stl", "meshes/a.stl"),
        ("urdf/arm.urdf", "meshes/a.stl", "meshes/a.stl"),
        ("arm.urdf", r".\meshes\a.stl", "meshes/a.stl"),
        ("ARM.URDF", "Meshes/A.STL", "Meshes/A.STL"),
        ("arm.urdf", "Meshes/a.STL", "meshes/A.stl"),
        ("my arm/é.urdf", "pièces jointes/été 1.stl", "my arm/pièces jointes/été 1.stl"),
        ("arm.urdf", "été.stl", unicodedata.normalize("NFD", "été.stl")),
        ("arm.urdf", "file://a%20b.stl", "a b.stl"),
        ("kit/urdf/arm.urdf", "package://kit/meshes/a.stl", "kit/meshes/a.stl"),
        ("kit-main/urdf/arm.urdf", "package://kit/meshes/a.stl", "kit-main/meshes/a.stl"),
        ("src/kit/urdf/arm.urdf", "package://parts/meshes/a.stl", "src/parts/meshes/a.stl"),
    ],
)
@pytest.mark.parametrize("packed", [False, True])
def test_mesh_paths_resolve(robot, arm, box, sides, zipped, urdf, written, stored, packed):
    files = {urdf: arm(written), stored: box()}
    assert sides(robot({"arm.zip": zipped(files)} if packed else files)) == [BOX, BOX]


def test_installed_ros_packages_are_searched(robot, arm, box, sides, tmp_path, monkeypatch):
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path / "opt"))
    assert sides(robot({"a/arm.urdf": arm("package://kit/a.stl"), "opt/share/kit/a.stl": box()})) == [BOX, BOX]


def test_another_packages_mesh_is_not_taken_from_this_one(robot, arm, box):
    files = {"kit/arm.urdf": arm("package://hand/a.stl"), "kit/a.stl": box()}
    with pytest.raises(IncompatibleModelError, match="put the package's folder 'hand'"):
        robot(files | {"kit/package.xml": "<package><name>kit</name></package>"})


def test_one_mesh_name_in_two_folders_is_two_meshes(robot, arm, box, sides):
    meshes = {"look/a.stl": box(), "hull/a.stl": box((0.4, 0.5, 0.6))}
    expected = [BOX, [0.4, 0.5, 0.6]]
    assert sides(robot({"arm.urdf": arm("hull/a.stl").replace("hull/", "look/", 1)} | meshes)) == expected
    mjcf = """<mujoco><asset><mesh name="p" file="look/a.stl"/><mesh name="q" file="hull/a.stl"/></asset>
      <worldbody><geom type="mesh" mesh="p"/><geom type="mesh" mesh="q"/></worldbody></mujoco>"""
    assert sides(robot({"arm.xml": mjcf})) == expected


@pytest.mark.parametrize("kind", ["stl", "stl_ascii", "obj", "dae", "ply"])
def test_mesh_formats_keep_their_size_and_mass(robot, arm, box, sides, kind):
    name = f"a.{kind[:3].upper()}"
    data = box(kind=kind)
    if kind in ("stl_ascii", "obj"):
        data = codecs.BOM_UTF8 + re.sub(rb"^#.*\n", b"", data).replace(b"\n", b"\r\n").replace(b"solid", b"solid \xe9")
    for model in ({"arm.urdf": arm(name)}, {"arm.xml": MESH_SCENE.format("", name, "a")}):
        physics = robot(model | {name: data})
        assert sides(physics)[-1] == BOX
        assert physics.model.body_mass[-1] == pytest.approx(6)


@pytest.mark.parametrize("padding", [b"", b"\r\n", bytes(100)])
def test_a_binary_stl_may_begin_with_solid_and_end_in_padding(robot, arm, box, sides, padding):
    assert sides(robot({"arm.urdf": arm("a.stl"), "a.stl": b"solid" + box()[5:] + padding}))[0] == BOX


@pytest.mark.parametrize("shape", ["", '<sphere radius="0"/>', '<box size="0 0.0 .0"/>'])
def test_a_shape_with_no_size_is_left_out(robot, arm, shape):
    marks = f"<visual><geometry>{shape}</geometry></visual><collision/><visual>"
    assert robot({"a.urdf": arm().replace("<visual>", marks)}).describe() == robot({"b.urdf": arm()}).describe()


def test_millimetres_and_degrees_are_warned_of(robot, arm, box, caplog):
    robot({"arm.urdf": arm("a.stl"), "a.stl": box()})
    assert not re.search("millimetres|degrees", caplog.text)
    robot({"arm.urdf": arm("a.stl").replace('upper="1.5"', 'upper="90"'), "a.stl": box((100, 200, 300))})
    assert re.search(r"'upper' is 374 m across.*millimetres.*\n.*'shoulder'.*degrees", caplog.text)


def test_collada_units_and_colours_are_kept(robot, arm, sides):
    parts = [trimesh.creation.box([100, 200, 300]), trimesh.creation.box([10, 20, 30])]
    parts[0].visual.face_colors, parts[1].visual.face_colors = [255, 0, 0, 255], [0, 0, 255, 255]
    dae = trimesh.exchange.dae.export_collada(parts).replace(b"<up_axis>", b'<unit name="mm" meter="0.001"/><up_axis>')
    physics = robot({"arm.urdf": arm("a.dae"), "a.dae": dae})
    looks = physics.model.geom_rgba[physics.model.geom_group == 2, :3].tolist()
    assert sorted(zip(looks, sides(physics), strict=False)) == [([0, 0, 1], [0.01, 0.02, 0.03]), ([1, 0, 0], BOX)]


def test_a_broken_collada_material_loses_no_shape(robot, arm):
    dae = trimesh.exchange.dae.export_collada([trimesh.creation.box(BOX), trimesh.creation.box([1, 1, 1])])
    dae, changes = re.subn(rb'(<instance_material [^>]*target=")', rb"\1#gone", dae, count=1)
    assert changes == 1
    assert robot({"arm.urdf": arm("a.dae"), "a.dae": dae}).model.mesh_facenum.tolist() == [24]


def test_every_object_of_an_obj_is_read_and_may_be_flat(robot, arm, box):
    obj = "mtllib a.mtl\no p\nusemtl red\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\no q\nusemtl blue\nv 0 0 1\nf 1 2 4\n"
    urdf = arm("b.stl").replace("b.stl", "a.obj", 1)
    model = robot({"arm.urdf": urdf, "a.obj": obj, "b.stl": box()}).model
    assert model.mesh_facenum.tolist() == [2, 12]
    model = robot({"arm.urdf": urdf, "a.mtl": "newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n"}).model
    assert sorted(model.geom_rgba[model.geom_group == 2].tolist()) == [[0, 0, 1, 1], [1, 0, 0, 1]]


def test_a_mesh_over_mujocos_face_limit_loads_whole(robot, arm, box):
    mesh = trimesh.creation.torus(0.1, 0.02, major_sections=500, minor_sections=201)
    urdf = arm("b.stl").replace("b.stl", "a.stl", 1)
    model = robot({"arm.urdf": urdf, "a.stl": mesh.export(file_type="stl"), "b.stl": box()}, cad=True).model
    assert model.mesh_facenum[0] == len(mesh.faces) > 200_000


def test_includes_asset_folders_and_attached_models_resolve(robot, box, sides, zipped):
    files = {
        "scene.xml": """<mujoco><include file="arm/arm.xml"/><asset><model name="hand" file="hand/hand.xml"/></asset>
          <worldbody><attach model="hand" body="palm" prefix="left "/></worldbody></mujoco>""",
        "arm/arm.xml": MESH_SCENE.format('<compiler assetdir="parts"/><include file="more.xml"/>', "a.stl", "a"),
        "arm/more.xml": '<mujocoinclude><option timestep="0.005"/></mujocoinclude>',
        "arm/parts/a.stl": box(),
        "hand/hand.xml": """<mujoco><compiler meshdir="parts"/><asset><mesh file="a.stl"/></asset><worldbody>
          <body name="palm"><joint name="j"/><geom type="mesh" mesh="a"/></body></worldbody>
          <actuator><position joint="j"/></actuator></mujoco>""",
        "hand/parts/a.stl": box((0.4, 0.5, 0.6), "stl_ascii"),
    }
    physics = robot(files)
    assert sides(physics) == [BOX, [0.4, 0.5, 0.6]]
    assert physics.describe().timestep == 0.005
    assert [channel.id for channel in physics.profile.actions] == ["left j.pos"]
    assert robot({"all.zip": zipped(files)}).describe() == physics.describe()


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace('"1.0"', '"1.0" encoding="windows-1252"').encode("cp1252"),
        lambda text: ("\n<!-- made -- by hand -->\n" + text).encode(),
        lambda text: text.replace("</robot>", '<gazebo><plugin filename="$(find x)"/></gazebo></robot>').encode(),
    ],
)
def test_how_a_file_was_saved_changes_nothing(robot, arm, saved):
    text = arm().replace("shoulder", "épaule &lt;b&gt; 1")
    plain = robot({"a.urdf": text}).describe()
    assert plain.action_channels[0].id == "épaule <b> 1.pos"
    assert robot({"elsewhere/b.urdf": saved(text)}).describe() == plain


def test_the_fingerprint_follows_the_meshes_and_not_their_place(robot, arm, box):
    def fingerprint(folder, mesh):
        return robot({f"{folder}/arm.urdf": arm("a.stl"), f"{folder}/a.stl": mesh}).describe().model_fingerprint

    assert fingerprint("here", box()) == fingerprint("there/too", box()) != fingerprint("other", box((1, 1, 1)))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</robot>", '<xacro:include filename="x"/></robot>', r"line 12, <xacro:include>: .*run `xacro"),
        ('effort="5"', 'effort="${e}"', r"line 10, <limit>: .*unexpanded xacro"),
        ('<box size=".2 .02 .02"/>', '<mesh filename="x.stl"/>', r"line 5, <mesh>: there is no file 'x.stl'; put it"),
        ('<child link="upper"/>', '<child link="uper"/>', r"line 8, <joint name='shoulder'>: its child is 'uper'"),
        ("</robot>", '<link name="stray"/></robot>', r"line 12, <link name='stray'>: no joint connects"),
        ('<parent link="base"/>', '<parent link="upper"/>', r"line 4, <link name='upper'>: its joints form a loop"),
        ("</robot>", '<link name="upper"/></robot>', r"line 12, <link name='upper'>: the link on line 4 has this name"),
        ("</robot>", '<joint name="shoulder"/></robot>', r"line 12, <joint name='shoulder'>: the joint on line 8"),
        (".2 .02 .02", ".2 .02 0", r"line 5, <box>: one of its sizes is 0"),
        ("</joint>", '<mimic joint="x"/></joint>', r"line 8, <joint name='shoulder'>: it mimics 'x'"),
        ('upper="1.5"', 'upper="1,5"', r"line 10, <limit>: its upper is '1,5'"),
        ('xyz="0 0 0.04"', 'xyz="0,0,0.04"', r"line 9, <origin>: .*'xyz'"),
        ('velocity="2"', 'velocity="2,5"', r"line 10, <limit>: its velocity is '2,5'"),
        ('upper="1.5"', 'upper="-1.5"', r"line 10, <limit>: .*lower"),
        ('axis xyz="0 0 1"', 'axis xyz="0 0 0"', r"line 8, <joint name='shoulder'>: .*axis"),
        ("</joint>", "</link>", r"line 11: not readable as XML \(mismatched tag\)"),
        ("robot", "sdf", r"line 2, <sdf name='arm'>: this is neither MJCF nor URDF"),
        ("shoulder", "s" * 190, r"the name 'sss.*limit of 180"),
    ],
)
def test_faults_name_the_file_and_the_element(robot, arm, old, new, message):
    with pytest.raises(IncompatibleModelError, match=rf"arm\.urdf\W+{message}") as refusal:
        robot({"arm.urdf": arm().replace(old, new)})
    assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.stl", b"", "holds no triangles"),
        ("a.stl", bytes(range(256)), "export it again"),
        ("a.stl", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.obj", b"hello", "export it again"),
        ("a.dae", b"<COLLADA/>", "export it again"),
        ("a.step", b"ISO-10303-21;", "export it as STL"),
    ],
)
def test_an_unreadable_mesh_is_named(robot, arm, name, data, message):
    """The collision on line 6 cannot do without it. A missing download is told at once."""
    line = 5 if "lfs" in message else 6
    with pytest.raises(IncompatibleModelError, match=rf"line {line}, <mesh>: .*{name} .*{message}"):
        robot({"arm.urdf": arm(name), name: data})


@pytest.mark.parametrize("size", [80, 84])
def test_an_stl_that_is_only_a_header_is_a_link_with_no_shape(robot, arm, size):
    physics = robot({"arm.urdf": arm("a.STL"), "a.STL": b"upper".ljust(80).ljust(size, b"\0")})
    assert physics.model.body("upper").geomnum == 0
    assert [channel.id for channel in physics.profile.actions] == ["shoulder.pos"]


def test_a_jpeg_texture_is_named_with_its_remedy(robot):
    with pytest.raises(IncompatibleModelError, match=r"<texture.*wood\.JPG; convert it to PNG"):
        robot({"a.xml": '<mujoco><asset><texture type="2d" file="wood.JPG"/></asset></mujoco>', "wood.JPG": "x"})


def test_mujocos_own_refusal_points_into_the_included_file(robot):
    part = '<mujoco>\n<!-- two\nlines -->\n<actuator><motor name="m" joint="gone"/></actuator></mujoco>'
    with pytest.raises(IncompatibleModelError, match=r"part\.xml, line 4, <motor name='m'>: .*gone"):
        robot({"scene.xml": '<mujoco><include file="part.xml"/></mujoco>', "part.xml": part})


@pytest.mark.parametrize("element", ['<include file="a.xml"/>', '<asset><model file="a.xml"/></asset>'])
def test_a_file_that_contains_itself_is_refused(robot, element):
    with pytest.raises(IncompatibleModelError, match="leads back to itself"):
        robot({"a.xml": f"<mujoco>{element}</mujoco>"})


def test_floating_is_for_urdf(robot):
    with pytest.raises(UnsupportedError, match="freejoint"):
        robot({"a.xml": "<mujoco/>"}, floating=True)


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        ("<worldbody>" + "<body>" * 300 + "</body>" * 300 + "</worldbody>", "levels"),
        ('<worldbody><replicate count="999"><replicate count="999"><site/></replicate></replicate></worldbody>', "ele"),
        ('<worldbody><replicate count="3000"><body/></replicate></worldbody>', "bodies"),
        ('<worldbody><flexcomp name="f" type="grid" count="900 900 900"/></worldbody>', "bodies"),
        ('<asset><texture name="t" type="2d" builtin="flat" width="40000" height="40000"/></asset>', "pixels"),
        ('<asset><hfield name="h" size="1 1 1 1" nrow="40000" ncol="40000"/></asset>', "pixels"),
        ('<size memory="64G"/>', "bytes of working memory"),
        ('<size nkey="1000000000"/>', "entries"),
        (" " * limits.MAX_XML_BYTES, "bytes"),
    ],
    ids=lambda value: value[:40],
)
def test_sizes_past_a_limit_are_refused(robot, content, unit):
    with pytest.raises(IncompatibleModelError, match=rf"a\.xml.* {unit}.*past the limit"):
        robot({"a.xml": f"<mujoco>{content}</mujoco>"})


def test_triangles_are_counted_over_the_whole_model(robot, arm, box, monkeypatch):
    monkeypatch.setattr(limits, "MAX_TRIANGLES", 20)
    assert robot({"arm.urdf": arm("a.stl"), "a.stl": box()}).model.nmeshface == 12
    with pytest.raises(IncompatibleModelError, match="24 triangles"):
        robot({"arm.urdf": arm("a.stl").replace('"a.stl"', '"a.stl" scale="2"', 1)})


def test_each_attached_copy_counts(robot):
    part = '<mujoco><asset><mesh name="m" builtin="supersphere" params="999 1 1"/></asset></mujoco>'
    copies = '<replicate count="6000"><attach model="p" prefix="p"/></replicate>'
    scene = f'<mujoco><asset><model name="p" file="p.xml"/></asset><worldbody>{copies}</worldbody></mujoco>'
    with pytest.raises(IncompatibleModelError, match="5,994,000 triangles"):
        robot({"a.xml": scene, "p.xml": part})


def test_damage_anywhere_gives_a_robot_or_one_message(robot, arm, box, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for MuJoCo's log
    rng = random.Random(0)
    mjcf = MESH_SCENE.format('<actuator><position joint="j" kp="2" gear="1" ctrlrange="0 1"/></actuator>', "a.stl", "a")
    sources = [arm("a.stl"), mjcf.replace("<joint/>", '<joint name="j" range="0 1"/><camera resolution="4 4"/>')]
    values = ["", "0", "-1", "nan", "inf", "1e308", "0 0", "1 0", "0 0 0", "nan 1", "-inf inf", "1 9999", "é", "world"]
    values += ["floating", "planar", "fixed", "spherical", "base", "/", "..", "x" * 5000]
    opened = 0
    for _ in range(150):
        text = rng.choice(sources)
        start, end = rng.choice([found.span() for found in re.finditer(r'(?<==")[^"]*|<\w[^<]*/>', text)])
        try:
            opened += bool(robot({"a.xml": text[:start] + rng.choice(values) + text[end:], "a.stl": box()}).describe())
        except IncompatibleModelError as error:
            assert re.fullmatch(r".*a\.xml.{10,1200}", str(error))  # noqa: PT017
            assert "pydantic" not in str(error)  # noqa: PT017
    assert 20 < opened < 130


def test_a_small_collada_file_cannot_draw_without_end(robot, arm):
    nodes = "".join(f'<node id="n{i}">' + f'<instance_node url="#n{i + 1}"/>' * 9 + "</node>" for i in range(20))
    dae = f'<COLLADA>{nodes}<scene><instance_visual_scene url="#n0"/></scene></COLLADA>'
    with pytest.raises(IncompatibleModelError, match="triangles, past the limit"):
        robot({"arm.urdf": arm("a.dae"), "a.dae": dae})


def test_impossible_inertias_are_mended(robot, arm):
    inertial = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="9" ixy="5" ixz="0" iyz="0"/></inertial>'
    model = robot({"arm.urdf": arm().replace("<visual>", inertial + "<visual>")}).model
    assert np.allclose(model.body("upper").inertia, 11 / 3)
