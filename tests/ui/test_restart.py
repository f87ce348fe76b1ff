"""What a visitor finds after the server has been down."""

import re
import sys
import time

import psutil
from playwright.sync_api import expect

from benchmarks.server import Server
from tests.ui.browsing import visitor_in


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_after_a_crash_the_private_code_brings_a_run_back_paused_on_another_port(chromium, tmp_path):
    with Server(tmp_path, S2S_WORKERS=1) as first, visitor_in(chromium, first.url) as visit:
        tab = visit("?tab=runs")
        tab.press("Show my code")
        code = tab.notice.locator(".code").inner_text()
        tab.open("Train")
        tab.field("Slow motion").check()
        tab.press("Train")
        wait_for(lambda: list(tmp_path.glob("visitors/*/*.safetensors")))
        if sys.platform == "linux":
            assert "tensorflow" not in str(psutil.Process(first.process.pid).memory_maps())
        workers = first.workers()
        first.process.kill()
        wait_for(lambda: all(map(has_ended, workers)))
        expect(tab.page.locator("body")).to_have_attribute("data-offline", "")
        tab.page.close()

        with Server(tmp_path, S2S_WORKERS=1) as second:
            assert second.port != first.port
            tab = visit("?tab=runs", second.url)
            tab.shows("None yet")
            tab.field("Your code from before").fill(code.lower())
            tab.press("Bring my runs")
            tab.shows("1 of 200 runs")
            tab.open("Train")
            expect(tab.status).to_contain_text("Paused at epoch")
            tab.press("Resume")
            expect(tab.status).to_contain_text(re.compile(r"Finished: (100|99\.\d)%"))
            workers = second.workers()
    assert workers and not any(worker.is_running() for worker in workers)
