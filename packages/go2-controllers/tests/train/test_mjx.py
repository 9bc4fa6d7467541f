"""Training from scratch on MJX, with the CPU split into two devices. Needs the extra [train]."""

import csv
import os
import subprocess
import sys

import pytest

from simrobot_go2.controllers import rl

pytestmark = pytest.mark.jax


@pytest.mark.timeout(600)
def test_mjx_trains_across_all_devices(tmp_path):
    environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": "2"}
    flags = "--backend mjx --trials 1 --steps 384 --checkpoints 1"

    def train(envs):
        command = [sys.executable, "-m", "simrobot", "go2", "train", *flags.split(), "--envs", envs, "--out", tmp_path]
        return subprocess.run(command, env=environment, capture_output=True, text=True, check=False)

    assert train("7").stderr == "simrobot: --envs is 7; make it a multiple of 2.\n"
    result = train("16")
    assert result.returncode == 0, result.stderr
    [row] = csv.DictReader((tmp_path / "curves.csv").read_text().splitlines())
    assert float(row["reward"]) > 0
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert (
        rl.Policy(tmp_path / "policy.onnx")
        .metadata["training_command"]
        .endswith("--envs 16 --trials 1 --steps 384 --checkpoints 1")
    )
