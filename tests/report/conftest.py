import os
import shutil
from importlib.util import find_spec

import pytest

from tests.report.browsing import set_width, texts

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
    "--disable-features=BackForwardCache",  # so that Back loads the page again, as it may
)


@pytest.fixture(scope="module")
def browser(need, tmp_path_factory):
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    need(bool(chromium and driver and find_spec("selenium")), "Chromium, ChromeDriver and selenium")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in (*FLAGS, f"--user-data-dir={tmp_path_factory.mktemp('profile')}"):
        options.add_argument(flag)
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def visit(browser, wait_until):
    """Open a file in a window of 800 px in height, and expect no error from its scripts."""

    def visit(file, width=1300):
        browser.get("about:blank")
        set_width(browser, width)
        browser.get(file.as_uri())
        wait_until(lambda: not texts(browser, "[aria-busy]"))
        return browser

    yield visit
    assert not browser.get_log("browser")
