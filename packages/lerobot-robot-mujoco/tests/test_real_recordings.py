"""`simrobot lerobot compare` and `fit`, on a real SO-101's recording from `SIMROBOT_ASSETS` and on simulated ones."""

import json
import math
import shutil

import numpy as np
import PIL.Image
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from simrobot._cli.main import main
from simrobot.channels import to_values, to_vector
from simrobot.lerobot_units import Calibration, LeRobotUnits
from simrobot.robots import RobotOptions, open_physics
from simrobot.timing import substeps_of
from simrobot_lerobot.compare import lag
from simrobot_lerobot.dataset import Dataset
from simrobot_lerobot.units import UnitChoice, find_units

pytestmark = pytest.mark.lerobot

JOINTS = ["shoulder_pan", "shoulder_lift", "elbow_flex", "wrist_flex", "wrist_roll"]
KEYS = [f"{joint}.pos" for joint in [*JOINTS, "gripper"]]


@pytest.fixture
def real(assets):
    return assets / "so101_dataset"


def write_dataset(root, episodes, robot_type="so_follower"):
    """The least of a dataset: a description, and (states, actions) for each episode."""
    (root / "meta").mkdir(parents=True)
    (root / "data/chunk-000").mkdir(parents=True)
    features = {name: {"names": KEYS} for name in ("action", "observation.state")}
    info = {"fps": 30, "robot_type": robot_type, "total_episodes": len(episodes), "features": features}
    (root / "meta/info.json").write_text(json.dumps(info))
    for index, (states, actions) in enumerate(episodes):
        columns = {"observation.state": list(np.float32(states)), "action": list(np.float32(actions))}
        table = pa.table(columns | {"episode_index": [index] * len(states)})
        pq.write_table(table, root / f"data/chunk-000/episode_{index:06}.parquet")
    return root


def simulate(profile, seed, calibration=None, frames=240):
    """An episode of waving in the air, recorded as LeRobot would: a state, then the action that follows it."""
    physics = open_physics(RobotOptions(str(profile)))
    descriptor = physics.describe()
    degrees, units = LeRobotUnits(descriptor), LeRobotUnits(descriptor, calibration)
    rng = np.random.default_rng(seed)
    rates, phases = rng.uniform(1, 5, (2, 6)), rng.uniform(0, 6, (2, 6))
    states, actions = [], []
    for frame in range(-45, frames):
        wave = np.sin(rates * max(frame, 0) / 30 + phases).sum(axis=0)
        targets = degrees.targets(dict(zip(KEYS, [0, -10, -10, 0, 0, 40] + 16 * wave, strict=True)))
        states.append([*units.state(to_values(descriptor.observation_channels, physics.read_observation())).values()])
        actions.append([*units.action(targets).values()])
        physics.apply_action(to_vector(descriptor.action_channels, targets))
        physics.step(substeps_of(frame + 45, descriptor.timestep))
    return np.array(states[45:]), np.array(actions[45:])


def compare(root, capsys, *flags):
    capsys.readouterr()
    assert main(["lerobot", "compare", f"--root={root}", "--json=-", *flags]) == 0
    return json.loads(capsys.readouterr().out)


def test_the_real_recordings_units_and_ranges_come_from_its_encoder_steps(real):
    known = find_units(Dataset(real))
    assert not known.calibration.use_degrees
    degrees_per_unit = [known.calibration.ranges[f"{joint}.pos"] / 200 for joint in JOINTS]
    assert degrees_per_unit == pytest.approx([1.120, 1.012, 0.969, 1.005, 1.685], abs=0.002)
    assert math.degrees(known.gripper_travels["gripper.pos"]) == pytest.approx(130.4, abs=0.2)


def test_compare_follows_the_real_arm_with_no_videos_and_draws_it(real, capsys, tmp_path):
    report = compare(real, capsys, f"--plot={tmp_path / 'plot.png'}")
    assert report["arm_rms"] < 1.4
    assert [episode["frames"] for episode in report["episodes"]] == [373, 374]
    for joint in JOINTS:
        result = report["joints"][f"{joint}.pos"]
        assert 3 < result["real_lag"] < 6
        assert result["simulated_lag"] == pytest.approx(result["real_lag"], abs=1)
    assert np.asarray(PIL.Image.open(tmp_path / "plot.png")).std() > 10


@pytest.mark.parametrize("ranges", [None, dict(zip(KEYS, [230, 205, 190, 210, 340], strict=False))])
def test_a_simulated_recording_replays_onto_itself_in_either_units(tmp_path, capsys, ranges):
    root = write_dataset(tmp_path, [simulate("so101", 0, Calibration(ranges is None, ranges or {}))])
    report = compare(root, capsys)
    assert report["calibration"]["use_degrees"] == (ranges is None)
    assert report["calibration"]["ranges"] == pytest.approx(ranges or {}, abs=0.2)
    assert report["arm_rms"] < 0.15


