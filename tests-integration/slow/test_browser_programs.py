"""The owners that run in the tab, an ONNX controller in the physics loop, and a site with no Python behind it."""

import math
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnx
import pytest
from playwright.sync_api import expect

import simrobot
from simrobot._cli.main import main
from simrobot.robots import RobotOptions, open_robot

pytestmark = pytest.mark.slow

SIZE = (900, 560)


def owner_is(tab, owner):
    expect(tab.page.locator(".owner")).to_have_attribute("data-owner", owner)


def run_python(tab, source):
    tab.page.get_by_role("textbox", name="Python source").fill(source)
    tab.press("Run Python")


def logged(tab, text):
    expect(tab.page.get_by_role("log")).to_contain_text(text)


def fetched(tab):
    """The addresses that the page and its Workers ask for from now on."""
    urls = []
    tab.page.context.on("request", lambda request: urls.append(request.url))
    return urls


@pytest.fixture(scope="module")
def hinge(one_hinge, opening_tab):
    """In lockstep, so that a busy machine does not trip the watchdog."""
    with (
        simrobot.launch(one_hinge, backend="browser", lockstep=True) as robot,
        opening_tab(robot.page_url, size=SIZE) as tab,
    ):
        tab.page.get_by_role("tab", name="Program").click()
        yield robot, tab


def test_the_example_runs_and_keeps_other_owners_out(hinge, until):
    robot, tab = hinge
    urls = fetched(tab)
    tab.press("Run Python")
    owner_is(tab, "python")
    assert any(url.endswith("/pyodide/pyodide.asm.wasm") for url in urls), "Pyodide came before it was needed"
    until(lambda: robot.observe().values["joint.pos"] > 0.2)
    tab("grant", grant="lasting")
    with pytest.raises(simrobot.ConflictError, match="python control"):
        robot.control()
    tab.press("End program")
    owner_is(tab, "none")
    with robot.control():
        owner_is(tab, "external")
        expect(tab.page.get_by_role("button", name="Run Python")).to_be_disabled()


def test_a_controller_is_called_once_a_period_and_is_clamped(hinge, until):
    _, tab = hinge
    tab("reset")
    source = """period = 0.0101
calls = 0
def act(observation, command):
    global calls
    calls += 1
    if calls == 26:
        print("period", period, "at", round(observation["joint.pos"], 1))
        raise SystemExit("enough")
    return {"joint.pos": 99} if calls == 1 else {}
"""
    run_python(tab, source)
    logged(tab, "period 0.01 at 0.5")
    logged(tab, "Line 8: SystemExit: enough")
    until(lambda: tab.view["observation"]["paused"] and tab.view["observation"]["simTime"] == 0.25)
    urls = fetched(tab)
    run_python(tab, "print('once more')")
    logged(tab, "once more")
    assert not urls, "a fault cost the interpreter"


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("x = 1\ndef act(:\n", "Line 2: SyntaxError"),
        ("import json\n\ndef act(o, c):\n    return json.loads('{')\n", "Line 4: json.decoder.JSONDecodeError"),
        (
            "\n\ndef act(o, c):\n    return {'joint': 1}\n",
            "Line 3: No action channel 'joint'; use one of ['joint.pos']",
        ),
        ("def act(o, c):\n    return {'joint.pos': float('nan')}\n", "Line 1: act gave joint.pos the value nan"),
        ("def act(o, c):\n    pass\n", "Line 1: act returned None"),
        ("\neval('1 +')\n", "Line 2: SyntaxError: invalid syntax"),
        ("import numpy\n", "standard library only"),
        ("print('<b>hi</b>')\n", "<b>hi</b>"),
        ("period = 0\ndef act(o, c): return {}\n", "period is 0"),
    ],
)
def test_a_fault_is_shown_by_line_and_frees_the_robot(hinge, source, shown):
    robot, tab = hinge
    before = robot.observe().sim_time
    run_python(tab, source)
    logged(tab, shown)
    owner_is(tab, "none")
    assert robot.observe().sim_time == before


def test_code_that_breaks_the_interpreter_does_not_cost_the_next_run(hinge):
    _, tab = hinge
    run_python(tab, "import json\njson.dumps = None")
    logged(tab, "Python crashed (TypeError")
    run_python(tab, "import json\nprint('alive', json.dumps([42]))")
    logged(tab, "alive [42]")


@pytest.mark.parametrize("where", ["", "def act(observation, command):\n "], ids=["top level", "act"])
def test_an_endless_loop_cannot_block_stop(hinge, where):
    robot, tab = hinge
    run_python(tab, f"{where}while True: print('again')")
    logged(tab, "again")
    tab.press("Stop")
    owner_is(tab, "none")
    expect(tab.page.get_by_role("button", name="Run Python")).to_be_enabled()
    tab("grant", grant="once")
    with robot.control() as control:
        assert control.step({"joint.pos": 1}).result.values == {"joint.pos": 1}


