import resource
import subprocess
import sys

import pytest

SCRIPT = """
import sys
from pathlib import Path
import numpy as np
from simrobot.errors import SimRobotError
from simrobot.files import write_new
from simrobot.mujoco.rendering.video import write_video

def video(path, noise):
    with write_video(path, 64, 64, 30) as append:
        for frame in noise:
            append(frame)

noise = np.random.default_rng(0).integers(256, size=(60, 64, 64, 3), dtype=np.uint8)
try:
    {}(Path("out.mp4"), noise)
except (OSError, SimRobotError) as error:  # the two that the command line turns into one message
    print("refused:", error)
"""


@pytest.mark.parametrize("writer", ["write_new", "video"])
def test_a_full_disk_leaves_no_file(tmp_path, writer):
    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    command = [sys.executable, "-B", "-c", SCRIPT.format(writer)]
    result = subprocess.run(command, cwd=tmp_path, preexec_fn=no_room, capture_output=True, text=True, check=True)
    assert result.stdout.startswith("refused:")
    assert not list(tmp_path.iterdir())