def test_units_that_a_dataset_does_not_show_are_asked_for(tmp_path, capsys):
    states, actions = simulate("so101", 0)
    root = write_dataset(tmp_path, [(states + np.random.default_rng(0).normal(0, 0.02, states.shape), actions)])
    assert main(["lerobot", "compare", f"--root={root}"]) == 1
    assert "--use-degrees true or false" in capsys.readouterr().err
    assert compare(root, capsys, "--use-degrees=true")["arm_rms"] < 0.15
    assert "are nominal" in compare(root, capsys, "--use-degrees=false")["units"]


def test_lag_is_the_delay_whatever_the_constant_error():
    frames = np.arange(200)
    assert lag([np.sin(frames / 9)], [np.sin((frames - 4.3) / 9) + 0.2], 15) == pytest.approx(4.3, abs=0.11)
    assert lag([np.zeros(200)], [np.zeros(200)], 15) is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_calibration_files_give_the_ranges_of_one_arm_or_two(tmp_path, encoding):
    for name, steps in [("arm", 2275), ("pair_left", 2275), ("pair_right", 4095)]:
        motors = {key[:-4]: {"id": 1, "drive_mode": 0, "range_min": 0, "range_max": steps} for key in KEYS}
        (tmp_path / f"{name}.json").write_text(json.dumps(motors, indent=4), encoding=encoding, newline="\r\n")
    one = UnitChoice(False, tmp_path / "arm.json").settle(open_physics(RobotOptions("so101")).describe())
    assert one.ranges == pytest.approx(dict.fromkeys(KEYS[:5], 200))
    two = UnitChoice(False, tmp_path / "pair.json").settle(open_physics(RobotOptions("bi-so101")).describe())
    assert (two.ranges["left_elbow_flex.pos"], two.ranges["right_elbow_flex.pos"]) == pytest.approx((200, 360))


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (["compare", "--root=nowhere"], "no meta/info.json"),
        (["compare", "--use-degrees=true"], "the dataset is in -100 to 100"),
        (["compare", "--profile=lekiwi"], "none is a joint of lekiwi"),
        (["compare", "--episode=7"], "the last is 1"),
        (["compare", "--plot=plot.txt"], ".png"),
        (["compare", "--calibration=taken.json"], "not a calibration file"),
        (["fit", "-o", "taken.json"], "taken.json exists"),
        (["fit", "-o", "arm"], ".json"),
    ],
)
def test_a_bad_flag_gets_advice_and_writes_nothing(real, tmp_path, monkeypatch, capsys, flags, advice):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "taken.json").write_text('{"mine": 1}')
    assert main(["lerobot", flags[0], f"--root={real}", *flags[1:]]) == 1
    assert advice in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["taken.json"]


def test_a_model_file_that_a_dataset_names_is_not_opened(real, tmp_path, capsys):
    root = shutil.copytree(real, tmp_path / "data", copy_function=shutil.copyfile)
    (root / "meta").chmod(0o700)
    (root / "meta/simrobot.json").write_text(json.dumps({"format_version": 2, "profile": "arm.xacro"}))
    assert main(["lerobot", "compare", f"--root={root}"]) == 1
    assert "the file arm.xacro; give it as --profile" in capsys.readouterr().err


def test_fit_recovers_the_figures_of_a_simulated_arm(tmp_path, capsys):
    true = {"kp": 7.0, "kv": 1.1, "friction": 0.12}
    truth = tmp_path / "truth.json"
    truth.write_text(json.dumps({"formatVersion": 1, "extends": "so101", "parameters": {"servo": true}}))
    root = write_dataset(tmp_path / "data", [simulate(truth, seed) for seed in range(2)])
    assert compare(root, capsys)["arm_rms"] > 2
    assert main(["lerobot", "fit", f"--root={root}", "-o", str(tmp_path / "fitted.json")]) == 0
    for joint, fitted in json.loads((tmp_path / "fitted.json").read_text())["parameters"]["joints"].items():
        assert fitted["kp"] == pytest.approx(true["kp"], rel=0.1), joint
        assert fitted["friction"] == pytest.approx(true["friction"], rel=0.15), joint
    assert compare(root, capsys, f"--profile={tmp_path / 'fitted.json'}", "--episode=1")["arm_rms"] < 0.15


def test_fit_follows_the_real_arm_on_the_episode_left_out_and_keeps_the_robots_id(real, tmp_path, capsys):
    profile = tmp_path / "my arm.json"
    assert main(["lerobot", "fit", f"--root={real}", "-o", str(profile)]) == 0
    (line,) = [line for line in capsys.readouterr().out.splitlines() if "left out" in line]
    error = compare(real, capsys, f"--profile={profile}", "--episode=1")["arm_rms"]
    assert line.endswith(f"{error:.2f}°  1")
    assert error < 1.1
    fitted = open_physics(RobotOptions(str(profile))).profile
    assert fitted.id == "so101"
    assert math.degrees(fitted.parameters["gripperTravel"]) == pytest.approx(130.4, abs=0.2)
