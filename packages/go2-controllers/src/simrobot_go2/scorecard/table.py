"""Scorecards side by side, as the rows that both the terminal and the page show."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from simrobot_go2.results import Rate
from simrobot_go2.scorecard.card import TRACKED_UP_TO, Card, PushRow
from simrobot_go2.scorecard.speeds import OTHERS, Run
from simrobot_go2.terrain.trials import title

NOT_TRIED = "–"
_CRUISING = (1.0, 0.0, 0.0)


@dataclass(frozen=True)
class Cell:
    """`warning` marks a cell that casts doubt on the rest."""

    text: str
    rate: Rate | None = None
    remark: str = ""
    warning: bool = False

    def __str__(self) -> str:
        return f"{self.text} ({self.remark})" if self.remark else self.text


def column_names(cards: Sequence[Card]) -> list[str]:
    """Each card's name, with a number if it is not the first of that name."""
    seen: Counter[str] = Counter()
    names = []
    for card in cards:
        seen[card.name] += 1
        names.append(card.name if seen[card.name] == 1 else f"{card.name} ({seen[card.name]})")
    return names


def rows(cards: Sequence[Card]) -> dict[str, list[Cell]]:
    """Each row's title, and its cell for each card."""
    columns = [_column(card) for card in cards]
    if any(card.conditions != cards[0].conditions for card in cards):
        for card, column in zip(cards, columns, strict=True):
            column["Conditions"] = Cell(", ".join(card.changed_conditions()) or "default", warning=True)
    titles = dict.fromkeys(name for column in columns for name in column)
    return {name: [column.get(name, Cell(NOT_TRIED)) for column in columns] for name in titles}


def format_table(cards: Sequence[Card]) -> str:
    """A Markdown table, which reads well in a terminal too, and then each card's notes."""
    names = column_names(cards)
    grid = [["", *(name.replace("|", r"\|") for name in names)]]
    grid += [[name, *map(str, cells)] for name, cells in rows(cards).items()]
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * width for width in widths])
    lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in grid]
    for name, card in zip(names, cards, strict=True):
        lines += ["", f"{name}: {card.circumstances()}", *(f"- {note}" for note in card.notes())]
    return "\n".join(lines)


def _column(card: Card) -> dict[str, Cell]:
    runs = {tuple(run.command): run for run in card.runs}
    cruising = runs.get(_CRUISING)
    cost = cruising.cost_of_transport if cruising else None
    return {
        "Blind": Cell({True: "yes", False: "no", None: "unknown"}[card.blindness.blind]),
        **{f"Pushes of {row.impulse:g} N·s": _pushes(row) for row in card.push_rows},
        **{title(row.ground, row.level): _rate(row.rate) for row in card.terrain.rows},
        "Top speed": _figure(card.top_speed, "{:z.2f} m/s"),
        f"Speed error, worst from 0.5 to {TRACKED_UP_TO:g} m/s": _figure(card.speed_error, "{:.1%}"),
        **{f"Speed error, {name}": _error(runs.get(command)) for name, command in OTHERS.items()},
        "Cost of transport at 1 m/s": _figure(cost, "{:.2f}"),
        "Controls": Cell("passed" if card.is_evidence else "FAILED", warning=not card.is_evidence),
    }


def _rate(rate: Rate | None) -> Cell:
    return Cell(f"{rate.share:.0%}", rate) if rate else Cell(NOT_TRIED)


def _pushes(row: PushRow) -> Cell:
    if not (row.rate and row.off_command):
        return _rate(row.rate)
    return replace(_rate(row.rate), remark=f"{(row.rate.passed + row.off_command) / row.rate.total:.0%} stayed up")


def _error(run: Run | None) -> Cell:
    return _figure(run.error, "{:.1%}") if run else Cell(NOT_TRIED)


def _figure(value: float | None, form: str) -> Cell:
    return Cell("fails" if value is None else form.format(value))
