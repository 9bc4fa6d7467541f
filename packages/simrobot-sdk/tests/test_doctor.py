from simrobot._cli import doctor
from simrobot._cli.main import main


def report(capsys):
    return {line.split()[1]: line for line in capsys.readouterr().out.splitlines()[1:]}


def test_what_is_not_installed_is_no_failure(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "find_spec", lambda module: module == "simrobot")
    assert main(["doctor"]) == 0
    lines = report(capsys)
    assert lines["plugins"].startswith("ok")
    assert lines["cameras"].startswith("absent")
    assert "[mujoco]" in lines["cameras"]
    assert "packages/simrobot-bridge from a clone" in lines["bridge"]


def test_broken_cameras_are_reported_beside_working_physics(monkeypatch, capsys):
    monkeypatch.setattr(doctor, "find_spec", lambda module: module == "mujoco")
    monkeypatch.setenv("MUJOCO_GL", "off")
    assert main(["doctor"]) == 1
    lines = report(capsys)
    assert lines["physics"].startswith("ok")
    assert lines["cameras"].startswith("FAILED")
    assert "unset it" in lines["cameras"]
