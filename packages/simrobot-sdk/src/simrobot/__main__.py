"""Starts the `simrobot` command. It imports the rest only once a Ctrl-C can no longer print a traceback."""

import sys


def start() -> int:
    try:
        from simrobot._cli.main import main
    except KeyboardInterrupt:
        return 130
    return main()


if __name__ == "__main__":
    sys.exit(start())
