"""Our quick merge of single episodes, against LeRobot's own."""

import json

import numpy as np
import pandas as pd
import pytest
from lerobot.datasets import LeRobotDataset, aggregate_datasets

from lerobot_robot_mujoco.merging import merge_episodes

pytestmark = pytest.mark.lerobot


def write_episode(root, sentence, length, storage):
    features = {
        "action": {"dtype": "float32", "shape": (2,), "names": ["a", "b"]},
        "observation.images.top": {"dtype": storage, "shape": (48, 64, 3), "names": ["height", "width", "channels"]},
    }
    dataset = LeRobotDataset.create(
        "local/one", 30, features, root, use_videos=storage == "video", video_backend="pyav"
    )
    for action in np.random.default_rng(length).random((length, 2), np.float32):
        picture = np.full((48, 64, 3), 255 * action[0], np.uint8)
        dataset.add_frame({"action": action, "observation.images.top": picture, "task": sentence})
    dataset.save_episode()
    dataset.finalize()
    return root


@pytest.mark.parametrize("storage", ["image", "video"])
def test_it_writes_what_lerobots_own_merge_does(tmp_path, storage):
    episodes = [("Lift it.", 3), ("Drop it.", 4), ("Lift it.", 5)]
    folders = [write_episode(tmp_path / str(length), sentence, length, storage) for sentence, length in episodes]
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    merge_episodes(folders, ours)
    aggregate_datasets(
        ["local/one"] * 3, "local/all", folders, theirs, concatenate_videos=False, concatenate_data=False
    )

    files = sorted(path.relative_to(theirs) for path in theirs.rglob("*") if path.is_file())
    assert sorted(path.relative_to(ours) for path in ours.rglob("*") if path.is_file()) == files
    for file in files:
        if file.suffix == ".parquet":
            pd.testing.assert_frame_equal(pd.read_parquet(ours / file), pd.read_parquet(theirs / file))
        elif file.suffix == ".mp4":
            assert (ours / file).read_bytes() == (theirs / file).read_bytes()
    our_info, their_info = (json.loads((root / "meta/info.json").read_text()) for root in (ours, theirs))
    assert our_info == their_info
    our_stats, their_stats = (json.loads((root / "meta/stats.json").read_text()) for root in (ours, theirs))
    assert our_stats["action"] == their_stats["action"]
    assert our_stats["index"]["max"] == [11]
