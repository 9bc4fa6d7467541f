"""Real Chromium, from PATH, on the page of a real bridge."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

# Without the others, Chromium would call its makers' hosts.
FLAGS = [
    "--enable-unsafe-swiftshader",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
PATIENCE = 30_000  # ms; software WebGL on a busy machine is slow


@pytest.fixture(scope="module")
def chromium():
    """Per module, because Playwright's event loop would get in the way of other modules' own."""
    executable = shutil.which("chromium")
    assert executable, "These tests need `chromium` on PATH."
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=FLAGS) as browser:
        yield browser


@pytest.fixture
def open_page(chromium):
    """`open_page(link)` gives a page that is open until the test ends, and that shows the robot unless `ready=False`.

    An uncaught error on the page, or a request to anywhere but the link's server, fails the test.
    """
    faults = []
    with ExitStack() as stack:

        def start(link, *, ready=True, size=(900, 560), script=None):
            context = stack.enter_context(chromium.new_context(viewport={"width": size[0], "height": size[1]}))
            context.set_default_timeout(PATIENCE)
            allowed = ("/".join(link.split("/")[:3]) + "/", "blob:", "data:")
            context.on("request", lambda request: request.url.startswith(allowed) or faults.append(request.url))
            context.on("weberror", lambda error: faults.append(error.error))
            if script:
                context.add_init_script(script)
            page = context.new_page()
            page.goto(link)
            if ready:
                page.get_by_role("region", name="Control").wait_for()
            return page

        yield start
    assert not faults
