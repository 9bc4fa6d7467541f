"""Flags that `simrobot go2 push`, `walk` and `video` share."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from simrobot_go2.simulation import Setup

N = TypeVar("N", int, float)


def within(kind: Callable[[str], N], low: float, high: float) -> Callable[[str], N]:
    """An argparse type: a number from `low` to `high`."""

    def number(text: str) -> N:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low:g} to {high:g}")
        return value

    return number


def add_setup_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--controller", required=True, metavar="NAME", help="any that `simrobot plugins` lists for go2")
    parser.add_argument("--policy", type=Path, metavar="FILE", help="an ONNX policy for the controller to run")
    parser.add_argument("--seed", type=within(int, 0, 2**32 - 1), default=0, help="for all that is random (default 0)")
    harder = parser.add_argument_group("conditions")
    harder.add_argument("--payload", type=within(float, 0, 30), default=0.0, metavar="KG", help="a load on the back")
    harder.add_argument("--friction", type=within(float, 0.01, 5), metavar="MU", help="of the feet (default 0.8)")
    harder.add_argument("--soft-feet", action="store_true", help="Menagerie's own soft contacts")
    harder.add_argument(
        "--delay", type=within(float, 0, 0.5), default=0.0, metavar="SECONDS", help="of the observation, such as 0.02"
    )
    harder.add_argument("--noise", action="store_true", help="Gaussian sensor noise")


def read_setup(args: argparse.Namespace) -> Setup:
    from simrobot_go2.conditions import Conditions
    from simrobot_go2.simulation import Setup

    conditions = Conditions(**{name: getattr(args, name) for name in Conditions.model_fields})
    return Setup(args.controller, args.policy and args.policy.absolute(), conditions)
