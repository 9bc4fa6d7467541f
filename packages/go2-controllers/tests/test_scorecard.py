"""The scorecard: its blindness check, its table and its page."""

import json
import re
from dataclasses import dataclass

import numpy as np
import pytest

from simrobot._cli.main import main
from simrobot_go2 import layout
from simrobot_go2.conditions import Conditions
from simrobot_go2.controllers.rl import SHIPPED
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.scorecard.blindness import check_blindness
from simrobot_go2.scorecard.card import Scorecards
from simrobot_go2.scorecard.speeds import Run, command_for

SMALL = ["go2", "report", "--trials", "1", "--pushes", "2", "--workers", "1"]


@dataclass
class Leaning:
    """A setup whose controller is the statue, with its targets moved by a function of the observation."""

    lean: object
    conditions = Conditions()

    def make_controller(self):
        return type("Changed", (Statue,), {"act": lambda _, seen, command: layout.HOME + 0.01 * self.lean(seen)})()


@pytest.mark.parametrize(
    ("lean", "blind"),
    [
        (lambda seen: seen[layout.SPIN][0], True),
        (lambda seen: seen[layout.VELOCITY][1], False),
        (lambda seen: seen[layout.POSITION][2] < 0.1, False),
        (lambda seen: np.random.default_rng().random(), None),
        (lambda seen: 1 / 0, None),
    ],
    ids=["gyro", "velocity", "height, only when fallen", "random", "raising"],
)
def test_blindness_is_found_by_running(lean, blind):
    assert check_blindness(Leaning(lean), 0).blind is blind


@pytest.mark.parametrize(
    ("speeds", "command"),
    [((0.35, 0.85), 0.65), ((0.625, 1.25), 0.4), ((0.48, 1.0), 0.5), ((0.1, 0.2), 0.5), ((0.35, None), 0.5)],
    ids=["slow", "fast", "close", "never that fast", "falls"],
)
def test_a_controller_is_pushed_at_the_command_that_makes_it_walk_half_a_metre_a_second(speeds, command):
    runs = [
        Run(command=[told, 0, 0], velocity=speed and [speed, 0, 0])
        for told, speed in zip((0.5, 1), speeds, strict=True)
    ]
    assert command_for(0.5, runs) == command


def test_a_report_needs_something_to_score_and_new_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(SMALL) == 2
    (tmp_path / "go2-report.html").write_text("{}")
    assert main([*SMALL, "--controller", "mpc"]) == 1
    assert "go2-report.html exists" in capsys.readouterr().err
    assert main([*SMALL, "--beside", "go2-report.html", "--json", "new.json"]) == 1
    assert "is not the JSON that `simrobot go2 report` writes" in capsys.readouterr().err


@pytest.mark.slow
def test_reports_stand_side_by_side_on_a_page_that_needs_nothing_else(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main([*SMALL, "--controller", "statue", "--payload", "1"]) == 1
    [statue] = Scorecards.load(tmp_path / "go2-report.json").cards
    assert [row.rate is None for row in statue.terrain.rows if row.ground == "stairs"] == [False] + [True] * 4
    assert (statue.top_speed, statue.speed_error) == pytest.approx((0, 1), abs=0.01)
    capsys.readouterr()

    (tmp_path / "<script>&.onnx").write_bytes(SHIPPED.read_bytes())
    flags = ["--policy", "<script>&.onnx", "--beside", "go2-report.json", "--json", "-", "--html", "both.html"]
    assert main([*SMALL, *flags]) == 0
    printed = capsys.readouterr()
    ours, earlier = json.loads(printed.out)["cards"]
    assert earlier == statue.model_dump()
    assert ours["topSpeed"] > 0.9
    assert re.search(r"\| Pushes of 30 N·s +\| 100% +\| 0% ", printed.err)
    assert re.search(r"\| Conditions +\| default +\| payload 1.0 ", printed.err)
    page = (tmp_path / "both.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;&amp;" in page
    assert page.count("<svg") == 7
    assert not re.search(r"<script|<link|src=|href=|url\(", page)
