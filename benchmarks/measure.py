"""Times a call, or a whole process."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from report import size

SIMROBOT = [sys.executable, "-m", "simrobot"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The most memory that any one of its processes held."""


def seconds(work: Callable[[], object], repeats: int) -> float:
    """The median time of one call, after one to warm up."""
    work()
    times = []
    for _ in range(size(repeats)):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def cost_of(*command: object, **options: Any) -> Cost:
    """Run a command to its end. If it fails, so does the benchmark, with what the command printed."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
        with subprocess.Popen([str(word) for word in command], **streams, **options) as child:
            _, status, usage = os.wait4(child.pid, 0)
        taken = time.perf_counter() - start
        if status:
            log.seek(0)
            sys.exit(f"{child.args} failed:\n{log.read()}")
    return Cost(taken, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)
