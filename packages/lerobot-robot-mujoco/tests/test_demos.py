"""`simrobot lerobot demos`, and the env whose conversion it shares."""

import json
from contextlib import closing

import draccus
import filelock
import numpy as np
import psutil
import pytest
from gymnasium.utils.env_checker import check_env

import simrobot
from lerobot_robot_mujoco import CameraSize, MujocoEnv, MujocoEnvConfig, demo_workers
from simrobot._cli.main import main

pytestmark = pytest.mark.lerobot


def demos_command(root, *flags):
    return ["lerobot", "demos", "--task=reach", f"--root={root}", "--cameras={}", *flags]


def test_every_demonstration_replays_exactly_to_success_with_the_envs_pictures(demos, load):
    dataset, episodes = load(demos)
    seeds = json.loads((demos / "meta/simrobot.json").read_text())["seeds"]
    assert len(set(seeds)) == len(episodes) == 4
    with closing(MujocoEnv("reach", cameras={"front": {"width": 64, "height": 48}})) as env:
        assert dataset[0]["task"] == env.task_description
        for seed, episode in zip(seeds, episodes, strict=True):
            observation, _ = env.reset(seed=seed)
            for state, action in zip(episode["observation.state"], episode["action"], strict=True):
                assert observation["agent_pos"].tolist() == state.tolist()
                picture = observation["pixels"]["front"]
                observation, _, success, _, _ = env.step(action)
            assert success
            stored = dataset[int(episode["index"][-1])]["observation.images.front"].permute(1, 2, 0).numpy()
            assert np.abs(stored - picture / 255).mean() < 0.03


def test_the_robot_and_the_env_see_the_same_scene(make_robot):
    robot = make_robot(task="reach", seed=3, lockstep=True, cameras={"wrist": CameraSize(48, 64)})
    with closing(MujocoEnv("reach", cameras={"wrist": {"width": 48, "height": 64}})) as env:
        env.reset(seed=3)
        action = [200, -30, 40, 10, 0, 90, 0.1, -0.4, 20]
        for _ in range(10):
            robot.send_action(dict(zip(robot.action_features, action, strict=True)))
            expected, *_ = env.step(np.array(action))
    *state, picture = robot.get_observation().values()
    assert state == pytest.approx(expected["agent_pos"], abs=1e-4)
    assert (picture == expected["pixels"]["wrist"]).all()


@pytest.mark.filterwarnings("ignore:.*(Box|spec)")
def test_the_env_keeps_gymnasiums_contract_and_refuses_what_it_cannot_do():
    with closing(MujocoEnv("reach", cameras={"front": {"width": 32, "height": 24}})) as env:
        check_env(env)
        with pytest.raises(simrobot.InvalidMessageError, match="shape"):
            env.step(np.zeros(6))
    for text, varies in [("true", True), ("looks", True), ("false", False)]:
        assert bool(draccus.parse(MujocoEnvConfig, args=[f"--randomize={text}"]).gym_kwargs["randomize"]) == varies
    for flags, name in [({"task": "fly"}, "reach"), ({"fps": 10}, "fps"), ({"episode_length": 0}, "episode_length")]:
        with pytest.raises(simrobot.SimRobotError, match=name):
            MujocoEnvConfig(**flags)


def test_a_killed_run_resumes_with_no_finished_episode_lost(commands, load, until, tmp_path, monkeypatch, capsys):
    root, partial = tmp_path / "data", tmp_path / "data.partial"
    with commands.start("simrobot", *demos_command(root, "--episodes=1000", "--seed=0", "--workers=2")) as process:
        until(lambda: (partial / "seed-2").exists() or process.poll() is not None, timeout=300)
        assert process.poll() is None, process.stdout.read()
        workers = psutil.Process(process.pid).children()
    assert len(workers) >= 2
    until(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))
    finished = len(list(partial.glob("seed-*")))
    assert not root.exists()
    more = f"--episodes={finished + 2}"

    assert main(demos_command(root, more, "--seed=1")) == 1
    assert "interrupted run with {'first_seed': 0}" in capsys.readouterr().err
    assert main(demos_command(root, "--episodes=1", "--seed=0")) == 1
    assert f"{finished} finished episodes" in capsys.readouterr().err
    with filelock.FileLock(partial / "lock"):
        assert main(demos_command(root, more, "--seed=0")) == 1
    assert "Another run" in capsys.readouterr().err

    played, play = [], demo_workers.play
    monkeypatch.setattr(
        demo_workers, "play", lambda env, seed, **flags: played.append(seed) or play(env, seed, **flags)
    )
    assert main(demos_command(root, more, "--seed=0")) == 0
    assert played == [finished, finished + 1]
    episodes = load(root)[1]
    assert len({episode["action"].tobytes() for episode in episodes}) == finished + 2
    with closing(MujocoEnv("reach", cameras={})) as env:  # What a worker wrote is what this process would have.
        assert np.array_equal(episodes[2]["action"], [frame["action"] for frame in play(env, 2)])
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize("storage", [["--images"], []])
def test_failed_episodes_are_left_out_and_merging_keeps_each_episodes_pictures(load, tmp_path, monkeypatch, storage):
    step = MujocoEnv.step

    def fail_scene_one(env, action):
        observation, reward, success, *rest = step(env, action)
        return observation, reward, success and env.np_random_seed != 1, *rest

    monkeypatch.setattr(MujocoEnv, "step", fail_scene_one)
    cameras = {"front": {"width": 65, "height": 49}}
    assert main(demos_command(tmp_path / "data", "--episodes=3", "--seed=0", f"--cameras={cameras}", *storage)) == 0
    assert json.loads((tmp_path / "data/meta/simrobot.json").read_text())["seeds"] == [0, 2, 3]
    dataset, episodes = load(tmp_path / "data")
    with closing(MujocoEnv("reach", cameras=cameras)) as env:
        starts = np.array([env.reset(seed=seed)[0]["pixels"]["front"] for seed in (0, 2, 3)])
    stored = [dataset[int(episode["index"][0])]["observation.images.front"].permute(1, 2, 0) for episode in episodes]
    errors = np.square((255 * np.array(stored)).round()[:, None] - starts).sum(axis=(2, 3, 4))
    assert errors.argmin(axis=1).tolist() == [0, 1, 2]
    assert (errors.trace() == 0) == ("--images" in storage)


