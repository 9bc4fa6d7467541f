"""An upload can read nothing outside itself. Each escape aims at a valid file, which loads when it is not in a zip."""

import json
import stat
import zipfile

import pytest

from simrobot import IncompatibleModelError
from simrobot.importer import limits, load

GEOM = '<worldbody><geom type="mesh" mesh="secret"/></worldbody>'
PROFILE = {"formatVersion": 1, "id": "x", "version": 1, "actions": [], "actuators": [], "observations": []}
ESCAPES = {
    "include": ("a.xml", '<mujoco><include file="OUT/secret.xml"/></mujoco>'),
    "attached": ("a.xml", '<mujoco><asset><model file="OUT/secret.xml"/></asset></mujoco>'),
    "mesh": ("a.xml", f'<mujoco><asset><mesh file="OUT/secret.stl"/></asset>{GEOM}</mujoco>'),
    "meshdir": ("a.xml", '<mujoco><compiler meshdir="OUT"/><asset><mesh file="secret.stl"/></asset></mujoco>'),
    "assetdir": ("a.xml", '<mujoco><compiler assetdir="OUT"/><asset><mesh file="secret.stl"/></asset></mujoco>'),
    "texturedir": ("a.xml", '<mujoco><compiler texturedir="OUT"/><asset><texture file="s.png"/></asset></mujoco>'),
    "cube face": ("a.xml", '<mujoco><asset><texture name="t" fileup="OUT/s.png"/></asset></mujoco>'),
    "hfield": ("a.xml", '<mujoco><asset><hfield size="1 1 1 1" file="OUT/s.png"/></asset></mujoco>'),
    "flexcomp": (
        "a.xml",
        '<mujoco><worldbody><flexcomp name="f" type="mesh" dim="2" rigid="true" file="OUT/secret.stl"/>'
        "</worldbody></mujoco>",
    ),
    "urdf": (
        "a.urdf",
        '<robot name="r"><link name="l"><visual><geometry><mesh filename="file://OUT/secret.stl"/></geometry></visual>'
        "</link></robot>",
    ),
    "urdf meshdir": (
        "a.urdf",
        '<robot name="r"><mujoco><compiler meshdir="OUT"/></mujoco><link name="l"><visual><geometry>'
        '<mesh filename="secret.stl"/></geometry></visual></link></robot>',
    ),
    "profile": ("a.json", json.dumps(PROFILE | {"model": {"path": "OUT/secret.xml"}})),
}


@pytest.fixture
def outside(write, box, tmp_path):
    from PIL import Image

    write({"out/secret.xml": '<mujoco><option timestep="0.007"/></mujoco>', "out/secret.stl": box()})
    Image.new("RGB", (4, 4), "red").save(tmp_path / "out/s.png")
    return tmp_path / "out"


@pytest.fixture
def upload(zipped, write):
    def upload(files, **options):
        profile, spec = load(write({"upload.zip": zipped(files, **options)}))
        return profile, spec.compile()

    return upload


@pytest.mark.parametrize("way", ["absolute", "dots"])
@pytest.mark.parametrize("escape", ESCAPES)
def test_no_path_leads_out(outside, upload, write, escape, way, monkeypatch):
    name, text = ESCAPES[escape]
    text = text.replace("OUT", str(outside) if way == "absolute" else "../out")
    load(write({f"in/{name}": text}))[1].compile()
    monkeypatch.chdir(outside)
    with pytest.raises(IncompatibleModelError, match=rf"upload\.zip/{name}.*there is no file"):
        upload({name: text})


def test_ros_packages_on_this_machine_are_not_searched(outside, upload, arm, monkeypatch):
    monkeypatch.setenv("ROS_PACKAGE_PATH", str(outside.parent))
    with pytest.raises(IncompatibleModelError, match="there is no file"):
        upload({"a.urdf": arm("package://out/secret.stl")})


