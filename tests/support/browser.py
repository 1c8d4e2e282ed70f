"""Open a page in Chromium, and fail on any error in it or any request that it makes."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


@contextmanager
def launched():
    if CHROMIUM is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


@contextmanager
def opened(browser, file, **device):
    page, problems, requests = browser.new_page(**device), [], []
    page.set_default_timeout(20_000)
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    page.wait_for_selector("body.ready")
    yield page
    page.close()
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]


def saved(page, button):
    """The bytes of the file that a button saves."""
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_bytes()
