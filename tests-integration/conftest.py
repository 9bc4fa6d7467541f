"""Real Chromium, from PATH, on the page of a real bridge."""

import io
import time
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect
from stage import open_chromium

PATIENCE = 30_000  # ms; software WebGL on a busy machine is slow
# For the tests that do not look at the picture, which is most of a page's cost.
NO_PICTURE = "HTMLCanvasElement.prototype.getContext = OffscreenCanvas.prototype.getContext = () => null"


@pytest.fixture(scope="module")
def chromium():
    """Per module, because Playwright's event loop would get in the way of other modules' own."""
    expect.set_options(timeout=PATIENCE)
    with open_chromium() as browser:
        yield browser


@contextmanager
def pages(chromium):
    faults = []
    with ExitStack() as stack:

        def start(link, *, ready=True, size=(900, 560), script=None, picture=True, **options):
            viewport = {"width": size[0], "height": size[1]}
            context = stack.enter_context(chromium.new_context(viewport=viewport, **options))
            context.set_default_timeout(PATIENCE)
            allowed = ("/".join(link.split("/")[:3]) + "/", "blob:", "data:")
            context.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
            context.on("weberror", lambda error: faults.append(error.error))
            if not picture:
                context.add_init_script(NO_PICTURE)
            if script:
                context.add_init_script(script)
            page = context.new_page()
            page.goto(link)
            if ready:
                page.get_by_role("region", name="Control").wait_for()
            return page

        yield start
    assert not faults


@pytest.fixture
def open_page(chromium):
    """`open_page(link)` gives a page that is open until the test ends, and that shows the robot unless `ready=False`.

    An uncaught error on the page, or a request to anywhere but the link's server, fails the test.
    """
    with pages(chromium) as start:
        yield start


# Listens in on the page's Worker, and sends it calls as the page's own buttons do.
SPY = """
window.spy = { id: 1e9 };
window.Worker = class extends Worker {
  constructor(...options) {
    super(...options);
    spy.worker = this;
    this.addEventListener("message", ({ data }) => {
      if (data.type === "event") spy[data.event.type] = data.event[data.event.type];
      else if (data.id === spy.id) spy.answer(data);
    });
  }
};
spy.call = (call) => new Promise((answer) => {
  spy.answer = answer;
  spy.worker.postMessage({ type: "call", id: ++spy.id, call });
});
"""


class Tab:
    """A page whose Worker is listened to. `tab("stop")` is an operator's call; `status` and `view` are the latest."""

    def __init__(self, page):
        self.page = page

    def __call__(self, op, **fields):
        return self.page.evaluate("call => spy.call(call)", {"op": op, **fields})

    @property
    def status(self):
        return self.page.evaluate("spy.status")

    @property
    def view(self):
        return self.page.evaluate("spy.view")

    def press(self, name):
        self.button(name).click()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def pick(self, label, name):
        """Choose from a list in the header, and wait until that is served."""
        session = self.status["sessionId"]
        self.page.get_by_role("combobox", name=label, exact=True).select_option(name)
        deadline = time.monotonic() + PATIENCE / 1000
        while self.view["observation"]["sessionId"] == session:  # the page's policy forbids `wait_for_function`
            assert time.monotonic() < deadline, f"{name} did not load"
            self.page.wait_for_timeout(50)
        expect(self.page.get_by_text("Loading")).to_have_count(0)

    def expect_owner(self, owner):
        expect(self.page.locator(".owner")).to_have_attribute("data-owner", owner)

    def picture(self):
        """The canvas without what floats over it, as RGB of shape (height, width, 3)."""
        shot = self.page.locator("canvas[data-frames]").screenshot(style=".overlay, .toasts { visibility: hidden }")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB")).astype(int)


@pytest.fixture(scope="module")
def opening_tab(chromium):
    """`with opening_tab(link) as tab:`, for a browser back end or a site. Its faults count as with `open_page`."""

    @contextmanager
    def start(link, script="", **options):
        with pages(chromium) as open_page:
            yield Tab(open_page(link, script=SPY + script, **options))

    return start


@pytest.fixture
def open_tab(opening_tab):
    """`open_tab(link)` gives a `Tab` that is open until the test ends."""
    with ExitStack() as stack:
        yield lambda link, **options: stack.enter_context(opening_tab(link, **options))


@pytest.fixture(scope="session")
def one_hinge(tmp_path_factory):
    """A model file much like the robot `one-joint`: `joint.pos` goes from -3 to 3, at 2 rad/s."""
    file = tmp_path_factory.mktemp("models") / "one-hinge.xml"
    file.write_text("""<mujoco><compiler angle="radian"/><option integrator="implicitfast"/>
      <worldbody><body><joint name="joint" range="-3 3" damping="5"/><geom type="box" size=".1 .02 .02"/></body>
      </worldbody><actuator><position name="joint" joint="joint" kp="200" ctrlrange="-3 3" forcerange="-10 10"/>
      </actuator></mujoco>""")
    return file
