"""A long command that is killed leaves no process behind, and no file that outlasts its next run."""

import signal
import subprocess
import sys

import psutil
import pytest

pytestmark = pytest.mark.slow

EXPERT = [sys.executable, "-m", "simrobot", "so101", "expert", "--video", "out.mp4", "--episodes", "1000"]


def test_what_sigkill_leaves_goes_with_a_retry_and_sigterm_leaves_nothing(tmp_path, until):
    left = set()
    for ending in (signal.SIGKILL, signal.SIGTERM):
        with subprocess.Popen(EXPERT, cwd=tmp_path, stderr=subprocess.PIPE) as process:
            try:
                until(lambda old=left: set(tmp_path.glob(".*/draft/out.mp4")) - old, 100)
                children = psutil.Process(process.pid).children(recursive=True)
                process.send_signal(ending)
                assert b"Traceback" not in process.communicate(timeout=60)[1]
            finally:
                process.kill()
        assert children  # ffmpeg
        until(lambda children=children: not any(map(is_alive, children)), 60)
        left = set(tmp_path.glob(".*/draft/out.mp4"))
        assert len(list(tmp_path.iterdir())) == (1 if ending == signal.SIGKILL else 0)


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
