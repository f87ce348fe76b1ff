"""A real browser on the real server. Loading the page costs about two seconds, so load it sparingly."""

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.ui.browsing import PATIENCE, installed, visitor_in


# Playwright keeps an event loop running while it is open, so its modules cannot use `asyncio.run`.
@pytest.fixture(scope="module")
def playwright():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def chromium(playwright):
    program = installed("chromium", "chromium-browser", "google-chrome")
    with playwright.chromium.launch(executable_path=program, args=["--disable-gpu"]) as browser:
        yield browser


@pytest.fixture
def visit(chromium, server):
    """`visit("?tab=compare")` gives a `Tab`. All of one test's tabs are the same visitor's."""
    with visitor_in(chromium, server.url) as open_page:
        yield open_page
