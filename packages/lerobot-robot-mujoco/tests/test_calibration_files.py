"""A calibration file with any content gives finite ranges, or is refused with its name and the cause."""

import json
import math
import random

import pytest

from simrobot import InvalidMessageError
from simrobot_lerobot.units import read_ranges

pytestmark = pytest.mark.lerobot

TEXT = json.dumps({"gripper": {"id": 6, "range_min": 1000, "range_max": 2365}}, indent=4)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_it_is_read_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "my arm.json").write_text(TEXT, encoding, newline="\r\n")
    assert read_ranges(tmp_path / "my arm.json") == {"gripper.pos": 120}


@pytest.mark.parametrize("value", ["NaN", "1e999", "9" * 400, "null", "[]", "{}", '"n/a"'], ids=lambda text: text[:5])
def test_a_figure_that_is_no_number_is_named(tmp_path, value):
    (tmp_path / "arm.json").write_text(TEXT.replace("1000", value))
    with pytest.raises(InvalidMessageError, match=r"arm\.json is not a calibration file.*gripper\.range_min"):
        read_ranges(tmp_path / "arm.json")


def test_damaged_bytes_give_no_traceback(tmp_path):
    rng, file, refusals = random.Random(0), tmp_path / "arm.json", []
    for _ in range(500):
        content = bytearray(TEXT.encode())
        content[rng.randrange(len(content))] = rng.choice(b'\0\xff{}[]",:-e9 ')
        file.write_bytes(content)
        try:
            assert all(map(math.isfinite, read_ranges(file).values()))
        except InvalidMessageError as error:
            refusals.append(str(error))
    assert 0 < len(refusals) < 500
    assert all("arm.json" in refusal for refusal in refusals)
