"""LeRobot's stock commands, as subprocesses."""

import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from lerobot.robots.lekiwi import LeKiwiClient, LeKiwiClientConfig

import simrobot
from lerobot_robot_mujoco import CameraSize, MujocoEnv, MujocoEnvConfig
from simrobot._cli.main import main

pytestmark = pytest.mark.lerobot

DISCOVER = """
import sys
from lerobot.utils.import_utils import register_third_party_plugins
register_third_party_plugins()
from lerobot.envs import EnvConfig
from lerobot.robots import RobotConfig, make_robot_from_config
from lerobot.teleoperators import TeleoperatorConfig, make_teleoperator_from_config
assert "mujoco" in EnvConfig.get_known_choices()
with make_robot_from_config(RobotConfig.get_choice_class("mujoco")()) as robot:
    assert "mujoco" not in sys.modules, "MuJoCo must stay out of LeRobot's process until it is needed"
    assert "triton" in sys.modules or sys.platform != "linux", "triton must be loaded before Mesa can be"
    for name in ("mujoco_keyboard", "mujoco_expert"):
        with make_teleoperator_from_config(TeleoperatorConfig.get_choice_class(name)()) as teleoperator:
            print(name, robot.client.describe().task, len(robot.send_action(teleoperator.get_action())))
"""


def test_lerobot_discovers_the_plugin_and_its_factories_make_everything(commands):
    output = commands.run(Path(sys.executable).name, "-c", DISCOVER)
    assert "mujoco_keyboard pick-cube 9" in output
    assert "mujoco_expert pick-cube 9" in output


def test_calibrate_has_nothing_to_ask_and_prints_the_pages_link(commands):
    output = commands.run("lerobot-calibrate", "--robot.type=mujoco")
    assert re.search(r"http://127\.0\.0\.1:\d+/#token=", output)


def test_teleoperate_drives_the_base_and_ends_at_a_persons_stop(commands, operating, holding):
    flags = ("--robot.type=mujoco", "--robot.cameras={}", "--teleop.type=mujoco_keyboard")
    with simrobot.launch("lekiwi") as bridge, operating(bridge) as operator, holding(bridge, "KeyW"):
        with commands.start("lerobot-teleoperate", *flags, bridge=bridge) as process:
            while bridge.observe().values["base.x"] < 0.1:
                commands.read_until(process, " Hz)")
            operator("stop")
            stopped = bridge.observe()
            assert "PausedError" in commands.finish(process, status=1)
        assert bridge.observe().sim_time == stopped.sim_time
        assert abs(stopped.values["base.y"]) < 0.01


def test_record_saves_two_episodes_from_different_scenes(commands, run_here, load, tmp_path):
    flags = ("--robot.type=mujoco", f"--robot.cameras={commands.cameras}", "--teleop.type=mujoco_expert")
    run_here(*commands.record(tmp_path / "data", *flags, "--robot.seed=7", episodes=2))

    dataset, episodes = load(tmp_path / "data")
    real = LeKiwiClient(LeKiwiClientConfig(remote_ip="127.0.0.1"))
    assert dataset.meta.robot_type == real.robot_type
    assert dataset.features["action"]["names"] == list(real.action_features)
    assert dataset.features["observation.state"]["names"] == list(real.action_features)
    assert len(episodes) == 2
    assert np.abs(episodes[0]["observation.state"][:, 6:8]).max() > 0.05
    for episode in episodes:  # The second shows that it carried on after saving the first.
        for camera in ("observation.images.front", "observation.images.wrist"):
            first, last = (dataset[int(index)][camera] for index in episode["index"][[0, -1]])
            assert (first - last).abs().max() > 0.3
    first, second = (dataset[int(episode["index"][0])]["observation.images.front"] for episode in episodes)
    assert (first - second).abs().max() > 0.3
    # The arm is back in its start pose, so what differs is the scene.
    assert episodes[1]["observation.state"][0] == pytest.approx(episodes[0]["observation.state"][0], abs=0.1)


def test_replay_retraces_the_recording_from_its_own_seed(commands, run_here, pick):
    root, recorded = pick
    assert recorded.success
    provenance = json.loads((root / "meta/simrobot.json").read_text())
    assert (provenance["seeds"], provenance["successes"]) == ([5], [True])
    with simrobot.launch("lekiwi", task="pick-cube", lockstep=True) as bridge:
        run_here(*commands.replay(root, "--robot.type=mujoco"), bridge=bridge)
        replayed = bridge.task()
    assert replayed.success
    assert replayed.observation.sim_time == pytest.approx(recorded.observation.sim_time)
    for key in ("base.x", "base.y", "base.qz", "arm_shoulder_lift.pos", "arm_gripper.pos"):
        assert replayed.observation.values[key] == pytest.approx(recorded.observation.values[key], abs=1e-3)


def test_a_recorded_episode_replays_to_success_in_the_env(pick, load):
    _, (episode,) = load(pick[0])
    with closing(MujocoEnv("pick-cube", cameras={})) as env:
        observation, info = env.reset(seed=5)
        for state, action in zip(episode["observation.state"], episode["action"], strict=True):
            assert observation["agent_pos"] == pytest.approx(state, abs=0.5)
            observation, _, terminated, _, info = env.step(action)
            if terminated:
                break
    assert info["is_success"]


def test_train_lowers_the_loss_on_demonstrations_and_tries_the_policy_in_the_env(policy):
    folder, output = policy
    first, last = map(float, re.findall(r" loss:([\d.]+)", output))
    assert last < first
    assert "avg_sum_reward" in output
    inputs = json.loads((folder / "config.json").read_text())["input_features"]
    assert set(inputs) == {"observation.state", "observation.images.front", "observation.images.wrist"}


