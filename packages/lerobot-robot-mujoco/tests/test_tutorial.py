"""docs/tutorial-so101.md, from its own text, with few episodes and few training steps."""

import json
import shutil
from pathlib import Path

import pytest

from simrobot import SimRobotClient

pytestmark = pytest.mark.lerobot


def test_an_so101_goes_from_a_task_file_to_an_evaluated_policy(tutorial, serving, run_here, load, capsys):
    page = tutorial("tutorial-so101.md")
    shutil.copy(Path(__file__).parents[3] / "examples/act-small.json", ".")
    page.run("simrobot task preview", "--episodes=1")
    assert Path("bowl.png").exists()
    with serving(*page.take("simrobot serve")) as bridge, SimRobotClient(bridge.link) as robot:
        assert robot.task().instruction == "Put the block in the bowl."
    assert "1 of 1 episodes succeeded" in page.run("simrobot so101 expert", "--episodes=1")
    page.run("simrobot lerobot demos", "--episodes=2")
    assert load("data/bowl")[0].num_episodes == 2

    run_here("lerobot-train", *page.take("lerobot-train"), "--steps=2", "--scheduler.num_warmup_steps=1")
    run_here("lerobot-eval", *page.take("lerobot-eval"), "--eval.n_episodes=1", "--env.episode_length=10")
    assert json.loads(Path("runs/bowl/eval/eval_info.json").read_text())["overall"]["pc_success"] == 0
    assert list(Path("runs/bowl/eval").rglob("*.mp4"))
    capsys.readouterr()
    run_here("lerobot-rollout", *page.take("lerobot-rollout"), "--duration=0.5")
    assert "simrobot: the task " in capsys.readouterr().err  # succeeded, or did not
    assert not page.steps
