"""Headless Chromium and Firefox with software WebGL, for the benchmarks and the tests."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

# Without all but the first, Chromium would call its makers' hosts.
FLAGS = ["--enable-unsafe-swiftshader", "--disable-background-networking", "--disable-component-update"]
FLAGS += ["--disable-quic", "--disable-sync", "--no-first-run"]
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


@contextmanager
def open_chromium():
    executable = shutil.which("chromium")
    assert executable, "Put `chromium` on PATH."
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=executable, args=FLAGS) as browser:
        yield browser


@contextmanager
def open_firefox():
    """The stock Firefox, which Playwright drives over WebDriver BiDi."""
    executable = shutil.which("firefox-esr") or shutil.which("firefox")
    assert executable, "Put `firefox-esr` or `firefox` on PATH."
    options = {"channel": "moz-firefox", "executable_path": executable, "firefox_user_prefs": PREFERENCES}
    with sync_playwright() as playwright, playwright.firefox.launch(**options) as browser:
        yield browser


@contextmanager
def open_page(link):
    """Gives the page, at a laptop's size, once it shows its first picture."""
    with open_chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.goto(link)
        page.locator("canvas[data-frames]").wait_for()
        yield page
