"""How a benchmark prints a figure beside its target and its floor."""

import sys

_missed: list[str] = []


def figure(
    name: str,
    value: float,
    unit: str,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    floor: float | None = None,
) -> None:
    """Print one measurement. `floor` is the same work done bare, in the same unit and the same run."""
    line = f"{name:<64}{value:>10.4g} {unit:<10}"
    if floor is not None:
        line += f" floor {floor:.4g} ({max(value, floor) / min(value, floor):.2f}x apart)"
    if at_most is not None:
        line += f" target ≤ {at_most:g}"
    if at_least is not None:
        line += f" target ≥ {at_least:g}"
    if (at_most is not None and not value <= at_most) or (at_least is not None and not value >= at_least):
        _missed.append(name)
        line += " MISSED"
    print(line, flush=True)


def finish() -> None:
    """End the benchmark, with a failure if any target was missed."""
    sys.exit(f"Missed: {', '.join(_missed)}" if _missed else 0)
