"""Ctrl-C and `kill` in a command that runs workers."""

import signal
import subprocess
import sys

import pytest

from simrobot.commands import uninterrupted


def test_an_interrupt_waits_for_the_end_of_an_uninterrupted_block():
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    done = []

    def work():
        with uninterrupted():
            signal.raise_signal(signal.SIGTERM)
            done.append(True)

    try:
        with pytest.raises(KeyboardInterrupt):
            work()
        assert done
        assert signal.getsignal(signal.SIGTERM) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGTERM, before)


def test_a_kill_while_python_exits_prints_no_traceback():
    program = (
        "import atexit, signal, simrobot.__main__ as command;"
        "atexit.register(signal.raise_signal, signal.SIGTERM);"
        "command.start()"
    )
    result = subprocess.run([sys.executable, "-c", program, "--help"], capture_output=True, check=False)
    assert result.stderr == b""
    assert result.returncode == -signal.SIGTERM
