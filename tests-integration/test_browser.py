"""The browser back end in Chromium: all that must end a lease does, and nothing late brings it back."""

import signal
import time
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
from playwright.sync_api import expect

import simrobot

FAR = {"joint.pos": 3}


@pytest.fixture(scope="module")
def robot(one_hinge):
    """In lockstep a lease outlasts silence, so whatever ends it here is the thing under test."""
    with simrobot.launch(one_hinge, backend="browser", lockstep=True) as robot:
        yield robot


@pytest.fixture
def tab(robot, opening_tab, until):
    until(lambda: not robot.health().ready)
    with opening_tab(robot.page_url, size=(700, 420)) as tab:
        until(lambda: robot.health().ready)
        yield tab


def take(robot, tab, grant="lasting"):
    tab("grant", grant=grant)
    control = robot.control()
    control.step(FAR)
    return control


def assert_stopped(robot, tab, control, until):
    """The lease is over, and a late action moves nothing."""
    seen = robot.observe()
    assert seen.paused
    with pytest.raises(simrobot.StaleError):
        control.step(FAR)
    assert robot.observe().sim_time == seen.sim_time


def assert_harmless(robot, tab, old):
    with take(robot, tab) as new:
        for late in (lambda: old.step({"joint.pos": -3}), old.reset):
            with pytest.raises(simrobot.StaleError):
                late()
        old.close()
        assert new.step({}).result.values == FAR


def post(robot, route, **request):
    headers = {"Authorization": f"Bearer {robot.token}"}
    return httpx.post(f"{robot.url}/api/control/v1/{route}", headers=headers, trust_env=False, timeout=60, **request)


def signal_renderers(chromium, number):
    """Give the processes that got it. One that served an earlier test may just have ended."""
    found, reached = chromium.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"], []
    for pid in (process["id"] for process in found if process["type"] == "renderer"):
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(pid)
            process.send_signal(number)
            reached.append(process)
    return reached


@contextmanager
def frozen(chromium, until):
    processes = signal_renderers(chromium, signal.SIGSTOP)
    try:
        for process in processes:
            # The other threads run on until one has had its turn to take the signal.
            with suppress(psutil.NoSuchProcess):
                until(lambda process=process: process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE))
        yield
    finally:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def test_with_no_tab_the_robot_is_described_and_all_else_is_refused(robot, until):
    until(lambda: not robot.health().ready)
    assert robot.describe().action_channels[0].id == "joint.pos"
    for call in (robot.observe, robot.control):
        with pytest.raises(simrobot.DisconnectedError, match="No tab"):
            call()


@pytest.mark.parametrize(
    ("name", "options", "advice"),
    [("one-joint", {}, "only MuJoCo robots"), ("go2", {"controller": "statue"}, "is Python code.*--backend native")],
)
def test_what_only_python_can_run_is_refused_at_the_start(name, options, advice):
    with pytest.raises(simrobot.UnsupportedError, match=advice):
        simrobot.launch(name, backend="browser", **options)


def test_a_click_grants_one_lease_and_stop_or_hiding_the_page_ends_it(robot, tab, until):
    with pytest.raises(simrobot.UnauthorizedError):
        robot.control()
    tab.press("Allow external control")
    until(lambda: tab.status["grant"] == "once")
    control = robot.control()
    control.step(FAR)
    tab.press("Stop")
    until(lambda: tab.status["owner"] is None)
    assert (seen := robot.observe()).targets["joint.pos"] == pytest.approx(seen.values["joint.pos"], abs=1e-9)
    assert_stopped(robot, tab, control, until)
    with pytest.raises(simrobot.PausedError):
        robot.control()
    assert_harmless(robot, tab, control)

    control = take(robot, tab)
    tab("grant", grant="once")
    # Under Playwright, Chromium counts every page as visible.
    tab.page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    until(lambda: tab.status["reason"] == "the page was hidden")
    assert robot.observe().targets == FAR  # in lockstep, only a person's Stop or Pause changes it
    expect(tab.page.get_by_role("alert")).to_contain_text("Hiding the page ended the grant")
    assert_stopped(robot, tab, control, until)
    with pytest.raises(simrobot.UnauthorizedError, match="because the page was hidden"):
        robot.control()
    assert_harmless(robot, tab, control)

    tab("reset", pose={"joint": 1.25})
    assert robot.observe().values["joint.pos"] == 1.25
    assert tab("reset", pose={"joint": 9})["code"] == "INVALID_MESSAGE"


def test_a_slider_takes_control_and_a_teleoperator_gets_the_keys(robot, tab, until):
    tab("grant", grant="lasting")
    tab.page.get_by_role("slider", name="joint.pos").press("End")
    until(lambda: robot.observe().values["joint.pos"] > 0.1)
    with pytest.raises(simrobot.ConflictError, match="manual control"):
        robot.control()
    tab.press("Stop")
    robot.input()
    expect(tab.page.get_by_text("A teleoperator reads your keys")).to_be_visible()
    tab.page.keyboard.down("KeyW")
    until(lambda: robot.input().keys == ["KeyW"])


