"""`lerobot-record` on physics that runs in a real Chromium tab."""

import numpy as np
import pytest
from stage import open_chromium

import simrobot

pytestmark = pytest.mark.lerobot


def test_record_saves_two_episodes_from_a_tab_with_the_lasting_grant(commands, load, until, tmp_path):
    with simrobot.launch("lekiwi", task="pick-cube", backend="browser") as bridge, open_chromium() as browser:
        page = browser.new_page(viewport={"width": 900, "height": 560})
        page.set_default_timeout(120_000)
        page.goto(bridge.page_url)
        page.get_by_role("checkbox", name="Until I stop it").check()
        page.get_by_role("button", name="Allow external control").click()
        page.get_by_role("button", name="Withdraw external control").wait_for()
        until(lambda: bridge.health().ready)
        flags = ("--robot.type=mujoco", f"--robot.cameras={commands.cameras}", "--teleop.type=mujoco_expert")
        commands.run(
            *commands.record(tmp_path / "data", *flags, "--robot.seed=7", episodes=2, seconds=4), bridge=bridge
        )
        assert bridge.health().backend == "browser"

    dataset, episodes = load(tmp_path / "data")
    assert len(episodes) == 2
    assert np.abs(episodes[0]["observation.state"][:, 6:8]).max() > 0.05
    assert all(len(episode["index"]) > 3 for episode in episodes)
    first, last = (dataset[int(index)]["observation.images.wrist"] for index in episodes[0]["index"][[0, -1]])
    assert (first - last).abs().max() > 0.3
