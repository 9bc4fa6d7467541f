"""The page, open in headless Chromium with software WebGL, for the benchmarks that need it."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update"]
FLAGS += ["--disable-quic", "--disable-sync", "--no-first-run"]


@contextmanager
def open_page(link):
    """Gives the page, at a laptop's size, once it shows its first picture."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS) as browser,
    ):
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(link)
        page.locator("canvas[data-frames]").wait_for()
        yield page
