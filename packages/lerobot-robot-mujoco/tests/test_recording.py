"""`lerobot-record` and `lerobot-replay`: no finished episode is lost, and each keeps its seed and its rate."""

import json
import os
import signal
from contextlib import closing, suppress

import pytest
from lerobot.scripts import lerobot_record

import simrobot
from lerobot_robot_mujoco import MujocoEnv

pytestmark = pytest.mark.lerobot

EXPERT = ("--robot.type=mujoco", "--robot.cameras={}", "--teleop.type=mujoco_expert")


def provenance(root):
    return json.loads((root / "meta/simrobot.json").read_text())


@pytest.fixture
def when_lerobot_says(monkeypatch):
    """`when_lerobot_says(text, call)` makes the call as `lerobot-record` announces that phase."""
    return lambda text, call: monkeypatch.setattr(
        lerobot_record, "log_say", lambda said, *args, **options: said == text and call()
    )


@pytest.mark.parametrize(
    ("phase", "button"),
    [("Reset the environment", "stop"), ("Reset the environment", "pause"), ("Recording episode 1", "stop")],
)
def test_a_persons_stop_ends_the_recording_and_keeps_the_finished_episode(
    commands, run_here, operating, when_lerobot_says, load, tmp_path, phase, button
):
    root = tmp_path / "data"
    flags = ("--robot.type=mujoco", f"--robot.cameras={commands.cameras}", "--teleop.type=mujoco_expert")
    stopped = []
    with simrobot.launch("lekiwi", task="pick-cube") as bridge, operating(bridge) as operator:
        when_lerobot_says(phase, lambda: stopped.append((operator(button), bridge.observe().sim_time)))
        with pytest.raises(simrobot.PausedError, match=r"Episodes saved in .*: 1\. --resume=true"):
            run_here(*commands.record(root, *flags, "--robot.seed=3", episodes=3, seconds=0.5), bridge=bridge)
        assert bridge.observe().sim_time == stopped[0][1]
    dataset, (episode,) = load(root)
    assert dataset[int(episode["index"][-1])]["observation.images.front"].std() > 0.02
    assert provenance(root)["seeds"] == [3]


@pytest.mark.parametrize("phase", ["Reset the environment", "Recording episode 1"])
def test_ctrl_c_keeps_the_finished_episode(commands, run_here, when_lerobot_says, load, tmp_path, phase):
    when_lerobot_says(phase, lambda: signal.raise_signal(signal.SIGINT))
    with suppress(KeyboardInterrupt):
        run_here(*commands.record(tmp_path / "data", *EXPERT, "--robot.seed=3", episodes=3, seconds=0.3))
    assert len(load(tmp_path / "data")[1]) == 1
    assert provenance(tmp_path / "data")["seeds"] == [3]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_while_videos_are_encoded_keeps_their_episode(commands, run_here, monkeypatch, load, tmp_path):
    from lerobot.datasets import dataset_writer

    encode = dataset_writer.encode_video_frames

    def encode_after_ctrl_c(folder, *args, **options):
        if "front" in str(folder):  # A terminal signals the command and its encoders alike.
            for process in {command, os.getpid()}:
                os.kill(process, signal.SIGINT)
        encode(folder, *args, **options)

    command = os.getpid()
    monkeypatch.setattr(dataset_writer, "encode_video_frames", encode_after_ctrl_c)
    flags = ("--robot.type=mujoco", f"--robot.cameras={commands.cameras}", "--teleop.type=mujoco_expert")
    run_here(*commands.record(tmp_path / "data", *flags, episodes=3, seconds=0.3, reset=0))
    dataset, (episode,) = load(tmp_path / "data")
    assert dataset[int(episode["index"][-1])]["observation.images.front"].std() > 0.02


def test_a_dead_bridge_loses_no_finished_episode(commands, run_here, when_lerobot_says, load, tmp_path):
    with simrobot.launch("lekiwi", task="reach") as bridge:
        when_lerobot_says("Reset the environment", bridge.close)
        with pytest.raises(simrobot.DisconnectedError):
            run_here(*commands.record(tmp_path / "data", *EXPERT, episodes=2, seconds=0.3), bridge=bridge)
    assert len(load(tmp_path / "data")[1]) == 1


def test_lockstep_takes_the_recordings_rate_and_replay_the_datasets(commands, run_here, load, tmp_path):
    root = tmp_path / "data"
    with simrobot.launch("lekiwi", task="pick-cube", lockstep=True) as bridge:
        run_here(*commands.record(root, *EXPERT, "--dataset.fps=15", seconds=1), bridge=bridge)
        recorded = bridge.observe()
        assert recorded.sim_time == pytest.approx(load(root)[0].num_frames / 15, abs=0.003)
        bridge.reset(seed=99)
        run_here(*commands.replay(root, "--robot.type=mujoco"), bridge=bridge)
        assert bridge.observe().sim_time == recorded.sim_time
        assert bridge.observe().values["base.x"] == pytest.approx(recorded.values["base.x"], abs=1e-4)
        with pytest.raises(ValueError, match="fps is 30, but the command sends 15"):
            run_here(*commands.replay(root, "--robot.type=mujoco", "--robot.fps=30"), bridge=bridge)


