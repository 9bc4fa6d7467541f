"""The Gymnasium wrappers, on a robot and a task that no package knows: a box that is pushed along the floor."""

import copy
import json
import pickle
from functools import partial
from types import SimpleNamespace

import gymnasium as gym
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit

import simrobot._plugin
from simrobot import InvalidMessageError, SimRobotError, hookimpl
from simrobot.errors import PluginError
from simrobot.hooks import ControllerEntry, ProfileEntry, TaskEntry
from simrobot.mujoco.env import TaskEnv, make_env, make_vec
from simrobot.mujoco.randomization import Randomization
from simrobot.mujoco.rendering.cameras import CameraRig
from simrobot.mujoco.vector_env import TaskVectorEnv
from simrobot.plugins import Registry
from simrobot.profile import SensedChannel, SensorTerm
from simrobot.task import Task

# 4 ms does not divide 1/30 s.
MODEL = """<mujoco><option timestep="0.004"/>
<worldbody><light pos="0 0 2"/><camera name="top" pos="0 0 1.5"/>
<geom type="plane" size="2 2 1" friction="0.2"/>
<body name="box" pos="0 0 0.1"><joint name="x" type="slide" axis="1 0 0"/>
<joint type="slide"/><geom type="box" size="0.1 0.1 0.1" mass="1" friction="0.2" rgba="0.7 0.3 0.3 1"/></body>
</worldbody><actuator><motor name="push" joint="x"/></actuator>
<sensor><jointpos name="x" joint="x"/></sensor></mujoco>"""
PROFILE = {
    "formatVersion": 1,
    "id": "box",
    "version": 1,
    "base": "box",
    "actions": [{"id": "push", "unit": "N", "mode": "effort", "min": -20, "max": 20, "stop": "zero"}],
    "actuators": [{"name": "push", "terms": {"push": 1}}],
    "observations": [{"id": "x", "unit": "m", "mode": "position", "terms": [{"sensor": "x"}]}],
    "commands": [{"id": "x.vel", "unit": "m/s", "mode": "velocity", "min": -1, "max": 1, "stop": "zero"}],
    "cameras": [{"name": "top", "width": 24, "height": 16}],
}


class CrossTheLine(Task):
    instruction = "Cross the line."
    max_steps = 7
    channels = (SensedChannel(id="line.x", unit="m", mode="position", terms=[SensorTerm(sensor="line")]),)

    def build(self, spec):
        spec.worldbody.add_body(name="line", mocap=True).add_geom(size=[0.1, 0, 0], contype=0, conaffinity=0)
        spec.add_sensor(
            name="line", type=mujoco.mjtSensor.mjSENS_FRAMEPOS, objtype=mujoco.mjtObj.mjOBJ_XBODY, objname="line"
        )

    def start(self, model, data, rng):
        data.mocap_pos[0] = rng.uniform(0.02, 0.4), 0.3, 0

    def score(self, observation, task):
        return observation[..., 0] - task[..., 0], observation[..., 0] > task[..., 0]

    def sentence(self, task):
        return f"Cross the line at {task[0]:.2f} m."


class Cruise:
    period = 0.008
    status = {"on": 1}

    def reset(self, observation):
        self.last = observation[0]

    def act(self, observation, command):
        speed, self.last = (observation[0] - self.last) / self.period, observation[0]
        return 2 + 50 * (command - speed)


@pytest.fixture(autouse=True)
def box(tmp_path, monkeypatch):
    (document := tmp_path / "box.json").write_text(json.dumps(PROFILE))
    profile = ProfileEntry("box", "", document, lambda: mujoco.MjSpec.from_string(MODEL))
    plugin = SimpleNamespace(
        simrobot_profiles=hookimpl(lambda: [profile]),
        simrobot_controllers=hookimpl(lambda: [ControllerEntry("cruise", "", "box", Cruise)]),
        simrobot_tasks=hookimpl(lambda: [TaskEntry("line", "", "box", CrossTheLine)]),
    )
    registry = Registry()
    registry.register(plugin, "box")
    registry.register(simrobot._plugin, "sdk")
    monkeypatch.setattr("simrobot.robots.registry", lambda: registry)
    monkeypatch.setattr("simrobot.controller.registry", lambda: registry)


