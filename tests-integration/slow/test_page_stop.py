"""On the page, a Stop stops, and only what is meant for the robot moves it."""

import pytest
from playwright.sync_api import expect

import simrobot

pytestmark = pytest.mark.slow

GAMEPAD = """
window.pad = { id: "Odd pad", connected: true, mapping: "standard", axes: [0, 0, 0, 0], buttons: [] };
navigator.getGamepads = () => [window.pad];
"""
SETTLE = 500  # ms in which input that was wrongly taken would have claimed the lease


@pytest.fixture(scope="module")
def robot():
    """In lockstep, so that a busy machine ends no lease."""
    with simrobot.launch("lekiwi", lockstep=True) as robot:
        yield robot


@pytest.fixture(scope="module")
def shared_tab(robot, opening_tab):
    with opening_tab(robot.page_url, size=(1100, 900), script=GAMEPAD, picture=False) as tab:
        yield tab


@pytest.fixture
def tab(shared_tab):
    shared_tab.press("Reset")
    shared_tab.expect_owner("none")
    return shared_tab


def assert_stays_stopped(tab):
    tab.expect_owner("none")
    stood = tab.status
    tab.page.wait_for_timeout(SETTLE)
    assert tab.status == stood
    assert tab.view["targets"]["x.vel"] == 0


@pytest.mark.parametrize("stop", ["Space", "Escape", "elsewhere"])
def test_a_slider_that_is_held_through_a_stop_drives_no_more(robot, tab, operating, until, stop):
    mouse = tab.page.mouse
    box = tab.page.get_by_role("slider", name="x.vel").bounding_box()
    x, y = box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2
    mouse.move(x, y)
    mouse.down()
    until(lambda: tab.view["targets"]["x.vel"] > 0.1)
    if stop == "elsewhere":
        with operating(robot) as operator:
            operator("stop")
        until(lambda: tab.page.evaluate("spy.driving === false"))
    else:
        tab.page.keyboard.press(stop)
    tab.expect_owner("none")
    mouse.move(x - 5, y)
    assert_stays_stopped(tab)
    mouse.up()
    mouse.down()
    mouse.move(x - 10, y)
    until(lambda: tab.view["targets"]["x.vel"] > 0.1)
    mouse.up()


def test_a_key_that_is_held_through_a_stop_does_not_ride_on_the_next(tab, until):
    keyboard = tab.page.keyboard
    keyboard.down("KeyW")
    until(lambda: tab.view["targets"]["x.vel"] > 0)
    tab.press("Stop")
    assert_stays_stopped(tab)
    opening = tab.view["targets"]["arm_gripper.pos"]
    keyboard.down("KeyV")
    until(lambda: tab.view["targets"]["arm_gripper.pos"] > opening + 0.1)
    assert tab.view["targets"]["x.vel"] == 0
    keyboard.up("KeyV")
    keyboard.up("KeyW")


def test_a_gamepad_must_be_standard_and_must_come_to_rest_after_a_stop(tab, until):
    page = tab.page
    page.evaluate("pad.mapping = ''; pad.axes = [0, -1, -1, 0]; dispatchEvent(new Event('gamepadconnected'))")
    expect(page.get_by_role("alert")).to_contain_text("Odd pad")
    assert_stays_stopped(tab)
    tab.press("Dismiss")

    page.evaluate("pad.mapping = 'standard'; pad.axes = [0, -1, 0, 0]; dispatchEvent(new Event('gamepadconnected'))")
    until(lambda: tab.view["targets"]["x.vel"] > 0)
    tab.press("Stop")
    page.evaluate("pad.axes[0] = 1")
    assert_stays_stopped(tab)
    page.evaluate("pad.axes = [0, 0, 0, 0]")
    page.wait_for_timeout(SETTLE)
    page.evaluate("pad.axes[1] = -1")
    until(lambda: tab.view["targets"]["x.vel"] > 0)
    page.evaluate("pad.axes[1] = 0")


