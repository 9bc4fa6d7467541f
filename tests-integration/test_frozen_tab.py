"""A background tab that Chromium freezes carries on where it was. Playwright keeps tabs awake, so this speaks CDP."""

import itertools
import json
import subprocess

import pytest
from stage import FLAGS
from websockets.sync.client import connect

import simrobot

pytestmark = pytest.mark.slow


@pytest.fixture
def command(tmp_path, until):
    """`command(method, session, **parameters)` gives the result of a call to a new Chromium."""
    arguments = ["--headless", "--no-sandbox", "--remote-debugging-port=0", f"--user-data-dir={tmp_path}", *FLAGS]
    address, numbers = tmp_path / "DevToolsActivePort", itertools.count()
    with subprocess.Popen(["chromium", "--window-size=500,400", *arguments], stderr=subprocess.DEVNULL) as chromium:
        try:
            port, path = until(lambda: address.exists() and address.read_text().split(), 60)
            with connect(f"ws://127.0.0.1:{port}{path}", proxy=None) as socket:

                def send(method, session=None, **parameters):
                    call = {"id": next(numbers), "method": method, "params": parameters}
                    socket.send(json.dumps(call | {"sessionId": session} if session else call))
                    while (answer := json.loads(socket.recv(60))).get("id") != call["id"]:
                        pass
                    return answer["result"]

                yield send
        finally:
            chromium.terminate()


@pytest.mark.parametrize("backend", ["browser", "native"])
def test_a_frozen_tab_keeps_its_session_and_still_stops_the_robot(command, one_hinge, until, backend):
    def evaluate(script):
        return command("Runtime.evaluate", page, expression=script)["result"].get("value")

    def click(name):
        return evaluate(f"[...document.querySelectorAll('button')].find(b => b.innerText == '{name}')?.click() ?? 0")

    def shows(text):
        return text in evaluate("document.body?.innerText ?? ''")

    with simrobot.launch(one_hinge, backend=backend, lockstep=True) as robot:
        target = command("Target.createTarget", url=robot.page_url)["targetId"]
        page = command("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]
        until(lambda: shows("Nobody is in control"), 60)
        click("Allow external control")
        until(lambda: shows("Withdraw external control"))
        with robot.control() as control:
            before = control.step({"joint.pos": 1}).observation

        command("Target.createTarget", url="about:blank")
        command("Page.setWebLifecycleState", page, state="frozen")
        until(lambda: backend == "native" or not robot.health().ready)
        command("Page.setWebLifecycleState", page, state="active")
        command("Target.activateTarget", targetId=target)

        until(lambda: robot.health().ready)
        after = robot.observe()
        assert (after.session_id, after.sim_time, after.values) == (before.session_id, before.sim_time, before.values)
        until(lambda: click("Stop") is not None and shows("a person pressed Stop"))
        assert not shows("Disconnected")
