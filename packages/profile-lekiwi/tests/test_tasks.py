import json
import subprocess
import sys
from functools import cache
from itertools import product
from pathlib import Path

import gymnasium as gym
import imageio_ffmpeg
import mujoco
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from simrobot._cli.main import main
from simrobot.mujoco.env import TaskEnv
from simrobot.mujoco.expert import episodes
from simrobot.mujoco.expert.episodes import run_episode
from simrobot_lekiwi import ENV_IDS

RELEASED = ["reach", "navigate", "pick-cube", "pick-place"]
CUBE, CUBE_HALF = slice(6, 9), 0.015
TINY = {"front": (64, 48), "wrist": (24, 32)}


@cache
def state_env(task):
    return TaskEnv("lekiwi", task, cameras=[])


def expert_steps(env, seed):
    """Each observation of an episode, up to its success."""
    expert, (seen, _) = env.task.make_expert(), env.reset(seed=seed)
    for _ in range(env.task.max_steps):
        seen, _, success, _, _ = env.step(expert.act(seen["state"], seen["task"]))
        yield seen
        if success:
            return
    pytest.fail("The expert ran out of time.")


def touching(env, body):
    model, index = env.physics.model, env.physics.model.body(body).id
    pairs = model.geom_bodyid[env.physics.data.contact.geom].tolist()
    return {model.body(sum(pair) - index).name for pair in pairs if index in pair}


