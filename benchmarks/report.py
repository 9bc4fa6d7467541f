"""How a benchmark prints a figure beside its baseline and its target, and keeps it for `tables.py`.

With `--quick`, a benchmark runs at a tenth of its size. That shows that it works, and its figures are kept apart.
"""

import sys
from pathlib import Path

QUICK = "--quick" in sys.argv
BUILD = Path(__file__).parents[1] / "build"
TABLES = BUILD / ("bench-quick" if QUICK else "bench")

_rows = ["| What | Result | Baseline | Target |", "| --- | --- | --- | --- |"]
_missed: list[str] = []


def size(usual: int) -> int:
    """How many repeats, steps or seconds to measure over."""
    return max(1, usual // 10) if QUICK else usual


def figure(
    name: str,
    value: float,
    unit: str,
    *,
    at_most: float | None = None,
    at_least: float | None = None,
    baseline: float | None = None,
) -> None:
    """Report one measurement. `baseline` is the same work done bare or by a peer, in the same unit and the same run."""
    result = f"{_digits(value)} {unit}".strip()
    beside = "" if baseline is None else _digits(baseline)
    target = ""
    is_met = True
    if at_most is not None:
        target, is_met = f"≤ {_digits(at_most)}", value <= at_most
    if at_least is not None:
        target, is_met = f"≥ {_digits(at_least)}", value >= at_least
    if not is_met:
        _missed.append(name)
    remarks = [beside and f"baseline {beside}", target and f"target {target}", "" if is_met else "MISSED"]
    print(f"{name:<90} {result:<22}", *filter(None, remarks), flush=True)
    _keep(name, result if is_met else f"**{result}**", beside, target)


def finish() -> None:
    """End the benchmark, with a failure if any target was missed."""
    sys.exit(f"Missed: {'; '.join(_missed)}" if _missed else 0)


def _digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _keep(*cells: str) -> None:
    """The table is written anew for each row, so that a benchmark that breaks off keeps what it has measured."""
    _rows.append(f"| {' | '.join(cells)} |")
    topic = Path(sys.argv[0]).stem.removeprefix("bench_")
    TABLES.mkdir(parents=True, exist_ok=True)
    (TABLES / f"{topic}.md").write_text("\n".join(_rows) + "\n", encoding="utf-8")
