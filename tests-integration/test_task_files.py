"""Task and scene files, as a user writes them, on the real robots."""

import json
import time
import urllib.error
import urllib.request

import mujoco
import numpy as np
import pytest
import trimesh
from PIL import Image

import simrobot
from simrobot import IncompatibleModelError
from simrobot._cli.main import main
from simrobot.mujoco.env import TaskEnv, make_vec
from simrobot.mujoco.expert.episodes import run_episode
from simrobot.mujoco.tasks.catalog import CATALOG
from simrobot.mujoco.tasks.file import TaskFile
from simrobot.mujoco.tasks.task import FileTask
from simrobot.robots import RobotOptions, open_physics, open_robot

TASK = """\
formatVersion: 1
scene: tabletop
objects:
  block: {box: [0.03, 0.03, 0.03], color: [red, green, blue], at: {x: [0.18, 0.25], y: [-0.12, -0.03]}}
  bowl:  {use: bowl, fixed: true, at: {x: 0.2, y: 0.12}}
cameras:
  side: {position: [0.2, -0.5, 0.3], lookAt: [0.2, 0, 0], fovy: 50}
goals:
  - say: [Put the block in the bowl., Drop the block into the bowl.]
    success: [{inside: [block, bowl]}]
  - say: ["Pick up the {block.color} block."]
    success: [{lifted: block}]
"""


