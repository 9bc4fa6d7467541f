"""`simrobot lerobot upgrade`: from release 0.1's scale of LeKiwi's gripper to today's.

Both scales have 0 at the same shut angle, so every number and statistic of the gripper is multiplied by one factor.
"""

from __future__ import annotations

import json
import math
import shlex
import shutil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from tqdm import tqdm

from simrobot.errors import IncompatibleModelError, InvalidMessageError
from simrobot.files import check_new, write_over, writing
from simrobot.robots import RobotOptions, open_physics
from simrobot_lerobot import partial
from simrobot_lerobot.dataset import ACTION, EPISODE_TABLES, STATE, Dataset, to_matrix
from simrobot_lerobot.provenance import Provenance

GRIPPER = "arm_gripper.pos"
OLD_TRAVEL = 1.08  # rad
OLD_LEKIWI = json.dumps({"formatVersion": 1, "extends": "lekiwi", "parameters": {"gripperTravel": OLD_TRAVEL}})


def upgrade(root: Path, output: Path) -> None:
    """Write a converted copy of a dataset, or of the `.partial` folder of an interrupted `demos`."""
    is_partial = (root / partial.FILE).exists()
    is_old = partial.Settings.read(root).old_gripper if is_partial else Dataset(root).has_old_gripper
    if not is_old:
        raise InvalidMessageError(f"{root} needs no upgrade: it is not a LeKiwi recording of release 0.1.")
    if is_partial and output.suffix != ".partial":
        raise InvalidMessageError(f"The copy of an interrupted run needs a name like {output}.partial; add the suffix.")
    if output.resolve().is_relative_to(root.resolve()):
        raise InvalidMessageError(f"{output} is not outside {root}; give the copy a folder of its own.")
    check_new(output)
    factor = OLD_TRAVEL / _gripper_travels("lekiwi")[GRIPPER]
    with writing(output) as copy:
        _copy(root, copy)
        if is_partial:
            for seed in tqdm(partial.finished_seeds(copy), desc="Converting", unit="episode", disable=None):
                _rescale(Dataset(partial.episode_folder(copy, seed)), factor)
            partial.Settings.read(copy).model_copy(update={"old_gripper": False}).write(copy)
        else:
            dataset = Dataset(copy)
            _rescale(dataset, factor)
            provenance = dataset.provenance or Provenance(profile="lekiwi")
            provenance.with_episodes(dataset.episode_infos).model_copy(update={"old_gripper": False}).write(copy)
    print(f"Wrote {output}, with the gripper's numbers multiplied by {factor:.4f}.")
    if is_partial:
        print(f"Go on with the same `simrobot lerobot demos`, and --root {output.with_suffix('')}")


def check_old_gripper(root: Path, profile: str) -> None:
    """Refuse to use what is at `root`, which has the old scale, with a robot whose gripper has another."""
    travel = _gripper_travels(profile).get(GRIPPER)
    if travel is None or math.isclose(travel, OLD_TRAVEL, rel_tol=0.01):
        return
    raise IncompatibleModelError(
        f"Release 0.1 recorded {root}, when LeKiwi's gripper had 62° from 0 to 100; now it has "
        f"{math.degrees(travel):.0f}°. Convert it with `simrobot lerobot upgrade --root {shlex.quote(str(root))} "
        f"-o COPY`. To use it as it is, or a policy trained on it, give a file with {OLD_LEKIWI} as the profile."
    )


def _gripper_travels(profile: str) -> dict[str, float]:
    """The angle in rad between 0 and 100 of each gripper, by its key."""
    # Only now, since LeRobot imports this module, and must load its own libraries before MuJoCo.
    from simrobot_lerobot.servos import find_servos

    servos = find_servos(open_physics(RobotOptions(profile)))
    return {servo.key: servo.gain for servo in servos if servo.is_gripper}


def _copy(root: Path, copy: Path) -> None:
    """File by file, so that the copy of a read-only folder is writable."""
    files = [path for path in root.rglob("*") if path.is_file()]
    for path in tqdm(files, desc="Copying", unit="file", disable=None):
        target = copy / path.relative_to(root)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, target)


def _rescale(dataset: Dataset, factor: float) -> None:
    dataset.check_finished()
    stats_file = dataset.root / "meta/stats.json"
    stats = json.loads(stats_file.read_bytes())
    factors = {}  # by column of the Parquet files
    for feature in (ACTION, STATE):
        factors[feature] = [factor if key == GRIPPER else 1.0 for key in dataset.keys(feature)]
        for name in stats[feature].keys() - {"count"}:
            stats[feature][name] = np.multiply(stats[feature][name], factors[feature]).tolist()
            factors[f"stats/{feature}/{name}"] = factors[feature]
    write_over(stats_file, json.dumps(stats, indent=4).encode())
    for path in [*dataset.data_files, *dataset.root.glob(EPISODE_TABLES)]:
        _rescale_table(path, factors)


def _rescale_table(path: Path, factors: dict[str, list[float]]) -> None:
    """One row group at a time, since LeRobot gives each episode its own."""
    with (
        writing(path, replace=True) as draft,
        pq.ParquetFile(path) as file,
        pq.ParquetWriter(draft, file.schema_arrow) as writer,
    ):
        for group in range(file.num_row_groups):
            table = file.read_row_group(group)
            for index, column in enumerate(table.schema):
                if column.name in factors:
                    scaled = to_matrix(table[index], len(factors[column.name])) * factors[column.name]
                    table = table.set_column(index, column, pa.array(scaled.tolist(), column.type))
            writer.write_table(table)
