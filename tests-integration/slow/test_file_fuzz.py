"""A file with any value in any place, or with damaged bytes, either works or is refused with its name.

`SIMROBOT_FUZZ=10` tries ten times as many.
"""

import copy
import io
import json
import os
import random
import xml.etree.ElementTree as ET

import mujoco
import numpy as np
import onnx
import pytest

import simrobot
from simrobot.plugins import registry
from simrobot.policy import Header
from simrobot.policy.graph import Graph
from simrobot.profile import Profile
from simrobot.robots import RobotOptions, compose, open_physics, open_scene
from simrobot_go2 import layout
from simrobot_go2.compare import Log, compare
from simrobot_go2.descriptions.format import profile as go2_profile
from simrobot_go2.train.recipe import read_recipe

pytestmark = pytest.mark.slow

EFFORT = int(os.environ.get("SIMROBOT_FUZZ", "1"))
NUMBERS = [0, -1, 1e-300, 1e-9, 0.5, 3, 999, 1e30, 1e300, 10**30, [0], [0, 0, 0], [1e300, -1, 1e-300]]
WORDS = ["", "a", "world", "front", "hip", "FL", "command", "action", "x.yaml", "~nobody", "{", "\0", "é", "a" * 300]
OTHERS = [None, True, [], {}, "a", 1, [[]], {"a": 1}]

ROBOT = """<mujoco><worldbody><body name="base" pos="0 0 0.3"><freejoint/><geom size="0.02"/><camera name="front"/>
</body></worldbody></mujoco>"""
PROFILE = {"formatVersion": 1, "id": "ball", "version": 1, "actions": [], "actuators": [], "observations": []}


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


def mutants(document, count):
    """The document as JSON, which is YAML too: first whole, and then with one key or value changed or removed."""
    rng = random.Random(0)
    yield json.dumps(document).encode()
    for _ in range(count * EFFORT):
        mutant = copy.deepcopy(document)
        holder, key = rng.choice(list(places(mutant)))
        chance = rng.random()
        if chance < 0.1:
            del holder[key]
        elif chance < 0.2 and isinstance(holder, dict):
            holder[rng.choice(WORDS)] = holder.pop(key)
        else:
            holder[key] = rng.choice(OTHERS if chance < 0.4 else WORDS if isinstance(holder[key], str) else NUMBERS)
        yield json.dumps(mutant).encode()


def damaged(content, count):
    """The bytes whole, and then cut short or with a few changed."""
    rng = random.Random(0)
    yield content
    for _ in range(count * EFFORT):
        mutant = bytearray(content[: rng.randrange(1, len(content))] if rng.random() < 0.1 else content)
        for _ in range(rng.randint(1, 3)):
            mutant[rng.randrange(len(mutant))] = rng.choice([0, 1, 0xFF, rng.randrange(256)])
        yield bytes(mutant)


def try_each(file, contents, use):
    """`use` must take the first content, and take or refuse each of the others."""
    refusals, faults = [], {}
    for number, content in enumerate(contents):
        file.write_bytes(content)
        try:
            use(file)
        except simrobot.SimRobotError as error:
            refusals.append(number)
            if number == 0 or file.name not in str(error):
                faults.setdefault(str(error)[:80], content)
        except Exception as error:
            faults.setdefault(repr(error)[:80], content)
    assert not faults, "\n".join(f"{fault}\n    {content[:1500]}" for fault, content in faults.items())
    assert 0 < len(refusals) < number


def stand_in(file):
    world = compose(Profile.model_validate(PROFILE), mujoco.MjSpec.from_string(ROBOT), scene=open_scene(str(file)))
    world.physics.describe()
    assert np.isfinite(world.physics.data.qpos).all()


