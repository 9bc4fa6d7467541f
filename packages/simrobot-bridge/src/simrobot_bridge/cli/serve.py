"""The command line of `simrobot serve`."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from pathlib import Path

from simrobot.errors import InvalidMessageError, UnsupportedError


def main(argv: list[str]) -> int:
    launched = any(argument.startswith("--parent=") for argument in argv)
    parser = argparse.ArgumentParser(
        prog="simrobot serve", description="Run a robot and open its page.", exit_on_error=not launched
    )
    parser.add_argument(
        "name", metavar="NAME", help="a robot from `simrobot plugins`, or an MJCF, URDF or profile file"
    )
    parser.add_argument("--task", help="put the robot in this task's scene")
    parser.add_argument("--seed", type=_below(2**53), help="of the first start state")
    parser.add_argument("--controller", help="put this controller in the physics loop; its commands become the actions")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="an ONNX policy for the controller")
    parser.add_argument("--lockstep", action="store_true", help="move time only when a client steps it")
    parser.add_argument("--backend", choices=["native", "browser"], default="native", help="where the physics runs")
    parser.add_argument("--cad", action="store_true", help="show the makers' meshes, downloaded once")
    parser.add_argument("--floating", action="store_true", help="give a URDF a free base")
    parser.add_argument("--port", type=_below(2**16), default=0, metavar="N", help="default: any free port")
    parser.add_argument("--browser", action=argparse.BooleanOptionalAction, default=True, help="open the page")
    parser.add_argument("--parent", type=int, help=argparse.SUPPRESS)  # the process that called simrobot.launch
    try:
        args = parser.parse_args(argv)
    except argparse.ArgumentError as error:
        from simrobot.protocol.discovery import tell_parent

        tell_parent(InvalidMessageError(f"Cannot launch with this {error}."))
        return 2
    if os.name != "posix":
        raise UnsupportedError("The bridge needs Linux or macOS; on Windows, run it in WSL.")

    from simrobot_bridge.cli.process import run

    run(args)
    return 0


def _below(limit: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not 0 <= int(text) < limit:
            raise argparse.ArgumentTypeError(f"{text} is not from 0 to {limit - 1}")
        return int(text)

    return number