@pytest.fixture
def write(tmp_path):
    def write(text=TASK, name="my task.yaml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return str(tmp_path / name)

    return write


def with_objects(objects, success=None):
    goals = f"goals: [{{say: Go., success: [{success}]}}]\n" if success else ""
    return f"formatVersion: 1\nscene: tabletop\nseconds: 30\nobjects: {{{objects}}}\n{goals}"


def test_each_episode_draws_a_goal_a_wording_and_a_colour_that_the_pictures_show(write):
    env = TaskEnv("so101", write(), cameras={"side": (96, 72)})
    ids = [channel.id for channel in env.task.channels]
    assert ids[6:16] == [f"block.{axis}" for axis in ("x", "y", "z", "vx", "vy", "vz", "qw", "qx", "qy", "qz")]
    sentences = set()
    for seed in range(24):
        seen, info = env.reset(seed=seed)
        color = round(seen["task"][ids.index("block.color")])
        image = seen["pixels/side"].astype(int)
        counts = [(image[..., c] > 3 * np.delete(image, c, -1).max(-1)).sum() for c in range(3)]
        assert np.flatnonzero(counts).tolist() == [color]
        assert "Pick" not in info["instruction"] or ["red", "green", "blue"][color] in info["instruction"]
        sentences.add(info["instruction"])
    assert len(sentences) == 5


def test_the_expert_solves_each_goal_and_a_batch_scores_alike(write):
    env = TaskEnv("so101", write(), cameras=[])
    episodes = [run_episode(env, seed) for seed in range(3)]
    assert [episode["success"] for episode in episodes] == [True] * 3
    assert len({episode["instruction"][:4] for episode in episodes}) > 1
    envs = make_vec("so101", write(), num_envs=3, cameras=[])
    _, infos = envs.reset(seed=0)
    assert infos["instruction"].tolist() == [episode["instruction"] for episode in episodes]


@pytest.mark.parametrize(
    ("old", "new", "line", "remedy"),
    [
        ("color:", "colour:", 4, "write color"),
        ("green", "greeen", 4, "no colour 'greeen'"),
        ("use: bowl", "use: bwol", 5, "no built-in 'bwol'; use one of"),
        ("use: bowl", "mesh: gone.stl", 5, "gone.stl"),
        ("use: bowl", "use: bowl, sphere: 0.1", 5, "exactly one of"),
        ("use: bowl", "box: [0.1, 0.1, 0.02]", 10, "no hollow"),
        ("use: bowl", "use: bowl, scale: 0.2", 10, "too large"),
        ("tabletop", "table", 2, "No scene 'table'"),
        ("tabletop", "my task.yaml", 2, "name each other"),
        ("[block, bowl]", "[mug, bowl]", 10, "no object 'mug'"),
        ("lifted: block", "lifted: bowl", 12, "cannot move"),
        ("lifted: block", "upright: block", 12, "met at the start"),
        ("lifted: block", "reached: [base, block]", 12, "no base that moves"),
        ("lifted: block", "opened: bowl", 12, "does not open"),
        ("{block.color}", "{block.__class__}", 11, "stands for nothing"),
        ("x: [0.18, 0.25]", "x: [0.6, 0.62]", 10, "out of the reach of so101"),
        ("x: [0.18, 0.25], y: [-0.12, -0.03]", "x: 0.2, y: 0.06", 4, "does not fit: 'bowl'"),
        ("x: [0.18, 0.25], y: [-0.12, -0.03]", "x: 0.01, y: 0", 4, "does not fit: 'base'"),
        ("x: 0.2, y: 0.12", "on: plate", 5, "no object 'plate'"),
        ("  bowl:  {use", "  gripper: {use: cup, at: {x: 0.4}}\n  bowl:  {use", 5, "choose another name"),
        ("  bowl:", "\tbowl:", 5, "no tab"),
        ("fovy: 50", "fovy: !!python/object/apply:os.getpid []", 7, "tag"),
    ],
)
def test_a_mistake_gets_the_file_the_line_and_the_remedy(write, old, new, line, remedy):
    with pytest.raises(IncompatibleModelError, match=f"my task.yaml, line {line}: .*{remedy}"):
        open_physics(RobotOptions("so101", write(TASK.replace(old, new))))


def test_a_file_as_people_save_it_is_the_same_task(write):
    typed = TASK.replace("0.03, 0.03, 0.03", "3e-2, .03, 0.030").replace("[-0.12, -0.03]", "[-0.03, -0.12]")
    files = [
        write(),
        write(typed.replace("\n", "\r\n").encode("utf-8-sig"), "b.YML"),
        write(TASK.encode("utf-16"), "c.yaml"),
    ]
    first, *others = (open_physics(RobotOptions("so101", file)) for file in files)
    for physics in (first, *others):
        physics.reset(3)
        assert physics.read_task() == pytest.approx(first.read_task())


def test_objects_rest_on_what_lies_under_them_and_overlap_nothing(write):
    objects = """shelf: {box: [0.1, 0.1, 0.04], fixed: true, at: {x: 0.4, y: 0.2}},
      high: {use: block, at: {x: [0.39, 0.41], y: 0.2}},
      bin: {use: bin, at: {x: [0.3, 0.4], y: -0.3}}, kept: {use: can, at: {on: bin}},
      fallen: {use: can, at: {x: 1, y: 0, pitch: 1.5708}}, """
    objects += ", ".join(f"b{i}: {{use: brick, at: {{x: [0.2, 0.4], y: [-0.1, 0.1], yaw: [-3, 3]}}}}" for i in range(9))
    physics = open_physics(RobotOptions("so101", scene=write(with_objects(objects))))
    starts = set()
    for seed in range(4):
        physics.reset(seed)
        start = physics.data.xpos.copy()
        heights = [physics.data.body(f"scene/{name}").xpos[2] for name in ("high", "kept", "fallen", "b3")]
        assert heights == pytest.approx([0.055, 0.034, -0.75 + 0.0175, 0.01], abs=1e-4)
        physics.step(100)
        assert np.abs(physics.data.xpos - start)[physics.model.body("scene/shelf").id :].max() < 5e-4
        starts.add(start.tobytes())
    assert len(starts) == 4


def test_every_built_in_object_stands_still_and_the_vessels_are_hollow(write):
    objects = ", ".join(
        f"{name}: {{use: {name}, at: {{x: {1 + i / 2}, y: 0}}}}" for i, name in enumerate(CATALOG) if name != "beacon"
    )
    physics = open_physics(RobotOptions("so101", scene=write(with_objects(objects).replace("tabletop", "floor"))))
    start = physics.data.xpos.copy()
    physics.step(200)
    assert np.abs(physics.data.xpos - start)[physics.model.body("scene/block").id :].max() < 5e-4
    hollow = {name for name, make in CATALOG.items() if make().cavity}
    assert hollow == {"cup", "tall-cup", "mug", "bowl", "plate", "bin", "tray", "box-with-lid"}


def test_a_task_builds_on_a_scene_file_and_may_name_its_objects(write):
    write(with_objects("bowl: {use: bowl, fixed: true, at: {x: 0.2, y: 0.12}}"), "kitchen.yaml")
    task = write(TASK.replace("tabletop", "kitchen.yaml").replace("  bowl: ", "  # bowl: "))
    assert open_physics(RobotOptions("so101", task)).describe().scene == "tabletop"
    with pytest.raises(IncompatibleModelError, match="no goals, so it is a scene"):
        FileTask(task.replace("my task", "kitchen"))


def test_a_mesh_in_millimetres_needs_its_scale(write, tmp_path):
    trimesh.creation.box([40, 30, 20]).export(tmp_path / "part.stl")
    text = TASK.replace("box: [0.03, 0.03, 0.03]", "mesh: part.stl")
    with pytest.raises(IncompatibleModelError, match=r"line 4: .*40 m across.*scale: 0\.001"):
        FileTask(write(text))
    physics = open_physics(RobotOptions("so101", write(text.replace("part.stl", "part.stl, scale: 1e-3, mass: 0.05"))))
    assert physics.data.body("block").xpos[2] == pytest.approx(0.01)
    assert physics.model.body("block").mass == pytest.approx(0.05)


def test_a_finely_meshed_ball_collides_by_few_corners_and_keeps_its_size(write, tmp_path):
    trimesh.creation.icosphere(4, radius=0.02).export(tmp_path / "ball.stl")
    task = FileTask(write(TASK.replace("box: [0.03, 0.03, 0.03]", "mesh: ball.stl")), "so101")
    [piece] = task.setting.things["block"].shape.pieces
    assert len(piece.points) < 510
    assert -piece.planes[:, 3].max() == pytest.approx(0.02, rel=0.012)


def test_a_thing_cannot_be_pressed_through_a_wall(write):
    objects = "block: {use: block, at: {x: 0.2, y: 0}}, bin: {use: bin, fixed: true, at: {x: 0.2, y: 0.12}}"
    env = TaskEnv("so101", write(with_objects(objects, "{inside: [block, bin]}")), cameras=[])
    rest = env.physics.actions.at_rest(env.reset(seed=0)[0]["state"])
    for step in range(45):
        env.physics.data.body("block").xfrc_applied[1] = min(step, 30) * (step < 35)  # N: more than the arm has
        assert not env.step(rest)[2]
    assert env.physics.data.body("block").xpos[1] < 0.04


def test_a_python_task_uses_the_same_conditions_and_expert():
    class Patient(FileTask):
        def score(self, observation, task):
            reward, success = super().score(observation, task)
            return reward - 1, success

    content = {
        "formatVersion": 1,
        "objects": {"ball": {"sphere": 0.03, "marker": True, "at": {"x": 0.25, "z": 0.1}}},
        "goals": [{"say": "Touch it.", "success": [{"reached": "ball"}]}],
    }
    task = Patient(TaskFile.model_validate(content))
    physics = open_robot(RobotOptions("so101"), task=task).physics
    expert = task.make_expert()
    for _ in range(60):
        physics.apply_action(expert.act(physics.read_observation(), physics.read_task()))
        physics.step(14)
    assert task.score(physics.read_observation(), physics.read_task()) == (pytest.approx(9, abs=0.01), True)


def test_a_failure_names_its_stage_and_can_be_filmed(write, tmp_path, capsys):
    task = write(with_objects("slab: {box: [0.12, 0.12, 0.02], at: {x: 0.25}}", "{lifted: slab}").replace("30", "0.2"))
    video = tmp_path / "failed.mp4"
    assert main(["so101", "expert", "--task", task, "--json", "-", "--video", str(video), "--failures"]) == 0
    (episode,) = json.loads(capsys.readouterr().out)["episodes"]
    assert episode["failure"] == "grasp slab: it is too wide for the fingers"
    assert video.stat().st_size > 1000


def test_the_starter_previews_checks_and_exports(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["task", "init"]) == 0
    assert main(["task", "init"]) == 1
    assert [main(["task", "preview", "task.yaml", "--episodes", "2"]) for _ in range(2)] == [0, 0]
    assert Image.open("task-2.png").size == (4 * 320, 2 * 266)
    assert main(["check", "so101", "--task", "task.yaml"]) == 0, capsys.readouterr().out
    assert main(["export", "so101", "out", "--task", "task.yaml"]) == 0
    assert mujoco.MjModel.from_xml_path("out/model.xml").body("bowl").mocapid >= 0


def test_a_served_file_is_loaded_again_when_it_is_saved(write, serve, operating, until):
    bridge = serve("so101", "--task", write())

    def sentence():
        with simrobot.SimRobotClient(bridge.url, bridge.token) as robot:
            return robot.task().instruction

    with operating(bridge) as page:
        write(TASK.replace("use: bowl", "use: bwol"))
        deadline = time.monotonic() + 30
        while "line 5" not in str(page.socket.recv(timeout=deadline - time.monotonic())):
            pass
    assert "block" in sentence()
    write(TASK.replace("the block", "the cube").replace("} block", "} cube"))
    until(lambda: "cube" in sentence(), timeout=30)

    # The page may keep the file that is served, but can name no other.
    def choose(task):
        headers = {"Authorization": f"Bearer {bridge.token}", "Content-Type": "application/json"}
        body = json.dumps({"robot": "so101", "task": task}).encode()
        request = urllib.request.Request(f"{bridge.url}/api/control/v1/model", body, headers)
        return json.load(urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request))

    assert choose("my task.yaml")["task"] == "my task.yaml"
    with pytest.raises(urllib.error.HTTPError):
        choose(write(name="other.yaml"))


