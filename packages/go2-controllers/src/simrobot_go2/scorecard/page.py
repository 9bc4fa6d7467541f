"""Scorecards side by side, as one HTML page that needs no other file and no script."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from simrobot_go2.results import Rate
from simrobot_go2.scorecard import table
from simrobot_go2.scorecard.card import Card
from simrobot_go2.terrain.trials import Ground

# Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#777777")
_GROUND_CHARTS: dict[Ground, tuple[str, str, float]] = {  # the title, the axis, and its units in a level's unit
    "stairs": ("Stairs, up and down", "rise (cm)", 100),
    "descent": ("Stairs, down only", "rise (cm)", 100),
    "slope": ("Slopes, up and down", "degrees", 1),
    "rubble": ("Rubble", "height (cm)", 100),
}


@dataclass(frozen=True)
class Point:
    """A value, and its interval if it has one."""

    x: float
    y: float
    interval: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    """One line for each card. The Y axis runs from 0 to `top`. `ideal` draws y = x."""

    title: str
    x_label: str
    x_ticks: list[float]
    top: float
    lines: list[list[Point]]
    ideal: bool = False

    def across(self, x: float) -> float:
        """From 0 at the first tick to 1 at the last."""
        return (x - self.x_ticks[0]) / ((self.x_ticks[-1] - self.x_ticks[0]) or 1)


def render(cards: Sequence[Card]) -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
    return template.render(
        cards=cards,
        names=table.column_names(cards),
        colours=[_COLOURS[index % len(_COLOURS)] for index in range(len(cards))],
        rows=table.rows(cards),
        charts=[chart for chart in _charts(cards) if chart.x_ticks],
    )


def _charts(cards: Sequence[Card]) -> list[Chart]:
    pushes = [{row.impulse: row.rate for row in card.push_rows} for card in cards]
    charts = [_rate_chart("Pushes", "impulse (N·s)", pushes)]
    for ground, (title, x_label, factor) in _GROUND_CHARTS.items():
        rates = [{factor * row.level: row.rate for row in card.terrain.rows if row.ground == ground} for card in cards]
        charts.append(_rate_chart(title, x_label, rates))

    forward = [[run for run in card.runs if run.command[0] > 0] for card in cards]
    commands = sorted({run.command[0] for runs in forward for run in runs})
    speeds = [[Point(run.command[0], max(run.velocity[0], 0)) for run in runs if run.velocity] for runs in forward]
    costs = [
        [Point(run.command[0], run.cost_of_transport) for run in runs if run.cost_of_transport] for runs in forward
    ]
    return [
        *charts,
        Chart("Forward speed (m/s)", "command (m/s)", commands, _top(speeds, max(commands)), speeds, ideal=True),
        Chart("Cost of transport", "command (m/s)", commands, _top(costs, 1), costs),
    ]


def _rate_chart(title: str, x_label: str, rates: Sequence[dict[float, Rate | None]]) -> Chart:
    lines = [
        [Point(x, 100 * rate.share, (100 * rate.low, 100 * rate.high)) for x, rate in line.items() if rate]
        for line in rates
    ]
    return Chart(f"{title}: % passed", x_label, sorted({x for line in rates for x in line}), 100, lines)


def _top(lines: Sequence[Sequence[Point]], least: float) -> float:
    return math.ceil(max([least, *(point.y for line in lines for point in line)]))