def test_scene_files(tmp_path):
    (tmp_path / "x.yaml").write_text("formatVersion: 1\nobjects: {mat: {use: tray, fixed: true, at: {x: 1, y: 0}}}")
    scene = {
        "formatVersion": 1,
        "scene": "x.yaml",
        "objects": {
            "a": {"sphere": 0.03, "color": ["red", "blue"], "mass": 0.1, "at": {"on": "mat", "x": [0, 0.01], "y": 0}},
            "b": {"use": "drawer", "open": [0, 1], "scale": 1, "at": {"distance": 2, "bearing": 1, "mirror": True}},
            "c": {"box": [1, 1, 0.1], "fixed": True, "texture": "stone", "at": {"x": -2, "y": 0, "z": 1, "roll": 1}},
        },
        "cameras": {"side": {"position": [0, 1, 1], "lookAt": [0, 0, 0], "fovy": 50, "width": 8, "height": 8}},
    }
    try_each(tmp_path / "place.yaml", mutants(scene, 150), stand_in)


@pytest.mark.filterwarnings("error:Attach conflict")
def test_mjcf_scenes(tmp_path):
    text = """<mujoco model="place"><compiler angle="radian"/><option timestep="0.01"/><size memory="1M" nkey="1"/>
    <visual><headlight diffuse="1 1 1"/></visual><default><default class="thing"><geom condim="3"/></default></default>
    <asset><hfield name="hills" nrow="2" ncol="2" elevation="0 1 1 0" size="1 1 0.1 0.1"/></asset>
    <worldbody><light name="sun" pos="0 0 3"/><camera name="side" pos="0 1 1" resolution="64 48" fovy="45"/>
    <geom name="ground" type="plane" size="0 0 1" pos="0 0 0" euler="0 0 0"/><geom type="hfield" hfield="hills"/>
    <body name="door" pos="1 0 1"><joint name="hinge" axis="0 0 1"/><geom class="thing" type="box" size="0.1 1 1"/>
    </body></worldbody><actuator><position name="opener" joint="hinge" kp="1"/></actuator>
    <sensor><jointpos name="angle" joint="hinge"/></sensor><keyframe><key name="home" qpos="1"/></keyframe></mujoco>"""
    values = [
        "",
        "0",
        "-1",
        "0 0 0",
        "3.1 0 0",
        "1e9 1e9 1e9",
        "99999 99999",
        "1 9000",
        "nan",
        "front",
        "a/b",
        "é" * 300,
    ]

    def scenes():
        rng = random.Random(0)
        yield text.encode()
        for _ in range(250 * EFFORT):
            root = ET.fromstring(text)
            element = rng.choice([element for element in root.iter() if element.attrib])
            element.set(rng.choice(list(element.attrib)), rng.choice(values))
            yield ET.tostring(root)

    try_each(tmp_path / "place.xml", scenes(), stand_in)


@pytest.mark.parametrize("robot", ["so101", "lekiwi"])
def test_profiles_that_extend_a_robot(tmp_path, robot):
    parameters = Profile.load(registry().robot(robot).document).parameters
    parameters["joints"] = {"wrist_roll" if robot == "so101" else "arm_wrist_roll": {"kp": 9, "kv": 1, "armature": 1}}
    document = {"formatVersion": 1, "extends": robot, "parameters": parameters}

    def use(file):
        assert np.isfinite(open_physics(RobotOptions(str(file))).read_observation()).all()

    try_each(tmp_path / "my-arm.json", mutants(document, 40), use)


def drive_go2(file):
    controller = simrobot.make_controller("go2", "rl", policy=file)
    observation = np.zeros(layout.OBSERVATION_SIZE)
    controller.reset(observation)
    assert controller.act(observation, np.ones(4)).shape == (12,)


