import json
import os
from pathlib import Path

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot_go2 import layout
from simrobot_go2.compare import Log, held_in_the_air, replay

TIME = np.arange(400) * 0.005
TARGET = layout.HOME + 0.3 * np.sin(4 * TIME)[:, None] * (np.arange(12) > 0)


def compare(capsys, path, *flags):
    assert main(["go2", "compare", str(path), "--kp", "20", "--kd", "1.5", "--json", "-", *flags]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.assets
def test_the_plant_is_within_0_9_degrees_of_the_half_of_the_real_log_that_it_was_not_fitted_to(capsys):
    path = Path(os.environ["SIMROBOT_ASSETS"], "go2_log/in_the_air.npz")
    assert compare(capsys, path, "--start", "8.45")["rmsDegrees"] < 0.65
    assert compare(capsys, path, "--plant", "unitree")["rmsDegrees"] > 1.2


def test_a_known_error_and_a_known_lag_are_found(capsys, tmp_path):
    measured = replay(Log(TIME, TARGET, TARGET), held_in_the_air("fitted", 20, 1.5))
    measured[1:, 1] += np.radians(2)
    measured[:, 3] = np.interp(TIME - 0.037, TIME, TARGET[:, 3])
    np.savez(tmp_path / "my log.npz", time=TIME + 1.8e9, target=TARGET, measured=measured)
    joints = compare(capsys, tmp_path / "my log.npz", "--plot", str(tmp_path / "plot.svg"))["joints"]
    assert [joint["rmsDegrees"] for joint in joints[:3]] == pytest.approx([0, 2, 0], abs=0.03)
    assert joints[0]["realLagSeconds"] is None
    assert joints[3]["realLagSeconds"] == pytest.approx(0.037, abs=0.001)
    assert joints[3]["simulatedLagSeconds"] > 0.075  # kd / kp
    assert "FR_hip" in (tmp_path / "plot.svg").read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"measured": None}, "measured"),
        ({"target": TARGET.T}, "(12, 400)"),
        ({"time": TIME[::-1]}, "does not increase"),
        ({"time": TIME * 1e6}, "limit is 3600"),
        ({"target": np.degrees(TARGET)}, "radians"),
        ({"measured": TARGET * np.nan}, "NaN"),
        ({"time": np.array([{}])}, "allow_pickle"),
        (None, "not a zip file"),
    ],
)
def test_a_bad_log_is_refused_with_its_cause(capsys, tmp_path, changes, cause):
    path = tmp_path / "log.npz"
    path.write_text("time,target")
    if changes:
        arrays = {"time": TIME, "target": TARGET, "measured": TARGET} | changes
        np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    assert main(["go2", "compare", str(path), "--kp", "20", "--kd", "1.5"]) == 1
    assert cause in capsys.readouterr().err