def test_escape_stops_wherever_the_focus_is_and_the_hint_says_when_space_does(robot, tab):
    page = tab.page

    def tab_to_reset():
        tab.button("Stop").focus()
        page.keyboard.press("Shift+Tab")

    for move_focus, hint in [
        (page.get_by_role("tab", name="Drive").click, "Space or Esc stops it."),
        (tab_to_reset, "Esc stops it."),
        (page.get_by_role("spinbutton").click, "Esc stops it."),
        (page.get_by_role("combobox", name="Task").click, "Esc stops it."),
    ]:
        tab("grant", grant="lasting")
        control = robot.control()
        move_focus()
        expect(page.locator(".control .detail")).to_have_text(hint)
        page.keyboard.press("Escape")
        tab.expect_owner("none")
        assert tab.status["grant"] == "none"
        control.close()


def test_keys_meant_for_a_list_do_not_drive_and_keys_meant_for_the_robot_pick_nothing(tab):
    page = tab.page
    plotted = page.get_by_role("combobox", name="Plotted channel").first
    plotted.focus()
    page.keyboard.type("x.vel", delay=40)
    expect(plotted).to_have_value("x.vel")
    assert tab.view["observation"]["simTime"] == 0

    tasks = page.get_by_role("combobox", name="Task")
    tasks.focus()
    tab.pick("Task", "pick-cube")
    expect(tasks).not_to_be_focused()
    session = tab.status["sessionId"]
    tasks.focus()
    for key in ("KeyR", "KeyN", "ArrowDown", "End"):
        page.keyboard.press(key)
    page.wait_for_timeout(SETTLE)
    expect(page.get_by_text("Loading")).to_have_count(0)
    assert tab.status["sessionId"] == session


def test_a_second_page_does_not_say_that_it_drives(robot, tab, open_tab):
    other = open_tab(robot.page_url, picture=False)
    tab.page.keyboard.down("KeyW")
    expect(other.page.locator(".owner")).to_have_text("Another page or the terminal is driving")
    expect(other.page.get_by_role("slider", name="x.vel")).to_be_disabled()
    expect(tab.page.locator(".owner")).to_contain_text("you are driving")
    tab.page.keyboard.up("KeyW")


def test_a_push_that_makes_no_sense_is_refused_in_words(tab):
    for text in ("5000", "-20", ""):
        tab.page.get_by_role("spinbutton").fill(text)
        expect(tab.page.get_by_role("alert")).to_contain_text("above 0, and up to 990 N·s")
        expect(tab.button("Left")).to_be_disabled()
    tab.page.get_by_role("spinbutton").fill("990")
    expect(tab.button("Left")).to_be_enabled()


def test_on_a_tablet_all_fits_a_scroll_moves_no_joint_and_a_stick_drives(robot, tab, open_tab, until):
    tablet = open_tab(robot.page_url, size=(768, 1024), has_touch=True, picture=False, color_scheme="dark")
    page = tablet.page
    devtools = page.context.new_cdp_session(page)

    def touch(kind, x=None, y=None):
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}] if x else []})

    def swipe(locator, right, down):
        box = locator.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        touch("touchStart", x, y)
        for share in (0.25, 0.5, 0.75, 1):
            touch("touchMove", x + share * right, y + share * down)

    for part in (page.locator(".stage"), tablet.button("Save CSV"), *page.get_by_role("slider").all()):
        expect(part).to_be_in_viewport(ratio=1)
    expect(page.locator("header")).to_have_css("background-color", "rgb(23, 28, 37)")
    expect(tab.page.locator("header")).to_have_css("background-color", "rgb(255, 255, 255)")

    shoulder = page.get_by_role("slider", name="arm_shoulder_lift.pos")
    folded = tablet.view["targets"]["arm_shoulder_lift.pos"]
    swipe(shoulder, 3, -120)
    touch("touchEnd")
    assert_stays_stopped(tablet)
    assert tablet.view["observation"]["simTime"] == 0
    swipe(shoulder, 40, 0)
    touch("touchEnd")
    moved = until(lambda: tablet.view["targets"]["arm_shoulder_lift.pos"] - folded)
    assert 0 < moved < 0.6

    swipe(page.get_by_label("Drive stick"), 0, -50)
    until(lambda: tablet.view["observation"]["values"]["base.x"] > 0.03)
    touch("touchEnd")
    until(lambda: tablet.view["targets"]["x.vel"] == 0)
