"""The contract checks pass what is sound, and each catches the fault that it is there for."""

import itertools
import json

import mujoco
import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot.hooks import AdapterEntry, ControllerEntry, ProfileEntry, TaskEntry
from simrobot.plugins import Registry, registry
from simrobot.profile import SensedChannel, SensorTerm
from simrobot.protocol import Capabilities
from simrobot.task import Task
from simrobot.testing import ContractError, check_adapter, check_profile, check_robot
from simrobot.testing.one_joint import OneJoint

ROBOTS = sorted(entry.name for kind in (AdapterEntry, ProfileEntry) for _, entry in registry().entries(kind))


@pytest.mark.parametrize("name", ROBOTS)
def test_every_registered_robot_keeps_the_contract(name):
    check_robot(name)


def described(**changes):
    return {"describe": lambda self: OneJoint.describe(self).model_copy(update=changes)}


def with_action(**changes):
    return described(action_channels=[OneJoint().describe().action_channels[0].model_copy(update=changes)])


def fresh_fingerprint(self, counter=itertools.count()):  # noqa: B008
    return OneJoint.describe(self).model_copy(update={"model_fingerprint": f"{next(counter):064x}"})


def one_buffer(self):
    self.buffer = getattr(self, "buffer", np.zeros(2))
    self.buffer[:] = OneJoint.read_observation(self)
    return self.buffer


def keeps_target(self, seed=None):
    self._angle, self._speed, self._target = 0.0, 0.0, getattr(self, "_target", 0.0) / 2


def shares_state(self, state={}):  # noqa: B006
    self.__dict__ = state
    self.reset()


def blows_up(self):
    return OneJoint.read_observation(self) + (np.nan if self._target == 3 else 0)


def dispose_once(self):
    del self._target


@pytest.mark.parametrize(
    ("methods", "promise", "fault"),
    [
        ({"describe": lambda self: {}}, "opens", "AttributeError"),
        (described(timestep=0.0), "opens", "greater than 0"),
        (with_action(unit="deg"), "SI units", "joint.pos is in deg"),
        (with_action(id="other"), "able to stop", "give it an observation channel"),
        (with_action(stop="zero", min=1.0), "able to stop", "include a stop's zero"),
        (with_action(mode="velocity"), "able to stop", "would keep its velocity"),
        ({"describe": fresh_fingerprint}, "never changes", "model_fingerprint"),
        (described(capabilities=Capabilities(cameras=True)), "claims nothing", "claims cameras"),
        ({"read_observation": lambda self: np.zeros(3)}, "new array", "array of 2 numbers"),
        ({"read_observation": one_buffer}, "new array", "same array twice"),
        ({"reset": lambda self, seed=None: OneJoint.reset(self, np.random.default_rng())}, "one seed", "reset(7)"),
        ({"reset": keeps_target}, "one seed", "clear every target"),
        ({"__init__": shares_state}, "share no state", "another adapter moved"),
        ({"validate_action": lambda self, action: action * 2}, "Validating", "in range"),
        ({"validate_action": lambda self, action: self.apply_action(action) or action}, "Validating", "leave the"),
        ({"read_observation": lambda self: np.array([self._target, 0])}, "Only steps", "not the target"),
        ({"step": lambda self, substeps=1: OneJoint.step(self)}, "steps add up", "step(20)"),
        ({"apply_action": lambda self, action: OneJoint.apply_action(self, -action)}, "right way", "check its sign"),
        ({"safe_stop": lambda self: None}, "A stop", "After safe_stop()"),
        ({"safe_stop": lambda self: self.apply_action([0])}, "A stop", "After safe_stop()"),
        ({"read_observation": blows_up}, "stays finite", "nan"),
        ({"dispose": dispose_once}, "disposed of twice", "AttributeError"),
    ],
)
def test_a_broken_adapter_is_caught(methods, promise, fault):
    with pytest.raises(ContractError) as caught:
        check_adapter(type("Broken", (OneJoint,), methods))
    assert [text for name, text in caught.value.broken.items() if promise in name and fault in text], caught.value


MODEL = """<mujoco><worldbody><body><joint name="j" armature="0.1"/><geom size="0.1"/></body></worldbody>
<actuator><position name="j" joint="j" kp="50" kv="4" ctrlrange="-1 1"/></actuator>
<sensor><jointpos name="j" joint="j"/></sensor></mujoco>"""
CHANNEL = {"id": "j.pos", "unit": "rad", "mode": "position"}
PROFILE = {
    "formatVersion": 1,
    "id": "dial",
    "version": 1,
    "actions": [CHANNEL | {"min": -1, "max": 1, "stop": "hold"}],
    "actuators": [{"name": "j", "terms": {"j.pos": 1}}],
    "joints": [{"name": "j", "type": "hinge", "axis": [0, 0, 1], "actuator": "j"}],
    "observations": [CHANNEL | {"terms": [{"sensor": "j", "gain": 1}], "offset": 0}],
}


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("[0, 0, 1]", "[0, 1, 0]", "has the axis"),
        ('"sensor": "j"', '"sensor": "k"', "sensor 'k', which the model lacks"),
        ('{"j.pos": 1}', "{}", "feeds no actuator"),
        ('"max": 1', '"max": 2', "outside its ctrlrange"),
        ('"gain": 1', '"gain": -1', "check its sign"),
        ('"gain": 1', '"gain": 0.9', "undo the actuator's"),
        ('"offset": 0', '"offset": 0.05', "undo the actuator's"),
    ],
)
def test_a_broken_profile_is_caught(tmp_path, old, new, fault):
    document = tmp_path / "dial.json"
    document.write_text(json.dumps(PROFILE))
    check_profile(document, lambda: mujoco.MjSpec.from_string(MODEL))
    document.write_text(json.dumps(PROFILE).replace(old, new))
    with pytest.raises(ContractError, match=fault):
        check_profile(document, lambda: mujoco.MjSpec.from_string(MODEL))


