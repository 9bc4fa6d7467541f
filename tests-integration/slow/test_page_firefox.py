"""The page's main uses in stock Firefox, driven over WebDriver BiDi. Playwright needs a Firefox of its own."""

import itertools
import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

import simrobot

pytestmark = [pytest.mark.slow, pytest.mark.timeout(300)]

PATIENCE = 90  # s
# Firefox looks up no host name, and starts none of the services that would call one.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "app.update.disabledForTesting": True,
    "app.normandy.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "services.settings.server": "data:,",
}
ESCAPE = "\ue00c"


class Firefox:
    def __init__(self, socket, until):
        self.socket, self.until, self.ids = socket, until, itertools.count(1)
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.getTree")["contexts"][0]["context"]

    def send(self, method, **params):
        number = next(self.ids)
        self.socket.send(json.dumps({"id": number, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(timeout=PATIENCE))).get("id") != number:
            pass
        assert message["type"] == "success", message
        return message["result"]

    def evaluate(self, expression):
        answer = self.send(
            "script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True
        )
        assert answer["type"] == "success", answer
        return answer["result"]

    def perform(self, kind, *actions):
        self.send(
            "input.performActions", context=self.context, actions=[{"type": kind, "id": kind, "actions": actions}]
        )

    def key(self, value, *stages):
        self.perform("key", *({"type": stage, "value": value} for stage in stages or ("keyDown", "keyUp")))

    def click(self, text):
        button = f"[...document.querySelectorAll('button:enabled')].find(button => button.textContent === {text!r})"
        element = {"sharedId": self.until(lambda: self.evaluate(button).get("sharedId"), PATIENCE)}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": element}}
        self.perform("pointer", move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0})

    def expect(self, text):
        self.until(lambda: text in self.evaluate("document.body.innerText")["value"], PATIENCE)


@pytest.fixture
def firefox(tmp_path, until):
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    assert executable, "Put `firefox-esr` or `firefox` on PATH."
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
    (tmp_path / "user.js").write_text("\n".join(lines))
    log = tmp_path / "firefox.log"
    command = [
        executable,
        "--headless",
        "--no-remote",
        "--profile",
        tmp_path,
        "--remote-debugging-port=0",
        "about:blank",
    ]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            address = until(lambda: re.search(r"ws://127\.0\.0\.1:\d+", log.read_text()), PATIENCE)[0]
            with connect(f"{address}/session", proxy=None) as socket:
                yield Firefox(socket, until)
        finally:
            process.terminate()


def test_keys_a_script_python_and_a_walking_go2_in_the_tab(firefox, until):
    with simrobot.launch("lekiwi", backend="browser", lockstep=True) as robot:
        firefox.send("browsingContext.navigate", context=firefox.context, url=robot.page_url, wait="complete")
        firefox.expect("Nobody is in control")
        firefox.key("w", "keyDown")
        until(lambda: robot.observe().values["base.x"] > 0.03, PATIENCE)
        firefox.key(" ")
        firefox.key("w", "keyUp")
        firefox.expect("a person pressed Stop")

        firefox.click("Allow external control")
        firefox.expect("Withdraw external control")
        with robot.control() as control:
            control.step({"y.vel": 0.1})
            firefox.expect("An external program is in control")
            firefox.key(ESCAPE)
            firefox.expect("a person pressed Stop")
            with pytest.raises(simrobot.StaleError):
                control.step({"y.vel": 0.1})

        firefox.click("Program")
        firefox.expect("def act(observation, command)")
        firefox.click("Run Python")
        firefox.expect("Your Python is in control")
        until(lambda: robot.observe().values["arm_shoulder_pan.pos"] > 0.1, PATIENCE)

        firefox.evaluate("""{
          const list = document.querySelector("[aria-label=Robot]");
          list.value = "go2";
          list.dispatchEvent(new Event("change", { bubbles: true }));
        }""")
        firefox.expect("rl is driving")
        firefox.key("w", "keyDown")
        until(lambda: robot.observe().values["base.x"] > 0.3, PATIENCE)
        assert robot.observe().values["base.z"] > 0.2
