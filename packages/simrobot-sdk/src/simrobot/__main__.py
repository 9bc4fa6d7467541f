"""Starts the `simrobot` command. It imports the rest only once a Ctrl-C can no longer print a traceback."""

import signal
import sys


def start() -> int:
    try:
        from simrobot._cli.main import main
    except KeyboardInterrupt:
        return 130
    _end_tidily_on_signals()
    return main()


def _end_tidily_on_signals() -> None:
    """Take `kill` and a closed terminal as Ctrl-C. By default they would leave a command's unfinished files."""
    for number in signal.Signals:
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) == signal.SIG_DFL:  # not under nohup
            signal.signal(number, signal.default_int_handler)


if __name__ == "__main__":
    sys.exit(start())