def test_the_command_lists_each_check_and_fails_with_any(capsys, monkeypatch):
    assert main(["check", "one-joint"]) == 0
    assert capsys.readouterr().out.endswith("ok      It can be disposed of twice\none-joint keeps the contract.\n")
    monkeypatch.setattr(OneJoint, "safe_stop", lambda self: None)
    assert main(["check", "one-joint"]) == 1
    assert "FAILED  A stop zeroes" in capsys.readouterr().out


class Aim(Task):
    instruction = "Point at the ball."
    max_steps = 30
    channels = (SensedChannel(id="ball.y", unit="m", mode="position", terms=[SensorTerm(sensor="ball", index=1)]),)

    def build(self, spec):
        spec.worldbody.add_body(name="ball", mocap=True).add_geom(size=[0.01, 0, 0], contype=0, conaffinity=0)
        kinds = {"type": mujoco.mjtSensor.mjSENS_FRAMEPOS, "objtype": mujoco.mjtObj.mjOBJ_XBODY}
        spec.add_sensor(name="ball", objname="ball", **kinds)

    def start(self, model, data, rng):
        data.mocap_pos[0, 1] = rng.random()

    def score(self, observation, task):
        error = np.abs(task[..., 0] - observation[..., 0])
        return -error, error < 0.05


class Hold:
    period = 0.02

    def reset(self, observation):
        self.target = observation.copy()

    def act(self, observation, command):
        return self.target


@pytest.fixture
def dial_with(tmp_path, monkeypatch):
    """Registers the dial, with a task and a controller in which some methods are replaced."""

    def register(task=None, controller=None):
        (tmp_path / "dial.json").write_text(json.dumps(PROFILE))
        registry = Registry()
        registry.offers["dial"] = [
            ProfileEntry("dial", "", tmp_path / "dial.json", lambda: mujoco.MjSpec.from_string(MODEL)),
            TaskEntry("aim", "", "dial", type("Changed", (Aim,), task or {})),
            ControllerEntry("hold", "", "dial", type("Changed", (Hold,), controller or {})),
        ]
        monkeypatch.setattr("simrobot.robots.registry", lambda: registry)
        monkeypatch.setattr("simrobot.controller.registry", lambda: registry)

    return register


GOALS = []


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        ({"score": lambda self, o, t: np.reshape(o, 99)}, r"ValueError: .*test_contract_checks.py, line \d+\)"),
        ({"score": lambda self, o, t: (o[..., 0] * np.nan, o[..., 0] > 1)}, "give a finite number"),
        ({"score": lambda self, o, t: (np.sum(t), o[..., 0] > 1)}, "use `axis=-1`"),
        ({"score": lambda self, o, t: (t[..., 0] - t.mean(), o[..., 0] > 1)}, "use `axis=-1`"),
        ({"score": lambda self, o, t: (t[..., 0], (o[..., 0] > 1).any())}, "gave the success"),
        ({"start": lambda self, m, d, rng: m.geom_rgba.fill(rng.random())}, "wrote to model.geom_rgba"),
        ({"start": lambda self, m, d, rng: setattr(m.opt, "wind", rng.random(3))}, "wrote to model.opt"),
        ({"start": lambda self, m, d, rng: setattr(self, "instruction", str(rng.random()))}, "task's `instruction`"),
        ({"start": lambda self, m, d, rng: setattr(type(self), "goal", rng.random())}, "task's `goal`"),
        (
            {"start": lambda self, m, d, rng: GOALS.append(rng.random()), "sentence": lambda *_: str(GOALS[-1])},
            "after another start",
        ),
    ],
)
def test_a_broken_task_is_caught(dial_with, methods, fault):
    dial_with(task=methods)
    with pytest.raises(ContractError, match=fault):
        check_robot("dial", task="aim")


@pytest.mark.parametrize(
    ("methods", "fault"),
    [
        ({"act": lambda self, o, c: o * np.nan}, "finite numbers"),
        ({"act": lambda self, o, c: np.random.default_rng().random(1)}, "seed all randomness"),
        ({"act": lambda self, o, c: 1 / 0}, r"ZeroDivisionError.*test_contract_checks.py, line"),
        ({"period": 0.0031}, "multiple of the time step"),
    ],
)
def test_a_broken_controller_is_caught(dial_with, methods, fault):
    dial_with(controller=methods)
    with pytest.raises(ContractError, match=f"With its controller.*{fault}"):
        check_robot("dial", controller="hold")


def test_a_sound_task_and_controller_pass_in_a_scene(dial_with, tmp_path, capsys):
    dial_with()
    (tmp_path / "scene.xml").write_text('<mujoco><worldbody><geom size="0.1" pos="2 0 0"/></worldbody></mujoco>')
    assert main(["check", "dial", "--task", "aim", "--controller", "hold", "--scene", str(tmp_path / "scene.xml")]) == 0
    assert "ok      With its controller: a reset" in capsys.readouterr().out


def test_a_models_warning_is_given_once(tmp_path, caplog):
    link = '<link name="{}"><collision><geometry><box size="0.1 0.1 0.1"/></geometry></collision></link>'
    joint = '<joint name="turn" type="continuous"><parent link="a"/><child link="b"/><origin xyz="0 0 0.2"/></joint>'
    (tmp_path / "r.urdf").write_text(f'<robot name="r">{link.format("a")}{link.format("b")}{joint}</robot>')
    main(["check", str(tmp_path / "r.urdf")])
    assert len([message for message in caplog.messages if "<inertial>" in message]) == 1
