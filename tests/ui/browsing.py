"""Finding one's way about the page in a real browser."""

import http.server
import os
import shutil
import threading
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

PATIENCE = int(os.environ.get("S2S_TEST_PATIENCE", 240)) * 1000


class Tab:
    """The tab that is open, by its labels and words."""

    def __init__(self, page):
        self.page, self.body = page, page.locator(".lab-tab:visible")
        self.status, self.notice = self.body.locator(".status"), page.locator("#notice")

    @property
    def token(self):
        return self.page.evaluate("lab.token()")

    def idle(self):
        """Wait until every event is answered, every view is drawn, and no run on screen is training."""
        self.page.wait_for_selector("body[data-idle]", state="attached")

    def answered(self):
        """Wait until the server has answered every event, though slow views may be yet to come."""
        self.page.wait_for_selector("body:not([data-sending])", state="attached")

    def open(self, name):
        self.page.get_by_role("tab", name=name).click()
        expect(self.page.locator(f"#tab-{name.lower()}")).to_be_visible()

    def button(self, name):
        return self.body.get_by_role("button", name=name, exact=True)

    def press(self, name):
        self.button(name).click()

    def field(self, label):
        return self.body.get_by_label(label, exact=True)

    def slider(self, label):
        """The box beside it."""
        return self.field(f"number input for {label}")

    def track(self, label):
        return self.field(f"range slider for {label}")

    def pick(self, label, option):
        self.field(label).select_option(label=option)

    def unfold(self, label="More settings"):
        self.body.get_by_role("button", name=label).click()

    def shows(self, text):
        expect(self.body).to_contain_text(text)

    def copy_link(self):
        self.page.get_by_role("button", name="Copy link").click()
        expect(self.notice).to_contain_text("Link copied")
        return self.page.get_by_label("Link to this page").input_value()

    def download(self, button, path):
        with self.page.expect_download() as download:
            self.press(button)
        download.value.save_as(path)
        return path


def installed(*names):
    """A browser's program. Without it the test skips, but never in CI."""
    if not (program := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"this test needs {names[0]} on the PATH")
    return program


@contextmanager
def visitor_in(browser, url, **options):
    """Gives a function that opens a `Tab`. A script error, or a request to anywhere else, fails the test."""
    faults = []

    def open_page(query="", url=url):
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda r: r.url.startswith((url, "data:", "blob:")) or faults.append(r.url))
        page.goto(f"{url}/{query}")
        return Tab(page)

    with browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options) as context:
        context.set_default_timeout(PATIENCE)
        yield open_page
    assert not faults


NO_STORAGE = """
const denied = () => { throw new DOMException("Access is denied", "SecurityError"); };
for (const name of ["localStorage", "sessionStorage"]) Object.defineProperty(window, name, {get: denied});
Object.defineProperty(document, "cookie", {get: () => "", set() {}});
"""


@contextmanager
def framed(context, address):
    """The frame that shows this address in a page of another site, with cookies and storage blocked."""

    class Embedding(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(f'<iframe src="{address}" width=1250 height=700></iframe>'.encode())

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Embedding) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        try:
            context.set_default_timeout(PATIENCE)
            context.add_init_script(NO_STORAGE)
            (page := context.new_page()).goto(f"http://localhost:{host.server_port}")
            yield page.frames[1]
        finally:
            host.shutdown()


def reload(frame):
    with frame.expect_navigation():
        frame.evaluate("location.reload()")