@pytest.mark.filterwarnings("ignore:.*(symmetric|infinity|spec)")
def test_a_third_party_task_passes_the_env_checker():
    check_env(TaskEnv("box", "line", randomize=True, render_mode="rgb_array"))


def test_300_steps_are_ten_seconds_whatever_the_time_step():
    env = TaskEnv("box", "line", cameras=[])
    env.reset(seed=0)
    infos = [env.step([0])[4] for _ in range(300)]
    assert env.physics.model.opt.timestep == 0.004
    assert [info["sim_time"] for info in infos] == pytest.approx(np.arange(1, 301) / 30, abs=0.002 + 1e-9)
    assert infos[-1]["sim_time"] == pytest.approx(10, abs=1e-9)


def test_success_terminates_and_the_time_limit_truncates():
    env = make_env("box", "line", cameras=[])
    env.reset(seed=3)
    assert [env.step([0])[2:4] for _ in range(7)] == [(False, False)] * 6 + [(False, True)]
    env.reset(seed=3)
    *_, terminated, truncated, info = next(step for _ in range(7) if (step := env.step([20]))[2])
    assert (terminated, truncated, info["is_success"]) == (True, False, True)


def test_the_reported_seed_gives_the_episode_again():
    env = TaskEnv("box", "line", randomize=True)
    first, _ = env.reset(seed=1)
    second, info = env.reset()
    assert second["task"] != first["task"]
    assert data_equivalence(env.reset(seed=info["seed"])[0], second, exact=True)


def test_actions_are_clipped_and_bad_ones_change_nothing():
    env = TaskEnv("box", "line", cameras=[])
    env.reset(seed=0)
    env.step([1e9])
    before = env.physics.get_state()
    assert env.physics.data.ctrl[0] == 20
    for action, complaint in [([np.nan], "NaN"), ([np.inf], "infinity"), ([1, 2], "shape"), (1, "shape")]:
        with pytest.raises(InvalidMessageError, match=complaint):
            env.step(action)
    assert np.array_equal(env.physics.get_state(), before)


@pytest.mark.parametrize(
    ("cameras", "shapes"),
    [(None, [(16, 24, 3)]), (["top"], [(16, 24, 3)]), ({"top": (50, 70)}, [(70, 50, 3)]), ([], [])],
)
def test_cameras_come_at_the_asked_size(cameras, shapes):
    env = TaskEnv("box", "line", cameras=cameras)
    observation, _ = env.reset(seed=0)
    assert [image.shape for key, image in observation.items() if key.startswith("pixels/")] == shapes
    assert observation in env.observation_space


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"cameras": ["side"]}, r"No camera \['side'\]; use some of \['top'\]"),
        ({"cameras": "top"}, "list of names"),
        ({"cameras": {"top": (0, 5)}}, "from 1 to 4096"),
        ({"cameras": {"top": 64}}, "width, height"),
        ({"randomize": ["mass"]}, "Randomization"),
        ({"render_mode": "human"}, "rgb_array"),
    ],
)
def test_bad_options_are_refused_with_the_way_out(options, complaint):
    with pytest.raises(SimRobotError, match=complaint):
        TaskEnv("box", "line", **options)


@pytest.mark.parametrize("aspect", ["colors", "light", "mass", "friction"])
def test_each_kind_of_randomisation_changes_only_its_own(aspect):
    widths = dict.fromkeys(["colors", "light", "mass", "friction"], 0) | {aspect: 0.5}
    plain, varied = TaskEnv("box", "line"), TaskEnv("box", "line", randomize=Randomization(**widths))
    varied.reset(seed=9)
    starts = [env.reset(seed=4)[0] for env in (plain, varied)]
    moved = [env.step([10])[0]["state"][0] for env in (plain, varied)]
    assert starts[0]["task"] == starts[1]["task"]
    assert np.array_equal(*(start["pixels/top"] for start in starts)) == (aspect in ("mass", "friction"))
    assert (moved[0] == pytest.approx(moved[1], rel=1e-9)) == (aspect in ("colors", "light"))