@pytest.mark.slow
def test_a_users_concave_bowl_holds_their_mug(write, tmp_path):
    """Both are STL files in millimetres."""
    outlines = {
        "bowl": [(0, 0), (40, 0), (65, 35), (61, 35), (38, 4), (0, 4)],
        "mug": [(0, 0), (24, 0), (24, 50), (21, 50), (21, 4), (0, 4)],
    }
    for name, outline in outlines.items():
        trimesh.creation.revolve(outline, sections=16).export(tmp_path / f"{name}.stl")
    objects = """mug: {mesh: mug.stl, scale: 0.001, mass: 0.06, at: {x: [0.18, 0.24], y: [-0.14, -0.08]}},
      bowl: {mesh: bowl.stl, scale: 0.001, fixed: true, at: {x: 0.2, y: 0.12}}"""
    env = TaskEnv("so101", write(with_objects(objects, "{inside: [mug, bowl]}, {upright: mug}")), cameras=[])
    for seed in range(5):
        assert run_episode(env, seed)["success"]
        assert env.physics.data.body("mug").xpos[2] < 0.025 + 0.01


@pytest.mark.slow
@pytest.mark.parametrize(
    ("objects", "success"),
    [
        ("a: {use: box-with-lid, at: {x: [0.27, 0.3]}}", "{opened: a}"),
        (
            "a: {use: drawer, at: {x: 0.33, y: 0.05}}, b: {use: small-block, at: {x: 0.2, y: -0.12}}",
            "{inside: [b, a]}, {closed: a}",
        ),
        ("a: {use: block, at: {x: 0.2, y: -0.12}}, b: {use: can, at: {x: 0.22, y: 0.1}}", "{near: [a, b]}"),
        (
            "a: {use: mug, at: {x: 0.2, y: -0.12, yaw: [-3, 3]}}, b: {use: plate, at: {x: 0.22, y: 0.1}}",
            "{onTop: [a, b]}",
        ),
    ],
    ids=["lid", "into a drawer", "near", "on top"],
)
def test_the_expert_plans_from_the_conditions(write, objects, success):
    env = TaskEnv("so101", write(with_objects(objects, success)), cameras=[])
    assert [run_episode(env, seed).get("failure") for seed in range(2)] == [None, None]