def test_a_symbolic_link_is_not_followed(outside, upload, arm):
    link = zipfile.ZipInfo("a.stl")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(IncompatibleModelError, match=r"there is no file 'a\.stl'"):
        upload({"a.urdf": arm("a.stl"), link: str(outside / "secret.stl")})


def test_an_objs_material_library_stays_inside(outside, upload, write, arm, box):
    write({"out/red.mtl": "newmtl red\nKd 1 0 0\n"})
    obj = f"mtllib {outside}/red.mtl\nusemtl red\n".encode() + box(kind="obj")
    files = {"in/a.urdf": arm("a.obj"), "in/a.obj": obj}
    assert [1, 0, 0, 1] in load(write(files))[1].compile().geom_rgba.tolist()
    assert [1, 0, 0, 1] not in upload(files)[1].geom_rgba.tolist()


@pytest.mark.parametrize("name", ["a.urdf", "a.dae"])
def test_xml_entities_are_refused(outside, upload, arm, box, name):
    files = {"a.urdf": arm("a.dae").encode().partition(b"\n")[2], "a.dae": box(kind="dae")}
    files[name] = f'<!DOCTYPE x [<!ENTITY e SYSTEM "file://{outside}/secret.xml">]>'.encode() + files[name]
    with pytest.raises(IncompatibleModelError, match=rf"{name}, line 1: the DOCTYPE declares 'e'"):
        upload(files)


def test_nothing_is_extracted(upload, arm, tmp_path):
    upload({"a.urdf": arm(), "../evil.txt": "x", f"{tmp_path}/worse.txt": "x"})
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["upload.zip"]


def test_a_damaged_zip_is_refused(write):
    with pytest.raises(IncompatibleModelError, match="not a readable zip"):
        load(write({"a.zip": b"PK and no more"}))


def test_limits_count_unpacked_bytes_and_entries(upload, arm, monkeypatch):
    with pytest.raises(IncompatibleModelError, match="make a plain zip"):
        upload({"a.urdf": arm()}, method=zipfile.ZIP_BZIP2)
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(IncompatibleModelError, match=r"a\.stl.* bytes, past the limit of 10,000"):
        upload({"a.urdf": arm("a.stl"), "a.stl": bytes(100_000)})
    monkeypatch.setattr(limits, "MAX_ZIP_ENTRIES", 2)
    with pytest.raises(IncompatibleModelError, match="3 entries"):
        upload(dict.fromkeys("abc", ""))


def test_the_model_is_the_profile_then_the_scene_then_the_urdf(upload, arm):
    files = {"kit/urdf/arm.urdf": arm(), "kit/package.xml": "<package/>", "__MACOSX/kit/._arm.urdf": "\0"}
    assert upload(files)[0].id == "generic-arm"
    files |= {"kit/a.xml": '<mujoco model="part"><option/></mujoco>'}
    files |= {"kit/b.xml": '<mujoco model="whole"><include file="a.xml"/></mujoco>'}
    assert upload(files)[0].id == "generic-whole"
    with pytest.raises(IncompatibleModelError, match=r"several models, \['kit/b.xml', 'kit/c.xml'\]"):
        upload(files | {"kit/c.xml": "<mujoco/>"})
    files |= {"kit/scene.xml": '<mujoco model="scene"/>'}
    assert upload(files)[0].id == "generic-scene"
    assert upload(files | {"kit/x.json": json.dumps(PROFILE | {"model": {"path": "b.xml"}})})[0].id == "x"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"notes.txt": "x"}, "holds no model"),
        ({"a.urdf.xacro": '<robot><xacro:macro name="m"/></robot>'}, "unexpanded xacro"),
        ({"scene.xml": "<mujoco><include file='a.xml'/>", "a.xml": "<mujoco/>"}, r"scene\.xml, line 1: not readable"),
    ],
)
def test_a_zip_with_no_usable_model_says_why(upload, files, message):
    with pytest.raises(IncompatibleModelError, match=message):
        upload(files)
