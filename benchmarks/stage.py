"""Headless Chromium with software WebGL, for the benchmarks and the tests."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# Without all but the first, Chromium would call its makers' hosts.
FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update"]
FLAGS += ["--disable-quic", "--disable-sync", "--no-first-run"]


@contextmanager
def open_chromium():
    executable = shutil.which("chromium")
    assert executable, "Put `chromium` on PATH."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=FLAGS) as browser:
        yield browser


@contextmanager
def open_page(link):
    """Gives the page, at a laptop's size, once it shows its first picture."""
    with open_chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(link)
        page.locator("canvas[data-frames]").wait_for()
        yield page