@pytest.mark.slow
def test_the_expert_walks_a_go2_round_an_obstacle(write):
    objects = """goal: {use: beacon, marker: true, at: {x: 3, y: 0}},
      crate: {box: [0.5, 0.5, 0.4], fixed: true, at: {x: 1.5, y: 0}}"""
    text = with_objects(objects, "{reached: goal, within: 0.2}").replace("tabletop", "floor")
    env = TaskEnv("go2", write(text), controller="mpc", cameras=[])
    assert run_episode(env, 0).get("failure") is None


@pytest.mark.slow
def test_the_expert_moves_nine_in_ten_of_twenty_generated_shapes(write, tmp_path):
    rng = np.random.default_rng(2027)
    successes = []
    for index in range(20):
        size = rng.uniform(0.015, 0.06, 3)
        shapes = [trimesh.creation.box(), trimesh.creation.cylinder(1, 1), trimesh.creation.icosphere(2)]
        mesh = [*shapes, trimesh.convex.convex_hull(rng.normal(size=(20, 3)))][index % 4]
        mesh.apply_scale(size / mesh.extents).export(tmp_path / "it.stl")
        objects = """it: {mesh: it.stl, at: {x: [0.17, 0.27], y: [-0.14, -0.02], yaw: [-3.1, 3.1]}},
          bin: {use: bin, fixed: true, at: {x: 0.2, y: 0.14}}"""
        env = TaskEnv("so101", write(with_objects(objects, "{inside: [it, bin]}")), cameras=[])
        successes += [run_episode(env, seed)["success"] for seed in range(3)]
    print(sum(successes), "of", len(successes))
    assert np.mean(successes) >= 0.9