@pytest.mark.parametrize("randomize", [False, True])
@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_env_equals_gymnasiums_own_over_single_envs(mode, randomize):
    native = TaskVectorEnv("box", "line", num_envs=3, num_threads=2, autoreset_mode=mode, randomize=randomize)
    reference = SyncVectorEnv(
        [lambda: TimeLimit(TaskEnv("box", "line", randomize=randomize), 7)] * 3, autoreset_mode=mode
    )
    np.testing.assert_equal(native.reset(seed=5), reference.reset(seed=5))
    rng, endings = np.random.default_rng(0), np.zeros(2)
    for _ in range(30):
        actions = rng.uniform([[0], [10], [15]], [[1], [20], [25]])
        step = native.step(actions)
        np.testing.assert_equal(listed(step), listed(reference.step(actions)))
        endings += np.sum(step[2:4], axis=1)
        if mode is AutoresetMode.DISABLED and (mask := step[2] | step[3]).any():
            with pytest.raises(SimRobotError, match="reset_mask"):
                native.step(actions)
            np.testing.assert_equal(*(envs.reset(options={"reset_mask": mask}) for envs in (native, reference)))
    assert endings.all()


def listed(step):
    """numpy cannot compare arrays of dictionaries."""
    *values, info = step
    return [*values, info | {"final_obs": list(info.get("final_obs", []))}]


def test_the_vector_envs_reported_seeds_give_the_episodes_again():
    envs = TaskVectorEnv("box", "line", num_envs=2, cameras=[])
    first, info = envs.reset()
    assert data_equivalence(envs.reset(seed=info["seed"])[0], first, exact=True)


def test_a_step_limit_of_minus_one_is_no_limit():
    envs = TaskVectorEnv("box", "line", cameras=[], max_episode_steps=-1)
    envs.reset(seed=0)
    assert not any(envs.step([[0]])[3][0] for _ in range(2 * CrossTheLine.max_steps))


def test_an_action_by_channel_name_is_refused_with_the_order():
    with pytest.raises(InvalidMessageError, match=r"one for each of \['push'\]"):
        TaskEnv("box", "line", cameras=[]).step({"push": 1})


def test_the_vector_env_draws_each_simulation():
    envs = TaskVectorEnv("box", "line", num_envs=2, cameras=[], render_mode="rgb_array")
    with pytest.raises(SimRobotError, match="reset"):
        envs.step(np.zeros((2, 1)))
    envs.reset(seed=[3, 4])
    env = TaskEnv("box", "line", cameras=[], render_mode="rgb_array")
    env.reset(seed=4)
    first, second = envs.render()
    assert np.array_equal(second, env.render())
    assert not np.array_equal(first, second)


def test_a_diverged_simulation_is_an_error_until_a_reset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # MuJoCo logs its warning to a file.
    envs = TaskVectorEnv("box", "line", num_envs=2, cameras=[])
    envs.reset(seed=0)
    envs.batch.qvel[1] = 1e30
    with pytest.raises(SimRobotError, match="diverged"):
        envs.step(np.zeros((2, 1)))
    envs.reset(seed=0)
    assert np.isfinite(envs.step(np.zeros((2, 1)))[0]["state"]).all()


def test_a_profile_whose_id_is_not_its_registered_name_is_refused(tmp_path):
    (tmp_path / "box.json").write_text(json.dumps(PROFILE | {"id": "generic-box"}))
    with pytest.raises(PluginError, match="has the id 'generic-box'; set it to 'box'"):
        TaskEnv("box", "line")


def test_a_controllers_commands_are_the_actions():
    env = make_env("box", "line", controller="cruise", cameras=[], max_episode_steps=-1)
    assert env.action_space.high.tolist() == [1]
    env.reset(seed=0)
    states = [env.step([0.2])[0]["state"] for _ in range(31)]
    assert states[30] - states[15] == pytest.approx([0.1, 0], abs=0.01)


