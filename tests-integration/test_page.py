"""The page on a native bridge: driving, who is in control, and what it shows."""

import csv
import io
import json
import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

import simrobot

GAMEPAD = """
window.pad = { connected: true, mapping: "standard", axes: [0, 0, 0, 0] };
pad.buttons = Array.from({ length: 17 }, () => ({ value: 0 }));
navigator.getGamepads = () => [null, window.pad];
"""
HANDOVER = """
from simrobot.hooks import ControllerEntry, hookimpl

class Handover:
    period, status = 0.02, {"rl": 0.0}
    def reset(self, observation): self.home = observation[7:19]
    def act(self, observation, command):
        self.status = {"rl": command[3]}
        return self.home

@hookimpl
def simrobot_controllers():
    return [ControllerEntry("handover", "", "go2", Handover)]
"""


def owner_is(page, owner):
    expect(page.locator(".owner")).to_have_attribute("data-owner", owner)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def frames(page):
    return int(page.locator("canvas[data-frames]").get_attribute("data-frames"))


def picture(locator):
    return np.asarray(Image.open(io.BytesIO(locator.screenshot())).convert("RGB")).astype(int)


def where_red(image):
    """The middle of the red pixels, as shares of the height and the width."""
    red = (image[..., 0] > 2 * image[..., 1]) & (image[..., 0] > 2 * image[..., 2]) & (image[..., 0] > 80)
    assert red.any()
    return np.argwhere(red).mean(axis=0) / red.shape


@pytest.fixture
def lekiwi():
    with simrobot.launch("lekiwi") as robot:
        yield robot