def test_eval_scores_a_policy_as_it_was_trained_in_worker_processes_and_films_it(commands, policy, tmp_path):
    output = commands.run(
        *("lerobot-eval", f"--policy.path={policy[0]}", "--env.type=mujoco", f"--output_dir={tmp_path}"),
        *("--env.episode_length=12", "--eval.n_episodes=2", "--eval.batch_size=2"),
    )
    assert "--env.task=reach, as in the policy's training data" in output
    (task,) = json.loads((tmp_path / "eval_info.json").read_text())["per_task"]
    first, second = task["metrics"]["sum_rewards"]
    assert first != second
    assert max(first, second) < 0  # minus the distance to the ball
    assert len(list(tmp_path.rglob("*.mp4"))) == 2


def test_eval_takes_the_policys_cameras_refuses_other_sizes_and_warns_of_another_task(policy, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["lerobot-eval", f"--policy.path={policy[0]}"])
    chosen = MujocoEnvConfig().gym_kwargs
    assert chosen["task"] == "reach"
    assert chosen["cameras"] == {"front": {"width": 64, "height": 48}, "wrist": {"width": 48, "height": 64}}
    assert "WARNING" not in capsys.readouterr().err
    with pytest.raises(simrobot.IncompatibleModelError, match="'front' is 128x96, but 64x48"):
        MujocoEnvConfig(cameras={"front": CameraSize(128, 96)})
    with pytest.raises(simrobot.InvalidMessageError, match="the dataset is in degrees"):
        MujocoEnvConfig(use_degrees=False)
    assert MujocoEnvConfig(task="pick-cube").task == "pick-cube"
    assert "WARNING: the task is pick-cube, but that of the policy's training data is reach" in capsys.readouterr().err


def test_a_policy_without_its_dataset_is_not_scored_on_a_guess(released, monkeypatch):
    checkpoint = released / "runs/pretrained_model"
    checkpoint.mkdir(parents=True)
    (checkpoint / "config.json").write_text('{"input_features": {"observation.state": {"shape": [9]}}}')
    (checkpoint / "train_config.json").write_text('{"dataset": {"repo_id": "local/test", "root": "data/mine"}}')
    monkeypatch.setattr(sys, "argv", ["lerobot-eval", f"--policy.path={checkpoint}"])
    with pytest.raises(simrobot.IncompatibleModelError, match=r"give --env.task=NAME and --env.use_degrees=true"):
        MujocoEnvConfig()
    with pytest.raises(simrobot.IncompatibleModelError, match=r"give --env.use_degrees=true"):
        MujocoEnvConfig(task="reach")
    assert not MujocoEnvConfig(task="reach", use_degrees=False).gym_kwargs["calibration"]["use_degrees"]
    # It is found from the checkpoint's place, whatever the working folder is.
    (released / "data").mkdir()
    (released / "demos").rename(released / "data/mine")
    with pytest.raises(simrobot.IncompatibleModelError, match=r"Release 0\.1 recorded .*data/mine"):
        MujocoEnvConfig()


def test_robustness_scores_each_change_on_the_same_seeds_and_films_the_failures(policy, tmp_path, monkeypatch, capsys):
    step = MujocoEnv.step

    def succeed_with_the_usual_masses_from_an_even_seed(env, action):
        observation, reward, _, *rest = step(env, action)
        masses.append(env.inner.physics.model.body_mass.sum())
        return observation, reward, env.np_random_seed % 2 == 0 and masses[-1] == masses[0], *rest

    masses = []
    monkeypatch.setattr("lerobot_robot_mujoco.robustness.PARTS", ("light", "mass"))
    monkeypatch.setattr(MujocoEnv, "step", succeed_with_the_usual_masses_from_an_even_seed)
    flags = [f"--policy={policy[0]}", f"--output={tmp_path / 'out'}", "--episodes=2", "--episode-length=1"]
    assert main(["lerobot", "robustness", *flags]) == 0
    assert re.search(r"as-trained +1 of 2 +50% +\(95% interval 9% to 91%\)", capsys.readouterr().out)
    report = json.loads((tmp_path / "out/robustness.json").read_text())
    failed = {name: score["failed_seeds"] for name, score in report["conditions"].items()}
    assert report["task"] == "reach"
    assert failed["as-trained"] == failed["light"] == [1001]
    assert failed["mass"] == failed["all"] == [1000, 1001]
    assert len(list(tmp_path.glob("out/*.mp4"))) == sum(map(len, failed.values()))
    assert (tmp_path / "out/robustness.png").stat().st_size > 5000


def test_rollout_moves_the_arm_and_brings_it_back(commands, policy):
    flags = ("--robot.type=mujoco", "--device=cpu", "--play_sounds=false")
    with simrobot.launch("lekiwi", task="reach") as bridge:
        lift = [bridge.observe().values["arm_shoulder_lift.pos"]]
        rollout = ("lerobot-rollout", f"--policy.path={policy[0]}", "--strategy.type=base", "--duration=2", *flags)
        with commands.start(*rollout, bridge=bridge) as process, ThreadPoolExecutor() as pool:
            finished = pool.submit(commands.finish, process)
            while not wait([finished], timeout=0.05).done:
                lift.append(bridge.observe().values["arm_shoulder_lift.pos"])
            assert "simrobot: the task " in finished.result()  # succeeded, or did not
    assert max(lift) - lift[0] > 0.3
    assert lift[-1] == pytest.approx(lift[0], abs=0.1)
