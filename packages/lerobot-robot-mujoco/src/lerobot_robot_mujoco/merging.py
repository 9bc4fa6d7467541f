"""Joins datasets of one episode each, which keep their own files.

LeRobot's `aggregate_datasets` gives the same result, but it converts every frame anew and rewrites the table of
episodes for each dataset. That takes nearly as long as the recording did, and on one core.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from lerobot.datasets.compute_stats import aggregate_stats
from tqdm import tqdm

_INFO = "meta/info.json"
_STATS = "meta/stats.json"
_TASKS = "meta/tasks.parquet"
_EPISODES = "meta/episodes/chunk-000/file-000.parquet"


def merge_episodes(folders: Sequence[Path], root: Path) -> None:
    """Write a new dataset at `root`. The folders must have the same features."""
    info = json.loads((folders[0] / _INFO).read_bytes())
    sentences: dict[str, int] = {}
    rows = []
    all_stats = []
    frames = 0
    for number, folder in enumerate(tqdm(folders, desc="Merging", unit="episode", leave=False)):
        (row,) = pq.read_table(folder / _EPISODES).to_pylist()
        (sentence,) = row["tasks"]
        task = sentences.setdefault(sentence, len(sentences))
        shifts = {"episode_index": number, "index": frames, "task_index": task}
        stats = _shifted_stats(folder, shifts)
        row |= _copy_files(folder, root, info, shifts)
        row |= {"episode_index": number, "dataset_from_index": frames, "dataset_to_index": frames + row["length"]}
        row |= {f"stats/{key}/{name}": value.tolist() for key in shifts for name, value in stats[key].items()}
        rows.append(row)
        all_stats.append(stats)
        frames += row["length"]

    info |= {"total_episodes": len(rows), "total_frames": frames, "total_tasks": len(sentences)}
    info["splits"] = {"train": f"0:{len(rows)}"}
    pq.write_table(pa.Table.from_pylist(rows), _new_file(root / _EPISODES))
    tasks = pd.DataFrame({"task_index": list(sentences.values())}, index=pd.Index(list(sentences), name="task"))
    tasks.to_parquet(root / _TASKS)
    total = dict(sorted(aggregate_stats(all_stats).items()))
    (root / _STATS).write_text(json.dumps(total, indent=4, default=np.ndarray.tolist), encoding="utf-8")
    (root / _INFO).write_text(json.dumps(info, indent=4), encoding="utf-8")


def _copy_files(folder: Path, root: Path, info: dict[str, Any], shifts: dict[str, int]) -> dict[str, int]:
    """Copy an episode's videos, and its frames with `shifts` added. Return the columns that say where they now are."""
    first = {"chunk_index": 0, "file_index": 0}
    place = dict(zip(first, divmod(shifts["episode_index"], info["chunks_size"]), strict=True))
    table = pq.read_table(folder / info["data_path"].format(**first))
    for key, shift in shifts.items():
        table = table.set_column(table.column_names.index(key), table.field(key), [table[key].to_numpy() + shift])
    pq.write_table(table, _new_file(root / info["data_path"].format(**place)))
    videos = [key for key, feature in info["features"].items() if feature["dtype"] == "video"]
    for key in videos:
        source = folder / info["video_path"].format(video_key=key, **first)
        shutil.copyfile(source, _new_file(root / info["video_path"].format(video_key=key, **place)))
    prefixes = ["data", *(f"videos/{key}" for key in videos)]
    return {f"{prefix}/{name}": index for prefix in prefixes for name, index in place.items()}


def _shifted_stats(folder: Path, shifts: dict[str, int]) -> dict[str, dict[str, Any]]:
    stored = json.loads((folder / _STATS).read_bytes())
    stats = {key: {name: np.array(value) for name, value in figures.items()} for key, figures in stored.items()}
    for key, shift in shifts.items():
        for name in stats[key].keys() - {"std", "count"}:
            stats[key][name] += shift
    return stats


def _new_file(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path
