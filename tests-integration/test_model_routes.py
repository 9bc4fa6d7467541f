"""The routes by which the page swaps the model."""

import http.client
import io
import zipfile

import httpx
import pytest

import simrobot
from simrobot.importer.limits import MAX_ZIP_BYTES
from simrobot.protocol import API

ZIP = {"Content-Type": "application/zip"}
URDF = """
<robot name="stick">
  <link name="foot">INERTIA</link>
  <link name="stick">INERTIA</link>
  <joint name="hinge" type="revolute">
    <parent link="foot"/><child link="stick"/><limit lower="-1" upper="1" effort="1" velocity="1"/>
  </joint>
</robot>
""".replace(
    "INERTIA", '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/></inertial>'
)


def zipped(name, text):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(name, text)
    return data.getvalue()


@pytest.fixture(scope="module")
def bridge(tmp_path_factory):
    scratch = tmp_path_factory.mktemp("uploads")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TMPDIR", str(scratch))
        robot = simrobot.launch("one-joint")
    headers = {"Authorization": f"Bearer {robot.token}"}
    with robot, httpx.Client(base_url=robot.url + API, headers=headers, trust_env=False, timeout=60) as api:
        yield robot, api, scratch


def test_the_catalog_lists_each_robots_tasks_and_controllers(bridge):
    robots = {robot["name"]: robot for robot in bridge[1].get("/catalog").json()["robots"]}
    assert "pick-cube" in robots["lekiwi"]["tasks"]
    assert "mpc" in robots["go2"]["controllers"]
    assert robots["one-joint"]["tasks"] == robots["lekiwi"]["controllers"] == []


@pytest.mark.parametrize("floating", [False, True])
def test_an_upload_is_served_and_leaves_no_file(bridge, floating):
    robot, api, scratch = bridge
    answer = api.post("/upload", params={"floating": floating}, content=zipped("stick.urdf", URDF), headers=ZIP)
    assert answer.json()["capabilities"]["pose"]
    assert ("base.x" in robot.observe().values) == floating
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(
    ("path", "body", "code", "words"),
    [
        ("/model", {"json": {"robot": "nobody"}}, "INCOMPATIBLE_MODEL", "use one of"),
        ("/model", {"json": {"robot": "lekiwi", "task": "fly"}}, "INCOMPATIBLE_MODEL", "pick-cube"),
        ("/model", {"json": {"robot": "stick.urdf"}}, "INVALID_MESSAGE", "POST /upload"),
        ("/upload", {"content": b"words"}, "INVALID_MESSAGE", "application/zip"),
        ("/upload", {"content": b"words", "headers": ZIP}, "INCOMPATIBLE_MODEL", "zip"),
        ("/upload", {"content": zipped("notes.txt", ""), "headers": ZIP}, "INCOMPATIBLE_MODEL", "URDF"),
    ],
    ids=["robot", "task", "path", "type", "not a zip", "no model"],
)
def test_a_refused_model_leaves_the_old_one(bridge, path, body, code, words):
    robot, api, scratch = bridge
    session = robot.observe().session_id
    error = api.post(path, **body).json()["error"]
    assert error["code"] == code
    assert words in error["message"]
    assert str(scratch) not in error["message"]
    assert robot.observe().session_id == session
    assert not list(scratch.iterdir())


def test_too_large_an_upload_is_refused_before_it_is_read(bridge):
    robot, api, _ = bridge
    connection = http.client.HTTPConnection(api.base_url.host, api.base_url.port, timeout=10)
    headers = {**ZIP, "Authorization": f"Bearer {robot.token}", "Content-Length": str(MAX_ZIP_BYTES + 1)}
    connection.request("POST", API + "/upload", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()


def test_a_scene_is_chosen_by_name_and_never_by_path(bridge, tmp_path):
    http = bridge[1]
    assert "floor" in [scene["name"] for scene in http.get("/catalog").json()["scenes"]]
    assert http.post("/model", json={"robot": "go2", "scene": "floor"}).json()["scene"] == "floor"
    (tmp_path / "mine.xml").write_text("<mujoco/>")
    refusal = http.post("/model", json={"robot": "go2", "scene": str(tmp_path / "mine.xml")})
    assert "No scene" in refusal.json()["error"]["message"]