def test_tasks_share_the_episodes_and_each_episode_has_its_sentence_and_rewards(load, tmp_path):
    flags = ("--task=pick-cube", "--episodes=3", "--seed=10", "--scene=room", "--randomize")
    assert main(demos_command(tmp_path / "data", *flags)) == 0
    provenance = json.loads((tmp_path / "data/meta/simrobot.json").read_text())
    assert sorted(provenance["tasks"]) == ["pick-cube", "reach", "reach"]
    assert provenance["scenes"] == ["room"] * 3
    dataset, episodes = load(tmp_path / "data")
    for task, seed, episode in zip(provenance["tasks"], provenance["seeds"], episodes, strict=True):
        with closing(MujocoEnv(task, cameras={}, scene="room", randomize=True)) as env:
            _, info = env.reset(seed=seed)
            rewards = [env.step(action)[1] for action in episode["action"]]
        frames = [dataset[int(index)] for index in episode["index"]]
        assert {frame["task"] for frame in frames} == {info["instruction"]}
        assert [float(frame["next.reward"]) for frame in frames] == pytest.approx(rewards, abs=1e-6)
        assert [bool(frame["next.success"]) for frame in frames] == [False] * (len(frames) - 1) + [True]


def test_perturbed_episodes_store_the_experts_own_actions_and_rewards_can_be_left_out(load, tmp_path):
    flags = ("--profile=so101", "--episodes=1", "--seed=0", "--perturb", "--no-rewards")
    assert main(demos_command(tmp_path / "data", *flags)) == 0
    dataset, (episode,) = load(tmp_path / "data")
    assert not {"next.reward", "next.success"} & set(dataset.features)
    with closing(MujocoEnv("reach", "so101", cameras={})) as env:
        calm = demo_workers.play(env, 0)[:30]  # Both runs are still on their way to the target.
    assert np.array_equal(episode["action"][:30], [frame["action"] for frame in calm])
    assert np.abs(episode["observation.state"][:30] - [frame["observation.state"] for frame in calm]).max() > 2


@pytest.mark.parametrize("taken", ["data", "data.partial"])
def test_nothing_that_exists_is_overwritten(tmp_path, capsys, taken):
    (tmp_path / taken).mkdir()
    (tmp_path / taken / "notes.txt").write_text("mine")
    assert main(demos_command(tmp_path / "data", "--episodes=1")) == 1
    assert str(tmp_path / taken) in capsys.readouterr().err
    assert sorted(tmp_path.rglob("*")) == [tmp_path / taken, tmp_path / taken / "notes.txt"]


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--episodes=0", "1 or more"),
        ("--seed=-1", "--seed"),
        ("--task=fly", "'reach'"),
        ("--task=", "task"),
        ("--cameras=front", "width: 128"),
        ("--cameras={front", "width: 128"),
        ("--cameras={front: 64}", "width: 128"),
        ("--cameras={front: {width: wide}}", "width: 128"),
        ("--cameras={front: {wide: 64}}", "width: 128"),
        ("--joint-offsets={knee: 3}", "arm_wrist_roll.pos"),
        ("--calibration=missing.json", "lerobot-calibrate"),
        ("--cameras={top: {}}", "'wrist'"),
        ("--cameras={wrist: {width: 24, height: 32}}", "--images"),
    ],
)
def test_a_bad_flag_gets_advice_and_writes_nothing(tmp_path, capsys, flag, advice):
    assert main(demos_command(tmp_path / "data", "--episodes=2", flag)) == 1
    assert advice in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_adding_to_demonstrations_with_rewards_names_the_way_out(commands, run_here, tmp_path):
    assert main(demos_command(tmp_path / "data", "--episodes=1")) == 0
    flags = ("--robot.type=mujoco", "--teleop.type=mujoco_expert", "--resume=true")
    with pytest.raises(ValueError, match="--no-rewards"):
        run_here(*commands.record(tmp_path / "data", *flags, episodes=1, seconds=0.3, reset=0))
