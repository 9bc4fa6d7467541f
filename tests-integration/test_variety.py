"""Each part of the randomisation, on a real robot and task, through Gymnasium and through a bridge."""

import numpy as np
import pytest
from PIL import Image

import simrobot
from simrobot import InvalidMessageError
from simrobot.mujoco.env import TaskEnv, make_vec
from simrobot.mujoco.expert.episodes import run_episode
from simrobot.mujoco.expert.perturbation import Perturbation
from simrobot.mujoco.randomization import ALL, PARTS, PRESETS, Randomization

CAMERAS = {"front": (64, 48)}
ACTION = [0.5, -0.5, 0.5, 1, 0, 0.5]


def episode(randomize, seed=4, robot="so101"):
    """The first observation and the fifth. Another episode runs first, to show that nothing carries over."""
    with TaskEnv(robot, "pick-cube", cameras=CAMERAS, randomize=randomize) as env:
        env.reset(seed=9)
        first, _ = env.reset(seed=seed)
        return first, [env.step(np.resize(ACTION, env.action_space.shape))[0] for _ in range(5)][-1]


@pytest.fixture(scope="module")
def plain():
    return episode(False), episode(False, robot="lekiwi")


@pytest.mark.parametrize("part", [part for part in PARTS if part != "friction"])
def test_each_part_changes_its_own_and_never_the_objects_start(plain, part):
    outdoors = part == "background"
    (first, later), (plain_first, plain_later) = episode(part, robot="lekiwi" if outdoors else "so101"), plain[outdoors]
    assert first["task"][6:].tolist() == plain_first["task"][6:].tolist()
    assert np.array_equal(first["pixels/front"], plain_first["pixels/front"]) == (part in PRESETS["physics"])
    assert np.array_equal(later["task"], plain_later["task"]) == (part in PRESETS["looks"])


def test_a_bridge_and_a_batch_give_the_envs_own_episode():
    first, later = episode(True)
    envs = make_vec("so101", "pick-cube", num_envs=2, cameras=CAMERAS, randomize="all")
    envs.reset(seed=[4, 5])
    batch = [envs.step([ACTION] * 2)[0] for _ in range(5)][-1]
    np.testing.assert_equal({key: values[0] for key, values in batch.items()}, later)
    with simrobot.launch("so101", task="pick-cube", randomize=ALL, seed=4, lockstep=True) as robot:
        frames = robot.frames(CAMERAS)
    assert list(frames.observation.values.values()) == first["state"].tolist()
    assert np.array_equal(frames.images["front"], first["pixels/front"])


def test_every_arm_joint_starts_elsewhere_and_the_expert_still_succeeds():
    env = TaskEnv("so101", "pick-place", cameras=[], randomize=True)
    starts = np.array([env.reset(seed=seed)[0]["state"][:5] for seed in range(30)])
    assert (np.ptp(starts, axis=0) > 0.15).all()
    episodes = [run_episode(env, seed) for seed in (0, 1, 0)]
    assert [each["success"] for each in episodes] == [True] * 3
    assert episodes[0] == episodes[2]
    assert episodes[0]["steps"] != episodes[1]["steps"]


def test_the_perturbed_expert_recovers_from_nudges_and_from_a_slip():
    with TaskEnv("so101", "pick-place", cameras=[]) as env:
        expert = env.task.make_expert()
        observation, _ = env.reset(seed=2)
        perturbation = Perturbation(expert, seed=2)
        nudges = []
        for _ in range(env.task.max_steps):
            action = expert.act(observation["state"], observation["task"])
            applied = perturbation.apply(action)
            nudges.append(np.abs(applied - action)[:5].max())
            observation, _, success, _, _ = env.step(applied)
            if success:
                break
    assert success
    assert "from the fingers" in expert.setback
    assert max(nudges) > 0.1
    assert np.mean(np.equal(nudges, 0)) > 0.2


def test_only_the_built_in_expert_can_be_perturbed():
    with pytest.raises(simrobot.UnsupportedError, match="--perturb"):
        Perturbation(object(), seed=0)


def test_a_named_colour_stays_that_colour():
    env = TaskEnv("lekiwi", "pick-place", cameras=[], randomize=Randomization(colors=0.9))
    for seed in range(20):
        env.reset(seed=seed)
        red, green, blue, _ = env.physics.model.geom("cube").rgba
        assert red > 2 * max(green, blue)


def test_the_users_photos_cover_the_table(tmp_path):
    (folder := tmp_path / "my photos, 2026").mkdir()
    with pytest.raises(InvalidMessageError, match="has no pictures"):
        episode(f"photos={folder}")
    Image.new("RGB", (300, 200), (200, 0, 200)).save(folder / "IMG.JPG")
    (folder / "._IMG.JPG").write_bytes(b"what macOS leaves on a stick")
    red, green, blue = episode(f"textures=0.99,photos={folder}")[0]["pixels/front"][-1, 2].astype(int)
    assert min(red, blue) > 100 > 5 * green


def test_a_choice_is_read_from_text():
    assert Randomization.parse(True) == Randomization.parse("all") == Randomization.parse(str(ALL)) == ALL
    assert Randomization.parse("False") is None
    assert Randomization.parse("physics, mass=0") == ALL.only("friction", "servos")
    for text, complaint in [("lights", "use some of"), ("mass=heavy", "give a number"), ("mass=2", "below 1")]:
        with pytest.raises(InvalidMessageError, match=complaint):
            Randomization.parse(text)
