"""The routes by which the page swaps the model."""

import asyncio
import contextlib
import http.client
import io
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

import simrobot
from simrobot.importer.limits import MAX_ZIP_BYTES
from simrobot.protocol import API
from simrobot.robots import RobotOptions, open_physics
from simrobot_bridge.uploads import job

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


def zipped(*names_and_texts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name, text in zip(names_and_texts[::2], names_and_texts[1::2], strict=True):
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


def test_an_upload_offers_its_models_and_tells_its_warnings(bridge):
    robot, api, _ = bridge
    weak = URDF.replace('<mass value="1"/>', '<origin xyz="0 1 0"/><mass value="1"/>').replace("hinge", "weak")
    content = zipped("kit/a.urdf", URDF, "kit/b.urdf", weak)
    first = api.post("/upload", params={"name": "kit"}, content=content, headers=ZIP).json()
    assert (first["model"], first["models"], first["warnings"]) == ("kit/a.urdf", ["kit/a.urdf", "kit/b.urdf"], [])
    second = api.post("/upload", params={"name": "kit", "model": "kit/b.urdf"}, content=content, headers=ZIP).json()
    assert "'weak' cannot hold its load" in second["warnings"][0]
    assert "weak.pos" in robot.observe().values


def test_an_upload_is_the_robot_that_its_file_is(bridge, tmp_path):
    (tmp_path / "stick.urdf").write_text(URDF)
    answer = bridge[1].post("/upload", content=zipped("stick.urdf", URDF), headers=ZIP).json()
    direct = open_physics(RobotOptions(str(tmp_path / "stick.urdf"))).describe()
    assert answer["modelFingerprint"] == direct.model_fingerprint


def test_an_error_names_the_users_own_folder(bridge):
    content = zipped("my kit/a.urdf", URDF.replace('child link="stick"', 'child link="stik"'))
    error = bridge[1].post("/upload", params={"name": "my kit"}, content=content, headers=ZIP).json()["error"]
    assert error["message"].startswith("my kit/a.urdf, line 5")


def test_a_crash_while_compiling_spares_the_bridge(bridge):
    robot, api, scratch = bridge
    session = robot.observe().session_id
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(api.post, "/upload", content=zipped("stick.urdf", URDF), headers=ZIP)
        while not answer.done():
            for child in psutil.Process().children(recursive=True):
                with contextlib.suppress(psutil.Error):
                    if "simrobot_bridge.uploads.child" in child.cmdline():
                        child.kill()
            time.sleep(0.01)
    assert "crashed" in answer.result().json()["error"]["message"]
    assert robot.observe().session_id == session
    assert not list(scratch.iterdir())


@pytest.mark.parametrize(("limit", "words"), [("MAX_SECONDS", "takes over 0 s"), ("MAX_MEMORY", "needs over 0 MiB")])
def test_compiling_is_ended_at_its_limits(tmp_path, monkeypatch, limit, words):
    monkeypatch.setattr(job, limit, 0)
    (tmp_path / job.ZIP).write_bytes(zipped("stick.urdf", URDF))
    request = job.Request(name="kit", model=None, floating=None, self_collision=True, decompose=False)
    before = psutil.Process().children()
    with pytest.raises(simrobot.IncompatibleModelError, match=f"kit {words}"):
        asyncio.run(job.compile_upload(tmp_path, request))
    assert psutil.Process().children() == before


def test_a_profile_that_extends_a_robot_is_uploaded_and_keeps_its_parameters_in_another_task(bridge):
    robot, api, scratch = bridge
    text = '{"formatVersion": 1, "extends": "so101", "parameters": {"home": {"shoulder_pan": 0.5}}}'
    answer = api.post("/upload", content=zipped("my-arm.json", text), headers=ZIP).json()
    assert (answer["profileId"], answer["model"], answer["capabilities"]["pose"]) == ("so101", "my-arm.json", False)
    assert not list(scratch.iterdir())
    assert api.post("/model", json={"robot": "so101", "task": "reach"}).json()["task"] == "reach"
    assert robot.observe().values["shoulder_pan.pos"] == pytest.approx(0.5, abs=0.01)
    refusal = api.post("/upload", content=zipped("my-arm.json", text.replace("0.5", "9")), headers=ZIP).json()
    assert "my-arm.json has wrong parameters" in refusal["error"]["message"]
