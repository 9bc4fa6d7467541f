"""What the page says of loads, controllers and interruptions is so."""

import pytest
from playwright.sync_api import expect

import simrobot

pytestmark = pytest.mark.slow


def choose_folder(tab, folder):
    tab.page.get_by_label("Choose a folder").set_input_files(folder)


def test_a_folder_offers_its_models_and_a_failed_upload_is_told_by_its_own_name(open_tab, one_hinge, tmp_path):
    for folder, files in {"two arms": ["left", "right"], "my robot": ["broken"]}.items():
        (tmp_path / folder).mkdir()
        for name in files:
            text = one_hinge.read_text().replace('"joint"', f'"{name}"')
            (tmp_path / folder / f"{name}.xml").write_text(text[:-20] if name == "broken" else text)
    (tmp_path / "damaged.zip").write_bytes(b"PK\3\4 and no more")

    with simrobot.launch("one-joint") as robot:
        tab = open_tab(robot.page_url, picture=False)
        page = tab.page
        choose_folder(tab, tmp_path / "two arms")
        expect(page.get_by_role("combobox", name="Model")).to_have_value("two arms/left.xml")
        tab.pick("Model", "two arms/right.xml")
        expect(page.get_by_role("slider", name="right.pos")).to_be_visible()

        choose_folder(tab, tmp_path / "my robot")
        expect(page.get_by_role("alert")).to_contain_text("my robot")
        expect(page.get_by_role("alert")).not_to_contain_text("upload.zip")
        expect(page.get_by_role("region", name="Control")).not_to_contain_text("pressed Pause")

        tab.press("Play")
        expect(tab.button("Pause")).to_be_visible()
        page.get_by_label("Choose a zip or files").set_input_files(tmp_path / "damaged.zip")
        expect(page.get_by_role("alert")).to_contain_text("damaged.zip")
        expect(tab.button("Play")).to_be_visible()
        expect(page.get_by_role("combobox", name="Model")).to_have_value("two arms/right.xml")


def test_a_go2_with_no_controller_offers_one_and_the_legend_follows_a_handover(open_tab, until):
    with simrobot.launch("go2", scene="stairs", lockstep=True) as robot:
        tab = open_tab(robot.page_url, picture=False)
        legend = tab.page.get_by_label("Legend")
        expect(tab.page.get_by_role("slider")).to_have_count(0)
        tab.press("Walk with rl")
        expect(legend).to_contain_text("rl is driving")
        assert (robot.describe().controller, robot.describe().scene) == ("rl", "stairs")

        tab.pick("Controller", "hybrid")
        expect(legend).to_contain_text("mpc is driving")
        with robot.control() as control:
            tab("push", body=1, force=[0, 600, 0], duration=0.1)
            until(lambda: control.step({}).observation.values["controller.rl"] > 0.5)
            expect(legend).to_contain_text("rl is driving")


def test_a_go2_that_is_dragged_after_a_walk_plays_on_when_the_keys_lease_ends(open_tab, until):
    with simrobot.launch("go2", controller="rl") as robot:
        tab = open_tab(robot.page_url, picture=False)
        tab.page.keyboard.press("KeyW", delay=300)
        until(lambda: robot.observe().sim_time > 0)
        while tab.status["owner"]:
            tab("push", body=1, force=[0, 40, 0], duration=0.25)
            tab.page.wait_for_timeout(100)
        assert tab.status["reason"] == "it was released"
        released_at = robot.observe().sim_time
        until(lambda: robot.observe().sim_time > released_at + 0.5)
