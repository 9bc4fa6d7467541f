"""A number type for argparse."""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import TypeVar

N = TypeVar("N", int, float)


def within(kind: Callable[[str], N], low: float, high: float) -> Callable[[str], N]:
    """An argparse type: a number from `low` to `high`."""

    def number(text: str) -> N:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not from {low:g} to {high:g}")
        return value

    return number