def test_the_ids_are_registered_by_the_import_but_not_by_the_entry_point():
    names = ["Reach", "Navigate", "PickCube", "PickPlace", "Fetch", "Tidy"]
    assert [gym.spec(f"simrobot/LeKiwi{name}-v0").kwargs["task"] for name in names] == list(ENV_IDS)
    code = (
        "import sys, simrobot_lekiwi_plugin; assert 'numpy' not in sys.modules;"
        "import simrobot_lekiwi; assert 'mujoco' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.filterwarnings("ignore:.*(symmetric|infinity)")
@pytest.mark.parametrize("task", ENV_IDS)
def test_the_env_checker_passes(task):
    with gym.make(ENV_IDS[task], cameras=TINY, randomize=True) as env:
        assert env.spec.max_episode_steps == env.unwrapped.task.max_steps
        check_env(env.unwrapped, skip_render_check=True, skip_close_check=True)


def test_300_steps_are_ten_seconds_at_the_models_own_time_step():
    env = state_env("pick-cube")
    assert env.physics.model.opt.timestep == pytest.approx(env.physics.spec.option.timestep, rel=1e-12)
    rest = env.physics.actions.at_rest(env.reset(seed=0)[0]["state"])
    infos = [env.step(rest)[4] for _ in range(300)]
    assert infos[-1]["sim_time"] == pytest.approx(10, abs=1e-9)


def test_the_released_tasks_keep_their_channels_and_the_starts_of_their_seeds():
    """The file holds what the release gave."""
    for task, released in json.loads(Path(__file__).with_name("released-starts.json").read_text()).items():
        env = state_env(task)
        ids = [channel.id for channel in env.task.channels]
        assert ids == released["channels"]
        for seed, start in enumerate(released["starts"]):
            values = dict(zip(ids, env.reset(seed=seed)[0]["task"], strict=True))
            if values.get("cube.qw", 0) < 0:
                values |= {name: -values[name] for name in ids if ".q" in name}
            assert {name: values[name] for name in start} == pytest.approx(start, abs=1e-5)


@pytest.mark.parametrize(("task", "colour"), [("reach", 0), ("navigate", 1), ("pick-cube", 0)])
def test_the_goal_is_in_the_front_cameras_view_from_the_start(task, colour):
    with TaskEnv("lekiwi", task, cameras={"front": (128, 96)}) as env:
        for seed in range(15):
            image = env.reset(seed=seed)[0]["pixels/front"].astype(int)
            assert (image[..., colour] > 2 * np.delete(image, colour, -1).max(-1)).sum() >= 9


@pytest.mark.parametrize("task", RELEASED)
def test_the_expert_succeeds_and_the_same_seed_repeats_exactly(task):
    first, other, again = (run_episode(state_env(task), seed) for seed in (0, 1, 0))
    assert first["success"]
    assert other["success"]
    assert first == again
    assert first["return"] != other["return"]


def test_the_navigating_expert_never_touches_the_obstacle():
    env = state_env("navigate")
    assert not any(touching(env, "obstacle") for _ in expert_steps(env, 2))


def test_a_lifted_cube_hangs_on_the_fingers_alone_and_falls_when_they_open():
    env = state_env("pick-cube")
    *_, seen = expert_steps(env, 3)
    assert touching(env, "cube") == {"gripper", "jaw"}
    assert env.physics.model.neq == 0
    for _ in range(20):
        seen, _, success, _, _ = env.step([*seen["state"][:5], 1, 0, 0, 0])
    assert not success
    assert touching(env, "cube") == {"world"}


def test_a_held_cube_slips_under_2_mm_in_ten_seconds_of_hard_driving():
    env = state_env("pick-cube")
    *_, seen = expert_steps(env, 4)
    data, joints, rng = env.physics.data, seen["state"][:5], np.random.default_rng(0)

    def in_hand():
        """The cube's corners in the gripper's frame, so that turning counts as slip too."""
        cube, gripper = data.site("cube"), data.site("gripper")
        corners = cube.xpos + list(product([-CUBE_HALF, CUBE_HALF], repeat=3)) @ cube.xmat.reshape(3, 3).T
        return (corners - gripper.xpos) @ gripper.xmat.reshape(3, 3)

    start, slip, path = in_hand(), 0, [data.qpos[:2].copy()]
    for _ in range(10):
        velocity = rng.uniform(-1, 1, 3) * [0.5, 0.5, 2]
        for _ in range(30):
            env.step([*joints, 0, *velocity])
            slip = max(slip, np.linalg.norm(in_hand() - start, axis=1).max())
        path.append(data.qpos[:2].copy())
    assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() > 1
    assert slip < 0.002


def test_the_expert_picks_a_dropped_cube_up_again_and_leaves_it_in_the_bin():
    env = state_env("pick-place")
    steps = expert_steps(env, 5)
    seen = next(seen for seen in steps if seen["task"][CUBE][2] > 0.08)
    for _ in range(15):
        seen, *_ = env.step([*seen["state"][:5], 1, 0, 0, 0])
    assert seen["task"][CUBE][2] < 0.03
    *_, seen = steps
    assert touching(env, "cube") == {"bin"}


def test_near_misses_do_not_count():
    def success(name, cube, gripper, cube_velocity=(0, 0, 0), jaw=0.15):
        env = state_env(name)
        values = np.array([*gripper, 0, 0, 0, *cube, *cube_velocity, 1, 0, 0, 0, 1, 0, 0])
        observation = env.reset(seed=0)[0]["state"]
        observation[5] = jaw
        return env.task.score(observation, values[: len(env.task.channels)])[1]

    pick, place, in_bin = "pick-cube", "pick-place", 0.019
    assert success(pick, (0, 0, 0.11), (0, 0, 0.11))
    assert not success(pick, (0, 0, 0.09), (0, 0, 0.09)), "too low"
    assert not success(pick, (0, 0, 0.11), (0, 0, 0.11), (0, 0, -0.5)), "falling past the fingers"
    assert not success(pick, (0, 0, 0.11), (0, 0, 0.11), jaw=0.7), "at the top of a toss, between open fingers"
    assert not success(pick, (0, 0, 0.11), (0.1, 0, 0.11)), "riding on the robot"
    assert success(place, (1, 0, in_bin), (1, 0, 0.1))
    assert not success(place, (1, 0, in_bin), (1, 0, in_bin)), "still held"
    assert not success(place, (1, 0, in_bin), (1, 0, 0.1), (0.1, 0, 0)), "still moving"
    assert not success(place, (1.06, 0, 0.055), (0, 0, 0.1)), "on the rim"
    assert not success(place, (1, 0, 0.08), (0, 0, 0.1)), "at the top of a throw"
    assert not success(place, (1.072, 0, 0.015), (0, 0, 0.1)), "pushed into the wall"
    assert not success(place, (1.09, 0, 0.015), (0, 0, 0.1)), "beside the bin"


def test_make_vec_is_native_and_equals_the_single_env_through_a_grasp():
    options = {"cameras": [], "randomize": True}
    envs, env = gym.make_vec(ENV_IDS["pick-cube"], 2, **options), gym.make(ENV_IDS["pick-cube"], **options)
    assert isinstance(envs.unwrapped.batch, mujoco.batch.Batch)
    experts = [envs.unwrapped.task.make_expert() for _ in range(2)]
    (batch, _), success = envs.reset(seed=10), False
    env.reset(seed=11)
    while not success:
        actions = np.array([each.act(batch["state"][i], batch["task"][i]) for i, each in enumerate(experts)])
        batch, rewards, terminations, _, _ = envs.step(actions)
        seen, reward, success, truncated, _ = env.step(actions[1])
        np.testing.assert_equal([{key: value[1] for key, value in batch.items()}, rewards[1]], [seen, reward])
        assert (terminations[1], truncated) == (success, False)


def test_the_command_prints_json_and_films(tmp_path, capsys):
    video = tmp_path / "out.mp4"
    assert main(["lekiwi", "expert", "--task", "reach", "--seed", "7", "--json", "-", "--video", str(video)]) == 0
    (episode,) = json.loads(capsys.readouterr().out)["episodes"]
    assert (episode["seed"], episode["success"]) == (7, True)
    _, *frames = imageio_ffmpeg.read_frames(video)
    assert len(frames) == episode["steps"] + 30
    assert np.abs(np.subtract(*(np.frombuffer(frames[i], np.uint8) for i in (0, -1)), dtype=float)).mean() > 2


def test_the_command_keeps_an_existing_file(tmp_path, capsys):
    (path := tmp_path / "results.json").write_text("mine")
    assert main(["lekiwi", "expert", "--json", str(path)]) == 1
    assert "exists" in capsys.readouterr().err
    assert path.read_text() == "mine"


@pytest.mark.parametrize("flags", ["--episodes 0", "--seed -1", f"--seed {2**53}", "--json a --video a"])
def test_the_command_refuses_bad_flags(flags):
    assert main(["lekiwi", "expert", *flags.split()]) == 2


@pytest.mark.parametrize("flag", ["--json", "--video"])
def test_the_command_checks_its_outputs_before_any_episode(tmp_path, capsys, monkeypatch, flag):
    monkeypatch.setattr(episodes, "run_episode", lambda *args: pytest.fail("An episode ran."))
    assert main(["lekiwi", "expert", flag, str(tmp_path / "missing" / "out.mp4")]) == 1
    assert "missing" in capsys.readouterr().err


def test_the_result_is_printed_though_its_file_can_no_longer_be_written(tmp_path, capsys, monkeypatch):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.setattr(episodes, "run_episode", lambda *args, **more: folder.rmdir() or run_episode(*args, **more))
    assert main(["lekiwi", "expert", "--task", "reach", "--json", str(folder / "out.json")]) == 1
    printed = capsys.readouterr().err
    assert "1 of 1 episodes succeeded" in printed
    assert "out.json" in printed
