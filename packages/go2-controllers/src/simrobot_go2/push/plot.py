"""The polar plot of a report."""

from __future__ import annotations

import io

import numpy as np
from matplotlib.figure import Figure

from simrobot_go2.push.report import Report
from simrobot_go2.push.statistics import envelope

_MARKS = {("trot", True): "o", ("walk", True): "^", ("trot", False): "x", ("walk", False): "+"}


def draw(report: Report, suffix: str) -> bytes:
    """Every trial by its direction and impulse, and the envelope where there are both passes and failures."""
    figure = Figure(figsize=(6.4, 7), layout="constrained")
    axes = figure.add_subplot(projection="polar", theta_offset=np.pi / 2)
    outcomes = [outcome for outcome in report.outcomes if outcome.trial.impulse]
    reach = max((outcome.trial.impulse for outcome in outcomes), default=1.0)
    if 0 < sum(outcome.passed for outcome in outcomes) < len(outcomes):
        angles = np.linspace(0, 2 * np.pi, 181)
        half = envelope(outcomes, angles)
        axes.fill(angles, half, facecolor="#0072b222", edgecolor="#0072b2", label="recovered half the time (fitted)")
        if report.protocol == "sweep":
            reach = min(reach, 1.8 * half.max())
    for (gait, passed), marker in _MARKS.items():
        if trials := [o.trial for o in outcomes if (o.trial.gait, o.passed) == (gait, passed)]:
            # The standard trials repeat each direction, so the gaits stand a little apart.
            apart = (2 if gait == "walk" else -2) * (report.protocol == "standard")
            axes.scatter(
                np.radians([trial.angle + apart for trial in trials]),
                [trial.impulse for trial in trials],
                marker=marker,
                s=28,
                color="#0072b2" if passed else "#d55e00",
                label=f"{gait}, {'recovered' if passed else 'failed'}",
            )
    axes.set_xticks(np.radians(range(0, 360, 45)), ["forward", "", "left", "", "backward", "", "right", ""])
    axes.tick_params(axis="x", pad=10)
    axes.set_ylim(0, 1.08 * reach)
    axes.set_title(f"{report.controller}: {report.passed} of {report.total} pushes recovered (N·s)", parse_math=False)
    if outcomes:
        figure.legend(loc="outside lower center", ncols=3, frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format=suffix[1:], dpi=110)
    return image.getvalue()