def test_a_second_tab_is_turned_away_and_a_reload_starts_afresh(robot, tab, opening_tab, until):
    control = take(robot, tab)
    with opening_tab(robot.page_url, ready=False, size=(480, 320)) as second:
        expect(second.page.get_by_role("alert")).to_contain_text("Another tab runs this simulation")
    expect(tab.page.get_by_role("alert")).to_contain_text("Another tab tried")
    assert control.step({}).result.values == FAR

    session = robot.observe().session_id
    tab.page.reload()
    until(lambda: not robot.health().ready)
    with pytest.raises(simrobot.DisconnectedError):
        control.step(FAR)
    # The token was in memory only.
    tab.page.goto(robot.page_url)
    until(lambda: robot.health().ready)
    assert robot.observe().session_id != session
    assert_stopped(robot, tab, control, until)
    with pytest.raises(simrobot.UnauthorizedError):
        robot.control()
    assert_harmless(robot, tab, control)


@pytest.mark.parametrize("end", ["closed", "crashed"])
def test_a_tab_that_is_gone_is_reported_and_its_lease_is_void_in_the_next(
    robot, tab, chromium, opening_tab, until, end
):
    control = take(robot, tab)
    if end == "closed":
        tab.page.close()
    else:
        signal_renderers(chromium, signal.SIGKILL)
    until(lambda: not robot.health().ready)
    with pytest.raises(simrobot.DisconnectedError, match="No tab"):
        until(lambda: control.step(FAR) is None)
    with opening_tab(robot.page_url, size=(480, 320)) as fresh:
        until(lambda: robot.health().ready)
        assert_stopped(robot, fresh, control, until)
        assert_harmless(robot, fresh, control)


def test_what_waits_out_a_freeze_is_never_applied(robot, tab, chromium, until):
    control = take(robot, tab)
    before = robot.observe()
    with frozen(chromium, until):
        with pytest.raises(simrobot.RequestTimeoutError, match="simulation is frozen"):
            control.step(FAR)
        assert not robot.health().ready
    until(lambda: robot.health().ready)
    assert robot.observe().sim_time == before.sim_time
    assert tab.status["reason"] == "the tab was frozen"
    assert_stopped(robot, tab, control, until)

    request = {"sessionId": before.session_id, "modelEpoch": 0, "modelFingerprint": robot.describe().model_fingerprint}
    with frozen(chromium, until):
        assert post(robot, "lease", json=request).json()["error"]["code"] == "TIMEOUT"
    until(lambda: robot.health().ready)
    assert robot.observe().paused
    assert_harmless(robot, tab, control)


def test_a_freeze_in_real_time_moves_nothing_afterwards(one_hinge, opening_tab, chromium, until):
    with simrobot.launch(one_hinge, backend="browser") as robot, opening_tab(robot.page_url, size=(480, 320)) as tab:
        tab("grant", grant="lasting")
        control = robot.control()
        control.act(FAR)
        with frozen(chromium, until):
            time.sleep(0.8)
        with pytest.raises(simrobot.StaleError):
            control.act(FAR)
        seen = robot.observe()
        assert seen.paused
        assert seen.sim_time < 0.5


def test_a_new_model_ends_the_lease_and_one_that_fails_leaves_the_old_scene(one_hinge, opening_tab, until):
    with (
        simrobot.launch(one_hinge, backend="browser", lockstep=True) as robot,
        opening_tab(robot.page_url, size=(700, 420)) as tab,
    ):
        session = robot.observe().session_id
        # The first fails in Python, the second in the tab.
        tab.page.context.route("**/package?file=model.mjb", lambda route: route.fulfill(body=b"no model"), times=1)
        for choose in (
            lambda: post(robot, "model", json={"robot": "go2", "task": "nothing"}),
            lambda: tab.page.get_by_label("Robot", exact=True).select_option("go2"),
        ):
            control = take(robot, tab)
            choose()
            until(lambda: tab.status["grant"] == "none")
            assert_stopped(robot, tab, control, until)
            assert tab.status["reason"] == "another model was chosen"
        expect(tab.page.get_by_role("alert")).to_contain_text("The browser cannot load go2")
        assert (robot.observe().session_id, robot.describe().profile_id) == (session, control.descriptor.profile_id)

        control = take(robot, tab)
        assert post(robot, "model", json={"robot": "go2"}).status_code == 200
        with pytest.raises(simrobot.StaleError):
            control.step(FAR)
        seen = robot.observe()
        assert (seen.paused, seen.sim_time, tab.status["grant"]) == (True, 0, "none")
        assert seen.values.keys() == {channel.id for channel in robot.describe().observation_channels}
        tab("grant", grant="once")
        with robot.control() as new:
            control.close()
            assert new.step({}).observation.sim_time > 0
