"""Choosing, uploading, posing and pushing models on the page."""

import zipfile

import pytest
from playwright.sync_api import expect

import simrobot

MARKUP = "<img src=x onerror=alert(1)>"
ARM = """
<mujoco model="arm">
  <compiler angle="radian"/>
  <asset><mesh name="tip" file="parts/tip.obj"/></asset>
  <worldbody><body>
    <joint name="NAME" axis="0 0 1" range="-1 1" damping="0.1"/>
    <geom type="mesh" mesh="tip"/>
  </body></worldbody>
  <actuator><position joint="NAME" kp="5" ctrlrange="-1 1"/></actuator>
</mujoco>
""".replace("NAME", MARKUP.replace("<", "&lt;"))
TIP = "v 0 0 0\nv .1 0 0\nv 0 .1 0\nv 0 0 .1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3\n"
PUCK = """
<mujoco model="puck">
  <option gravity="0 0 0"/>
  <worldbody><body name="puck">
    <freejoint/><geom type="box" size=".1 .1 .1" mass="2"/>
    <body><joint name="spin"/><geom size=".01" mass="1e-3"/></body>
  </body></worldbody>
  <actuator><motor joint="spin" ctrlrange="-1e-6 1e-6"/></actuator>
</mujoco>
"""


def drop(page, path):
    """As the desktop does it: the browser itself makes the entries of a dropped folder."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for stage in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": stage, "x": 300, "y": 300, "data": data})


def test_a_dropped_folder_is_served_and_posed_and_its_names_stay_text(open_page, tmp_path, until):
    folder = tmp_path / "my arm"
    (folder / "parts").mkdir(parents=True)
    (folder / "arm.xml").write_text(ARM)
    (folder / "parts" / "tip.obj").write_text(TIP)
    with zipfile.ZipFile(tmp_path / "broken.zip", "w") as archive:
        archive.writestr("arm.xml", ARM)

    with simrobot.launch("one-joint") as robot:
        page = open_page(robot.page_url)
        drop(page, folder)
        page.get_by_role("tab", name="Pose").click()
        assert page.locator("aside img").count() == 0
        page.get_by_role("slider", name=MARKUP, exact=True).press("End")
        until(lambda: robot.observe().values[f"{MARKUP}.pos"] == 1)
        page.get_by_role("button", name="Play").click()
        expect(page.get_by_role("slider")).to_be_disabled()

        session = robot.observe().session_id
        drop(page, tmp_path / "broken.zip")
        expect(page.get_by_role("alert")).to_contain_text("parts/tip.obj")
        assert robot.observe().session_id == session

        page.get_by_role("combobox", name="Robot").select_option("lekiwi")
        page.get_by_role("combobox", name="Task").select_option("reach")
        expect(page.get_by_role("combobox", name="Task")).to_have_value("reach")
        assert until(lambda: robot.task().name) == "reach"
        expect(page.get_by_role("tab", name="Pose")).to_have_count(0)


def test_a_push_plays_first_and_gives_its_impulse(open_page, tmp_path, until):
    (tmp_path / "puck.xml").write_text(PUCK)
    with simrobot.launch(tmp_path / "puck.xml") as robot:
        page = open_page(robot.page_url)
        page.get_by_role("spinbutton").fill("0.5")
        page.get_by_role("button", name="Left").click()
        until(lambda: robot.observe().values["base.vy"] > 0)
        pushed_at = robot.observe().sim_time
        until(lambda: robot.observe().sim_time > pushed_at + 0.1)
        assert robot.observe().values["base.vy"] == pytest.approx(0.25, rel=0.01)

        page.get_by_role("button", name="Reset").click()
        expect(page.get_by_label("Simulated time")).to_have_text("0.0 s")
        page.get_by_role("button", name="Recentre").click()
        box = page.locator("canvas[data-frames]").bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x, y - 80)
        until(lambda: robot.observe().values["base.z"] > 0.02)
        page.mouse.up()


BROKEN_TASK = """
from simrobot.hooks import TaskEntry, hookimpl
from simrobot.task import Task

class Broken(Task):
    instruction, max_steps, channels = "Fail.", 1, []
    def build(self, spec): pass
    def start(self, model, data, rng): pass
    def score(self, observation, task): raise KeyError("goal")

@hookimpl
def simrobot_tasks():
    return [TaskEntry("broken", "", "go2", Broken)]
"""


def test_a_task_that_cannot_score_is_named_on_the_page(open_page, install_plugin):
    install_plugin("broken_task", BROKEN_TASK)
    with simrobot.launch("go2", task="broken") as robot:
        page = open_page(robot.page_url, ready=False)
        expect(page.get_by_role("alert")).to_contain_text("KeyError: 'goal'")
