"""The page keeps the person's work, and its programs say what went wrong."""

import csv

import pytest
from playwright.sync_api import expect

import simrobot

pytestmark = pytest.mark.slow


def show_editor(tab):
    tab.page.get_by_role("tab", name="Program").click()
    return tab.page.get_by_role("textbox", name="Python source")


def saved(tab, button):
    with tab.page.expect_download() as download:
        tab.press(button)
    return download.value.path().read_text(encoding="utf-8-sig")


def warns_before_leaving(tab):
    return not tab.page.evaluate("dispatchEvent(new Event('beforeunload', { cancelable: true }))")


def test_the_editors_text_and_the_samples_outlive_a_new_model_a_reload_and_the_bridge(open_tab, tmp_path, until):
    with simrobot.launch("lekiwi", backend="browser", lockstep=True) as robot:
        tab = open_tab(robot.page_url, picture=False)
        page = tab.page
        editor = show_editor(tab)
        assert not warns_before_leaving(tab)
        (tmp_path / "mine.py").write_bytes("\ufeffif True:  # é\r\n".encode())
        page.get_by_label("Open a Python file").set_input_files(tmp_path / "mine.py")
        expect(editor).to_contain_text("# é")
        editor.press("Control+End")
        page.keyboard.press("Tab")
        page.keyboard.type("was = 1", delay=40)
        assert tab.view["observation"]["simTime"] == 0, "what was typed drove the robot"
        assert warns_before_leaving(tab)

        tab.pick("Task", "reach")
        expect(show_editor(tab)).to_contain_text("was = 1")
        warnings = []
        page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
        page.reload()
        assert warnings == ["beforeunload"]
        page.get_by_label("Link or token").fill(robot.page_url)
        tab.press("Connect")
        expect(show_editor(tab)).to_contain_text("was = 1")

        def drive():
            page.keyboard.down("KeyW")
            until(lambda: tab.view["observation"]["values"]["base.x"] > 0.02)
            page.keyboard.up("KeyW")

        drive()
        tab.pick("Scene", "slope")
        assert robot.describe().scene == "slope"
        drive()
    expect(page.get_by_role("alert")).to_contain_text("The bridge has stopped")
    assert saved(tab, "Save the editor's Python") == "if True:  # é\n    was = 1"
    for button in ("Save CSV", "Save the run before as CSV"):
        assert warns_before_leaving(tab)
        rows = list(csv.DictReader(saved(tab, button).splitlines()))
        assert float(rows[-1]["measured:base.x [m]"]) > 0.02
    assert not warns_before_leaving(tab)


def test_programs_survive_a_key_and_a_wrong_file_and_keep_their_output_apart(open_tab, until):
    with simrobot.launch("lekiwi", backend="browser", lockstep=True) as robot:
        tab = open_tab(robot.page_url, picture=False)
        page = tab.page
        editor = show_editor(tab)
        log = page.get_by_role("log")
        editor.fill("print('first', end='')\ndef act(observation, command): return {}")
        tab.press("Run Python")
        page.keyboard.press("KeyW", delay=100)  # while Python is starting
        tab.expect_owner("python")
        expect(log).to_have_text("first")

        file = {"name": "a.onnx", "mimeType": "application/octet-stream", "buffer": b"<html>"}
        page.get_by_label("Run an ONNX file").set_input_files(file)
        expect(log).to_contain_text("it is not an ONNX file")
        refused_at = tab.view["observation"]["simTime"]
        until(lambda: tab.view["observation"]["simTime"] > refused_at + 0.2)
        assert tab.status["owner"] == "python"

        editor.fill("print('second')\ndef act(observation): return {}")
        tab.press("Run Python")
        expect(log.locator("pre")).to_have_text(["second", "Line 2: Define it as act(observation, command)."])
        expect(editor.locator(".error")).to_contain_text("def act")


def test_the_next_bridge_has_the_address_under_which_the_browser_keeps_the_editors_text(open_tab):
    with simrobot.launch("go2", backend="browser") as first:
        tab = open_tab(first.page_url, picture=False)
        show_editor(tab).fill("kept = 1")
        with simrobot.launch("go2", backend="browser") as beside:
            assert beside.url != first.url
    tab.page.on("dialog", lambda dialog: dialog.accept())
    tab.page.evaluate("sessionStorage.clear()")  # as closing the tab does
    tab.page.goto("about:blank")
    with simrobot.launch("go2", backend="browser") as second:
        tab.page.goto(second.page_url)
        expect(show_editor(tab)).to_contain_text("kept = 1")
