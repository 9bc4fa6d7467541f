"""A task file with any value in any place either works, or is refused with its name."""

import copy
import json
import os
import random

import mujoco
import numpy as np
import pytest

from simrobot import SimRobotError
from simrobot.mujoco.tasks.task import FileTask
from simrobot.profile import Profile
from simrobot.robots import compose, open_scene

pytestmark = pytest.mark.slow

MODEL = """<mujoco><worldbody><body name="base" pos="0 0 0.3"><joint name="turn"/><geom size="0.02"/>
<site name="tip" pos="0.5 0 -0.3"/></body></worldbody><actuator><position name="turn" joint="turn"/></actuator>
<sensor><jointpos name="turn" joint="turn"/></sensor></mujoco>"""
CHANNEL = {"id": "turn.pos", "unit": "rad", "mode": "position"}
PROFILE = {
    "formatVersion": 1,
    "id": "pointer",
    "version": 1,
    "actions": [CHANNEL | {"min": -1, "max": 1, "stop": "hold"}],
    "actuators": [{"name": "turn", "terms": {"turn.pos": 1}}],
    "observations": [CHANNEL | {"terms": [{"sensor": "turn"}]}],
    "arms": [{"joints": ["turn.pos"], "site": "tip"}],
}
AT = {"x": [0.2, 0.3], "y": -0.1, "z": None, "yaw": [0, 1], "pitch": 0, "on": None}
BLOCK = {"box": [0.03, 0.03, 0.03], "color": ["red", "blue"], "mass": 0.1, "friction": 1, "texture": "wood", "at": AT}
TASK = {
    "formatVersion": 1,
    "scene": "floor",
    "seconds": 5,
    "objects": {
        "a": BLOCK | {"fixed": False, "marker": False, "scale": 1},
        "b": {"use": "bin", "scale": 1, "open": 0, "at": {"from": "a", "distance": 0.2, "bearing": [1, 2]}},
        "c": {"cylinder": [0.02, 0.05], "color": [1, 0, 0], "at": {"x": 0.1, "y": -0.3}},
    },
    "cameras": {"side": {"position": [0, 1, 1], "lookAt": [0, 0, 0], "fovy": 50, "width": 8}},
    "goals": [
        {"say": ["Put {a.color} in.", "Go."], "success": [{"inside": ["a", "b"]}, {"near": ["c", "b"], "within": 0.1}]},
        {"say": "Stack.", "success": [{"onTop": ["a", "c"]}, {"upright": "a"}, {"reached": ["gripper", "c"]}]},
    ],
}
NUMBERS = [0, -1, 1e-9, 0.001, 1, 100, 999, 1e300, [0, 0], [1000, -1000], [100, 0.001, 100]]
WORDS = [
    "",
    "a",
    "b",
    "c",
    "world",
    "tip",
    "task",
    "drawer",
    "beacon",
    "ball",
    "x.yaml",
    "x.xml",
    "{",
    "\0",
    "é",
    "a/b",
]


def places(value):
    for key in range(len(value)) if isinstance(value, list) else value:
        yield value, key
        if isinstance(value[key], list | dict):
            yield from places(value[key])


def test_no_task_file_gives_a_traceback(tmp_path):
    rng, file, opened = random.Random(0), tmp_path / "task.yaml", 0
    for _ in range(int(os.environ.get("SIMROBOT_FUZZ", "600"))):
        document = copy.deepcopy(TASK)
        holder, key = rng.choice(list(places(document)))
        if isinstance(holder, dict) and rng.random() < 0.15:
            holder[rng.choice(WORDS)] = holder.pop(key)
        else:
            alike = WORDS if isinstance(holder[key], str) else NUMBERS
            holder[key] = rng.choice([*alike, *alike, None, True, [], {}, "a"])
        file.write_text(json.dumps(document))
        try:
            task = FileTask(file)
            scene = open_scene(task.scene or "floor")
            world = compose(Profile.model_validate(PROFILE), mujoco.MjSpec.from_string(MODEL), scene=scene, task=task)
        except SimRobotError as error:
            message = str(error)
        else:
            physics, message = world.physics, file.name
            physics.describe()
            assert np.isfinite(task.score(physics.read_observation(), physics.read_task())[0]), document
            assert task.sentence(physics.read_task())
            opened += 1
        assert file.name in message, document
    assert opened > 30
