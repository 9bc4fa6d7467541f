"""Starts the `simrobot` command. It imports the rest only once a Ctrl-C can no longer print a traceback."""

import signal
import sys


def start() -> int:
    try:
        from simrobot._cli.main import main

        _end_tidily_on_signals()
        status = main()
        _end_at_once_on_signals()
    except KeyboardInterrupt:
        return 130
    return status


def _end_tidily_on_signals() -> None:
    """Take `kill` and a closed terminal as Ctrl-C. By default they would leave a command's unfinished files."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
            signal.signal(number, signal.default_int_handler)


def _end_at_once_on_signals() -> None:
    """The command has tidied up, and an interrupt of Python's own exit would print a traceback."""
    for number in signal.Signals:
        if signal.getsignal(number) is signal.default_int_handler:
            signal.signal(number, signal.SIG_DFL)


if __name__ == "__main__":
    sys.exit(start())
