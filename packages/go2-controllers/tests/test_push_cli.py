import hashlib
import json
from pathlib import Path

import pytest

from simrobot._cli.main import main
from simrobot_go2.controllers.rl import SHIPPED
from simrobot_go2.controllers.statue import Statue
from simrobot_go2.layout import HOME
from simrobot_go2.push import runner
from simrobot_go2.push.judge import run_trial
from simrobot_go2.push.report import Report

PUSH = ["go2", "push", "--workers", "1", "--controller"]


def test_a_report_has_its_table_controls_json_and_plot(tmp_path, capsys):
    files = ["--json", str(tmp_path / "r.json"), "--plot", str(tmp_path / "r.png")]
    assert main([*PUSH, "statue", "--impulses", "5", "60", "--random", "2", "--payload", "1", *files]) == 1
    printed = capsys.readouterr().out
    assert "both     all         1/4" in printed
    assert "no push: FAILED (walk: ended 0.50 m/s off the command)" in printed
    assert "solver: converged" in printed
    document = json.loads((tmp_path / "r.json").read_text())
    assert (document["formatVersion"], document["passed"], document["conditions"]["payload"]) == (1, 1, 1)
    assert [outcome.passed for outcome in Report.model_validate(document).controls.no_push] == [True, False]
    assert (tmp_path / "r.png").read_bytes().startswith(b"\x89PNG")


def test_an_existing_file_is_refused_before_any_trial(tmp_path, capsys):
    (tmp_path / "mine.json").write_text("mine")
    assert main([*PUSH, "mpc", "--json", str(tmp_path / "mine.json")]) == 1
    assert "exists" in capsys.readouterr().err
    assert (tmp_path / "mine.json").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nobody"], "use one of"),
        (["mpc", "--policy", "a.onnx"], "does not take"),
        (["rl", "--policy", "a"], "no such"),
    ],
)
def test_a_wrong_controller_is_one_message(arguments, message, capsys):
    assert main([*PUSH, *arguments]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("flags", ["--impulses nan", "--delay 20", "--random 0", "--seed -1", "--plot a.txt"])
def test_bad_flags_are_refused(flags, capsys):
    assert main([*PUSH, "mpc", *flags.split()]) == 2
    assert flags.split()[0] in capsys.readouterr().err.splitlines()[-1]


def test_the_walking_table_shows_a_statue_going_nowhere(capsys):
    assert main(["go2", "walk", "--controller", "statue", "--command", "0.5", "0", "0"]) == 0
    assert capsys.readouterr().out.splitlines()[1].split()[3:7] == ["0.000", "0.000", "0.000", "100.0%"]


def test_a_command_outside_the_profile_s_range_is_refused(capsys):
    assert main(["go2", "walk", "--controller", "mpc", "--command", "0", "0", "9"]) == 1
    assert "theta.vel is 9.0" in capsys.readouterr().err


@pytest.mark.parametrize("address", ["foo://127.0.0.1:1", "tcp://127.0.0.1:port", "127.0.0.1"])
def test_a_malformed_scheduler_address_is_one_message(address, capsys):
    assert main(["go2", "push", "--controller", "statue", "--scheduler", address]) == 1
    assert "check the address" in capsys.readouterr().err


def test_a_policy_that_is_replaced_mid_run_is_scored_and_hashed_as_it_was(tmp_path, monkeypatch, capsys):
    path = tmp_path / "policy.onnx"
    path.write_bytes(SHIPPED.read_bytes())

    def replacing(setup, trial):
        path.write_bytes(b"half a checkpoint")
        return run_trial(setup, trial)

    monkeypatch.setattr(runner, "run_trial", replacing)
    assert main([*PUSH, "rl", "--policy", str(path), "--impulses", "10", "--random", "2", "--json", "-"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert (document["passed"], document["policySha256"]) == (2, hashlib.sha256(SHIPPED.read_bytes()).hexdigest())
    assert main([*PUSH, "rl", "--policy", str(path)]) == 1
    assert f"The policy {path} does not fit" in capsys.readouterr().err


def test_a_controller_that_raises_in_every_trial_exits_1(monkeypatch, capsys):
    def act(self, observation, command):
        assert abs(observation[19:21]).max() < 1, "shoved"
        return HOME

    monkeypatch.setattr(Statue, "act", act)
    assert main([*PUSH, "statue", "--impulses", "60", "--random", "1"]) == 1
    printed = capsys.readouterr().out
    assert "no push: passed" in printed
    assert "1 of the trials failed because the controller raised AssertionError" in printed


@pytest.mark.parametrize("command", ["push --json", "push --plot", "terrain --json", "report --html", "video --output"])
def test_an_output_that_cannot_be_written_is_refused_before_any_work(tmp_path, command, capsys):
    assert main(["go2", *command.split(), str(tmp_path / "none" / "a.png"), "--controller", "nobody"]) == 1
    assert f"There is no folder {tmp_path / 'none'}" in capsys.readouterr().err


def test_a_released_report_opens_whole():
    document = json.loads((Path(__file__).parent / "released" / "push-report.json").read_text())
    assert Report.model_validate(document).model_dump(exclude_unset=True) == document