def test_an_env_takes_a_scene():
    assert make_env("box", "line", scene="room", cameras=[]).unwrapped.physics.describe().scene == "room"


@pytest.mark.parametrize("controller", [None, "cruise"])
def test_any_task_has_a_vector_env(controller):
    env = make_env("box", "line", controller=controller, cameras=[], max_episode_steps=3)
    ours = make_vec("box", "line", num_envs=2, controller=controller, cameras=[], max_episode_steps=3)
    for envs in (ours, gym.make_vec(env.spec, num_envs=2)):
        env.reset(seed=6)
        envs.reset(seed=5)
        for _ in range(3):
            one, many = env.step([0.1]), envs.step([[0], [0.1]])
            assert many[0]["state"][1] == pytest.approx(one[0]["state"], abs=1e-12)
        assert one[3]
        assert many[3].all()


@pytest.mark.parametrize("controller", [None, "cruise"])
@pytest.mark.parametrize("count", [0, 2**16 + 1])
def test_a_count_of_envs_past_the_limit_is_refused(controller, count):
    with pytest.raises(InvalidMessageError, match="from 1 to 65,536"):
        make_vec("box", "line", num_envs=count, controller=controller, cameras=[])


def test_each_episode_has_its_own_sentence_and_its_seed_serves_a_single_env():
    observations, infos = TaskVectorEnv("box", "line", num_envs=2, cameras=[]).reset()
    observation, info = TaskEnv("box", "line", cameras=[]).reset(seed=infos["seed"][1])
    assert observation["task"] == observations["task"][1]
    assert info["instruction"] == infos["instruction"][1] == f"Cross the line at {observation['task'][0]:.2f} m."


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize(("make", "action"), [(make_env, [9]), (partial(make_vec, num_envs=2), [[9], [3]])])
def test_a_copy_carries_on_alike_and_apart(duplicate, make, action):
    env = make("box", "line", randomize=True)
    env.unwrapped.physics.model.geom_rgba[0] = [0, 1, 0, 1]
    env.reset(seed=2)
    env.step(action)
    twin = duplicate(env)
    runs = [[each.step(action) for _ in range(6)] + [each.reset()] for each in (env, twin)]
    np.testing.assert_equal(*runs)


def test_call_get_attr_and_set_attr_are_those_of_gymnasiums_own():
    ours = TaskVectorEnv("box", "line", num_envs=2, cameras=[], render_mode="rgb_array")
    theirs = SyncVectorEnv([lambda: make_env("box", "line", cameras=[], render_mode="rgb_array")] * 2)
    answers = []
    for envs in (ours, theirs):
        envs.reset(seed=1)
        envs.set_attr("_max_episode_steps", [1, 2])
        envs.set_attr("label", "mine")
        names = ["render", "instruction", "np_random_seed", "label", "_max_episode_steps", "render_mode"]
        answers.append([*map(envs.get_attr, names), envs.step([[0], [0]])[3]])
        with pytest.raises(AttributeError):
            envs.call("nothing")
    np.testing.assert_equal(*answers)
    with pytest.raises(SimRobotError, match="share one task"):
        ours.set_attr("task", None)


def test_a_masked_reset_draws_only_the_envs_that_it_resets(monkeypatch):
    envs = TaskVectorEnv("box", "line", num_envs=3)
    before, _ = envs.reset(seed=0)
    drawn, render = [], CameraRig.render
    monkeypatch.setattr(CameraRig, "render", lambda *given, **named: drawn.append(1) or render(*given, **named))
    after, _ = envs.reset(seed=9, options={"reset_mask": np.array([False, True, False])})
    assert len(drawn) == 1
    assert (after["pixels/top"] == before["pixels/top"]).all(axis=(1, 2, 3)).tolist() == [True, False, True]


def test_randomisation_varies_round_the_users_own_edits():
    env = TaskEnv("box", "line", cameras=[], randomize=True)
    env.reset(seed=0)
    box = env.physics.model.body("box")
    box.mass = 50
    masses = [env.reset(seed=seed) and box.mass[0] for seed in range(40)]
    assert 40 <= min(masses) < 45 < 55 < max(masses) <= 60
