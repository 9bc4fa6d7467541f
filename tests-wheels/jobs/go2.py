"""Score every installed Go2 controller, the example among them, on two gentle pushes."""

import json
from pathlib import Path

from simrobot._cli.main import main
from simrobot.hooks import ControllerEntry
from simrobot.plugins import registry

controllers = registry().entries(ControllerEntry, "go2")
assert len({plugin for plugin, _ in controllers}) > 1, "No example controller is installed."
for _, entry in controllers:
    report = Path(f"{entry.name}.json")
    options = ["--random", "2", "--impulses", "5", "--workers", "1", "--json", str(report)]
    status = main(["go2", "push", "--controller", entry.name, *options])
    scores = json.loads(report.read_text())
    assert status == (0 if scores["controls"]["noPushPassed"] else 1)
    # One of the two trials is a walk, which a controller that only stands must fail.
    assert scores["total"] == 2
    assert scores["passed"] >= (2 if entry.name in ("mpc", "rl", "hybrid") else 1), (entry.name, scores)