def test_keys_drive_then_a_script_takes_over_until_stop(lekiwi, open_page, until):
    page = open_page(lekiwi.page_url)
    assert page.url == lekiwi.url + "/"
    assert page.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0
    owner_is(page, "none")

    page.keyboard.down("KeyW")
    until(lambda: lekiwi.observe().values["base.x"] > 0.05)
    owner_is(page, "manual")
    with pytest.raises(simrobot.ConflictError):
        lekiwi.control()
    # Losing the focus lets go of the keys, whose release the page would never hear of.
    page.evaluate("dispatchEvent(new Event('blur'))")
    owner_is(page, "none")
    assert abs(lekiwi.observe().values["x.vel"]) < 0.01
    page.keyboard.up("KeyW")

    page.get_by_role("slider", name="arm_gripper.pos").press("End")
    until(lambda: lekiwi.observe().values["arm_gripper.pos"] > 0.95)
    owner_is(page, "none")

    with lekiwi.control(resume=True) as control:
        owner = page.locator(".owner")
        until(lambda: control.act({"y.vel": 0.1}) and owner.get_attribute("data-owner") == "external")
        page.keyboard.press("Escape")
        expect(page.get_by_role("button", name="Allow external control")).to_be_visible()
        with pytest.raises(simrobot.PausedError):
            control.act({"y.vel": 0.1})
    press(page, "Allow external control")
    expect(page.get_by_role("button", name="Withdraw external control")).to_be_visible()
    lekiwi.control().close()

    # The focus is on the grant's button, and Space must not press that.
    page.keyboard.down("KeyW")
    owner_is(page, "manual")
    page.keyboard.press("Space")
    owner_is(page, "none")
    page.keyboard.down("KeyW")  # the keyboard repeats a key that is still down
    page.wait_for_timeout(300)
    assert lekiwi.observe().paused
    expect(page.get_by_role("button", name="Allow external control")).to_be_visible()

    page.get_by_role("tab", name="Channels").click()
    shown = page.get_by_role("row").filter(has=page.get_by_title("base.x", exact=True))
    expect(shown).to_contain_text(f"{lekiwi.observe().values['base.x']:.3f}")
    with page.expect_download() as table:
        press(page, "Save CSV")
    with page.expect_download() as document:
        press(page, "Save JSON")
    rows = list(csv.DictReader(table.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert float(rows[-1]["measured:base.x [m]"]) == lekiwi.observe().values["base.x"]
    assert max(float(row["target:x.vel [m/s]"]) for row in rows) > 0
    assert len(json.loads(document.value.path().read_bytes())["rows"]) == len(rows)

    press(page, "Reset")
    until(lambda: lekiwi.observe().sim_time == 0)
    page.wait_for_timeout(700)
    drawn = frames(page)
    page.wait_for_timeout(500)
    assert frames(page) == drawn


def test_a_gamepad_drives_and_a_teleoperator_takes_the_input_for_itself(lekiwi, open_page, until):
    page = open_page(lekiwi.page_url, script=GAMEPAD)
    page.evaluate("dispatchEvent(new Event('gamepadconnected')); pad.axes[1] = -1")
    until(lambda: lekiwi.observe().values["base.x"] > 0.03)
    page.evaluate("pad.axes[1] = 0")
    owner_is(page, "none")

    assert lekiwi.input().keys == []
    expect(page.get_by_text("A teleoperator reads your keys")).to_be_visible()
    stood = lekiwi.observe().sim_time
    page.keyboard.down("KeyW")
    page.evaluate("pad.axes[0] = 0.5; pad.buttons[7].value = 1")
    time.sleep(0.7)  # past the life of input that is not repeated
    held = until(lambda: (found := lekiwi.input()).keys and found.axes[0] and found)
    assert (held.keys, held.axes[0], held.buttons[7]) == (["KeyW"], 0.5, 1)
    assert lekiwi.observe().sim_time == stood
    page.keyboard.up("KeyW")
    until(lambda: lekiwi.input().keys == [])


def test_the_cameras_show_what_the_sdk_gets_and_keys_step_in_lockstep(open_page, until):
    with simrobot.launch("lekiwi", task="pick-cube", seed=1, lockstep=True) as robot:
        page = open_page(robot.page_url)
        frames(page)
        expect(page.get_by_text(robot.task().instruction)).to_be_visible()
        ours = where_red(picture(page.locator("[data-camera=front]")))
        theirs = where_red(robot.frames({"front": (160, 120)}).images["front"].astype(int))
        assert ours == pytest.approx(theirs, abs=0.02)

        drawn = frames(page)
        page.locator("canvas").hover()
        page.mouse.wheel(0, -500)  # The first view is wide enough for the cube, and the robot is small in it.
        until(lambda: frames(page) > drawn)
        plain = picture(page.locator("canvas"))
        press(page, "Hulls")
        until(lambda: (abs(picture(page.locator("canvas")) - plain).sum(axis=2) > 100).mean() > 0.03)

        page.keyboard.down("KeyW")
        until(lambda: robot.observe().values["base.x"] > 0.02)
        page.keyboard.up("KeyW")
        press(page, "Contacts")
        expect(page.get_by_role("list", name="Contacts")).to_contain_text("left_wheel_tyre")


def test_the_trunk_is_orange_while_a_controller_says_that_rl_drives(open_page, install_plugin, until):
    def orange():
        red, _, blue = picture(page.locator("canvas[data-frames]")).transpose(2, 0, 1)
        return (red > blue + 100).mean() > 0.01

    install_plugin("handover", HANDOVER)
    with simrobot.launch("go2", controller="handover", lockstep=True) as robot, robot.control() as control:
        page = open_page(robot.page_url)
        assert not orange()
        control.act({"trot": 1})
        until(orange)
        control.act({"trot": 0})
        until(lambda: not orange())


def test_without_the_token_the_page_asks_for_it_and_a_lost_bridge_is_told(open_page):
    with simrobot.launch("one-joint") as robot:
        page = open_page(robot.url + "/", ready=False)
        page.get_by_label("Link or token").fill("wrong")
        press(page, "Connect")
        expect(page.get_by_role("alert")).to_contain_text("token is missing or wrong")
        expect(page.get_by_label("Link or token")).to_be_visible()
        page.goto(robot.page_url)
        expect(page.get_by_text("This back end has nothing to draw.")).to_be_visible()
        assert robot.token not in page.url

        page.get_by_role("button", name="Open model…").focus()
        page.keyboard.press("Tab")
        page.keyboard.press("Space")  # on a button that Tab has reached, it presses that and is no Stop
        expect(page.get_by_role("button", name="Pause")).to_be_focused()
        page.get_by_role("tab", name="Drive").press("ArrowRight")
        expect(page.get_by_role("tabpanel", name="Channels")).to_contain_text("joint.pos")
    expect(page.get_by_role("alert")).to_contain_text("The bridge has stopped")