def test_no_metadata_is_emptied_to_be_written_anew(commands, run_here, tmp_path):
    root = tmp_path / "data"
    flags = ("--robot.type=mujoco", "--teleop.type=mujoco_expert", "--robot.task=reach", "--robot.cameras={}")
    run_here(*commands.record(root, *flags, episodes=1, seconds=0.2, reset=0))
    names = ("info.json", "stats.json", "tasks.parquet")
    before = {name: (root / "meta" / name).read_bytes() for name in names}
    for name in names:  # A file that is written in place changes under its other name too.
        (tmp_path / name).hardlink_to(root / "meta" / name)
    more = ("--resume=true", "--dataset.single_task=Another sentence.")
    run_here(*commands.record(root, *flags, *more, episodes=1, seconds=0.2, reset=0))
    for name in names:
        assert (tmp_path / name).read_bytes() == before[name] != (root / "meta" / name).read_bytes()


def test_a_killed_recording_resumes_with_its_episodes_its_task_and_new_seeds(commands, run_here, load, tmp_path):
    root = tmp_path / "data"
    flags = ("--robot.type=mujoco", "--teleop.type=mujoco_expert", "--robot.seed=20", "--robot.lockstep=true")
    first_run = ("--robot.task=reach", "--robot.cameras={front: {width: 64, height: 48}}")
    with commands.start(*commands.record(root, *flags, *first_run, episodes=50, seconds=0.5, reset=0)) as process:
        commands.read_until(process, "Recording episode 2")
        while '"total_episodes": 3' not in (root / "meta/info.json").read_text():  # the very moment that it is saved
            assert process.poll() is None
    saved = json.loads((root / "meta/info.json").read_text())["total_episodes"]
    # What a kill in the middle of the next save would have left as well.
    (root / f"data/chunk-000/file-{saved:03}.parquet").write_bytes(b"PAR1 and half an episode")
    with pytest.raises(ValueError, match="killed while it saved an episode"):
        run_here(*commands.replay(root, "--robot.type=mujoco"))

    run_here(*commands.record(root, *flags, "--resume=true", episodes=2, seconds=0.3, reset=0))
    dataset, episodes = load(root)
    assert provenance(root)["seeds"] == list(range(20, 20 + saved + 2))
    assert provenance(root)["tasks"] == ["reach"] * (saved + 2)
    assert sum(len(episode["index"]) for episode in episodes) == dataset.meta.total_frames
    with closing(MujocoEnv("reach", cameras={"front": {"width": 64, "height": 48}})) as env:
        starts = [env.reset(seed=seed)[0] for seed in provenance(root)["seeds"]]
    for number, episode in enumerate(episodes):  # Each begins before the expert's first move, in its seed's scene.
        assert episode["observation.state"][0] == pytest.approx(starts[number]["agent_pos"], abs=1e-3)
        stored = 255 * dataset[int(episode["index"][0])]["observation.images.front"].permute(1, 2, 0).numpy()
        errors = [((stored - start["pixels"]["front"]) ** 2).sum() for start in starts]
        assert errors[number] == min(errors)


@pytest.mark.parametrize("lost", ["the table of episodes", "the end of the data"])
def test_files_that_lerobot_never_finished_are_named(commands, run_here, released, lost):
    root = released / "recorded"
    if lost == "the table of episodes":
        next(root.glob("meta/episodes/*/*.parquet")).unlink()
    else:
        data = next(root.glob("data/*/*.parquet"))
        data.write_bytes(data.read_bytes()[:-2000])
    with pytest.raises(ValueError, match="was killed before LeRobot finished its files"):
        run_here(*commands.record(root, *EXPERT, "--resume=true"))


def test_a_camera_too_small_for_video_is_refused_before_anything_is_written(commands, run_here, load, tmp_path):
    flags = ("--robot.type=mujoco", "--robot.cameras={front: {width: 24, height: 16}}", "--teleop.type=mujoco_expert")
    with pytest.raises(ValueError, match=r"too small for video.*--dataset\.video=false"):
        run_here(*commands.record(tmp_path / "data", *flags))
    assert not list(tmp_path.iterdir())
    run_here(*commands.record(tmp_path / "data", *flags, "--dataset.video=false", seconds=0.2))
    assert load(tmp_path / "data")[0][0]["observation.images.front"].shape == (3, 16, 24)


def test_a_replay_takes_the_episodes_randomisation(commands, run_here, observed, load, tmp_path):
    flags = ("--robot.type=mujoco", "--robot.lockstep=true")
    varied = ("--robot.cameras={}", "--robot.randomize=start,mass", "--teleop.type=mujoco_expert")
    run_here(*commands.record(tmp_path / "data", *flags, *varied, episodes=2, seconds=0.2, reset=0))
    first, second = (episode["observation.state"] for episode in load(tmp_path / "data")[1])
    assert abs(first[0] - second[0]).max() > 0.5
    recorded = observed[-len(second) :]
    observed.clear()
    run_here(*commands.replay(tmp_path / "data", *flags, episode=1))
    assert observed[0] == pytest.approx(recorded[0], abs=1e-9)
    assert observed[-1]["arm_elbow_flex.pos"] == pytest.approx(recorded[-1]["arm_elbow_flex.pos"], abs=0.002)


def test_a_reset_in_mid_episode_takes_the_seed_off_it(commands, run_here, operating, monkeypatch, tmp_path):
    build = lerobot_record.build_dataset_frame
    with simrobot.launch("lekiwi", task="reach") as bridge, operating(bridge) as operator:

        def reset_once(*args, **options):
            monkeypatch.setattr(lerobot_record, "build_dataset_frame", build)
            operator("reset")
            return build(*args, **options)

        monkeypatch.setattr(lerobot_record, "build_dataset_frame", reset_once)
        run_here(*commands.record(tmp_path / "data", *EXPERT, "--robot.seed=1", episodes=2, seconds=1), bridge=bridge)
    assert provenance(tmp_path / "data")["seeds"] == [None, 2]
