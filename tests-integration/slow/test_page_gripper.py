"""Picking up the cube on the page: by hand, with no joint angles, and by the expert."""

import numpy as np
import pytest
from playwright.sync_api import expect

import simrobot

pytestmark = pytest.mark.slow

GAMEPAD = """
window.pad = { connected: true, mapping: "standard", axes: [0, 0, 0, 0] };
pad.buttons = Array.from({ length: 17 }, () => ({ value: 0 }));
navigator.getGamepads = () => [window.pad];
"""


def place(robot, name):
    values = robot.task().values
    return np.array([values[f"{name}.{axis}"] for axis in "xyz"])


def settled_gripper(robot, tab):
    tab.expect_owner("none")
    return place(robot, "gripper")


@pytest.mark.parametrize("backend", ["native", "browser"])
def test_a_few_keys_pick_up_the_cube_within_a_minute(backend, open_tab, until):
    """It does as a person would: it holds a key while it is far off, and taps it when it is near."""
    with simrobot.launch("lekiwi", task="pick-cube", seed=1, backend=backend, lockstep=True) as robot:
        tab = open_tab(robot.page_url, picture=False)
        keyboard = tab.page.keyboard

        def hold(key, done):
            keyboard.down(key)
            until(done, 20)
            keyboard.up(key)

        def hold_for(key, seconds):
            end = robot.observe().sim_time + seconds
            hold(key, lambda: robot.observe().sim_time > end)

        def gap():
            """From the ring, which lies 12 mm towards the open jaw, to the cube."""
            return place(robot, "cube") - place(robot, "gripper") - [0, 0.012, 0]

        def grasp():
            hold_for("KeyV", 0.7)
            while abs(error := gap()[:2]).max() > 0.004:
                axis = int(abs(error).argmax())
                key = [["ArrowDown", "ArrowUp"], ["ArrowRight", "ArrowLeft"]][axis][int(error[axis] > 0)]
                keyboard.press(key, delay=min(300, 40 + 8000 * abs(float(error[axis]))))
                tab.page.wait_for_timeout(300)
            hold("KeyF", lambda: gap()[2] > -0.006)
            hold_for("KeyC", 1.2)
            hold("KeyR", lambda: place(robot, "gripper")[2] > 0.13)

        hold("ArrowUp", lambda: place(robot, "gripper")[0] > 0.22)
        hold("KeyA" if gap()[1] > 0 else "KeyD", lambda: abs(gap()[1]) < 0.05)
        hold("KeyW", lambda: gap()[0] < 0.07)
        while place(robot, "cube")[2] < 0.12 and robot.observe().sim_time < 60:
            grasp()  # This cube turns a corner to the fingers, and may slip out.
        expect(tab.page.get_by_label("The task")).to_contain_text("done")
        print(f"Picked up after {robot.observe().sim_time:.1f} s")
        assert robot.observe().sim_time < 60


def test_the_handle_and_the_gamepad_move_the_gripper_in_straight_lines(open_tab, until):
    with simrobot.launch("lekiwi", task="pick-cube", scene="tabletop", seed=1, lockstep=True) as robot:
        tab = open_tab(robot.page_url, size=(900, 560), script=GAMEPAD)
        page = tab.page
        canvas = page.locator("canvas[data-frames]").bounding_box()

        def drag(end, right, down):
            """The knob is the top end of the blue handle, and the ring the bottom end."""
            until(lambda: np.array_equal(tab.picture(), tab.picture()), 30)
            red, green, blue = tab.picture().transpose(2, 0, 1)
            pixels = np.argwhere((blue > 200) & (red < 80) & (green < 150))
            row = pixels[:, 0].min() + 5 if end == "knob" else pixels[:, 0].max() - 4
            x = canvas["x"] + float(pixels[abs(pixels[:, 0] - row) < 4, 1].mean())
            y = canvas["y"] + float(row)
            page.mouse.move(x, y)
            page.mouse.down()
            page.mouse.move(x + right, y + down, steps=3)
            page.mouse.up()
            tab.expect_owner("manual")
            return settled_gripper(robot, tab)

        start = place(robot, "gripper")
        across = drag("ring", 25, 6)
        assert across[0] > start[0] + 0.05
        assert across[2] == pytest.approx(start[2], abs=0.012)
        raised = drag("knob", 10, -20)
        assert raised[2] > across[2] + 0.04
        assert raised[:2] == pytest.approx(across[:2], abs=0.012)
        assert 0.004 < drag("knob", 0, 200)[2] < 0.02, "it stops just over the table"

        page.evaluate("dispatchEvent(new Event('gamepadconnected')); pad.axes[3] = -1")
        until(lambda: place(robot, "gripper")[2] > 0.06)
        page.evaluate("pad.axes[3] = 0")
        before = settled_gripper(robot, tab)
        page.evaluate("pad.buttons[14].value = 1")
        until(lambda: place(robot, "gripper")[1] > before[1] + 0.04)
        page.evaluate("pad.buttons[14].value = 0")
        assert settled_gripper(robot, tab)[[0, 2]] == pytest.approx(before[[0, 2]], abs=0.012)


@pytest.mark.parametrize("backend", ["native", "browser"])
def test_the_expert_shows_the_task_until_it_is_stopped_or_done(backend, open_tab):
    with simrobot.launch("lekiwi", task="reach", seed=1, backend=backend, lockstep=True) as robot:
        tab = open_tab(robot.page_url, picture=False)
        chip = tab.page.get_by_label("The task")
        expect(chip).to_contain_text(robot.task().instruction)
        tab.press("Show me")
        tab.expect_owner("expert")
        tab.page.keyboard.press("Escape")
        tab.expect_owner("none")
        stood = robot.observe().sim_time
        tab.page.wait_for_timeout(300)
        assert robot.observe().sim_time == stood

        tab.press("Reset")
        tab.press("Show me")
        expect(chip).to_contain_text("done")
        tab.expect_owner("none")
        assert robot.task().success
        expect(tab.page.get_by_role("alert")).to_have_count(0)
