"""Whole runs of the Go2's controllers: too slow for the default suite."""

import itertools

import imageio_ffmpeg
import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot_go2.conditions import Conditions
from simrobot_go2.push.runner import run_trials
from simrobot_go2.push.trials import random_trials
from simrobot_go2.simulation import Setup, Simulation, to_steps

pytestmark = pytest.mark.assets


@pytest.mark.parametrize(("controller", "impulse", "share"), [("mpc", 20, 0.95), ("mpc", 30, 0.9), ("hybrid", 60, 0.9)])
def test_random_pushes_are_recovered(controller, impulse, share):
    outcomes = run_trials(Setup(controller), random_trials([impulse], 12, seed=2000), workers=1)
    assert sum(outcome.passed for outcome in outcomes) >= share * 12


@pytest.mark.parametrize("conditions", [Conditions(), Conditions(noise=True, delay=0.02)], ids=["plain", "late"])
def test_no_step_between_the_corners_of_the_commands_hands_over(conditions):
    corners = list(itertools.product((-1, 0, 1.5), (-0.5, 0, 0.5), (-1.5, 0, 1.5), (0,)))
    sim, rng = Simulation(Setup("hybrid").make_controller(), conditions), np.random.default_rng(0)
    for command in rng.permutation(corners):
        for _ in range(to_steps(rng.uniform(0.3, 2.5))):
            sim.step(command)
            assert sim.status == {"rl": 0, "mpc": 1, "fallbacks": 0}, (sim.time, command)


def test_the_video_colours_the_trunk_only_while_rl_drives(tmp_path, capsys):
    flags = f"--controller hybrid --duration 3 --size 160 96 --impulses 40 0 0 --output {tmp_path / 'run.mp4'}"
    assert main(["go2", "video", *flags.split()]) == 0
    assert "fell" not in capsys.readouterr().out
    _, *frames = imageio_ffmpeg.read_frames(str(tmp_path / "run.mp4"))
    red, green, _ = np.array([np.frombuffer(frame, np.uint8).reshape(-1, 3) for frame in frames], dtype=int).T
    orange = (red > 1.8 * green + 20).sum(axis=0) > 20
    assert len(frames) == 75
    assert not orange[:62].any()
    assert orange[64:].all()