def test_a_file_that_is_no_policy_is_refused(hinge):
    _, tab = hinge
    file = {"name": "a.onnx", "mimeType": "application/octet-stream", "buffer": b"<html>"}
    tab.page.get_by_label("Run an ONNX file").set_input_files(file)
    logged(tab, "it is not an ONNX file")


def test_an_onnx_controller_in_the_loop_walks_as_it_does_natively(opening_tab):
    native = open_robot(RobotOptions("go2", controller="rl")).adapter
    native.apply_action(np.array([0.5, 0, 0, 1]))
    native.step(1000)
    with (
        simrobot.launch("go2", controller="rl", backend="browser", lockstep=True) as robot,
        opening_tab(robot.page_url, size=(480, 320)) as tab,
    ):
        tab("grant", grant="lasting")
        with robot.control(resume=True) as control:
            runs = []
            for substeps in (1000, 125):
                control.reset()
                steps = [control.step({"x.vel": 0.5, "trot": 1}, substeps) for _ in range(1000 // substeps)]
                runs.append(list(steps[-1].observation.values.values()))
    assert runs[0] == runs[1]
    assert runs[0][0] > 0.5
    # The two ONNX runtimes round their 32-bit numbers differently.
    assert runs[0][:19] == pytest.approx(native.read_observation()[:19], abs=1e-3)


def test_a_described_onnx_network_runs_in_the_tab_as_it_does_natively(opening_tab, tmp_path):
    model = onnx.parser.parse_model("""<ir_version: 6, opset_import: ["" : 11]>
        actor (float[1, 90] obs, float[1, 12] h_in) => (float[1, 12] actions, float[1, 12] h_out) {
            mixed = MatMul(obs, weights)
            sum = Add(mixed, h_in)
            h_out = Tanh(sum)
            actions = Identity(h_out)
        }""")
    weights = np.random.default_rng(0).normal(0, 0.01, (90, 12)).astype(np.float32)
    model.graph.initializer.append(onnx.numpy_helper.from_array(weights, "weights"))
    onnx.save(model, tmp_path / "actor.onnx")
    path = tmp_path / "actor.yaml"
    path.write_text("formatVersion: 1\nnetwork: actor.onnx\nlike: robot-lab\nhistory: 2\ngains: [35, 1]")
    native = open_robot(RobotOptions("go2", controller="rl", policy=path)).adapter
    start = native.read_observation()
    native.apply_action(np.array([0.5, 0, 0, 0]))
    native.step(300)
    with (
        simrobot.launch("go2", controller="rl", policy=path, backend="browser", lockstep=True) as robot,
        opening_tab(robot.page_url, size=(480, 320)) as tab,
    ):
        tab("grant", grant="lasting")
        with robot.control(resume=True) as control:
            in_tab = list(control.step({"x.vel": 0.5}, 300).observation.values.values())
    assert in_tab[:19] != pytest.approx(start[:19], abs=0.1)
    assert in_tab[:19] == pytest.approx(native.read_observation()[:19], abs=1e-4)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


def test_on_a_static_site_the_shipped_policy_walks_and_takes_pushes(tmp_path, opening_tab, until):
    assert main(["export", "go2", str(tmp_path / "dog"), "--site"]) == 0
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()

    with server, opening_tab(f"http://127.0.0.1:{server.server_port}/dog/", size=SIZE) as tab:

        def after(seconds):
            begun = tab.view["observation"]["simTime"]
            until(lambda: tab.view["observation"]["simTime"] > begun + seconds or not tab.status["owner"], 60)
            assert tab.status["owner"] == "policy", tab.status["reason"]
            return tab.view["observation"]["values"]

        urls = fetched(tab)
        tab.page.get_by_role("tab", name="Program").click()
        tab.press("Run rl")
        owner_is(tab, "policy")
        assert any("/ort-wasm" in url for url in urls), "onnxruntime came before it was needed"
        assert not any("pyodide" in url for url in urls)
        tab.page.keyboard.down("KeyW")
        walked = after(2.5)
        assert walked["base.x"] > 1
        tab("push", body=1, force=[0, 300, 0], duration=0.1)  # 30 N s, which is 2 m/s
        pushed = after(2.5)
        assert pushed["base.y"] > walked["base.y"] + 0.1
        assert pushed["base.z"] > 0.2
        assert math.hypot(pushed["base.qx"], pushed["base.qy"]) < 0.1
        tab.page.keyboard.up("KeyW")

        tab.press("Reset")
        until(lambda: tab.view["observation"]["simTime"] == 0)
        run_python(tab, "def act(observation, command):\n    while True: pass")
        logged(tab, "endless loop")
        owner_is(tab, "none")
        server.shutdown()