def test_policy_files(tmp_path):
    graph = Graph()
    observation, command, state = graph.inputs()
    joints = [channel.id for channel in go2_profile().actions]
    header = Header("go2", 0.02, 1, ["base.qw"], ["x.vel"], joints, gains=(20.0, [0.5] * 12))
    file = graph.save((observation + command) * np.ones(12), state + 1, header)
    metadata = header.to_metadata()
    document = {key: text if key == "profile" else json.loads(text) for key, text in metadata.items()}

    def with_metadata(mutant):
        model = onnx.load_model_from_string(file)
        texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in mutant.items()}
        onnx.helper.set_model_props(model, texts)
        return model.SerializeToString()

    contents = [with_metadata(json.loads(mutant)) for mutant in mutants(document, 150)]
    try_each(tmp_path / "policy.onnx", [*contents, *damaged(file, 300)], drive_go2)


def test_descriptions_and_their_networks(tmp_path):
    network = onnx.parser.parse_model("""<ir_version: 7, opset_import: ["": 13]>
        net (float[batch, width] seen, float[1, 2] kept) => (float[batch, 12] action, float[1, 2] renewed) {
            first = Constant <value = int64[12] {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}> ()
            action = Gather <axis = 1> (seen, first)
            renewed = Neg (kept)
        }""").SerializeToString()
    (tmp_path / "net.onnx").write_bytes(network)
    description = {
        "formatVersion": 1,
        "network": "net.onnx",
        "like": "robot-lab",
        "terms": [
            "gravity",
            "command",
            "jointAngles",
            "lastAction",
            "base.z",
            {"clock": 1},
            {"constant": 1, "count": 2},
        ],
        "order": ["FR", "FL", "RR", "RL"],
        "scales": {"command": [1, 1, 2], "action": {"hip": 0.1, "thigh": 0.2, "calf": 0.2}},
        "history": {"length": 2, "order": "newest-first", "groupBy": "term", "start": "repeat"},
        "pose": [0, 0.8, -1.5],
        "gains": {"kp": 25, "kd": 0.5},
        "clip": {"observation": 100, "action": 100},
        "period": 0.02,
        "output": 0,
    }
    file = tmp_path / "net.yaml"
    try_each(file, mutants(description, 200), drive_go2)

    def with_networks():
        for content in damaged(network, 200):
            (tmp_path / "net.onnx").write_bytes(content)
            yield json.dumps(description).encode()

    try_each(file, with_networks(), drive_go2)


def test_recipes(tmp_path):
    stage = {"steps": 1000, "actor": [8, 8], "discount": 0.9, "noise": [1, 0.5, 0.1], "rewards": {"alive": 1}}
    walk = stage | {"exercises": {"stairs": 1}, "polish": {"slip": -1}}
    document = {"formatVersion": 1, "like": "quick", "rise": stage, "walk": walk}
    try_each(
        tmp_path / "mine.yaml", mutants(document, 200), lambda file: read_recipe(str(file), "native").walk.polished()
    )


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_go2_logs(tmp_path, save):
    angles = np.tile(layout.HOME, (3, 1))
    arrays = {"time": np.arange(3) / 100, "target": angles, "measured": angles}
    odd = [np.array(1), np.array(["a"] * 3), np.zeros((3, 0)), np.array([-1e308, 0, 1e308]), np.zeros(3, "f4,f4")]
    odd += [
        np.arange(3) * 1e-300,
        np.arange(3).astype("M8[s]"),
        angles > 0,
        angles * 1j,
        angles.T,
        np.array([None] * 3),
    ]

    def saved(**changes):
        content = io.BytesIO()
        save(content, **arrays | changes)
        return content.getvalue()

    contents = [*damaged(saved(), 300), *(saved(**{name: array}) for name in arrays for array in odd)]
    try_each(tmp_path / "log.npz", contents, lambda file: compare(Log.load(file), "fitted", 20, 0.5))


def test_a_log_in_milliseconds_is_refused(tmp_path):
    angles = np.tile(layout.HOME, (500, 1))
    np.savez(tmp_path / "log.npz", time=np.arange(500) * 2, target=angles, measured=angles)
    with pytest.raises(simrobot.SimRobotError, match="its time is not in seconds"):
        Log.load(tmp_path / "log.npz")
