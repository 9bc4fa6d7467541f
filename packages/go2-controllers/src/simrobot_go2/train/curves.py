"""Learning curves, as a table and as a picture. A row has `steps`, and figures with names such as `reward/slip`."""

from __future__ import annotations

import csv
import io
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Rows = Sequence[Mapping[str, float]]

_LEVELS = {"pushes": "N·s", "running": "m/s", "stairs": "m", "rubble": "m", "slope": "°"}


def mean(rows: Rows) -> dict[str, float]:
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def table(rows: Rows) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows({name: f"{value:.10g}" for name, value in row.items()} for row in rows)
    return text.getvalue().encode()


def plot(walking: Rows, rising: Rows, kept_steps: float) -> bytes:
    """A PNG of both stages. A dotted line marks the checkpoint that is kept."""
    figure = Figure(figsize=(14, 8), layout="constrained")
    plant, levels, getting_up, rewards, costs, rise_terms = figure.subplots(2, 3).flat
    terms = _group(walking, "reward")
    _draw(plant, "On the plant (dotted: the policy kept)", walking, _group(walking, "plant"))
    plant.axvline(kept_steps / 1e6, color="grey", linestyle=":")
    reached = {
        f"{name}, {max(values):.3g} {_LEVELS[name]}": np.divide(values, max(values) or 1).tolist()
        for name, values in _group(walking, "level").items()
    }
    _draw(levels, "The curriculum's levels, as shares of their highest", walking, reached)
    _draw(rewards, "Walking: rewards", walking, {name: values for name, values in terms.items() if sum(values) > 0})
    _draw(costs, "Walking: costs", walking, {name: values for name, values in terms.items() if sum(values) <= 0})
    _draw(getting_up, "Getting up: episodes that end standing", rising, {"share": [row["got_up"] for row in rising]})
    _draw(rise_terms, "Getting up: rewards and costs", rising, _group(rising, "reward"))
    figure.supxlabel("Million policy steps")
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=80)
    return image.getvalue()


def _group(rows: Rows, prefix: str) -> dict[str, list[float]]:
    names = [name for row in rows[:1] for name in row if name.startswith(f"{prefix}/")]
    return {name.removeprefix(f"{prefix}/"): [row[name] for row in rows] for name in names}


def _draw(axes: Axes, title: str, rows: Rows, lines: Mapping[str, Sequence[float]]) -> None:
    colours = colormaps["tab20" if len(lines) > 10 else "tab10"]
    for number, (name, values) in enumerate(lines.items()):
        axes.plot([row["steps"] / 1e6 for row in rows], values, marker=".", label=name, color=colours(number))
    axes.set_title(title, fontsize="medium")
    if len(lines) > 1:
        axes.legend(fontsize="x-small", loc="center left", bbox_to_anchor=(1, 0.5))
