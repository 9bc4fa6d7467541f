"""Ctrl-C and `kill` in a command that runs workers."""

import signal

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
